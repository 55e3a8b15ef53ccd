/* fold.h: Druid's "expression" aggregator. Its answer is that of one fold over a group's rows in order of
 * time, however they are spread over segments, so "combine" is not needed. `__acc + x * y` is just the sum of
 * x * y; for a fold that may depend on the order, the rows are gathered. */
#pragma once

#include "broker/native/relation.h"

/* The aggregates of one aggregation. The result of calls[i] is its column first_column + i. */
typedef struct {
    AggregateCall *calls;
    size_t count, first_column;
} Aggregates;

/* Returns a reference to the call's result. */
const Expr *aggregates_add(Builder *builder, Aggregates *aggregates, AggregateCall call);

/* Adds the calls that it needs. `out` has its name, and gets what is computed from their results. */
MUST_USE Status fold_from_json(Relation *input, const Field *spec, Aggregates *aggregates, NamedColumn *out,
                               Error *error);
