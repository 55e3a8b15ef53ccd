/* scan.h: the operator that reads segments.
 *
 * Workers claim runs of pages. For each page, the statistics and then the filter choose rows in a bit mask,
 * and only those rows of the wanted columns are decoded, a batch at a time. Strings stay ids. Where rows are
 * in time order, batches end at the borders of time buckets, so a bucket is a constant and time is not read.
 */
#pragma once

#include "common/exec/fragment.h"
#include "common/exec/operator.h"

/* The slices must outlive these operators. The second is for PLAN_FACTS. */
Operator *scan_new(Arena *arena, const Plan *plan, Execution *execution, const SegmentSlice *slices,
                   size_t slice_count);
Operator *facts_new(Arena *arena, const Plan *plan, Execution *execution, const SegmentSlice *slices,
                    size_t slice_count);
