/* time.c: Druid's functions of time. */
#include "common/expr/functions/time.h"

#include "common/dialect/expression/library.h"
#include "common/expr/functions/bucket.h"

static TimeZone *zone_arg(const Use *use, size_t index) {
    TimeZone *zone = NULL;
    Error error;
    if (zone_find(text_of(use_literal(use, index, "UTC")), &zone, &error) != STATUS_OK)
        builder_fail(use->builder, &error);
    return zone;
}

static bool period_arg(const Use *use, bool must_cut_time, Period *out) {
    const char *text = use_literal(use, 1, "null");
    if (period_parse(text_of(text), out) && (!must_cut_time || period_cuts_time(*out)))
        return true;
    builder_reject(use->builder, STATUS_INVALID, "\"%.100s\" is not %s ISO 8601 period such as PT1H", text,
                   must_cut_time ? "a positive" : "an");
    return false;
}

/* A number of milliseconds, or text in ISO 8601. */
static const Expr *instant_arg(const Use *use, size_t index, TimeZone *zone) {
    const Expr *arg = use->args[index];
    int64_t instant;
    bool is_iso = arg->kind == EXPR_CONSTANT && arg->type == TYPE_STRING &&
                  timestamp_parse(arg->value.as_text, zone, &instant);
    return is_iso ? expr_long(use->builder, instant) : expr_cast_as_is(use->builder, arg, TYPE_LONG);
}

BUILD(rounded) {
    Period period;
    if (!period_arg(use, true, &period))
        return use->args[0];
    Granularity granularity = granularity_of_period(period, zone_arg(use, 3));
    if (use->count > 2 && !expr_is_null(expr_empty_as_null(use->builder, use->args[2]))) {
        const Expr *origin = instant_arg(use, 2, granularity.zone);
        if (origin->kind != EXPR_CONSTANT || expr_is_null(origin))
            return builder_reject(use->builder, STATUS_INVALID, "the origin of %s must be a literal time",
                                  use->function->name);
        granularity.origin = origin->value.as_long;
    }
    bool up = use->function->variant;
    return (up ? expr_bucket_ceiling : expr_bucket_start)(use->builder, use->args[0], &granularity);
}

BUILD(shifted) {
    Period period;
    if (!period_arg(use, false, &period))
        return use->args[0];
    return expr_time_shift(use->builder, use->args[0], period, use->args[2], zone_arg(use, 3));
}

static const Expr *divided(Builder *builder, const Expr *whole, int64_t divisor) {
    return divisor == 1 ? whole
                        : expr_call(builder, "divide", expr_cast(builder, whole, TYPE_LONG),
                                    expr_long(builder, divisor));
}

typedef struct {
    const char *name;
    CalendarField field;
    int divisor;   /* of the field, if the unit is several of it */
    int added;     /* before dividing, for units that count from 1 */
    Period length; /* zero if no difference is counted in it */
} Unit;

static const Unit units[] = {
    {"MILLISECOND", CALENDAR_MILLISECOND, .length.millis = 1},
    {"SECOND", CALENDAR_SECOND, .length.millis = SECOND_MS},
    {"MINUTE", CALENDAR_MINUTE, .length.millis = MINUTE_MS},
    {"HOUR", CALENDAR_HOUR, .length.millis = HOUR_MS},
    {"DAY", CALENDAR_DAY_OF_MONTH, .length.millis = DAY_MS},
    {"DOW", CALENDAR_DAY_OF_WEEK},
    {"ISODOW", CALENDAR_DAY_OF_WEEK},
    {"DOY", CALENDAR_DAY_OF_YEAR},
    {"WEEK", CALENDAR_WEEK, .length.millis = 7 * DAY_MS},
    {"MONTH", CALENDAR_MONTH, .length.months = 1},
    {"QUARTER", CALENDAR_MONTH, 3, 2, .length.months = 3},
    {"YEAR", CALENDAR_YEAR, .length.months = 12},
    {"ISOYEAR", CALENDAR_WEEK_YEAR},
    {"DECADE", CALENDAR_YEAR, 10},
    {"CENTURY", CALENDAR_YEAR, 100, 99},
    {"MILLENNIUM", CALENDAR_YEAR, 1000, 999},
    {"EPOCH", CALENDAR_FIELD_COUNT},
};

static const Unit *unit_arg(const Use *use, size_t index, bool needs_length) {
    Suggestion suggestion = {.typed = use_literal(use, index, "null")};
    for (const Unit *unit = units; unit < units + G_N_ELEMENTS(units); unit++) {
        if (needs_length && !unit->length.months && !unit->length.millis)
            continue;
        if (g_ascii_strcasecmp(unit->name, suggestion.typed) == 0)
            return unit;
        suggestion_offer(&suggestion, unit->name);
    }
    Error error;
    error_format(&error, STATUS_INVALID, "unrecognized unit of time \"%.100s\"", suggestion.typed);
    suggestion_hint(&suggestion, &error);
    builder_fail(use->builder, &error);
    return units;
}

BUILD(extracted) {
    Builder *builder = use->builder;
    const Unit *unit = unit_arg(use, 1, false);
    TimeZone *zone = zone_arg(use, 2);
    if (unit->field == CALENDAR_FIELD_COUNT)
        return divided(builder, use->args[0], SECOND_MS);
    const Expr *field = expr_time_field(builder, use->args[0], unit->field, zone);
    if (unit->added)
        field = expr_call(builder, "add", field, expr_long(builder, unit->added));
    return divided(builder, field, MAX(unit->divisor, 1));
}

/* As in Druid, a day is always 24 hours here. */
BUILD(difference) {
    Builder *builder = use->builder;
    Period length = unit_arg(use, 2, true)->length;
    TimeZone *zone = zone_arg(use, 3);
    if (length.months)
        return divided(builder, expr_months_between(builder, use->args[0], use->args[1], zone),
                       length.months);
    return divided(builder, expr_call(builder, "subtract", use->args[1], use->args[0]), length.millis);
}

BUILD(subtract_months) {
    return expr_months_between(use->builder, use->args[1], use->args[0], zone_arg(use, 2));
}

/* The variant is 0 for null on failure, and otherwise the milliseconds in a unit of the result. */
BUILD(parsed) {
    int unit_ms = use->function->variant;
    const Expr *instant =
        expr_time_parse(use->builder, use->args[0], use_literal(use, 1, NULL), zone_arg(use, 2), unit_ms > 0);
    return divided(use->builder, expr_or_default(use->builder, instant), MAX(unit_ms, 1));
}

BUILD(formatted) {
    return expr_time_format(use->builder, use->args[0], use_literal(use, 1, NULL), NULL, zone_arg(use, 2));
}

const DruidFunction druid_time_functions[] = {
    {"subtract_months", 2, 3, .build = subtract_months},
    {"timestamp", 1, 2, .build = parsed, .variant = 1},
    {"timestamp_ceil", 2, 4, .build = rounded, .variant = true},
    {"timestamp_diff", 3, 4, .build = difference},
    {"timestamp_extract", 2, 3, .build = extracted},
    {"timestamp_floor", 2, 4, .build = rounded},
    {"timestamp_format", 1, 3, .build = formatted},
    {"timestamp_parse", 1, 3, .build = parsed},
    {"timestamp_shift", 3, 4, .build = shifted},
    {"unix_timestamp", 1, 2, .build = parsed, .variant = SECOND_MS},
    {0},
};
