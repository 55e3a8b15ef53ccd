/* expression.h: Druid's native expression language, and its functions by their documented names. */
#pragma once

#include "common/base/text/suggest.h"
#include "common/dialect/scope.h"

/* Errors give the position in `source`. A failure is left in the builder as well. */
MUST_USE Status expression_parse(Builder *builder, Text source, const Scope *scope, const Expr **out,
                                 Error *error);

/* Calls a function or an operator ("+", "==") of that language. `name` may be in any case. An array is an
 * expression with several values in a row: a multi-value column, or a call of "array". */
const Expr *expression_apply(Builder *builder, const char *name, const Expr *const *args, size_t arg_count);
#define expression_call(builder, name, ...)                                                                  \
    expression_apply((builder), (name), (const Expr *[]){__VA_ARGS__},                                       \
                     sizeof((const Expr *[]){__VA_ARGS__}) / sizeof(Expr *))

/* If `name` is a Druid function that Henge lacks, rejects it by name and returns true. */
bool expression_refuses(Builder *builder, const char *name);
