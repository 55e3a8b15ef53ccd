/* time.h: functions of an instant's local date and time.
 *
 * Each is built over the coarsest time bucket that decides it, which a scan knows for whole runs of rows. */
#pragma once

#include "common/base/calendar.h"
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

/* The whole months from one instant to another. */
const Expr *expr_months_between(Builder *builder, const Expr *from, const Expr *to, TimeZone *zone);
