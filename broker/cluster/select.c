/* select.c: the segments of one query: whole blocks, each with a replica, or else a wait and then an error.
 */
#include "broker/cluster/state.h"

static bool is_first_version(const View *view, const Commit *commit, const Shard *shard) {
    return commit->published_seq <= view->opened_seq &&
           !timeline_has_chunk(view->cluster->follower->timeline, commit->datasource, shard->chunk,
                               view->seq);
}

static bool touches_first_version(const View *view, const Commit *commit, Intervals intervals,
                                  Arena *scratch) {
    for (const Shard *shard = commit->shards; shard < commit->shards + commit->shard_count; shard++) {
        if (intervals_touching(intervals, shard->chunk).count && is_first_version(view, commit, shard) &&
            timeline_preview(view->cluster->follower->timeline, commit, shard, scratch).count)
            return true;
    }
    return false;
}

/* A commit turns live whole, so what the query waits for may be a shard of another chunk. */
static Status report_loading(const View *view, const Commit *commit, Arena *scratch, Error *error) {
    Sightings missing = {0};
    for (const Shard *shard = commit->shards; shard < commit->shards + commit->shard_count; shard++) {
        if (!fleet_served_count(view->cluster->fleet, shard->key))
            arena_append(scratch, missing.items, missing.count, (Sighting){commit, shard});
    }
    error_format(error, STATUS_UNAVAILABLE,
                 "task \"%s\" is still loading the first version of a chunk that the query reads%s",
                 commit->task_id, missing.count ? "; not yet served: " : "");
    error_name_shards(error, missing.items, missing.count);
    const char *failure =
        missing.count ? fleet_load_failure(view->cluster->fleet, missing.items->shard->key, scratch) : NULL;
    if (failure)
        error_prefix(error, "%s", failure);
    return error_hint(error, "Try again, or leave such chunks out with the context flag skipLoadingBlocks.");
}

static Status require_whole_blocks(View *view, const char *datasource, Intervals intervals, Arena *scratch,
                                   Error *error) {
    const Follower *follower = view->cluster->follower;
    for (guint i = 0; i < follower->pending->len; i++) {
        const Commit *commit = follower->pending->pdata[i];
        if (g_str_equal(commit->datasource, datasource) &&
            touches_first_version(view, commit, intervals, scratch))
            return report_loading(view, commit, scratch, error);
    }
    if (timeline_changed_seq(follower->timeline, datasource) <= view->seq)
        return STATUS_OK;
    Sightings latest = timeline_select(follower->timeline, datasource, intervals, LATEST, scratch);
    for (const Sighting *one = latest.items; one && one < latest.items + latest.count; one++) {
        if (one->commit->live_seq > view->seq && is_first_version(view, one->commit, one->shard))
            return view_start_again(view, "a block finished loading during the query", error);
    }
    return STATUS_OK;
}

static Status try_select(View *view, const char *datasource, Intervals intervals, ShardFilter filter,
                         bool with_schema, Selection *selection, Error *error) {
    const Cluster *cluster = view->cluster;
    g_auto(Arena) scratch = {0};
    g_auto(Locked) catalog_locked = lock_to_read(&cluster->follower->lock),
                   fleet_locked = lock_to_read(&cluster->fleet->lock);
    const Timeline *timeline = cluster->follower->timeline;
    TRY(view_settle(view, error));
    if (view->saw_pending && !view->options.skip_loading_blocks)
        TRY(require_whole_blocks(view, datasource, intervals, &scratch, error));

    Sightings sightings = timeline_select(timeline, datasource, intervals, view->seq, &scratch);
    if (filter.may_match) {
        size_t count = sightings.count;
        sightings.count = 0;
        for (size_t i = 0; i < count; i++)
            if (filter.may_match(filter.context, sightings.items[i].shard))
                sightings.items[sightings.count++] = sightings.items[i];
    }
    Status status = routes_choose(view, sightings, selection->routes, error);
    /* What has been hidden since is not loaded again. */
    if (status != STATUS_OK && timeline_changed_seq(timeline, datasource) > view->seq)
        return view_start_again(view, "a segment lost its last replica during the query", error);
    TRY(status);

    if (with_schema)
        selection->schema = sightings_schema(sightings, &view->arena);
    selection->segment_count = sightings.count;
    selection->server_count = selection->routes->count;
    for (size_t i = 0; i < sightings.count; i++) {
        Intervals visible = sightings.items[i].visible;
        selection->data = interval_hull(
            selection->data, (Interval){visible.items[0].start, visible.items[visible.count - 1].end});
        selection->row_count += sightings.items[i].shard->row_count;
    }
    view->used = true;
    return STATUS_OK;
}

static Status select_patiently(View *view, const char *datasource, Intervals intervals, ShardFilter filter,
                               bool with_schema, const Selection **out, Error *error) {
    TRY(user_require(view->user, RIGHT_READ, datasource, error));
    Selection *selection = arena_new(&view->arena, Selection);
    selection->routes = arena_new(&view->arena, struct Routes);
    for (;;) {
        uint64_t seen = wakeup_count(&view->cluster->changes);
        Status status = try_select(view, datasource, intervals, filter, with_schema, selection, error);
        if (status == STATUS_OK)
            *out = selection;
        if (status != STATUS_UNAVAILABLE)
            return status;
        TRY(view_wait(view, seen, error));
    }
}

Status view_select(View *view, const char *datasource, Intervals intervals, const Selection **out,
                   Error *error) {
    return select_patiently(view, datasource, intervals, (ShardFilter){0}, true, out, error);
}

Status view_select_where(View *view, const char *datasource, Intervals intervals, ShardFilter filter,
                         const Selection **out, Error *error) {
    return select_patiently(view, datasource, intervals, filter, false, out, error);
}
