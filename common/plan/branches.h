/* branches.h: a union of tables, taken apart so that the work above it can be done for each. */
#pragma once

#include "common/plan/plan.h"

typedef struct {
    const Plan **items;
    size_t count;
} Branches;

/* Plans whose rows, one plan after another, are those of `plan`. There are none unless it is a union, perhaps
 * under projections and filters, of which some input yields a table's rows unreduced. */
Branches branches_of(Builder *builder, const Plan *plan);
