/* streaming.h: the operators that pass each batch on as it comes. */
#pragma once

#include "common/exec/operator.h"

Operator *values_new(Arena *arena, const Plan *plan, Execution *execution);
Operator *filter_new(Arena *arena, const Plan *plan, Execution *execution);
Operator *project_new(Arena *arena, const Plan *plan, Execution *execution);
Operator *limit_new(Arena *arena, const Plan *plan, Execution *execution);
Operator *union_new(Arena *arena, const Plan *plan, Execution *execution);

/* For an operator that drops or repeats rows, so that the count of the input's says nothing. `keys` are among
 * its columns. */
void cutoff_pass_on(Operator *input, CutoffKeys keys, Cutoff *cutoff);
