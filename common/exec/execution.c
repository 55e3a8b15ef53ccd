#include "common/exec/execution.h"

#include "common/base/time/timestamp.h"
#include "common/exec/admission.h"

/* Asking after the client is a system call, so short queries never do. */
enum { CLIENT_CHECK_PERIOD_MS = 50 };
enum { SMALL_SHARE = 64 };

static bool client_left(Execution *execution, int64_t now_ms) {
    int64_t due_ms = execution->next_client_check_ms;
    if (!execution->abandoned || now_ms < due_ms)
        return false;
    execution->next_client_check_ms = now_ms + CLIENT_CHECK_PERIOD_MS;
    return due_ms != 0 && execution->abandoned(execution->client);
}

Status execution_check_wanted(Execution *execution, Error *error) {
    int64_t now_ms = monotonic_ms();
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

Status execution_check(Execution *execution, Error *error) {
    TRY(execution_check_wanted(execution, error));
    TRY(admission_check_trial(execution, error));
    const Budget *own = &execution->budget;
    if (!budget_exceeded(own))
        return STATUS_OK;
    if (own->parent && budget_exceeded(own->parent) && own->used_bytes < own->parent->used_bytes / 2) {
        /* One that holds next to nothing is not the cause, and its failing would be no cure. */
        if (own->used_bytes < own->parent->limit_bytes / SMALL_SHARE)
            return STATUS_OK;
        error_format(error, STATUS_BUSY, "other queries hold the memory that this one needs");
        return error_hint(error, "Try again, or raise --memory.");
    }
    error_format(error, STATUS_LIMIT,
                 "the query needs more memory than this node's memory setting leaves for it");
    return error_hint(error, "Narrow the query, or raise --memory.");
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
    return execution_check(execution, error);
}

bool execution_should_spill(const Execution *execution, size_t held_bytes) {
    enum { WORTH_SPILLING_BYTES = 1 << 20 };
    return execution->spill_area && held_bytes >= WORTH_SPILLING_BYTES &&
           budget_is_short(&execution->budget, held_bytes);
}
