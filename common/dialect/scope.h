/* scope.h: how a name in a filter, an expression or a spec becomes a column. */
#pragma once

#include "common/expr/expr.h"

typedef struct {
    /* Never returns NULL: a failure goes into the builder. */
    const Expr *(*find)(void *context, const char *name);
    void *context;
} Scope;
