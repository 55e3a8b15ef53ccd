/* sort.h: the operator that orders rows.
 *
 * With a limit, each worker keeps little more than that many, and turns away rows whose first key is beyond
 * the last one kept before it looks up any of their strings. Rows that do not fit in memory go to disk in
 * sorted runs. */
#pragma once

#include "common/exec/operator.h"

Operator *sort_new(Arena *arena, const Plan *plan, Execution *execution);
