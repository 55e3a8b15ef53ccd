/* bucket.h: rounding instants to a granularity, as the planner and the scan need to know it. */
#pragma once

#include "common/base/time/period.h"
#include "common/expr/expr.h"

/* The start of the bucket of each instant, or the first bucket boundary that is not before it. */
const Expr *expr_bucket_start(Builder *builder, const Expr *instant, const Granularity *granularity);
const Expr *expr_bucket_ceiling(Builder *builder, const Expr *instant, const Granularity *granularity);

/* The granularity if `expr` came from expr_bucket_start, whose first argument is the instant; or NULL. */
const Granularity *expr_bucket_granularity(const Expr *expr);

void bucket_starts(const Granularity *granularity, const int64_t *instants, size_t count, int64_t *starts);
