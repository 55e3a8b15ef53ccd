/* task_status.h: a task's status in Druid's words, with the reason why it waits. */
#pragma once

#include <jansson.h>

#include "common/catalog/task.h"

/* `open` are the open tasks; they matter only if `task` is queued. */
MUST_USE Status task_status_json(Catalog *catalog, const TaskRecord *task, TaskRecords open, json_t **out,
                                 Error *error);
