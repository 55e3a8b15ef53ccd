/* formula.h: an expression or a filter of a spec. Its inputs have no types until rows arrive, and may have
 * other types in the next row, so it is kept as JSON and compiled for each combination that occurs. */
#pragma once

#include "common/expr/expr.h"
#include "overlord/parsing/keys.h"

typedef enum { FORMULA_EXPRESSION, FORMULA_FILTER, FORMULA_CARDINALITY } FormulaKind;

typedef struct Formula {
    FormulaKind kind;
    json_t *json;
    Names inputs;
} Formula;

/* Leaves *out as it is if the key is absent. With a NULL key, the formula is `object` itself. */
MUST_USE Status formula_parse(SpecParser *parser, const Field *object, const char *key, FormulaKind kind,
                              const Formula **out, Error *error);

/* `inputs` stand for the formula's, in their order. */
MUST_USE Status formula_compile(const Formula *formula, Builder *builder, const Expr *const *inputs,
                                const Expr **out, Error *error);
