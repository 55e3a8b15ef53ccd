#include "coordinator/overview/survey.h"

#include <stdlib.h>

#include "common/base/names.h"
#include "coordinator/placement/demand.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

Status survey_begin(Coordinator *coordinator, Survey *survey, Error *error) {
    TRY(follower_catch_up(coordinator->follower, error));
    survey->catalog_locked = lock_to_read(&coordinator->follower->lock);
    survey->fleet_locked = lock_to_read(&coordinator->fleet->lock);
    survey->follower = coordinator->follower;
    survey->fleet = coordinator->fleet;
    survey->default_replicas = coordinator->node->settings.replicas;
    return STATUS_OK;
}

void survey_clear(Survey *survey) {
    g_auto(Locked) catalog_locked = survey->catalog_locked, fleet_locked = survey->fleet_locked;
    arena_clear(&survey->arena);
}

const char **survey_datasources(Survey *survey) {
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char **name = timeline_datasources(survey->follower->timeline, LATEST, &survey->arena); *name;
         name++)
        g_hash_table_add(names, (void *)*name);
    Documents declared = timeline_documents(survey->follower->timeline, KIND_TABLE, LATEST, &survey->arena);
    for (size_t i = 0; i < declared.count; i++)
        g_hash_table_add(names, (void *)declared.items[i].name);
    const GPtrArray *pending = survey->follower->pending;
    for (guint i = 0; i < pending->len; i++) {
        const Commit *commit = pending->pdata[i];
        if (commit->shard_count)
            g_hash_table_add(names, commit->datasource);
    }
    guint count;
    gpointer *list = g_hash_table_get_keys_as_array(names, &count);
    arena_defer(&survey->arena, g_free, list);
    names_sort((Names){(const char **)list, count});
    return (const char **)list;
}

typedef struct {
    Arena *arena;
    const char *datasource;
    Interval span;
    SurveyedShards found;
} Search;

static void consider(Search *search, Surveyed surveyed) {
    if (interval_overlaps(surveyed.shard->chunk, search->span))
        arena_append(search->arena, search->found.items, search->found.count, surveyed);
}

static bool consider_hidden(void *context, const Hidden *hidden) {
    Search *search = context;
    if (!hidden->adopted && g_str_equal(hidden->commit->datasource, search->datasource))
        consider(search, (Surveyed){hidden->commit, hidden->shard, SHARD_HIDDEN});
    return true;
}

static int compare_surveyed(const void *left, const void *right) {
    const Surveyed *a = left, *b = right;
    const Shard *x = a->shard, *y = b->shard;
    return x->chunk.start != y->chunk.start ? ORDER(x->chunk.start, y->chunk.start)
           : x->chunk.end != y->chunk.end   ? ORDER(x->chunk.end, y->chunk.end)
           : a->state != b->state           ? ORDER(a->state, b->state)
           : x->version_ms != y->version_ms ? ORDER(y->version_ms, x->version_ms)
                                            : ORDER(x->partition, y->partition);
}

SurveyedShards survey_shards(Survey *survey, const char *datasource, Interval span, bool with_hidden) {
    const Follower *follower = survey->follower;
    Search search = {&survey->arena, datasource, span};
    /* Asking for `span` would leave out the shards whose chunks overlap it but whose rows do not. */
    Sightings live = timeline_select(follower->timeline, datasource, ALL_TIME, LATEST, &survey->arena);
    Demand demand = demand_new(survey->fleet, &survey->arena);
    demand_turn_to(&demand, follower->timeline, datasource, survey->default_replicas, &survey->arena);
    for (size_t i = 0; i < live.count; i++) {
        const Sighting *seen = &live.items[i];
        consider(&search, (Surveyed){seen->commit, seen->shard, SHARD_LIVE,
                                     !interval_covers(seen->visible.items[0], seen->shard->data),
                                     demand_supply(&demand, seen->shard, &survey->arena).lacking_count > 0});
    }
    for (guint i = 0; i < follower->pending->len; i++) {
        const Commit *commit = follower->pending->pdata[i];
        size_t count = g_str_equal(commit->datasource, datasource) ? commit->shard_count : 0;
        for (size_t j = 0; j < count; j++)
            if (!commit_holding(commit, &commit->shards[j]).unused)
                consider(&search, (Surveyed){commit, &commit->shards[j], SHARD_PENDING});
    }
    if (with_hidden)
        timeline_visit_hidden(follower->timeline, false, consider_hidden, &search);
    if (search.found.count)
        qsort(search.found.items, search.found.count, sizeof(Surveyed), compare_surveyed);
    return search.found;
}

json_t *survey_copies_json(const Survey *survey, ShardKey key) {
    static const char *const states[] = {[COPY_LOADING] = "loading",
                                         [COPY_SERVED] = "served",
                                         [COPY_FAILING] = "failing",
                                         [COPY_LEAVING] = "leaving",
                                         [COPY_GONE] = "leaving"};
    json_t *list = json_array();
    for (const Copy *copy = fleet_copies(survey->fleet, key); copy; copy = copy->next)
        json_array_append_new(list, json_pack("{s:s, s:s, s:b, s:s*}", "server", copy->server->host, "state",
                                              states[copy->state], "movingAway", copy->moving, "failure",
                                              copy->failure));
    return list;
}
