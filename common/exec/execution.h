/* execution.h: what one running query or task may use, and how it learns that it must stop. */
#pragma once

#include "common/base/memory.h"
#include "common/base/status.h"

typedef struct {
    Budget budget;         /* its parent is the node's */
    size_t thread_count;   /* the most that may work on it at once, at least 1 */
    int64_t deadline_ms;   /* by monotonic_ms; 0 for none */
    atomic_bool cancelled; /* any thread may set it */
    /* If set, tells whether whoever asked has gone away. Thread-safe. */
    bool (*abandoned)(void *client);
    void *client;
    _Atomic int64_t next_client_check_ms;
} Execution;

/* STATUS_CANCELLED, STATUS_TIMEOUT or, for memory, STATUS_LIMIT. Called between batches and while waiting. */
MUST_USE Status execution_check(Execution *execution, Error *error);
