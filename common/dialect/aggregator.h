/* aggregator.h: Druid's JSON aggregators, for queries and for rollup. */
#pragma once

#include "common/dialect/sketch.h"

typedef struct {
    const char *name;
    AggregateCall call;
    ValueType type; /* of the result, which is the call's cast to it */
    SketchSpec sketch;
} Aggregator;

/* First and last aggregators take their time from their column's PICK_TIME_PREFIX twin, for which the scope
 * gives a constant if there is none, or else from TIME_COLUMN, unless they name another. */
MUST_USE Status aggregator_from_json(Builder *builder, const Field *spec, const Scope *scope, Aggregator *out,
                                     Error *error);

/* The aggregate function that the "estimator" of a variance or a standard deviation stands for. */
MUST_USE Status estimator_from_json(const Field *spec, const char **function, Error *error);
