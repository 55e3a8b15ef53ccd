#include "common/exec/execution.h"

#include <sched.h>

#include "common/base/shortage.h"
#include "common/base/time/timestamp.h"
#include "common/exec/admission.h"

/* Asking after the client is a system call, so short queries never do. */
enum { CLIENT_CHECK_PERIOD_MS = 50 };
enum { SHORT_MS = 20 };

static bool client_left(Execution *execution, int64_t now_ms) {
    int64_t due_ms = execution->next_client_check_ms;
    if (!execution->abandoned || now_ms < due_ms)
        return false;
    execution->next_client_check_ms = now_ms + CLIENT_CHECK_PERIOD_MS;
    return due_ms != 0 && execution->abandoned(execution->client);
}

static Status check_wanted(Execution *execution, int64_t now_ms, Error *error) {
    if (client_left(execution, now_ms))
        execution->cancelled = true;
    if (execution->cancelled)
        return error_set(error, STATUS_CANCELLED, "the query was cancelled");
    if (execution->deadline_ms && now_ms >= execution->deadline_ms)
        return error_set(error, STATUS_TIMEOUT, "the query did not finish within its timeout");
    if (execution->slot_end_ms && now_ms >= execution->slot_end_ms) {
        execution->outgrown = true;
        return error_set(error, STATUS_BUSY, "the query must wait for a slot");
    }
    return STATUS_OK;
}

Status execution_check_wanted(Execution *execution, Error *error) {
    return check_wanted(execution, monotonic_ms(), error);
}

/* A short query wakes several threads in turn, and each would wait out the time slices of the long ones. */
static void give_way(Execution *execution, int64_t now_ms) {
    static _Thread_local int64_t yielded_ms;
    if (!execution->first_check_ms)
        execution->first_check_ms = now_ms;
    if (now_ms == yielded_ms || now_ms - execution->first_check_ms < SHORT_MS)
        return;
    sched_yield();
    yielded_ms = monotonic_ms();
}

Status execution_check(Execution *execution, Error *error) {
    int64_t now_ms = monotonic_ms();
    give_way(execution, now_ms);
    TRY(check_wanted(execution, now_ms, error));
    TRY(admission_check_trial(execution, error));
    Status status = budget_require_room(&execution->budget, 0, "the query", error);
    /* A newcomer can be tried again, but an answer that breaks off is lost. */
    return status == STATUS_BUSY && execution->is_answering ? STATUS_OK : status;
}

Status execution_require_room(Execution *execution, size_t extra_bytes, const char *what, Error *error) {
    g_assert(execution);
    const Budget *own = &execution->budget;
    for (const Budget *budget = own; budget; budget = budget->parent) {
        if (budget->limit_bytes && own->used_bytes + extra_bytes > budget->limit_bytes) {
            error_format(error, STATUS_LIMIT,
                         "%s need more memory than this node's memory setting leaves for them", what);
            return error_hint(error, "Narrow the query, or raise --memory.");
        }
    }
    TRY(execution_check(execution, error));
    return extra_bytes ? budget_require_room(&execution->budget, extra_bytes, "the query", error) : STATUS_OK;
}

bool execution_should_spill(const Execution *execution, size_t held_bytes) {
    enum { WORTH_SPILLING_BYTES = 1 << 20 };
    return execution->spill_area && held_bytes >= WORTH_SPILLING_BYTES &&
           budget_is_short(&execution->budget, held_bytes);
}
