/* fold.h: Druid's "expression" aggregator, for the folds whose result does not depend on the order of rows.
 * `__acc + x * y` is the sum of x * y, added to the initial value. Other folds are refused. */
#pragma once

#include "common/dialect/spec.h"
#include "common/plan/plan.h"

/* The aggregates of one aggregation. The result of calls[i] is its column first_column + i. */
typedef struct {
    AggregateCall *calls;
    size_t count, first_column;
} Aggregates;

/* Returns a reference to the call's result. */
const Expr *aggregates_add(Builder *builder, Aggregates *aggregates, AggregateCall call);

/* Adds the calls that it needs. *out is computed from their results. */
MUST_USE Status fold_from_json(Builder *builder, const Field *spec, const Scope *scope,
                               Aggregates *aggregates, const Expr **out, Error *error);
