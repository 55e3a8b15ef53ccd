/* rewrite.h: from the plain meaning of a query to a plan that is cheap to run. Both are pure functions. */
#pragma once

#include "common/plan/plan.h"

/* Moves filters into scans and turns those on time into intervals, moves limits into sorts, lets scans cut
 * time into buckets, and drops every column that nothing needs. */
const Plan *plan_optimize(Builder *builder, const Plan *plan);

typedef struct {
    const void *placement; /* kept in the gather */
    size_t server_count;
} ScanPlace;

typedef Status (*PlaceScan)(void *context, const ScanPlan *scan, ScanPlace *out, Error *error);

/* Puts a gather above each scan, and moves below it all that gives the same answer there. */
const Plan *plan_distribute(Builder *builder, const Plan *plan, PlaceScan place, void *context);
