/* cluster.c: keeps the broker's copies of the catalog and the fleet current, and tells others of its pin. */
#include "broker/cluster/state.h"

enum { TICK_MS = 250 };

static void on_event(void *context, const Event *event) {
    Cluster *cluster = context;
    if (event->kind == EVENT_FATAL)
        node_stop(event->failure);
    else if (event->kind != EVENT_TASK)
        wakeup_raise(&cluster->events);
}

static void describe(void *cluster, Presence *presence) {
    presence->pinned_seq = ((Cluster *)cluster)->pinned_seq;
}

/* A view takes its seq under the follower's lock, so none can appear below the pin. */
static void advance_pin(Cluster *cluster) {
    Follower *follower = cluster->follower;
    g_auto(Locked) locked = lock_to_write(&follower->lock);
    g_mutex_lock(&cluster->mutex);
    const View *oldest = g_queue_peek_head(&cluster->views);
    uint64_t pin = oldest ? MIN(oldest->seq, follower->seq) : follower->seq;
    g_mutex_unlock(&cluster->mutex);
    timeline_forget_before(follower->timeline, pin);
    timeline_take_spent(follower->timeline, NULL);
    if (atomic_exchange(&cluster->pinned_seq, pin) != pin)
        member_announce(cluster->member);
}

static gpointer run_keeper(gpointer argument) {
    Cluster *cluster = argument;
    for (;;) {
        uint64_t seen = wakeup_count(&cluster->events);
        if (cluster->stopping)
            return NULL;
        g_auto(Arena) arena = {0};
        Error error; /* Queries and readiness report it. */
        if (follower_catch_up(cluster->follower, &error) == STATUS_OK) {
            fleet_update(cluster->fleet, member_peers(cluster->member, HISTORICAL, &arena),
                         cluster->follower->cluster_id);
            cluster->knows_fleet = true;
            wakeup_raise(&cluster->changes);
        }
        advance_pin(cluster);
        wakeup_wait(&cluster->events, seen, TICK_MS);
    }
}

Status cluster_start(Node *node, Catalog *catalog, Cluster **out, Error *error) {
    Dialer *dialer;
    TRY(node_require_cluster_key(node, error));
    TRY(dialer_new(node->settings.cluster_key, &dialer, error));
    scatter_register_metrics();
    Cluster *cluster = g_new0(Cluster, 1);
    cluster->catalog = catalog;
    cluster->dialer = dialer;
    cluster->node = node;
    cluster->schemas = schema_cache_new();
    cluster->follower = follower_new(catalog);
    cluster->fleet = fleet_new(dialer, false, &cluster->changes);
    cluster->member =
        member_start(catalog, &(MemberOptions){{BROKER, node->url, .budget_bytes = node->budget.limit_bytes},
                                               .context = cluster,
                                               .on_event = on_event,
                                               .describe = describe});
    cluster->keeper = g_thread_new("cluster", run_keeper, cluster);
    *out = cluster;
    return STATUS_OK;
}

void cluster_destroy(Cluster *cluster) {
    cluster->stopping = true;
    wakeup_raise(&cluster->events);
    g_thread_join(cluster->keeper);
    member_destroy(cluster->member);
    fleet_destroy(cluster->fleet);
    follower_destroy(cluster->follower);
    dialer_destroy(cluster->dialer);
    g_hash_table_unref(cluster->schemas);
    g_free(cluster);
}

Status cluster_ready(void *context, Error *error) {
    Cluster *cluster = context;
    TRY(follower_catch_up(cluster->follower, error));
    g_auto(Locked) catalog_locked = lock_to_read(&cluster->follower->lock),
                   fleet_locked = lock_to_read(&cluster->fleet->lock);
    TRY(node_check_null_mode(cluster->node, cluster->follower->default_for_null, error));
    if (!cluster->knows_fleet || (cluster->fleet->connecting && !cluster->fleet->servers->len))
        return error_set(error, STATUS_UNAVAILABLE, "the broker is still connecting to the historicals");
    return STATUS_OK;
}

bool cluster_recall_user(void *cluster, const char *name, Arena *arena, Document *out) {
    Follower *follower = ((Cluster *)cluster)->follower;
    g_auto(Locked) locked = lock_to_read(&follower->lock);
    if (!follower->loads)
        return false;
    const Document *found = timeline_document(follower->timeline, KIND_USER, name, LATEST);
    *out = found ? document_copy(arena, found) : (Document){0};
    return true;
}

Catalog *cluster_catalog(const Cluster *cluster) { return cluster->catalog; }
Peers cluster_nodes(Cluster *cluster, Arena *arena) { return member_peers(cluster->member, NULL, arena); }
