/* task_log.h: where the logs of a task's attempts are: on the overlord that runs one, and afterwards in deep
 * storage, as task-logs/TICKET/ATTEMPT.log. */
#pragma once

#include "common/catalog/task.h"
#include "common/node/settings/settings.h"
#include "common/storage/store.h"

/* Creates the folder. Free the path with g_free. */
char *task_log_path(const Settings *settings, uint64_t ticket, uint32_t attempt);

/* Moves the log of an attempt that has ended to deep storage. */
MUST_USE Status task_log_store(const Settings *settings, Store *store, uint64_t ticket, uint32_t attempt,
                               Error *error);

/* The same for all that an earlier run of this overlord left. */
MUST_USE Status task_log_store_all(const Settings *settings, Store *store, Error *error);

/* Appends the logs of the attempts, as far as they are here or in deep storage, and tells if the latest is.
 */
MUST_USE Status task_log_read(const Settings *settings, Store *store, const TaskRecord *task, Buffer *out,
                              bool *has_latest, Error *error);
