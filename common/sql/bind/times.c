/* times.c: the functions of timestamps, which work in the query's time zone unless they name another. */
#include "common/dialect/expression.h"
#include "common/sql/bind/function.h"

typedef struct {
    const char *name, *period;
    int64_t length; /* in the unit of `type` */
    SqlType type;
} TimeUnit;

static const TimeUnit units[] = {
    {"MILLISECOND", "PT0.001S", 1, SQL_INTERVAL_MILLIS},
    {"MILLISECONDS", "PT0.001S", 1, SQL_INTERVAL_MILLIS},
    {"SECOND", "PT1S", SECOND_MS, SQL_INTERVAL_MILLIS},
    {"MINUTE", "PT1M", MINUTE_MS, SQL_INTERVAL_MILLIS},
    {"HOUR", "PT1H", HOUR_MS, SQL_INTERVAL_MILLIS},
    {"DAY", "P1D", DAY_MS, SQL_INTERVAL_MILLIS},
    {"WEEK", "P1W", 7 * DAY_MS, SQL_INTERVAL_MILLIS},
    {"MONTH", "P1M", 1, SQL_INTERVAL_MONTHS},
    {"QUARTER", "P3M", 3, SQL_INTERVAL_MONTHS},
    {"YEAR", "P1Y", 12, SQL_INTERVAL_MONTHS},
    {"DECADE", "P10Y", 120, SQL_INTERVAL_MONTHS},
    {"CENTURY", "P100Y", 1200, SQL_INTERVAL_MONTHS},
    {"MILLENNIUM", "P1000Y", 12000, SQL_INTERVAL_MONTHS},
};

static const char *literal_string(const SqlCall *call, size_t index) {
    const Expr *arg = call->args[index].expr;
    if (arg->kind == EXPR_CONSTANT && arg->type == TYPE_STRING && !arg->value.is_null)
        return arg->value.as_text.data;
    binder_reject(call->binder, STATUS_INVALID, NULL, "argument %zu of %s must be a literal string",
                  index + 1, call->function->name);
    return "";
}

static const TimeUnit *unit_at(const SqlCall *call, size_t index) {
    Suggestion suggestion = {.typed = literal_string(call, index)};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_ascii_strcasecmp(units[i].name, suggestion.typed) == 0)
            return &units[i];
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        suggestion_offer(&suggestion, units[i].name);
    binder_reject_name(call->binder, "unit of time", &suggestion);
    return units;
}

/* The last of the row's arguments is a time zone, and those left out before it are null. */
static Typed in_zone(const SqlCall *call) {
    const Expr **args = call_exprs(call);
    size_t arity = sql_function_arity(call->function);
    for (size_t i = call->count; i < arity; i++)
        args[i] = expr_string(call->builder, NULL);
    if (expr_is_null(args[arity - 1]))
        args[arity - 1] = binder_zone(call->binder);
    return call_result(call, expression_apply(call->builder, call->function->target, args, arity));
}

static Typed round_to_unit(const SqlCall *call) {
    size_t time = call->function->args[0] == WANT_TIME ? 0 : 1;
    const TimeUnit *unit = unit_at(call, 1 - time);
    Builder *builder = call->builder;
    /* Counted from the usual origin, a century would start in 1970. */
    int64_t year_2000 = zone_instant(call->binder->session.zone, day_of_date((Date){2000, 1, 1}) * DAY_MS);
    const Expr *origin = unit->type == SQL_INTERVAL_MONTHS && unit->length > 12
                             ? expr_long(builder, year_2000)
                             : expr_string(builder, NULL);
    return call_result(call, expression_call(builder, call->function->target, call->args[time].expr,
                                             expr_string(builder, unit->period), origin,
                                             binder_zone(call->binder)));
}

/* As in Druid, an interval's day is always 24 hours long. */
Typed time_add(Binder *binder, Typed time, Typed interval) {
    Builder *builder = binder->builder;
    const char *step = interval.type == SQL_INTERVAL_MONTHS ? "P1M" : "PT0.001S";
    return (Typed){expression_call(builder, "timestamp_shift", time.expr, expr_string(builder, step),
                                   interval.expr, binder_zone(binder)),
                   SQL_TIMESTAMP};
}

static Typed add_units(const SqlCall *call) {
    const TimeUnit *unit = unit_at(call, 0);
    Builder *builder = call->builder;
    const Expr *amount = expr_call(builder, "multiply", expr_cast(builder, call->args[1].expr, TYPE_LONG),
                                   expr_long(builder, unit->length));
    return time_add(call->binder, call->args[2], (Typed){amount, unit->type});
}

static Typed count_units(const SqlCall *call) {
    const TimeUnit *unit = unit_at(call, 0);
    Builder *builder = call->builder;
    const char *step = unit->type == SQL_INTERVAL_MONTHS ? "MONTH" : "MILLISECOND";
    const Expr *steps = expression_call(builder, "timestamp_diff", call->args[1].expr, call->args[2].expr,
                                        expr_string(builder, step), binder_zone(call->binder));
    return call_result(call, expr_call(builder, "divide", steps, expr_long(builder, unit->length)));
}

static Typed in_interval(const SqlCall *call) {
    Builder *builder = call->builder;
    Interval interval = {0};
    Error error;
    if (interval_parse_in_zone(text_of(literal_string(call, 1)), call->binder->session.zone, &interval,
                               &error) != STATUS_OK)
        builder_fail(builder, &error);
    const Expr *time = call->args[0].expr;
    return call_result(
        call, expr_call(builder, "and",
                        expr_call(builder, "greater_equal", time, expr_long(builder, interval.start)),
                        expr_call(builder, "less", time, expr_long(builder, interval.end))));
}

static Typed retype(const SqlCall *call) { return call_result(call, call->args[0].expr); }

static Typed now(const SqlCall *call) {
    Typed instant = {expr_long(call->builder, call->binder->session.now_ms), SQL_TIMESTAMP};
    return typed_cast(call->binder, instant, call->function->result);
}

#define TIME WANT_TIME
#define STRING WANT_STRING

const SqlFunction sql_time_functions[] = {
    {"CURRENT_TIMESTAMP", NULL, TAKES(WANT_NUMBER), SQL_TIMESTAMP, .optional = 1, .bare = true, .bind = now,
     .arguments = "precision", .summary = "The time at which the query began. The precision has no effect"},
    {"LOCALTIMESTAMP", NULL, TAKES(WANT_NUMBER), SQL_TIMESTAMP, .optional = 1, .bare = true, .bind = now,
     .arguments = "precision", .summary = "The same as `CURRENT_TIMESTAMP`"},
    {"CURRENT_DATE", .result = SQL_DATE, .bare = true, .bind = now,
     .summary = "The start of the day on which the query began"},
    {"DATE_TRUNC", "timestamp_floor", TAKES(STRING, TIME), SQL_TIMESTAMP, .bind = round_to_unit,
     .arguments = "unit, t", .summary = "Rounded down to a unit from `'millisecond'` to `'millennium'`"},
    {"FLOOR TO", "timestamp_floor", TAKES(TIME, STRING), SQL_TIMESTAMP, .is_syntax = true,
     .bind = round_to_unit, .arguments = "FLOOR(t TO unit)",
     .summary = "Rounded down to a unit such as `DAY`"},
    {"CEIL TO", "timestamp_ceil", TAKES(TIME, STRING), SQL_TIMESTAMP, .is_syntax = true,
     .bind = round_to_unit, .arguments = "CEIL(t TO unit)", .summary = "Rounded up to a unit"},
    {"TIME_FLOOR", "timestamp_floor", TAKES(TIME, STRING, TIME, STRING), SQL_TIMESTAMP, 2, .bind = in_zone},
    {"TIME_CEIL", "timestamp_ceil", TAKES(TIME, STRING, TIME, STRING), SQL_TIMESTAMP, 2, .bind = in_zone},
    {"TIME_SHIFT", "timestamp_shift", TAKES(TIME, STRING, WANT_NUMBER, STRING), SQL_TIMESTAMP, 1,
     .bind = in_zone},
    {"TIME_EXTRACT", "timestamp_extract", TAKES(TIME, STRING, STRING), SQL_BIGINT, 1, .bind = in_zone},
    {"TIME_PARSE", "timestamp_parse", TAKES(STRING, STRING, STRING), SQL_TIMESTAMP, 2, .bind = in_zone},
    {"TIME_FORMAT", "timestamp_format", TAKES(TIME, STRING, STRING), SQL_VARCHAR, 2, .bind = in_zone},
    {"TIME_IN_INTERVAL", NULL, TAKES(TIME, STRING), SQL_BOOLEAN, .bind = in_interval,
     .arguments = "t, interval",
     .summary = "Whether `t` is in a literal ISO 8601 interval, which excludes its end"},
    {"MILLIS_TO_TIMESTAMP", NULL, TAKES(WANT_NUMBER), SQL_TIMESTAMP, .bind = retype, .arguments = "n",
     .summary = "Milliseconds since 1970 UTC as a timestamp"},
    {"TIMESTAMP_TO_MILLIS", NULL, TAKES(TIME), SQL_BIGINT, .bind = retype, .arguments = "t",
     .summary = "A timestamp as milliseconds since 1970 UTC"},
    {"TIMESTAMPADD", NULL, TAKES(STRING, WANT_NUMBER, TIME), SQL_TIMESTAMP, .bind = add_units,
     .arguments = "unit, n, t", .summary = "Moved by `n` units. A day is 24 hours"},
    {"TIMESTAMPDIFF", NULL, TAKES(STRING, TIME, TIME), SQL_BIGINT, .bind = count_units,
     .arguments = "unit, from, to", .twin = "timestamp_diff"},
    {0},
};
