#include "overlord/tasks/scheduler.h"

#include "common/base/log.h"
#include "common/base/wakeup.h"
#include "common/catalog/cluster/member.h"
#include "common/node/metrics.h"
#include "overlord/source/own_servers.h"
#include "overlord/tasks/allowance.h"
#include "overlord/tasks/helping.h"
#include "overlord/tasks/task_log.h"
#include "overlord/tasks/waiting.h"

/* A task that keeps crashing its worker, or its whole overlord, must not do so for ever. */
enum { MOST_CRASHES = 3, MOST_ATTEMPTS = 20, LEAST_HORIZON = 16, RETRY_MS = 200, IDLE_MS = 10000 };

static Metric leading = {"henge_overlord_leader", METRIC_GAUGE, "1 if this overlord leads."};
static Metric slots = {"henge_task_slots", METRIC_GAUGE, "Tasks that this overlord can run at once."};
static Metric running = {"henge_tasks_running", METRIC_GAUGE, "Tasks that run on this overlord."};
static Metric waiting = {"henge_tasks_waiting", METRIC_GAUGE, "Tasks that the leader has yet to start."};
static Metric attempts = {"henge_task_attempts_total", METRIC_COUNTER,
                          "Attempts that this overlord started."};
static Metric crashes = {"henge_task_crashes_total", METRIC_COUNTER, "Worker processes that crashed."};
static Metric outcomes[] = {
    {"henge_tasks_ended_total", METRIC_COUNTER, "Tasks that this overlord ran.", "outcome=\"success\""},
    {"henge_tasks_ended_total", METRIC_COUNTER, "Tasks that this overlord ran.", "outcome=\"failed\""},
};
static Metric durations = {"henge_task_duration_seconds", METRIC_DURATIONS,
                           "From a task's submission to its end."};

/* A task that this overlord has started, from then until it ends. */
typedef struct {
    uint64_t ticket;
    char *id;
    Child *child; /* of the latest attempt here; NULL once that has exited */
    int crash_count;
    char *crash;
    bool listed; /* among the open tasks, in this round */
} Run;

struct Scheduler {
    Node *node;
    Catalog *catalog;
    Member *member;
    ChildHome home;
    GThread *thread;
    GHashTable *runs;    /* by ticket; the thread's own, like `children` */
    GPtrArray *children; /* also those that are still clearing up */
    Helping *helping;
    /* How many open tasks a round reads, so that a long queue does not slow each one. It never shrinks past a
     * task that was started, whose place in the queue only falls. */
    uint64_t horizon;
    Wakeup events;
    atomic_bool stopping;
};

void scheduler_wake(Scheduler *scheduler) { wakeup_raise(&scheduler->events); }

static void on_child(void *scheduler) { scheduler_wake(scheduler); }

static void on_event(void *scheduler, const Event *event) {
    if (event->kind == EVENT_FATAL)
        node_stop(event->failure);
    else if (event->kind == EVENT_TASK || event->kind == EVENT_MISSED || event->kind == EVENT_LEASE)
        scheduler_wake(scheduler);
}

static void free_run(void *context) {
    Run *run = context;
    g_free(run->id);
    g_free(run->crash);
    g_free(run);
}

/* Returns how many still run. Whatever the others told the catalog is in any list that is read after this. */
static int64_t collect_children(Scheduler *scheduler) {
    int64_t running_count = 0;
    for (guint i = scheduler->children->len; i-- > 0;) {
        Child *child = scheduler->children->pdata[i];
        ChildState state = child->state;
        Run *run = g_hash_table_lookup(scheduler->runs, &child->attempt.ticket);
        running_count += state == CHILD_RUNNING;
        if (state != CHILD_RUNNING && run && run->child == child) {
            run->child = NULL;
            run->crash_count += child->crash != NULL;
            metric_add(&crashes, child->crash != NULL);
            g_free(run->crash);
            run->crash = g_strdup(child->crash);
        }
        if (state == CHILD_CLEARED)
            g_ptr_array_remove_index_fast(scheduler->children, i);
    }
    return running_count;
}

/* For a task that is no longer open. */
static Status finish_run(Scheduler *scheduler, Run *run, Arena *arena, Error *error) {
    TaskRecord task = {.state = TASK_FAILED};
    Status status = task_get(scheduler->catalog, run->id, arena, &task, error);
    if (status != STATUS_NOT_FOUND)
        TRY(status);
    bool succeeded = task.state == TASK_SUCCESS;
    if (run->child && !succeeded)
        child_kill(run->child);
    metric_add(&outcomes[!succeeded], 1);
    metric_observe(&durations, (task.ended_ms - task.created_ms) * 1000);
    log_info(succeeded ? "a task succeeded" : "a task failed", log_text("task", run->id),
             log_number("ms", task.ended_ms - task.created_ms),
             succeeded ? (LogField){0} : log_text("cause", task.failure));
    g_hash_table_remove(scheduler->runs, &run->ticket);
    return STATUS_OK;
}

static Status follow_runs(Scheduler *scheduler, TaskRecords open, Arena *arena, Error *error) {
    for (size_t i = 0; i < open.count; i++) {
        Run *run = g_hash_table_lookup(scheduler->runs, &open.items[i].ticket);
        if (!run)
            continue;
        run->listed = true;
        if (run->child && run->child->attempt.number != open.items[i].attempt)
            child_kill(run->child);
    }
    g_autoptr(GList) runs = g_hash_table_get_values(scheduler->runs);
    for (GList *item = runs; item; item = item->next) {
        Run *run = item->data;
        bool listed = run->listed;
        run->listed = false;
        if (!listed)
            TRY(finish_run(scheduler, run, arena, error));
    }
    return STATUS_OK;
}

static Status start_attempt(Scheduler *scheduler, Lease lease, const TaskRecord *task, Run *run,
                            Error *error) {
    Attempt attempt = {task->id, task->ticket, task->attempt};
    bool crashes_always = run && run->crash && run->crash_count >= MOST_CRASHES;
    if (crashes_always || task->attempt >= MOST_ATTEMPTS) {
        g_autofree char *failure =
            g_strdup_printf("gave up after %u attempts: %s", task->attempt,
                            crashes_always ? run->crash : "each lost the overlord that ran it");
        return task_fail(scheduler->catalog, attempt, failure, (Bytes){0}, error);
    }
    attempt.number++;
    TRY(task_start_attempt(scheduler->catalog, lease, attempt, scheduler->node->url, error));
    if (!run) {
        run = g_memdup2(&(Run){task->ticket, g_strdup(task->id)}, sizeof *run);
        g_hash_table_add(scheduler->runs, run);
    }
    g_auto(Arena) arena = {0};
    run->child = child_start_worker(&scheduler->home, attempt,
                                    member_peers(scheduler->member, OVERLORD, &arena).count);
    g_ptr_array_add(scheduler->children, run->child);
    metric_add(&attempts, 1);
    metric_add(&running, 1);
    log_info("started a task", log_text("task", task->id), log_number("attempt", attempt.number));
    return STATUS_OK;
}

static Status schedule(Scheduler *scheduler, Error *error) {
    int64_t worker_count = collect_children(scheduler),
            slot_count = slot_count_of(&scheduler->node->settings);
    Lease lease = member_lease(scheduler->member);
    metric_set(&leading, lease.token != 0);
    g_auto(Arena) arena = {0};
    TaskRecords open;
    uint64_t unread_count;
    TRY(task_list_first_open(scheduler->catalog, scheduler->horizon, &arena, &open, &unread_count, error));
    metric_set(&running,
               worker_count + helping_update(scheduler->helping, lease.token ? (TaskRecords){0} : open,
                                             slot_count - worker_count));
    TRY(follow_runs(scheduler, open, &arena, error));
    int64_t waiting_count = 0;
    for (size_t i = 0; lease.token && i < open.count; i++) {
        const TaskRecord *task = &open.items[i];
        Run *run = g_hash_table_lookup(scheduler->runs, &task->ticket);
        if (task->state == TASK_PUBLISHED || task_type_is_edit(task->type) || (run && run->child))
            continue;
        bool has_slot = running.value < slot_count;
        const TaskRecord *blocker = NULL;
        if (has_slot)
            TRY(task_find_blocker(scheduler->catalog, task, open, &blocker, error));
        if (!has_slot || blocker)
            waiting_count++;
        else
            TRY(start_attempt(scheduler, lease, task, run, error));
    }
    metric_set(&waiting, lease.token ? waiting_count + (int64_t)unread_count : 0);
    /* A standby's work is among the tasks that have started, which may lie behind blocked ones. */
    if (unread_count && (!lease.token || running.value < slot_count)) {
        scheduler->horizon *= 2;
        scheduler_wake(scheduler);
    } else if (!unread_count && open.count <= LEAST_HORIZON) {
        scheduler->horizon = LEAST_HORIZON;
    }
    return STATUS_OK;
}

static void *run_scheduler(void *context) {
    Scheduler *scheduler = context;
    Error error;
    if (task_log_store_all(scheduler->home.settings, scheduler->home.store, &error) != STATUS_OK)
        log_warning("cannot store the logs of earlier tasks", log_cause(&error));
    Status status = STATUS_OK;
    for (uint64_t seen = 0;;) {
        wakeup_wait(&scheduler->events, seen, status == STATUS_OK ? IDLE_MS : RETRY_MS);
        seen = wakeup_count(&scheduler->events);
        if (scheduler->stopping)
            return NULL;
        status = schedule(scheduler, &error);
        if (status != STATUS_OK && status != STATUS_CONFLICT)
            log_warning("cannot schedule tasks", log_cause(&error));
    }
}

const char *scheduler_own_servers(void *context, Arena *arena) {
    const Scheduler *scheduler = context;
    return own_servers_known_to(scheduler->member, scheduler->node->settings.redis, arena);
}

Scheduler *scheduler_start(Node *node, Catalog *catalog, Store *store, Shares *shares) {
    Metric *metrics[] = {&leading, &slots,       &running,     &waiting,  &attempts,
                         &crashes, &outcomes[0], &outcomes[1], &durations};
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        metrics_register(metrics[i]);
    int64_t slot_count = slot_count_of(&node->settings);
    if (slot_count < node->settings.task_slots)
        log_warning("the memory setting has room for fewer tasks than task-slots",
                    log_number("slots", slot_count));
    metric_set(&slots, slot_count);
    Scheduler *scheduler = g_new(Scheduler, 1);
    *scheduler = (Scheduler){
        node, catalog,
        .home = {&node->settings, store, node->url, on_child, scheduler, scheduler_own_servers, shares},
        .runs = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_run, NULL),
        .children = g_ptr_array_new_with_free_func((GDestroyNotify)child_dismiss)};
    scheduler->horizon = LEAST_HORIZON;
    scheduler->helping = helping_new(&scheduler->home);
    scheduler->member = member_start(
        catalog, &(MemberOptions){.presence = {.role = OVERLORD, .url = node->url, .task_slots = slot_count},
                                  .contends = true,
                                  .context = scheduler,
                                  .on_event = on_event});
    scheduler->thread = g_thread_new("scheduler", run_scheduler, scheduler);
    return scheduler;
}

void scheduler_destroy(Scheduler *scheduler) {
    scheduler->stopping = true;
    scheduler_wake(scheduler);
    store_cancel(scheduler->home.store);
    g_thread_join(scheduler->thread);
    helping_destroy(scheduler->helping);
    g_ptr_array_unref(scheduler->children);
    member_destroy(scheduler->member); /* only now, as a child that is starting asks it for the peers */
    g_hash_table_destroy(scheduler->runs);
    g_free(scheduler);
}
