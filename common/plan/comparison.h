/* comparison.h: comparisons with a constant, in the one form that rewrites and filters work on. */
#pragma once

#include "common/expr/expr.h"

typedef struct {
    const Expr *subject;
    Value constant;           /* not null */
    bool below, equal, above; /* where the subject must lie for the comparison to hold */
} Comparison;

bool comparison_of(const Expr *expr, Comparison *out);

/* Turns each f(x) < c, where f is monotone, into x < d, which page statistics and intervals can answer. */
const Expr *comparisons_unwrap(Builder *builder, const Expr *condition);
