/* waiting.h: a task that reads a datasource waits, without a slot, until the earlier tasks there have ended.
 */
#pragma once

#include "common/catalog/task.h"

/* Finds among `open` the latest task that `task` must wait for, or NULL. */
MUST_USE Status task_find_blocker(Catalog *catalog, const TaskRecord *task, TaskRecords open,
                                  const TaskRecord **out, Error *error);
