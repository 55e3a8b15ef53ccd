/* spool.h: runs a query ahead of a slow reader, so that it ends and lets go of its slot, its memory, its
 * snapshot and its fragments.
 *
 * A thread of the spool's own pulls the pieces. A reader that keeps up takes them from memory. Once the query
 * has waited a second for it, what it has not taken goes to disk. Without room there the query waits again,
 * and fails if the reader takes nothing for the client-timeout. */
#pragma once

#include "common/exec/execution.h"
#include "common/node/http/http.h"

/* Returns a stream of `first`, which it takes, and then of `rest` unless that `is_done`. `execution` belongs
 * to the state of `rest`, which is destroyed as early as possible. */
HttpStream spool_start(Buffer *first, HttpStream rest, bool is_done, Execution *execution,
                       int64_t client_timeout_ms);
