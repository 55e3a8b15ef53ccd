/* parallel.h: the process's thread pool.
 *
 * The caller always works on its own job, and pool threads join as they become free. So a short job never
 * waits behind a long one, and jobs may nest. The price is that a job cannot count on help: its workers
 * must claim their work from a shared cursor, and worker 0 alone must be able to finish it. */
#pragma once

#include "common/base/status.h"

/* For the jobs that this thread starts from now on. Free threads join the job with the highest. */
void parallel_set_priority(int priority);

typedef Status (*Work)(void *context, size_t worker, Error *error);

/* Runs `work` at most once for each worker in [0, worker_count), and always for worker 0.
 * Returns when all that started have ended, with the first failure. */
MUST_USE Status parallel_run(size_t worker_count, Work work, void *context, Error *error);

typedef Status (*ItemWork)(void *context, size_t item, size_t worker, Error *error);

/* Runs `work` once for each item in [0, item_count), claimed in order. A failure stops further claims. */
MUST_USE Status parallel_for(size_t worker_count, size_t item_count, ItemWork work, void *context,
                             Error *error);
