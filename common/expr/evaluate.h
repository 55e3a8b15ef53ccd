/* evaluate.h: computes an expression for the rows of a batch.
 *
 * An expression of one coded column is not computed at once. It yields the same ids with a new dictionary,
 * whose lookups compute it, and remember the results once that pays. So a function of a string column runs
 * once for each distinct value at most, and not at all for rows that a later operator drops. */
#pragma once

#include "common/expr/expr.h"

/* One thread's state for one expression. The dictionaries in its results belong to that thread too. */
typedef struct Evaluator Evaluator;

/* It lives in `home`, which the same thread must own. */
Evaluator *evaluator_new(Arena *home, const Expr *expr);

/* `out` may have any shape, and may point into the batch, `arena` and the evaluator until its next run. */
MUST_USE Status evaluator_run(Evaluator *evaluator, const Batch *batch, Arena *arena, Vector *out,
                              Error *error);

/* Writes to `rows` those for which a condition is true, and returns their number in `count`. */
MUST_USE Status evaluator_select(Evaluator *evaluator, const Batch *batch, Arena *arena, uint32_t *rows,
                                 size_t *count, Error *error);

/* The value of a single-valued expression of at most one column, if that column is `input`. */
MUST_USE Status expr_evaluate_at(const Expr *expr, Value input, Arena *arena, Value *out, Error *error);
