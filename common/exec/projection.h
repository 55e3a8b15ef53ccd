/* projection.h: one thread's evaluators for a list of expressions. */
#pragma once

#include "common/expr/evaluate.h"

typedef struct {
    Evaluator **evaluators;
    size_t count;
} Projection;

Projection projection_new(Arena *home, ExprList exprs);

/* `out` gets one column for each expression. It may be `batch` itself. */
MUST_USE Status projection_run(Projection projection, const Batch *batch, Arena *arena, Batch *out,
                               Error *error);
