/* prune.h: the second half of plan_optimize. */
#pragma once

#include "common/plan/plan.h"

/* The same result, from nodes that neither read nor compute a column that nothing needs. */
const Plan *plan_prune(Builder *builder, const Plan *plan);
