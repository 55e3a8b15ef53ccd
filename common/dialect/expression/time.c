/* time.c: Druid's functions of time. */
#include "common/expr/functions/time.h"

#include "common/dialect/expression/library.h"
#include "common/expr/functions/bucket.h"

static bool varies(const Use *use, size_t index) {
    return index < use->count && use->args[index]->kind != EXPR_CONSTANT;
}

static const Expr *arg_or_null(const Use *use, size_t index) {
    return index < use->count ? use->args[index] : expr_null(use->builder, TYPE_STRING);
}

/* UTC for one that varies. */
static TimeZone *zone_arg(const Use *use, size_t index) {
    TimeZone *zone = NULL;
    Error error;
    if (!varies(use, index) && zone_find(text_of(use_literal(use, index, "UTC")), &zone, &error) != STATUS_OK)
        builder_fail(use->builder, &error);
    return zone;
}

/* An instant to take apart in what zone_arg gives: with a zone that varies, its local time. */
static const Expr *zoned_arg(const Use *use, size_t index, size_t zone_index) {
    return varies(use, zone_index)
               ? expr_call(use->builder, "local_time", use->args[index], use->args[zone_index])
               : use->args[index];
}

static bool period_arg(const Use *use, bool must_cut_time, Period *out) {
    Error error;
    if (varies(use, 1) ||
        period_read(text_of(use_literal(use, 1, "null")), must_cut_time, out, &error) == STATUS_OK)
        return true;
    builder_fail(use->builder, &error);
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

static const Expr *rounded_by_row(const Use *use) {
    Builder *builder = use->builder;
    const Expr *origin = expr_empty_as_null(builder, arg_or_null(use, 2)), *zone = arg_or_null(use, 3);
    if (origin->type == TYPE_STRING)
        origin = expr_call_as_is(builder, "coalesce",
                                 expr_call_as_is(builder, "time_parse_by", origin, expr_string(builder, NULL),
                                                 zone, expr_long(builder, 0)),
                                 expr_cast_as_is(builder, origin, TYPE_LONG));
    return expr_or_default(
        builder, expr_call_as_is(builder, use->function->variant ? "bucket_ceiling_by" : "bucket_start_by",
                                 expr_cast(builder, use->args[0], TYPE_LONG),
                                 expr_empty_as_null(builder, use->args[1]), origin, zone));
}

BUILD(rounded) {
    Period period;
    TimeZone *zone = zone_arg(use, 3);
    if (!period_arg(use, true, &period))
        return use->args[0];
    if (varies(use, 1) || varies(use, 2) || varies(use, 3))
        return rounded_by_row(use);
    Granularity granularity = granularity_of_period(period, zone);
    if (use->count > 2 && !expr_is_null(expr_empty_as_null(use->builder, use->args[2]))) {
        const Expr *origin = instant_arg(use, 2, zone);
        if (origin->kind != EXPR_CONSTANT || expr_is_null(origin))
            return builder_reject(use->builder, STATUS_INVALID, "the origin of %s is not a time",
                                  use->function->name);
        granularity.origin = origin->value.as_long;
    }
    bool up = use->function->variant;
    return (up ? expr_bucket_ceiling : expr_bucket_start)(use->builder, use->args[0], &granularity);
}

BUILD(shifted) {
    Period period;
    TimeZone *zone = zone_arg(use, 3);
    if (!period_arg(use, false, &period))
        return use->args[0];
    if (varies(use, 1) || varies(use, 3))
        return expr_call(use->builder, "time_shift_by", use->args[0], use->args[1], use->args[2],
                         arg_or_null(use, 3));
    return expr_time_shift(use->builder, use->args[0], period, use->args[2], zone);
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
    const Expr *field = expr_time_field(builder, zoned_arg(use, 0, 2), unit->field, zone);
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
        return divided(builder,
                       expr_months_between(builder, zoned_arg(use, 0, 3), zoned_arg(use, 1, 3), zone),
                       length.months);
    return divided(builder, expr_call(builder, "subtract", use->args[1], use->args[0]), length.millis);
}

BUILD(subtract_months) {
    return expr_months_between(use->builder, zoned_arg(use, 1, 2), zoned_arg(use, 0, 2), zone_arg(use, 2));
}

/* The variant is 0 for null on failure, and otherwise the milliseconds in a unit of the result. */
BUILD(parsed) {
    int unit_ms = use->function->variant;
    Builder *builder = use->builder;
    TimeZone *zone = zone_arg(use, 2);
    const Expr *instant =
        varies(use, 1) || varies(use, 2)
            ? expr_call_as_is(builder, "time_parse_by", expr_empty_as_null(builder, use->args[0]),
                              use->args[1], arg_or_null(use, 2), expr_long(builder, unit_ms > 0))
            : expr_time_parse(builder, use->args[0], use_literal(use, 1, NULL), zone, unit_ms > 0);
    return divided(builder, expr_or_default(builder, instant), MAX(unit_ms, 1));
}

BUILD(formatted) {
    TimeZone *zone = zone_arg(use, 2);
    if (varies(use, 1) || varies(use, 2))
        return expr_call(use->builder, "time_format_by", use->args[0], use->args[1], arg_or_null(use, 2));
    return expr_time_format(use->builder, use->args[0], use_literal(use, 1, NULL), NULL, zone);
}

const DruidFunction druid_time_functions[] = {
    {"subtract_months", 2, 3, .build = subtract_months, .arguments = "to, from, zone",
     .summary = "The whole months between two times"},
    {"timestamp", 1, 2, .build = parsed, .variant = 1, .arguments = "s, pattern",
     .summary = "The time that `s` spells. Text that does not fit is an error"},
    {"timestamp_ceil", 2, 4, .build = rounded, .variant = true, .arguments = "t, period, origin, zone",
     .summary = "Rounded up to the start of a period"},
    {"timestamp_diff", 3, 4, .build = difference, .arguments = "from, to, unit, zone",
     .summary = "The whole units between two times. A day is 24 hours"},
    {"timestamp_extract", 2, 3, .build = extracted, .arguments = "t, unit, zone",
     .summary = "The `EPOCH`, `MILLISECOND`, `SECOND`, `MINUTE`, `HOUR`, `DAY`, `DOW` or `ISODOW` (Monday is "
                "1), `DOY`, `WEEK`, `MONTH`, `QUARTER`, `YEAR`, `ISOYEAR`, `DECADE`, `CENTURY` or "
                "`MILLENNIUM`. SQL also has `EXTRACT(unit FROM t)`"},
    {"timestamp_floor", 2, 4, .build = rounded, .arguments = "t, period, origin, zone",
     .summary = "Rounded down to the start of a period"},
    {"timestamp_format", 1, 3, .build = formatted, .arguments = "t, pattern, zone",
     .summary = "As text, by default in ISO 8601"},
    {"timestamp_parse", 1, 3, .build = parsed, .arguments = "s, pattern, zone",
     .summary = "The time that `s` spells, or null if the text does not fit"},
    {"timestamp_shift", 3, 4, .build = shifted, .arguments = "t, period, times, zone",
     .summary = "Moved by so many periods. Days and months follow the zone's clocks, and hours do not"},
    {"unix_timestamp", 1, 2, .build = parsed, .variant = SECOND_MS, .arguments = "s, pattern",
     .summary = "The same as `timestamp`, in seconds"},
    {0},
};
