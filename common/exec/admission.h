/* admission.h: lets only so many executions hold groups or sorted rows at once as a node's memory can carry.
 * The others wait, the highest priority first, where they would otherwise push each other over the limit.
 *
 * So that a short one does not wait behind long ones, an execution that finds no place runs on trial. If it
 * outgrows that and there is still no place, it fails with `outgrown` set. Its owner then lets go of all that
 * it holds and starts it again, and this time it waits. Waiting midway could deadlock two nodes. */
#pragma once

#include "common/exec/execution.h"
#include "common/plan/plan.h"

enum { TRIAL_MS = 250 };

/* Returns at once if the plan needs little memory on this node, or the execution has been admitted already.
 */
MUST_USE Status admission_enter(Execution *execution, const Plan *plan, Error *error);

/* Ends a run, and clears `outgrown` for the next. */
void admission_leave(Execution *execution);

/* For execution_check. */
MUST_USE Status admission_check_trial(Execution *execution, Error *error);

/* Before the first rows leave: if this succeeds, the execution is never started again. */
MUST_USE Status admission_end_trial(Execution *execution, Error *error);
