/* top.h: the heaviest few of very many groups, exactly, without merging all of them.
 *
 * A first pass groups as usual, except that whenever a worker hands on a segment's groups it sheds the light
 * ones, and adds the heaviest of those to one extra group, the *slack*. No group can then have lost more
 * than the slack. If that leaves few groups that could still place, a second pass computes just those. If
 * nothing was shed, the first pass is the answer; if too many could place, the plain plan runs after all.
 *
 * It works for an order by a count or a sum, descending, on any number of historicals. */
#pragma once

#include "common/plan/plan.h"

typedef struct {
    /* Whether the scan has enough rows for a first pass to pay. */
    bool (*is_large)(void *context, const ScanPlan *scan);
    /* Runs an optimised plan. The result is one flattened batch in the builder's arena. */
    Status (*run)(void *context, const Plan *plan, Batch *out, Error *error);
    void *context;
} FirstPass;

/* Takes an optimised plan, runs the first passes, and returns the plan that is left to run. */
const Plan *plan_narrow_tops(Builder *builder, const Plan *plan, FirstPass first_pass);
