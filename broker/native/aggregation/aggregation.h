/* aggregation.h: what timeseries, topN and groupBy share: grouping by time and dimensions, the aggregators,
 * and the post-aggregators. */
#pragma once

#include "broker/native/native.h"
#include "common/dialect/dimension.h"

typedef struct {
    const Field *dimension_specs; /* a list, or one dimension, or NULL */
    const Field *subtotals;       /* NULL, or lists of dimensions to group by in turn */
    const Plan *seeds;            /* NULL, or the time buckets that are there even without rows */
    bool skips_empty;             /* with granularity "all" and no dimensions: no rows, no result */
    int64_t all_time;             /* the timestamp with granularity "all" */
} Grouping;

typedef struct {
    size_t dimension_count; /* the first columns of the result */
    const Expr *subtotal;   /* the index of the row's set of dimensions, if there are subtotals */
} Grouped;

/* Sets the query's `result`. */
MUST_USE Status aggregation_translate(Native *native, Grouping grouping, Grouped *out, Error *error);

/* The start of the first interval, or of the first row in them, as Druid labels granularity "all". */
int64_t first_interval_start(const Native *native);
int64_t first_row_time(const Native *native, Interval data);

/* The row's time bucket, or NULL with granularity "all". */
const Expr *time_bucket(Native *native);

typedef struct {
    SortKey *items;
    size_t count;
} SortKeys;

/* Leaves out a constant. */
void sort_keys_add(Builder *builder, SortKeys *keys, const Expr *expr, bool descending);

/* The "offset" and "limit" of `spec`. */
MUST_USE Status limit_from_json(const Field *spec, LimitPlan *out, Error *error);
