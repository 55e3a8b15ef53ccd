/* mixed.h: where longs meet values of another type, and a double would lose their digits beyond 2^53. */
#pragma once

#include "common/expr/expr.h"

/* `value`, on its way to `type`, which nobody asked for but which holds other values beside it. A long that
 * would be rounded there is an error, which names `column` and ends with `hint`. */
const Expr *expr_kept_exact(Builder *builder, const Expr *value, ValueType type, const char *column,
                            const char *hint);

/* The exact form of a comparison or "in" of a string and longs. NULL for any other call, and where doubles
 * are exact enough. */
const Expr *expr_compare_mixed(Builder *builder, const char *name, const Expr *const *args, size_t arg_count);
