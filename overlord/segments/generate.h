/* generate.h: makes the segment files of a load from its shuffled rows. */
#pragma once

#include "common/segment/writer.h"
#include "overlord/ingest/load.h"

typedef struct {
    Interval chunk;
    size_t partition; /* its place within the chunk */
    uint32_t number;  /* different for each of the load's segments, and otherwise meaningless */
    const char *path;
    const char *shard_spec;
    SegmentSummary summary;
} BuiltSegment;

typedef struct {
    /* Called by several threads, in any order. It copies what it keeps, and removes the file. */
    Status (*take)(void *context, const BuiltSegment *segment, Error *error);
    void *context;
} SegmentSink;

/* Takes over `chunks`, so that its memory can be freed early. */
MUST_USE Status generate_segments(Load *load, Shuffle *chunks, SegmentSink sink, Error *error);
