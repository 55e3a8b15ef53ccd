/* engine.h: runs plans over temporary segments the way a cluster does, but in one process. */
#pragma once

#include "common/exec/fragment.h"
#include "common/exec/operator.h"

typedef struct {
    const Segment **segments;
    size_t segment_count;
    size_t server_count; /* the segments are dealt out to so many pretended historicals */
    Execution *execution;
} Engine;

/* Optimises, distributes and runs the plan, with every fragment going through its wire form. The result is
 * one flattened batch in the builder's arena. */
MUST_USE Status engine_run(const Engine *engine, Builder *builder, const Plan *plan, Batch *out,
                           Error *error);
