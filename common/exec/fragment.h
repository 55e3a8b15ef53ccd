/* fragment.h: runs the part of a plan that a broker sends to a historical. */
#pragma once

#include "common/exec/execution.h"
#include "common/segment/segment.h"

/* The rows of a segment that count: those that are both asked for and not hidden by a later commit. */
typedef struct {
    const Segment *segment;
    Intervals visible;
} SegmentSlice;

typedef struct {
    /* Takes the next frame of the result, and may block for credit. Called by one thread at a time, though
     * not always the same one. `frame` is valid only during the call. */
    Status (*send)(void *context, Bytes frame, Error *error);
    void *context;
} FrameSink;

/* Works on the calling thread, with help from the pool. An empty result has no frames. */
MUST_USE Status fragment_run(Bytes plan, const SegmentSlice *slices, size_t slice_count, Execution *execution,
                             FrameSink sink, Error *error);
