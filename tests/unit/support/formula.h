/* formula.h: expressions written with the names of the engine's own functions, and inputs for them. */
#pragma once

#include "common/dialect/scope.h"
#include "common/expr/aggregate.h"

/* `source` has the syntax of Druid's expressions, but its calls go straight to expr_apply. */
const Expr *formula_build(Builder *builder, const char *source, const Scope *scope);
AggregateCall formula_build_aggregate(Builder *builder, const char *source, const Scope *scope);

/* The first `count` rows of a flat vector, as ids into a dictionary that holds them in reverse. */
Vector vector_as_coded(const Vector *flat, size_t count, Arena *arena);
