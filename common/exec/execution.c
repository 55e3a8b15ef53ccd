#include "common/exec/execution.h"

#include "common/base/timestamp.h"

/* Asking after the client is a system call, so short queries never do. */
enum { CLIENT_CHECK_PERIOD_MS = 50 };

static bool client_left(Execution *execution, int64_t now_ms) {
    int64_t due_ms = execution->next_client_check_ms;
    if (!execution->abandoned || now_ms < due_ms)
        return false;
    execution->next_client_check_ms = now_ms + CLIENT_CHECK_PERIOD_MS;
    return due_ms != 0 && execution->abandoned(execution->client);
}

Status execution_check(Execution *execution, Error *error) {
    int64_t now_ms = monotonic_ms();
    if (client_left(execution, now_ms))
        execution->cancelled = true;
    if (execution->cancelled)
        return error_set(error, STATUS_CANCELLED, "the query was cancelled");
    if (execution->deadline_ms && now_ms >= execution->deadline_ms)
        return error_set(error, STATUS_TIMEOUT, "the query did not finish within its timeout");
    if (budget_exceeded(&execution->budget)) {
        error_format(error, STATUS_LIMIT,
                     "the query needs more memory than this node's memory setting leaves for it");
        return error_hint(error, "Narrow the query, or raise --memory.");
    }
    return STATUS_OK;
}

bool execution_should_spill(const Execution *execution, size_t held_bytes) {
    enum { WORTH_SPILLING_BYTES = 1 << 20 };
    return execution->spill_area && held_bytes >= WORTH_SPILLING_BYTES &&
           budget_is_short(&execution->budget, held_bytes);
}
