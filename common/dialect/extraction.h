/* extraction.h: Druid's JSON for extraction functions. */
#pragma once

#include "common/dialect/field.h"
#include "common/expr/expr.h"

/* The result is a string. If `input_is_time`, `input` is a long of milliseconds, which a function of strings
 * sees in ISO 8601. */
MUST_USE Status extraction_from_json(Builder *builder, const Field *spec, const Expr *input,
                                     bool input_is_time, const Expr **out, Error *error);
