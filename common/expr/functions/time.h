/* time.h: functions of an instant's local date and time.
 *
 * Each is built over the coarsest time bucket that decides it, which a scan knows for whole runs of rows. */
#pragma once

#include "common/base/time/calendar.h"
#include "common/base/time/time_pattern.h"
#include "common/expr/expr.h"

const Expr *expr_time_field(Builder *builder, const Expr *instant, CalendarField field, TimeZone *zone);

/* `pattern` is Joda's, or NULL for ISO 8601. `locale` may be NULL. */
const Expr *expr_time_format(Builder *builder, const Expr *instant, const char *pattern, const char *locale,
                             TimeZone *zone);

/* Text that does not fit is an error if `strict`, and otherwise null, in either null mode. */
const Expr *expr_time_parse(Builder *builder, const Expr *text, const char *pattern, TimeZone *zone,
                            bool strict);

const Expr *expr_time_shift(Builder *builder, const Expr *instant, Period period, const Expr *times,
                            TimeZone *zone);

/* A shift by months or local days does not quite keep the order of instants. If `call` is one by a constant
 * amount, all instants before the window end up below `target`, and all from its end on above it. */
bool expr_time_shift_window(const Expr *call, int64_t target, Interval *out);

/* The whole months from one instant to another. */
const Expr *expr_months_between(Builder *builder, const Expr *from, const Expr *to, TimeZone *zone);

/* What the kernels share with those of time_varying.c. A NULL pattern is ISO 8601. */
int64_t time_local(int64_t instant, TimeZone *zone);
Text time_write(int64_t instant, const TimePattern *pattern, TimeZone *zone, Arena *arena);
MUST_USE Status time_read(const Call *call, size_t row, const TimePattern *pattern, TimeZone *zone,
                          bool strict, Vector *out, Error *error);
MUST_USE Status period_read(Text text, bool must_cut_time, Period *out, Error *error);
