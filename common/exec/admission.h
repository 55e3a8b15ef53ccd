/* admission.h: lets only so many executions hold groups or sorted rows at once as a node's memory can carry.
 * The others wait, the highest priority first, where they would otherwise push each other over the limit. */
#pragma once

#include "common/exec/execution.h"
#include "common/plan/plan.h"

/* Returns at once if the plan needs little memory on this node, or the execution has been admitted already.
 */
MUST_USE Status admission_enter(Execution *execution, const Plan *plan, Error *error);
void admission_leave(Execution *execution);
