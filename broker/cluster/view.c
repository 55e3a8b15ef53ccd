/* view.c: a query's snapshot: taking it, pinning it, and moving it when the query starts again. */
#include "broker/cluster/state.h"
#include "common/base/log.h"

enum {
    REDIS_WAIT_MS = 3000,
    LOOK_UP_MS = 50,   /* a waiting query asks this often whether it is still wanted */
    FREE_RESTARTS = 3, /* allowed at once, and however late */
};

/* Under the follower's lock. */
static void move_to_latest(View *view) {
    Cluster *cluster = view->cluster;
    const Follower *follower = cluster->follower;
    view->saw_pending = follower->pending->len > 0;
    if (view->link.data && view->seq == follower->seq && view->loads == follower->loads)
        return;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cluster->mutex);
    if (view->link.data)
        g_queue_unlink(&cluster->views, &view->link);
    view->link.data = view;
    view->seq = follower->seq;
    view->loads = follower->loads;
    g_queue_push_tail_link(&cluster->views, &view->link);
}

static Status read_catalog(Cluster *cluster, ReadOptions options, Execution *execution, Error *error) {
    for (int64_t give_up_ms = monotonic_ms() + REDIS_WAIT_MS;;) {
        uint64_t seen = wakeup_count(&cluster->changes);
        Status status = follower_catch_up(cluster->follower, error);
        if (status != STATUS_UNAVAILABLE)
            return status;
        if (options.allow_stale && cluster->follower->loads)
            return STATUS_OK;
        if (monotonic_ms() >= give_up_ms) {
            error_prefix(error, "cannot tell whether an answer would be current");
            return cluster->follower->loads
                       ? error_hint(error, "The context flag allowStale answers from the last known state.")
                       : status;
        }
        TRY(execution_check(execution, error));
        wakeup_wait(&cluster->changes, seen, LOOK_UP_MS);
    }
}

Status view_open(Cluster *cluster, const User *user, ReadOptions options, Execution *execution, View **out,
                 Error *error) {
    TRY(read_catalog(cluster, options, execution, error));
    g_auto(Locked) locked = lock_to_read(&cluster->follower->lock);
    bool default_for_null = cluster->follower->default_for_null;
    TRY(node_check_null_mode(cluster->node, default_for_null, error));
    View *view = g_new(View, 1);
    *view = (View){cluster, options, execution, user, .default_for_null = default_for_null};
    move_to_latest(view);
    view->opened_seq = view->seq;
    *out = view;
    return STATUS_OK;
}

void view_destroy(View *view) {
    g_mutex_lock(&view->cluster->mutex);
    g_queue_unlink(&view->cluster->views, &view->link);
    g_mutex_unlock(&view->cluster->mutex);
    g_clear_pointer(&view->failed_epochs, g_array_unref);
    arena_clear(&view->arena);
    g_free(view);
}

const User *view_user(const View *view) { return view->user; }

bool view_default_for_null(const View *view) { return view->default_for_null; }

Status view_start_again(View *view, const char *reason, Error *error) {
    error_format(&view->trouble, STATUS_REPLICA_LOST, "%s", reason);
    *error = view->trouble;
    return STATUS_REPLICA_LOST;
}

Status view_start_afresh(View *view, const char *reason, Error *error) {
    TRY(read_catalog(view->cluster, view->options, view->execution, error));
    return view_start_again(view, reason, error);
}

Status view_settle(View *view, Error *error) {
    if (!view->used)
        move_to_latest(view);
    if (view->loads != view->cluster->follower->loads)
        return view_start_again(view, "the broker had to read the catalog again during the query", error);
    if (view->seq < view->cluster->follower->expired_seq)
        return view_start_again(view, "the query's snapshot expired while the broker was cut off", error);
    return STATUS_OK;
}

void view_blame(View *view, uint64_t epoch, const Error *error) {
    if (!view->failed_epochs)
        view->failed_epochs = g_array_new(false, false, sizeof epoch);
    g_array_append_val(view->failed_epochs, epoch);
    view->trouble = *error;
}

static int64_t patience_left_ms(View *view) {
    if (!view->give_up_ms)
        view->give_up_ms = monotonic_ms() + view->cluster->node->settings.segment_wait_ms;
    return view->give_up_ms - monotonic_ms();
}

Status view_wait(View *view, uint64_t seen, Error *error) {
    int64_t left_ms = patience_left_ms(view);
    if (left_ms <= 0)
        return error->status;
    Error cause = *error;
    Status status = execution_check(view->execution, error);
    if (status == STATUS_TIMEOUT)
        return error_set(error, STATUS_TIMEOUT, "the query's timeout passed while it waited: %s",
                         cause.message);
    if (status == STATUS_OK)
        wakeup_wait(&view->cluster->changes, seen, MIN(left_ms, LOOK_UP_MS));
    return status;
}

Status view_recover(View *view, Error *error) {
    log_debug("starting a query again", log_cause(&view->trouble));
    patience_left_ms(view);
    if (++view->restart_count > FREE_RESTARTS) {
        error_format(error, STATUS_UNAVAILABLE, "%s", view->trouble.message);
        TRY(view_wait(view, wakeup_count(&view->cluster->changes), error));
    }
    view->used = false;
    return STATUS_OK;
}

Status view_datasources(View *view, const char ***out, Error *error) {
    Follower *follower = view->cluster->follower;
    g_auto(Locked) locked = lock_to_read(&follower->lock);
    TRY(view_settle(view, error));
    view->used = true;
    Documents declared = timeline_documents(follower->timeline, KIND_TABLE, view->seq, &view->arena);
    const char **loaded = timeline_datasources(follower->timeline, view->seq, &view->arena), **names = NULL;
    size_t count = 0;
    for (size_t i = 0; *loaded || i < declared.count;) {
        int order = !*loaded ? 1 : i == declared.count ? -1 : strcmp(*loaded, declared.items[i].name);
        arena_append(&view->arena, names, count,
                     order <= 0 ? *loaded++ : arena_string(&view->arena, text_of(declared.items[i].name)));
        i += order >= 0;
    }
    arena_append(&view->arena, names, count, NULL);
    *out = user_filter(view->user, RIGHT_READ, names);
    return STATUS_OK;
}

Status view_document(View *view, const char *kind, const char *name, uint64_t known_version, Document *out,
                     Error *error) {
    Follower *follower = view->cluster->follower;
    g_auto(Locked) locked = lock_to_read(&follower->lock);
    TRY(view_settle(view, error));
    view->used = true;
    const Document *found = timeline_document(follower->timeline, kind, name, view->seq);
    Document wanted = found ? *found : (Document){kind, name, .deleted = true};
    if (wanted.version == known_version)
        wanted.value.size = 0;
    *out = document_copy(&view->arena, &wanted);
    return STATUS_OK;
}

Status view_has_unused(View *view, const char *datasource, bool *out, Error *error) {
    Follower *follower = view->cluster->follower;
    g_auto(Locked) locked = lock_to_read(&follower->lock);
    TRY(view_settle(view, error));
    *out = timeline_select_unused(follower->timeline, datasource, ALL_TIME, &view->arena).count > 0;
    return STATUS_OK;
}

Status view_document_names(View *view, const char *kind, const char ***out, Error *error) {
    Follower *follower = view->cluster->follower;
    g_auto(Locked) locked = lock_to_read(&follower->lock);
    TRY(view_settle(view, error));
    view->used = true;
    Documents all = timeline_documents(follower->timeline, kind, view->seq, &view->arena);
    *out = arena_zeroed(&view->arena, const char *, all.count + 1);
    for (size_t i = 0; i < all.count; i++)
        (*out)[i] = arena_string(&view->arena, text_of(all.items[i].name));
    return STATUS_OK;
}

Status view_segments(View *view, const char *datasource, Intervals intervals, SegmentListings *out,
                     Error *error) {
    TRY(user_require(view->user, RIGHT_READ, datasource, error));
    const Cluster *cluster = view->cluster;
    g_auto(Locked) catalog_locked = lock_to_read(&cluster->follower->lock),
                   fleet_locked = lock_to_read(&cluster->fleet->lock);
    TRY(view_settle(view, error));
    view->used = true;
    g_auto(Arena) scratch = {0};
    *out = list_segments(
        timeline_select(cluster->follower->timeline, datasource, intervals, view->seq, &scratch),
        cluster->fleet, &view->arena);
    return STATUS_OK;
}

ServerListings view_servers(View *view) {
    g_auto(Locked) locked = lock_to_read(&view->cluster->fleet->lock);
    return list_servers(view->cluster->fleet, &view->arena);
}
