/* post_aggregator.h: Druid's post-aggregators. */
#pragma once

#include "broker/native/native.h"

/* Adds the query's "postAggregations" to its result. Each may use those before it. */
MUST_USE Status post_aggregators_add(Native *native, Error *error);

MUST_USE Status post_aggregator_from_json(Relation *row, const Field *spec, const Expr **out, Error *error);
