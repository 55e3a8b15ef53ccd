/* schemas.c: the columns of a datasource, merged over its segments. */
#include "broker/cluster/state.h"

/* Counted, as views keep it after the cache has moved on. */
typedef struct {
    uint64_t changed_seq, loads;
    Schema schema;
    Arena arena;
} Merged;

static void merged_clear(gpointer merged) { arena_clear(&((Merged *)merged)->arena); }
static void merged_unref(gpointer merged) { g_atomic_rc_box_release_full(merged, merged_clear); }

GHashTable *schema_cache_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, merged_unref);
}

static Merged *look_up(View *view, const char *datasource, uint64_t changed_seq) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&view->cluster->mutex);
    Merged *merged = g_hash_table_lookup(view->cluster->schemas, datasource);
    return merged && merged->changed_seq == changed_seq && merged->loads == view->loads
               ? g_atomic_rc_box_acquire(merged)
               : NULL;
}

static Schema live_schema(View *view, const Timeline *timeline, const char *datasource) {
    uint64_t changed_seq = timeline_changed_seq(timeline, datasource);
    if (!changed_seq)
        return (Schema){0};
    bool latest = changed_seq <= view->seq;
    Merged *merged = latest ? look_up(view, datasource, changed_seq) : NULL;
    if (!merged) {
        merged = g_atomic_rc_box_new(Merged);
        *merged = (Merged){changed_seq, view->loads};
        g_auto(Arena) scratch = {0};
        merged->schema = sightings_schema(
            timeline_select(timeline, datasource, ALL_TIME, view->seq, &scratch), &merged->arena);
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&view->cluster->mutex);
        if (latest)
            g_hash_table_insert(view->cluster->schemas, g_strdup(datasource),
                                g_atomic_rc_box_acquire(merged));
    }
    arena_defer(&view->arena, merged_unref, merged);
    return merged->schema;
}

static Schema pending_schema(View *view, const GPtrArray *pending, const char *datasource) {
    Schema merged = {0};
    for (guint i = 0; i < pending->len; i++) {
        const Commit *commit = pending->pdata[i];
        if (commit->published_seq > view->opened_seq || !g_str_equal(commit->datasource, datasource))
            continue;
        for (size_t j = 0; j < commit->shard_count; j++) {
            if (j == 0 || commit->shards[j].schema.columns != commit->shards[j - 1].schema.columns)
                schema_merge(&view->arena, &merged, commit->shards[j].schema);
        }
    }
    return merged;
}

Status view_schema(View *view, const char *datasource, Schema *out, bool *exists, Error *error) {
    TRY(user_require(view->user, RIGHT_READ, datasource, error));
    Follower *follower = view->cluster->follower;
    g_auto(Locked) locked = lock_to_read(&follower->lock);
    TRY(view_settle(view, error));
    view->used = true;
    *out = live_schema(view, follower->timeline, datasource);
    if (!out->count)
        *out = pending_schema(view, follower->pending, datasource);
    *exists = out->count > 0;
    return STATUS_OK;
}
