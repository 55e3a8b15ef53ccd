/* execution.h: what one running query or task may use, and how it learns that it must stop. */
#pragma once

#include "common/base/memory.h"
#include "common/base/status.h"

/* Where a node puts what does not fit in memory. */
typedef struct {
    const char *folder;
    char *node; /* its name, for errors */
    Budget disk;
} SpillArea;

typedef struct {
    Budget budget;         /* its parent is the node's */
    size_t thread_count;   /* the most that may work on it at once, at least 1 */
    int64_t deadline_ms;   /* by monotonic_ms; 0 for none */
    atomic_bool cancelled; /* any thread may set it */
    /* If set, tells whether whoever asked has gone away. Thread-safe. */
    bool (*abandoned)(void *client);
    void *client;
    _Atomic int64_t next_client_check_ms, first_check_ms;
    SpillArea *spill_area; /* NULL if nothing may spill */
    int priority;          /* the pool helps the highest first */
    bool profiled;         /* operators take the time */
    /* See admission.h. */
    bool admitted, is_known_long;
    int64_t slot_end_ms; /* if not 0, it runs in a slot that it may keep only until then */
    atomic_bool outgrown, is_answering;
    _Atomic int64_t trial_end_ms; /* 0 if it is not on trial */
} Execution;

/* STATUS_CANCELLED or STATUS_TIMEOUT, or STATUS_BUSY with `outgrown` set. */
MUST_USE Status execution_check_wanted(Execution *execution, Error *error);

/* The same, or past the memory setting STATUS_LIMIT, or STATUS_BUSY if others hold most of it. Called between
 * batches. */
MUST_USE Status execution_check(Execution *execution, Error *error);

/* The same as execution_check, if `extra_bytes` more were taken for `what`, a plural. */
MUST_USE Status execution_require_room(Execution *execution, size_t extra_bytes, const char *what,
                                       Error *error);

/* Whether an operator that holds `held_bytes` in one thread, and will need as much again to finish with them,
 * should move them to disk. */
bool execution_should_spill(const Execution *execution, size_t held_bytes);
