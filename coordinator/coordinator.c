#include "coordinator/coordinator.h"

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/node/metrics.h"
#include "coordinator/compaction/compactor.h"
#include "coordinator/edit/editor.h"
#include "coordinator/placement/round.h"
#include "coordinator/repair/verify.h"
#include "coordinator/storage/identity.h"
#include "coordinator/storage/keeping.h"

enum {
    TICK_MS = 250,
    RETRY_MS = 250,
    COLLECT_MS = 1000,
    POLICY_MS = 250,        /* the least time between two looks at rules and compaction */
    CALM_MS = 2000,         /* long enough for a restart, and for several new servers to arrive together */
    REVIEW_MS = 5000,       /* a round of everything even if nothing has happened */
    ROUND_REST_FACTOR = 10, /* such rounds take at most about a tenth of the time */
};

static Metric leading_metric = {"henge_coordinator_leading", METRIC_GAUGE, "1 on the leader."};
static Metric servers_metric = {"henge_coordinator_historicals", METRIC_GAUGE, "Historicals that are up."};
static Metric pending_metric = {"henge_coordinator_pending_commits", METRIC_GAUGE,
                                "Commits that are loading."};
static Metric live_metric = {"henge_coordinator_segments", METRIC_GAUGE, "Visible segments."};
static Metric unavailable_metric = {"henge_coordinator_unavailable_segments", METRIC_GAUGE,
                                    "Visible segments that no historical serves."};
static Metric short_metric = {"henge_coordinator_under_replicated_segments", METRIC_GAUGE,
                              "Visible segments with too few replicas."};
static Metric loads_metric = {"henge_coordinator_loads_total", METRIC_COUNTER,
                              "Loads ordered, moves included."};
static Metric moves_metric = {"henge_coordinator_moves_total", METRIC_COUNTER, "Moves ordered for balance."};
static Metric drops_metric = {"henge_coordinator_drops_total", METRIC_COUNTER, "Drops ordered."};
static Metric rounds_metric = {"henge_coordinator_round_seconds", METRIC_DURATIONS,
                               "A placement round over every segment."};

typedef struct Duties {
    Dialer *dialer;
    GThread *leader, *settler, *collector, *editor;
    Wakeup events, unsettled, garbage, edits;
    atomic_bool stopping, missed, tasks_changed;
    GAsyncQueue *announcements; /* of GBytes */
    _Atomic uint64_t token;     /* the lease, once Redis has been checked under it */
    _Atomic uint64_t pinned_seq;

    GMutex mutex;
    Error trouble; /* of the last step */

    /* The leading thread's own. */
    Arrivals *arrivals;
    uint64_t reviewed_events;
    RoundOptions reviewed_options;
    int64_t reviewed_ms, rested_ms;
} Duties;

static void on_event(void *context, const Event *event) {
    Duties *duties = context;
    switch (event->kind) {
    case EVENT_FATAL: node_stop(event->failure); return;
    case EVENT_MISSED: duties->missed = duties->tasks_changed = true; break;
    case EVENT_TASK:
        duties->tasks_changed = true;
        wakeup_raise(&duties->edits);
        break;
    case EVENT_COMMITS: wakeup_raise(&duties->unsettled); break;
    case EVENT_ANNOUNCED:
        g_async_queue_push(duties->announcements, g_bytes_new(event->data.data, event->data.size));
        break;
    default: break;
    }
    wakeup_raise(&duties->events);
}

static Leader current_leader(const Coordinator *coordinator) {
    return (Leader){coordinator->catalog, {coordinator->duties->token}};
}

/* Checks Redis whenever the lease or the connection is new. */
static Status take_office(Coordinator *coordinator, Error *error) {
    Duties *duties = coordinator->duties;
    Leader leader = {coordinator->catalog, member_lease(coordinator->member)};
    if (atomic_exchange(&duties->missed, false) || duties->token != leader.lease.token)
        duties->token = 0;
    if (leader.lease.token && !duties->token) {
        /* Only a mode that was asked for, so that a standby without the setting does not change it. */
        const Settings *settings = &coordinator->node->settings;
        const bool *null_mode =
            settings_given(settings, NULL_MODE_SETTING) ? &settings->default_for_null : NULL;
        TRY(identity_check(leader, coordinator->store, null_mode, error));
        /* Afresh, to find the spent commits, which a standby does not keep track of. */
        TRY(follower_refresh(coordinator->follower, true, error));
        duties->token = leader.lease.token;
        duties->reviewed_ms = 0;
        wakeup_raise(&duties->edits);
        wakeup_raise(&duties->unsettled);
    }
    return STATUS_OK;
}

static Status hear_announcements(Coordinator *coordinator, Error *error) {
    Duties *duties = coordinator->duties;
    /* Read first, so that the end of an attempt is never seen before its announcement. */
    bool tasks_changed = atomic_exchange(&duties->tasks_changed, false);
    for (;;) {
        g_autoptr(GBytes) message = g_async_queue_try_pop(duties->announcements);
        if (!message)
            break;
        TRY(arrivals_hear(duties->arrivals,
                          (Bytes){g_bytes_get_data(message, NULL), g_bytes_get_size(message)}, error));
    }
    return tasks_changed ? arrivals_forget_ended(duties->arrivals, current_leader(coordinator), error)
                         : STATUS_OK;
}

static Status decide_commits(Coordinator *coordinator, Error *error) {
    Duties *duties = coordinator->duties;
    for (;;) {
        bool changed;
        TRY(arrivals_advance(duties->arrivals, current_leader(coordinator), coordinator->follower,
                             coordinator->fleet, &changed, error));
        if (!changed)
            return STATUS_OK;
        wakeup_raise(&duties->unsettled);
        TRY(follower_catch_up(coordinator->follower, error));
    }
}

/* Until every broker has been heard, any snapshot may be in use. */
static uint64_t oldest_pin(Member *member, Arena *arena) {
    uint64_t oldest = member_has_heard_all(member) ? LATEST : 0;
    Peers brokers = member_peers(member, BROKER, arena);
    for (size_t i = 0; i < brokers.count; i++)
        oldest = MIN(oldest, brokers.items[i].pinned_seq);
    return oldest;
}

static void record_round(const RoundOutcome *outcome, bool everything) {
    metric_add(&loads_metric, outcome->load_count);
    metric_add(&moves_metric, outcome->move_count);
    metric_add(&drops_metric, outcome->drop_count);
    if (outcome->move_count)
        log_info("rebalancing", log_number("moves", outcome->move_count));
    if (!everything)
        return;
    metric_set(&live_metric, outcome->live_count);
    metric_set(&unavailable_metric, outcome->unavailable_count);
    metric_set(&short_metric, outcome->under_replicated_count);
}

static RoundOutcome run_round(Coordinator *coordinator, uint64_t events, Arena *arena) {
    Duties *duties = coordinator->duties;
    Fleet *fleet = coordinator->fleet;
    duties->pinned_seq = oldest_pin(coordinator->member, arena);
    g_auto(Locked) catalog_locked = lock_to_read(&coordinator->follower->lock),
                   fleet_locked = lock_to_write(&fleet->lock);
    int64_t start_us = g_get_monotonic_time(), now_ms = start_us / 1000;
    RoundOptions options = {coordinator->node->settings.replicas, duties->pinned_seq,
                            .heard_all = member_has_heard_all(coordinator->member),
                            .calm = !fleet->connecting && now_ms - fleet->changed_ms >= CALM_MS};
    bool news = events != duties->reviewed_events || options.calm != duties->reviewed_options.calm;
    options.everything = now_ms >= duties->rested_ms && (news || now_ms - duties->reviewed_ms >= REVIEW_MS);

    RoundOutcome outcome = round_run(coordinator->follower, fleet, duties->arrivals, options, arena);
    fleet_send_orders(fleet, current_leader(coordinator).lease);
    record_round(&outcome, options.everything);
    metric_set(&servers_metric, fleet->servers->len);
    metric_set(&pending_metric, coordinator->follower->pending->len);
    if (options.everything) {
        int64_t took_us = g_get_monotonic_time() - start_us;
        metric_observe(&rounds_metric, took_us);
        duties->reviewed_events = events;
        duties->reviewed_options = options;
        duties->reviewed_ms = now_ms;
        duties->rested_ms = now_ms + took_us * ROUND_REST_FACTOR / 1000;
    }
    return outcome;
}

static Status stand_by(Coordinator *coordinator, Error *error) {
    arrivals_forget_all(coordinator->duties->arrivals);
    g_auto(Locked) locked = lock_to_write(&coordinator->follower->lock);
    timeline_age(coordinator->follower->timeline, coordinator->follower->expired_seq);
    timeline_take_spent(coordinator->follower->timeline, NULL);
    return node_check_null_mode(coordinator->node, coordinator->follower->default_for_null, error);
}

static Status step(Coordinator *coordinator, uint64_t events, Error *error) {
    g_auto(Arena) arena = {0};
    TRY(take_office(coordinator, error));
    /* Before catching up: an attempt that has ended has then left its commit in the follower. */
    TRY(hear_announcements(coordinator, error));
    Status status = follower_catch_up(coordinator->follower, error);
    /* Whatever has halted or emptied Redis, only a new check lets it be used again. */
    coordinator->duties->missed = coordinator->duties->missed || status == STATUS_UNAVAILABLE;
    TRY(status);
    fleet_update(coordinator->fleet, member_peers(coordinator->member, HISTORICAL, &arena),
                 coordinator->follower->cluster_id);
    if (!coordinator->duties->token)
        return stand_by(coordinator, error);
    coordinator->duties->arrivals->catalog_limit =
        catalog_limit_of(member_peers(coordinator->member, NULL, &arena));
    TRY(decide_commits(coordinator, error));
    RoundOutcome outcome = run_round(coordinator, events, &arena);
    for (const Refusal *refusal = outcome.refusals; refusal < outcome.refusals + outcome.refusal_count;
         refusal++) {
        log_warning("refused a load", log_number("ticket", refusal->ticket),
                    log_text("cause", refusal->failure));
        TRY(leader_reject(current_leader(coordinator), refusal->ticket, refusal->attempt, refusal->failure,
                          error));
    }
    return STATUS_OK;
}

/* Logs a failure unless it repeats `last`, which it replaces. */
static void note_outcome(const char *message, Status status, const Error *error, Error *last) {
    if (status != STATUS_OK && !g_str_equal(error->message, last->message))
        log_warning(message, log_cause(error));
    *last = status == STATUS_OK ? (Error){0} : *error;
}

static gpointer run_leader(gpointer argument) {
    Coordinator *coordinator = argument;
    Duties *duties = coordinator->duties;
    wakeup_wait(&duties->events, 0, 1000); /* for the member to connect */
    while (!duties->stopping) {
        uint64_t events = wakeup_count(&duties->events);
        Error error;
        Status status = step(coordinator, events, &error);
        duties->tasks_changed = duties->tasks_changed || status != STATUS_OK;
        metric_set(&leading_metric, duties->token != 0);
        g_mutex_lock(&duties->mutex);
        note_outcome("cannot coordinate", status, &error, &duties->trouble);
        g_mutex_unlock(&duties->mutex);
        bool resting = duties->token && events != duties->reviewed_events && status == STATUS_OK;
        wakeup_wait(&duties->events, events,
                    resting ? CLAMP(duties->rested_ms - monotonic_ms(), 1, TICK_MS) : TICK_MS);
    }
    return NULL;
}

/* A thread of its own, so that slow deep storage does not hold up placement. */
static gpointer run_settler(gpointer argument) {
    Coordinator *coordinator = argument;
    Duties *duties = coordinator->duties;
    for (Error error, last = {0};;) {
        uint64_t seen = wakeup_count(&duties->unsettled);
        if (duties->stopping)
            return NULL;
        Leader leader = current_leader(coordinator);
        Status status = leader.lease.token ? settle_commits(leader, coordinator->store,
                                                            coordinator->follower->cluster_id, &error)
                                           : STATUS_OK;
        note_outcome("cannot write a manifest", status, &error, &last);
        wakeup_wait(&duties->unsettled, seen, status == STATUS_OK ? COLLECT_MS : RETRY_MS);
    }
}

static gpointer run_collector(gpointer argument) {
    Coordinator *coordinator = argument;
    Duties *duties = coordinator->duties;
    g_autoptr(GArray) spent = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(uint64_t));
    Collector collector = {coordinator->follower, coordinator->store, &coordinator->node->settings, spent,
                           waiting};
    for (Error error, last = {0}; !duties->stopping;) {
        Leader leader = current_leader(coordinator);
        bool more = false;
        Status status = leader.lease.token
                            ? collect_garbage(&collector, leader, duties->pinned_seq, &more, &error)
                            : STATUS_OK;
        note_outcome("cannot collect garbage", status, &error, &last);
        if (status != STATUS_OK || !more)
            wakeup_wait(&duties->garbage, 0, COLLECT_MS);
    }
    return NULL;
}

typedef struct {
    uint64_t news; /* grows with each commit and each change of a task */
    int64_t looked_ms, rested_ms;
} PolicyClock;

/* After each change and as time passes, but like the rounds for no more than a tenth of the time. */
static Status apply_policies(Coordinator *coordinator, PolicyClock *clock, Error *error) {
    int64_t start_ms = monotonic_ms();
    uint64_t news = coordinator->follower->seq + wakeup_count(&coordinator->duties->edits);
    if (start_ms < clock->rested_ms || (news == clock->news && start_ms - clock->looked_ms < REVIEW_MS))
        return STATUS_OK;
    /* The tasks first: one that is no longer open has then left its commit in the follower. */
    g_auto(Arena) arena = {0};
    TaskRecords open;
    TRY(task_list_open(coordinator->catalog, 0, &arena, &open, error));
    TRY(follower_catch_up(coordinator->follower, error));
    TRY(editor_apply_rules(coordinator, open, error));
    TRY(compactor_run(coordinator->compactor, coordinator, open, error));
    int64_t took_ms = monotonic_ms() - start_ms;
    *clock =
        (PolicyClock){news, start_ms, start_ms + CLAMP(took_ms * ROUND_REST_FACTOR, POLICY_MS, REVIEW_MS)};
    return STATUS_OK;
}

static gpointer run_editor(gpointer argument) {
    Coordinator *coordinator = argument;
    Duties *duties = coordinator->duties;
    PolicyClock clock = {0};
    for (Error error, last_edit = {0}, last_policy = {0};;) {
        uint64_t seen = wakeup_count(&duties->edits);
        if (duties->stopping)
            return NULL;
        Leader leader = current_leader(coordinator);
        if (leader.lease.token) {
            note_outcome("cannot run an edit", editor_run_due(coordinator, leader, &error), &error,
                         &last_edit);
            note_outcome("cannot apply rules or start a compaction",
                         apply_policies(coordinator, &clock, &error), &error, &last_policy);
        }
        wakeup_wait(&duties->edits, seen, POLICY_MS);
    }
}

Status coordinator_start(Node *node, Coordinator **out, Error *error) {
    g_autoptr(Catalog) catalog = NULL;
    g_autoptr(Store) store = NULL;
    Dialer *dialer;
    TRY(node_require_cluster_key(node, error));
    TRY(catalog_open(node->settings.redis, &catalog, error));
    TRY(store_open(node->settings.deep_storage, &store, error));
    g_autofree char *scratch = g_build_filename(node->settings.dir, VERIFY_FOLDER, NULL);
    TRY(folder_remove(scratch, error));
    TRY(dialer_new(node->settings.cluster_key, &dialer, error));
    Metric *metrics[] = {&leading_metric,     &servers_metric, &pending_metric, &live_metric,
                         &unavailable_metric, &short_metric,   &loads_metric,   &moves_metric,
                         &drops_metric,       &rounds_metric};
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        metrics_register(metrics[i]);
    keeping_register_metrics();

    Duties *duties = g_new0(Duties, 1);
    duties->dialer = dialer;
    duties->announcements = g_async_queue_new_full((GDestroyNotify)g_bytes_unref);
    duties->arrivals = arrivals_new(node->settings.load_timeout_ms);
    error_format(&duties->trouble, STATUS_UNAVAILABLE, "the coordinator is starting");
    Coordinator *coordinator = g_new(Coordinator, 1);
    *coordinator = (Coordinator){node, g_steal_pointer(&catalog), g_steal_pointer(&store), .duties = duties};
    coordinator->compactor = compactor_new();
    coordinator->follower = follower_new(coordinator->catalog);
    coordinator->fleet = fleet_new(dialer, true, &duties->events);
    coordinator->member =
        member_start(coordinator->catalog,
                     &(MemberOptions){{COORDINATOR, node->url, .budget_bytes = node->budget.limit_bytes},
                                      .contends = true,
                                      .context = duties,
                                      .on_event = on_event});
    duties->leader = g_thread_new("leader", run_leader, coordinator);
    duties->settler = g_thread_new("settler", run_settler, coordinator);
    duties->collector = g_thread_new("collector", run_collector, coordinator);
    duties->editor = g_thread_new("editor", run_editor, coordinator);
    *out = coordinator;
    return STATUS_OK;
}

void coordinator_destroy(Coordinator *coordinator) {
    Duties *duties = coordinator->duties;
    duties->stopping = true;
    store_cancel(coordinator->store);
    wakeup_raise(&duties->events);
    wakeup_raise(&duties->unsettled);
    wakeup_raise(&duties->garbage);
    wakeup_raise(&duties->edits);
    g_thread_join(duties->editor);
    g_thread_join(duties->leader);
    g_thread_join(duties->settler);
    g_thread_join(duties->collector);
    member_destroy(coordinator->member);
    compactor_destroy(coordinator->compactor);
    fleet_destroy(coordinator->fleet);
    follower_destroy(coordinator->follower);
    catalog_destroy(coordinator->catalog);
    arrivals_destroy(duties->arrivals);
    g_async_queue_unref(duties->announcements);
    dialer_destroy(duties->dialer);
    store_destroy(coordinator->store);
    g_free(duties);
    g_free(coordinator);
}

Status coordinator_ready(void *context, Error *error) {
    Duties *duties = ((Coordinator *)context)->duties;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&duties->mutex);
    return duties->trouble.status == STATUS_OK
               ? STATUS_OK
               : error_set(error, STATUS_UNAVAILABLE, "%s", duties->trouble.message);
}
