/* partition.h: divides the rows of one chunk among its segments, as the partitionsSpec says.
 *
 * A partition that is too large to be built within the task's memory becomes several segments with the same
 * shardSpec. */
#pragma once

#include "overlord/ingest/load.h"

typedef struct {
    Pieces pieces;
    const char *shard_spec; /* as in Shard.spec */
} SegmentPlan;

/* How many partitions a chunk of so many rows gets. Ranges can be fewer, since equal values stay together. */
size_t partition_count(const Partitioning *partitioning, uint64_t row_count);

/* The plans, and any rows that it has moved, live in `arena`. */
MUST_USE Status partition_chunk(Load *load, Pieces pieces, uint64_t row_count, Arena *arena,
                                SegmentPlan **out, size_t *plan_count, Error *error);
