/* fragment.h: runs the part of a plan that a broker sends to a historical. */
#pragma once

#include "common/base/buffer.h"
#include "common/exec/execution.h"
#include "common/plan/plan.h"
#include "common/segment/segment.h"

/* The rows of a segment that count: those that are both asked for and not hidden by a later commit. */
typedef struct {
    const Segment *segment;
    Intervals visible;
    const char *key; /* by which the broker knows it */
    uint32_t label;  /* tells it from the other segments of its time, and is the same on every replica */
} SegmentSlice;

typedef struct {
    /* Takes the next frame of the result, and may block for credit. Called by one thread at a time, though
     * not always the same one. `frame` is valid only during the call. */
    Status (*send)(void *context, Bytes frame, Error *error);
    void *context;
} FrameSink;

/* A request is the msgpack array [priority, profiled, fragment]. A frame of the result is one or more of
 * these, back to back; a profile, if one was asked for, comes last. */
typedef enum {
    MESSAGE_ROWS,    /* [kind, batch] */
    MESSAGE_PROFILE, /* [kind, node, profile] */
} ResultMessage;

void fragment_request_pack(Buffer *out, const Plan *fragment, const Execution *execution);

/* Works on the calling thread, with help from the pool. An empty result has no frames. */
MUST_USE Status fragment_run(Bytes request, const SegmentSlice *slices, size_t slice_count,
                             Execution *execution, FrameSink sink, Error *error);
