/* aggregate.h: the operator that groups rows.
 *
 *   batches -> coded.h: groups by ids, in one segment -> store.h: groups by value, for one worker
 *           -> one table, or one partition of all the stores at a time -> batches */
#pragma once

#include "common/exec/operator.h"

Operator *aggregate_new(Arena *arena, const Plan *plan, Execution *execution);
