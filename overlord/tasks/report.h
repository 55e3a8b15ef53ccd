/* report.h: a task's report. Its worker writes most of it; the rest is known only once its commit is live. */
#pragma once

#include "common/base/buffer.h"
#include "common/catalog/task.h"
#include "overlord/ingest/load.h"

/* What the worker stores. `shards` are in the order of their chunks. Free it with g_free. */
char *report_write(Load *load, const Shard *shards, size_t shard_count);

/* What users are shown, in Druid's shape. `stored` is empty if the worker has written nothing yet. */
json_t *report_complete(Bytes stored, const TaskRecord *task, const Effects *effects);

/* Adds the outcome and the effects to a task's log, as further lines of it. */
void report_append_to_log(const TaskRecord *task, const Effects *effects, Buffer *log);
