/* conversion.h: the way from what a segment stores to what a scan reads, where the two differ. */
#pragma once

#include "common/expr/evaluate.h"
#include "common/plan/plan.h"
#include "common/segment/paths.h"

typedef struct Conversion {
    struct Conversion *earlier; /* of the same read, for other segments */
    SchemaColumn stored;
    size_t rest_bytes;
    bool of_elements; /* it is applied to the elements of lists, whose lengths stay */
    bool may_round;   /* it fails at a long that would lose digits */
    const Expr *expr; /* of column 0 */
    Evaluator *evaluator;
} Conversion;

/* `source` is the read's column, `whole`, or a part of it. NULL if no conversion is needed. It lives in
 * `home` and joins the `known` ones, as dictionaries that it derives are used after their segment's turn. */
Conversion *conversion_for(const Read *read, const Column *whole, PathSource source, Conversion **known,
                           Arena *home);

MUST_USE Status conversion_apply(const Conversion *conversion, Vector *values, size_t count, Arena *arena,
                                 Error *error);

/* A test of one converted column as one of the stored values, or NULL if those are not single. */
const Expr *conversion_of_test(const Conversion *conversion, const Column *column, const Expr *test,
                               Arena *arena);
