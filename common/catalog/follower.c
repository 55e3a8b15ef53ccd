#include "common/catalog/follower.h"

#include "common/catalog/redis.h"

enum { RUN_ID_BYTES = 48 };

typedef struct FollowerSource {
    Catalog *catalog;
    GMutex reading; /* held from the first page until the changes are applied */
    SchemaPool *schemas;
    char checked_run[RUN_ID_BYTES]; /* the run of Redis that was the checked one at the load; under `lock` */
} FollowerSource;

/* The elements of a page from the operation `changes`, and of each of its records. */
enum {
    PAGE_ID,
    PAGE_RUN,
    PAGE_SEQ,
    PAGE_HORIZON,
    PAGE_CURSOR,
    PAGE_LOWEST,
    PAGE_PENDING,
    PAGE_RECORDS,
    PAGE_DEFAULT_FOR_NULL,
    PAGE_EXPIRED,
    PAGE_TICKET,
    PAGE_DOCUMENT_PRUNES,
};

/* The latest state of one commit. */
typedef struct {
    uint64_t ticket, live_seq;
    int64_t live_ms;
    char *collected;
    Commit *commit; /* NULL if the follower has seen it before */
} Change;

/* What a run of pages says. It is consistent once the last page is in, and is applied whole. */
typedef struct {
    bool afresh;
    SchemaPool *new_schemas; /* if afresh */
    GHashTable *changes;     /* ticket → Change */
    redisReply *last_page;
    uint64_t first_seq; /* Redis's, at the first page */
} Batch;

static void change_destroy(gpointer pointer) {
    Change *change = pointer;
    g_clear_pointer(&change->commit, commit_destroy);
    g_free(change->collected);
    g_free(change);
}

static void batch_clear(Batch *batch) {
    g_clear_pointer(&batch->changes, g_hash_table_unref);
    g_clear_pointer(&batch->last_page, freeReplyObject);
    g_clear_pointer(&batch->new_schemas, schema_pool_destroy);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)

static void batch_start(Batch *batch, bool afresh) {
    batch_clear(batch);
    batch->afresh = afresh;
    batch->new_schemas = afresh ? schema_pool_new() : NULL;
    batch->changes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, change_destroy);
}

static GPtrArray *commit_list_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)commit_destroy);
}

Follower *follower_new(Catalog *catalog) {
    Follower *follower = g_new0(Follower, 1);
    follower->lock = SHARED_LOCK_INIT;
    follower->timeline = timeline_new();
    follower->pending = commit_list_new();
    follower->source = g_new0(FollowerSource, 1);
    follower->source->catalog = catalog;
    follower->source->schemas = schema_pool_new();
    return follower;
}

void follower_destroy(Follower *follower) {
    timeline_destroy(follower->timeline);
    g_ptr_array_unref(follower->pending);
    schema_pool_destroy(follower->source->schemas);
    g_free(follower->source);
    g_free(follower);
}

static void empty_lookups(Commit *commit) {
    for (size_t i = 0; i < commit->documents.count; i++) {
        Document *document = &commit->documents.items[i];
        if (!g_str_equal(document->kind, KIND_LOOKUP))
            continue;
        g_ptr_array_remove_fast(commit->owned, (void *)document->value.data);
        document->value = bytes_of_text(text_of(""));
    }
}

static Status read_record(const Follower *follower, const redisReply *record, Batch *batch, Error *error) {
    SchemaPool *schemas = batch->afresh ? batch->new_schemas : follower->source->schemas;
    Commit *commit = NULL;
    Manifest manifest = manifest_of_reply(record);
    if (manifest.body.size) {
        TRY(manifest_commit(&manifest, schemas, &commit, error));
        commit->published_seq = reply_number(reply_at(record, COMMIT_PUBLISHED));
        if (follower->skips_lookups)
            empty_lookups(commit);
    }
    Change *change = g_new(Change, 1);
    *change = (Change){
        .ticket = manifest.ticket,
        .live_seq = manifest.live_seq,
        .live_ms = manifest.live_ms,
        .collected = g_strdup(reply_string(reply_at(record, COMMIT_COLLECTED))),
        .commit = commit,
    };
    g_hash_table_replace(batch->changes, &change->ticket, change);
    return STATUS_OK;
}

/* Whether the batch may lack a change: Redis has restarted, or has pruned one made since the batch's start.
 */
static bool page_breaks_batch(const Follower *follower, const Batch *batch, const redisReply *page) {
    if (batch->afresh && !batch->last_page)
        return false;
    /* An earlier page may have had a version whose successor has since gone with it. */
    if (batch->afresh && reply_number(reply_at(page, PAGE_DOCUMENT_PRUNES)) !=
                             reply_number(reply_at(batch->last_page, PAGE_DOCUMENT_PRUNES)))
        return true;
    const char *run =
        batch->afresh ? reply_string(reply_at(batch->last_page, PAGE_RUN)) : follower->source->checked_run;
    return !g_str_equal(reply_string(reply_at(page, PAGE_RUN)), run) ||
           reply_number(reply_at(page, PAGE_HORIZON)) > (batch->afresh ? batch->first_seq : follower->seq);
}

static Status read_pages(const Follower *follower, Batch *batch, Error *error) {
    const FollowerSource *source = follower->source;
    for (uint64_t cursor = batch->afresh ? 0 : follower->seq;;) {
        g_autoptr(redisReply) page = NULL;
        TRY(redis_try(source->catalog, &page, error, "changes %s" U64 U64 " %s",
                      batch->afresh ? "" : source->checked_run, batch->afresh ? 0 : follower->seq, cursor,
                      follower->only_datasource ? follower->only_datasource : ""));
        if (*follower->cluster_id &&
            !g_str_equal(reply_string(reply_at(page, PAGE_ID)), follower->cluster_id)) {
            error_format(error, STATUS_UNAVAILABLE, "Redis now holds the catalog of another cluster");
            return error_hint(error, "If that is intended, restart this node.");
        }
        if (page_breaks_batch(follower, batch, page)) {
            batch_start(batch, true);
            cursor = 0;
            continue;
        }
        const redisReply *records = reply_at(page, PAGE_RECORDS);
        for (size_t i = 0; i < records->elements; i++)
            TRY(read_record(follower, records->element[i], batch, error));
        cursor = reply_number(reply_at(page, PAGE_CURSOR));
        if (!batch->last_page)
            batch->first_seq = reply_number(reply_at(page, PAGE_SEQ));
        g_clear_pointer(&batch->last_page, freeReplyObject);
        batch->last_page = g_steal_pointer(&page);
        if (!cursor)
            return STATUS_OK;
    }
}

static int compare_live_seqs(gconstpointer a, gconstpointer b) {
    uint64_t left = ((const Change *)a)->live_seq, right = ((const Change *)b)->live_seq;
    return (left > right) - (left < right);
}

static int compare_tickets(gconstpointer a, gconstpointer b) {
    uint64_t left = (*(Commit *const *)a)->ticket, right = (*(Commit *const *)b)->ticket;
    return (left > right) - (left < right);
}

/* Gives the batch the commits that were pending before it. */
static void hand_pending_to(Batch *batch, GPtrArray *pending) {
    gsize count;
    g_autofree Commit **commits = (Commit **)g_ptr_array_steal(pending, &count);
    for (size_t i = 0; i < count; i++) {
        Change *change = g_hash_table_lookup(batch->changes, &commits[i]->ticket);
        if (!change) {
            change = g_new0(Change, 1);
            change->ticket = commits[i]->ticket;
            g_hash_table_insert(batch->changes, &change->ticket, change);
        }
        change->commit = commits[i];
    }
}

static void apply_live(Timeline *timeline, Change *change) {
    Commit *commit = g_steal_pointer(&change->commit);
    if (!commit)
        return;
    commit_mark_collected(commit, change->collected);
    commit->live_seq = change->live_seq;
    commit->live_ms = change->live_ms;
    timeline_add(timeline, commit);
}

static void apply_collected(Timeline *timeline, const Change *change) {
    for (char *rest = change->collected; rest && g_ascii_isdigit(*rest); rest += *rest == ' ')
        timeline_forget_shard(timeline, change->ticket, g_ascii_strtoull(rest, &rest, 10));
}

static void apply(Follower *follower, Batch *batch) {
    const redisReply *page = batch->last_page;
    g_auto(Locked) locked = lock_to_write(&follower->lock);
    if (batch->afresh) {
        timeline_destroy(follower->timeline);
        follower->timeline = timeline_new();
        g_ptr_array_set_size(follower->pending, 0);
        schema_pool_destroy(follower->source->schemas);
        follower->source->schemas = g_steal_pointer(&batch->new_schemas);
        g_strlcpy(follower->source->checked_run, reply_string(reply_at(page, PAGE_RUN)), RUN_ID_BYTES);
        if (!*follower->cluster_id)
            g_strlcpy(follower->cluster_id, reply_string(reply_at(page, PAGE_ID)),
                      sizeof follower->cluster_id);
        follower->loads++;
    }
    hand_pending_to(batch, follower->pending);

    g_autoptr(GList) changes = g_list_sort(g_hash_table_get_values(batch->changes), compare_live_seqs);
    for (GList *link = changes; link; link = link->next) {
        Change *change = link->data;
        if (change->live_seq && (!follower->below_ticket || change->ticket < follower->below_ticket))
            apply_live(follower->timeline, change);
    }
    for (GList *link = changes; link; link = link->next)
        apply_collected(follower->timeline, link->data);

    /* A withdrawn commit leaves no record: it is just no longer in this list. */
    const redisReply *pending = reply_at(page, PAGE_PENDING);
    for (size_t i = 0; i < pending->elements; i++) {
        Change *change = g_hash_table_lookup(batch->changes, &(uint64_t){reply_number(pending->element[i])});
        if (change && change->commit)
            g_ptr_array_add(follower->pending, g_steal_pointer(&change->commit));
    }
    g_ptr_array_sort(follower->pending, compare_tickets);
    follower->default_for_null = reply_number(reply_at(page, PAGE_DEFAULT_FOR_NULL));
    follower->expired_seq = reply_number(reply_at(page, PAGE_EXPIRED));
    follower->last_ticket = reply_number(reply_at(page, PAGE_TICKET));
    follower->lowest_open = reply_number(reply_at(page, PAGE_LOWEST));
    timeline_close_tickets(follower->timeline, follower->lowest_open);
    follower->seq = reply_number(reply_at(page, PAGE_SEQ));
}

static Status refresh(Follower *follower, bool afresh, Error *error) {
    g_auto(Batch) batch = {0};
    batch_start(&batch, afresh || !follower->loads);
    TRY(read_pages(follower, &batch, error));
    apply(follower, &batch);
    return STATUS_OK;
}

Status follower_refresh(Follower *follower, bool afresh, Error *error) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&follower->source->reading);
    return refresh(follower, afresh, error);
}

/* `state` is Redis's sequence number, checked run and objection. */
static bool is_at(Follower *follower, const redisReply *state) {
    g_auto(Locked) locked = lock_to_read(&follower->lock);
    return follower->loads && follower->seq == reply_number(reply_at(state, 0)) &&
           g_str_equal(reply_string(reply_at(state, 1)), follower->source->checked_run) &&
           reply_at(state, 2)->type == REDIS_REPLY_NIL;
}

Status follower_catch_up(Follower *follower, Error *error) {
    g_autoptr(redisReply) state = NULL;
    TRY(redis_command(follower->source->catalog, &state, error, "HMGET henge:cluster seq checked halted"));
    if (is_at(follower, state))
        return STATUS_OK;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&follower->source->reading);
    return is_at(follower, state) ? STATUS_OK : refresh(follower, false, error);
}
