#include "common/exec/admission.h"

#include "common/base/time/timestamp.h"

enum {
    /* About the least with which one thread can group or sort, spilling all else. */
    BYTES_PER_THREAD = 8 << 20,
    FEW_JOINED_ROWS = 16 * BATCH_ROWS,
    LEAST_TRIAL_BYTES = 4 << 20,
    TRIAL_SHARE = 64,
    CHECK_PERIOD_US = 20000,
};

static GMutex lock;
static GCond changed;
static GQueue waiting = G_QUEUE_INIT; /* of Execution, in the order of their turns */
static size_t admitted_count;

static bool holds_rows(const Plan *plan) {
    bool holds = plan->kind == PLAN_AGGREGATE ? plan->aggregate.keys.count > 0
                                              : plan->kind == PLAN_SORT && plan->sort.limit > BATCH_ROWS;
    holds |= plan->kind == PLAN_WINDOW ||
             (plan->kind == PLAN_JOIN &&
              (plan->inputs[1]->kind != PLAN_VALUES || plan->inputs[1]->values.row_count > FEW_JOINED_ROWS));
    for (size_t i = 0; plan->kind != PLAN_GATHER && i < plan->input_count; i++)
        holds = holds || holds_rows(plan->inputs[i]);
    return holds;
}

static int goes_after(const void *queued, const void *newcomer, void *unused G_GNUC_UNUSED) {
    return ((const Execution *)queued)->priority >= ((const Execution *)newcomer)->priority ? -1 : 1;
}

static bool has_free_place(const Execution *execution) {
    size_t place_count = execution->budget.parent->limit_bytes / BYTES_PER_THREAD / execution->thread_count;
    return admitted_count < MAX(place_count, 1);
}

/* Under the lock. */
static bool take_place_at_once(Execution *execution) {
    if (waiting.length || !has_free_place(execution))
        return false;
    execution->admitted = true;
    execution->trial_end_ms = 0;
    admitted_count++;
    return true;
}

static Status fail_trial(Execution *execution, Error *error) {
    execution->outgrown = true;
    return error_set(error, STATUS_BUSY, "the query must wait for its share of the memory");
}

Status admission_check_trial(Execution *execution, Error *error) {
    const Budget *node = execution->budget.parent;
    if (!execution->trial_end_ms ||
        (monotonic_ms() < execution->trial_end_ms && node->used_bytes <= node->limit_bytes &&
         execution->budget.used_bytes <= MAX(node->limit_bytes / TRIAL_SHARE, LEAST_TRIAL_BYTES)))
        return STATUS_OK;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!execution->trial_end_ms || (!execution->outgrown && take_place_at_once(execution)))
        return STATUS_OK;
    return fail_trial(execution, error);
}

Status admission_end_trial(Execution *execution, Error *error) {
    execution->is_answering = true;
    if (!execution->trial_end_ms)
        return STATUS_OK;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (execution->outgrown)
        return fail_trial(execution, error);
    execution->trial_end_ms = 0;
    return STATUS_OK;
}

Status admission_enter(Execution *execution, const Plan *plan, Error *error) {
    const Budget *node = execution->budget.parent;
    if (execution->admitted || execution->trial_end_ms || !node || !node->limit_bytes || !holds_rows(plan))
        return STATUS_OK;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (take_place_at_once(execution))
        return STATUS_OK;
    if (!execution->is_known_long) {
        execution->trial_end_ms = monotonic_ms() + TRIAL_MS;
        return STATUS_OK;
    }
    g_queue_insert_sorted(&waiting, execution, goes_after, NULL);
    Status status = STATUS_OK;
    while (status == STATUS_OK && (!has_free_place(execution) || g_queue_peek_head(&waiting) != execution)) {
        g_cond_wait_until(&changed, &lock, g_get_monotonic_time() + CHECK_PERIOD_US);
        status = execution_check_wanted(execution, error);
    }
    g_queue_remove(&waiting, execution);
    execution->admitted = status == STATUS_OK;
    admitted_count += execution->admitted;
    if (waiting.length)
        g_cond_broadcast(&changed);
    return status;
}

void admission_leave(Execution *execution) {
    execution->trial_end_ms = 0;
    execution->is_answering = false;
    execution->is_known_long |= atomic_exchange(&execution->outgrown, false);
    if (!execution->admitted)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    execution->admitted = false;
    admitted_count--;
    if (waiting.length)
        g_cond_broadcast(&changed);
}
