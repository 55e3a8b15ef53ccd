/* dimension.h: Druid's dimension specs. */
#pragma once

#include "common/dialect/spec.h"

typedef struct {
    const char *name; /* in the result */
    const Expr *expr;
} Dimension;

/* A column's name or an object. The values are strings unless it has an "outputType". */
MUST_USE Status dimension_from_json(Builder *builder, const Field *spec, const Scope *scope, Dimension *out,
                                    Error *error);

/* The column that `key` names, through the spec's "extractionFn" if it has one. */
MUST_USE Status extracted_column_from_json(Builder *builder, const Field *spec, const char *key,
                                           const Scope *scope, const Expr **out, Error *error);

/* These leave of *values only those that the spec's "values" allow, or else its "prefix" or "pattern". */
MUST_USE Status listed_values_from_json(Builder *builder, const Field *spec, const char *allow_key,
                                        const Expr **values, Error *error);
MUST_USE Status matching_values_from_json(Builder *builder, const Field *spec, bool by_prefix,
                                          const Expr **values, Error *error);
