/* interner.h: expr_list_intern for lists that may grow long. */
#pragma once

#include "common/expr/expr.h"

/* With only `list` set, it is ready. Others may add to that list meanwhile. */
typedef struct {
    ExprList *list;
    GHashTable *places; /* of the first `indexed_count` items; lives in the builder's arena */
    size_t indexed_count;
} Interner;

size_t interner_add(Builder *builder, Interner *interner, const Expr *expr);
