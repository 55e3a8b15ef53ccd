/* filter.h: Druid's JSON filters. */
#pragma once

#include "common/base/time/interval.h"
#include "common/dialect/spec.h"

/* The result is a condition, as from expr_condition. */
MUST_USE Status filter_from_json(Builder *builder, const Field *spec, const Scope *scope, const Expr **out,
                                 Error *error);

/* Druid's sorting orders for strings. */
typedef enum {
    ORDER_LEXICOGRAPHIC,
    ORDER_ALPHANUMERIC,
    ORDER_NUMERIC,
    ORDER_STRLEN,
    ORDER_VERSION
} StringOrder;

/* A name, or an object with one as its type. *out stays as it is if the field is absent. */
MUST_USE Status string_order_from_json(const Field *field, StringOrder *out, Error *error);

/* Something that sorts, by plain comparison, as `value` does in that order. */
const Expr *string_order_key(Builder *builder, const Expr *value, StringOrder order);

/* Whether `instant` lies in one of `intervals`. */
const Expr *intervals_test(Builder *builder, const Expr *instant, Intervals intervals);

/* A JSON scalar as a constant of its own type. Booleans are longs. */
MUST_USE Status literal_from_json(Builder *builder, const Field *field, const Expr **out, Error *error);
