/* chunk_groups.h: which segments a compaction puts together. The coordinator, which asks for one, and the
 * task must agree on that. */
#pragma once

#include "common/base/time/period.h"
#include "common/catalog/model/timeline.h"

/* Segments that go into the same chunks. */
typedef struct {
    Interval span;
    Sightings sightings; /* by the start of their chunks, and otherwise as given */
    uint64_t row_count, size_bytes;
} ChunkGroup;

typedef struct {
    ChunkGroup *items;
    size_t count;
} ChunkGroups;

/* The chunks that `span` touches, as one interval. */
Interval whole_chunks(const Granularity *granularity, Interval span);

/* In order of time. With no `granularity`, chunks stay as they are, except that those which overlap become
 * one. */
ChunkGroups chunk_groups(Sightings all, const Granularity *granularity, Arena *arena);
