/* patience.h: waiting for Redis however long that takes, which the work of a running task is worth. */
#pragma once

#include "common/base/status.h"

/* True, after a warning and a pause, if `status` says that Redis is out of reach. */
bool patience_wait(Status status, const Error *error);

/* The status of a catalog call, which is repeated while Redis is out of reach. `error` must be in scope. */
#define PATIENTLY(call) PATIENTLY_IF(true, call)
#define PATIENTLY_IF(waits, call)                                                                            \
    ({                                                                                                       \
        Status outcome;                                                                                      \
        do                                                                                                   \
            outcome = (call);                                                                                \
        while ((waits) && patience_wait(outcome, error));                                                    \
        outcome;                                                                                             \
    })
