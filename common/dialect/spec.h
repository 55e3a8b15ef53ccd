/* spec.h: what the readers of Druid's typed JSON objects, {"type": ...}, share. */
#pragma once

#include "common/dialect/field.h"
#include "common/dialect/scope.h"

/* Finds the row of `table` that the object's "type" names. Each row starts with its name and then a pointer,
 * which is NULL for a type that Druid has and Henge lacks: that is refused by name. */
#define spec_choose(spec, what, table, index, error)                                                         \
    spec_choose_row((spec), (what), (table), G_N_ELEMENTS(table), sizeof *(table), (index), (error))
MUST_USE Status spec_choose_row(const Field *spec, const char *what, const void *table, size_t row_count,
                                size_t row_bytes, size_t *index, Error *error);

/* Hands over the builder's failure, if any, with the place of `spec`. */
MUST_USE Status spec_check(const Builder *builder, const Field *spec, Error *error);

/* A string in Druid's expression language. */
MUST_USE Status expression_from_json(Builder *builder, const Field *source, const Scope *scope,
                                     const Expr **out, Error *error);

/* The string under `key`, as a constant. */
MUST_USE Status string_from_json(Builder *builder, const Field *object, const char *key, const Expr **out,
                                 Error *error);

/* The column that `key` names. */
MUST_USE Status column_from_json(const Field *spec, const char *key, const Scope *scope, const Expr **out,
                                 Error *error);

/* Casts *value to the spec's "outputType", if it has one. */
MUST_USE Status output_type_from_json(Builder *builder, const Field *spec, const Expr **value, Error *error);
