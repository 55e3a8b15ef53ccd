/* compact.h: the compact task, which rewrites the segments of an interval as fewer and larger ones.
 *
 * It reads what the tasks with lower tickets left, and replaces exactly that, so an append that arrives
 * meanwhile is neither lost nor doubled. Each chunk keeps the columns, types, encodings, order and
 * partitioning of its own segments unless the spec says otherwise. As in Druid, a chunk whose segments were
 * all loaded with the same rollup is rolled up again; with `granularitySpec.rollup` false, no rows are ever
 * combined. */
#pragma once

#include "overlord/job/job.h"

/* What the spec asks for. JSON is NULL where it is silent. */
typedef struct {
    Intervals intervals;
    bool sets_segment_granularity, sets_rollup, sets_partitions, sets_index;
    json_t *query_granularity, *dimensions, *metrics;
} Compaction;

/* The task's `schema` has no columns, and its `details` are a Compaction. */
MUST_USE Status compact_parse(SpecParser *parser, const Field *task, TaskSpec *out, Error *error);

MUST_USE Status compact_run(Job *job, Error *error);
