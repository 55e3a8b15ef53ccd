/* search.h: Druid's search query specs, which a search query, a filter and an extraction function take. */
#pragma once

#include "common/dialect/spec.h"

/* The result is a predicate of each value of `input`, and null for a null. */
MUST_USE Status search_spec_from_json(Builder *builder, const Field *spec, const Expr *input,
                                      const Expr **out, Error *error);
