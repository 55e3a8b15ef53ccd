#include "common/base/time/period.h"

#include <math.h>

#include "common/base/text/number.h"

#define AVERAGE_MONTH_MS (365.2425 / 12 * DAY_MS)

static const struct {
    bool after_t;
    char letter;
    Period size;
} units[] = {
    {false, 'Y', {.months = 12}},       {false, 'M', {.months = 1}},      {false, 'W', {.days = 7}},
    {false, 'D', {.days = 1}},          {true, 'H', {.millis = HOUR_MS}}, {true, 'M', {.millis = MINUTE_MS}},
    {true, 'S', {.millis = SECOND_MS}},
};

static bool add_part(Text amount, size_t unit, Period *period) {
    double count;
    if (!double_parse(amount, &count) || !(fabs(count) <= INT32_MAX))
        return false;
    if (count != trunc(count) && units[unit].letter != 'S')
        return false;
    period->months += units[unit].size.months * (int64_t)count;
    period->days += units[unit].size.days * (int64_t)count;
    period->millis += llround((double)units[unit].size.millis * count);
    return true;
}

bool period_parse(Text text, Period *out) {
    if (text.size < 3 || g_ascii_toupper(text.data[0]) != 'P')
        return false;
    Period period = {0};
    bool after_t = false;
    size_t unit = 0, start = 1;
    for (size_t at = 1; at < text.size; at++) {
        char letter = g_ascii_toupper(text.data[at]);
        if (!g_ascii_isalpha(letter))
            continue;
        if (letter == 'T' && at == start && !after_t && at + 1 < text.size) {
            after_t = true;
        } else {
            while (unit < G_N_ELEMENTS(units) &&
                   (units[unit].letter != letter || units[unit].after_t != after_t))
                unit++;
            if (unit == G_N_ELEMENTS(units) ||
                !add_part((Text){text.data + start, at - start}, unit++, &period))
                return false;
        }
        start = at + 1;
    }
    if (start == text.size)
        *out = period;
    return start == text.size;
}

static double average_ms(Period period) {
    return (double)period.months * AVERAGE_MONTH_MS + (double)period.days * DAY_MS + (double)period.millis;
}

int64_t period_add(Period period, int64_t times, int64_t instant, TimeZone *zone) {
    instant = CLAMP(instant, TIME_MIN, TIME_MAX);
    Period size = {llabs(period.months), llabs(period.days), llabs(period.millis)};
    double reach = average_ms(size) * fabs((double)times),
           estimate = (double)instant + average_ms(period) * (double)times;
    if (reach > 0x1.fp62 || fabs(estimate) > 0x1.1p62)
        return estimate < 0 ? TIME_MIN : TIME_MAX;

    __int128_t moved = instant;
    if (times && (period.months || period.days)) {
        int64_t local = instant + zone_offset_ms(zone, instant);
        Date date = date_of_day(floor_divide(local, DAY_MS));
        int64_t months = date.year * 12 + date.month - 1 + period.months * times;
        date.year = floor_divide(months, 12);
        date.month = (int)floor_modulo(months, 12) + 1;
        date.day = MIN(date.day, days_in_month(date.year, date.month));
        moved = (__int128_t)(day_of_date(date) + period.days * times) * DAY_MS + floor_modulo(local, DAY_MS);
        /* With a margin, or no offset would let it reach the ends of time. */
        moved = zone_instant(zone, (int64_t)CLAMP(moved, TIME_MIN - DAY_MS, TIME_MAX + DAY_MS));
    }
    moved += period.millis * times;
    return (int64_t)CLAMP(moved, TIME_MIN, TIME_MAX);
}

bool period_cuts_time(Period period) {
    return period.months >= 0 && period.days >= 0 && period.millis >= 0 && average_ms(period) > 0 &&
           average_ms(period) < 0x1p60;
}

Granularity granularity_of_period(Period period, TimeZone *zone) {
    bool one_week = period.days == 7 && !period.months && !period.millis;
    return (Granularity){period, zone, zone_instant(zone, one_week ? -3 * DAY_MS : 0)};
}

/* Plain hours start on the local hour, also in a zone whose offset has changed by part of one. */
static bool follows_local_hours(const Granularity *granularity) {
    Period period = granularity->period;
    return granularity->zone && !period.months && !period.days && period.millis == HOUR_MS &&
           granularity->origin == zone_instant(granularity->zone, 0);
}

int64_t granularity_fixed_ms(const Granularity *granularity) {
    Period period = granularity->period;
    if (period.months || (period.days && granularity->zone) || follows_local_hours(granularity))
        return 0;
    return period.days * DAY_MS + period.millis;
}

static int64_t local_hour_start(TimeZone *zone, int64_t instant) {
    return instant - floor_modulo(instant + zone_offset_ms(zone, instant), HOUR_MS);
}

/* Where the offset changes by part of an hour, an hour is cut short so that none overlap. */
static Interval local_hour(TimeZone *zone, int64_t instant) {
    int64_t start = local_hour_start(zone, instant), next = local_hour_start(zone, start + HOUR_MS);
    if (next <= start)
        next = start + HOUR_MS;
    return next > instant ? (Interval){start, next} : (Interval){next, next + HOUR_MS};
}

/* Plain days, months, quarters and years are read off the local date. For others the result is empty. */
static Interval plain_bucket(const Granularity *granularity, int64_t instant) {
    Period period = granularity->period;
    TimeZone *zone = granularity->zone;
    bool is_plain = period.months ? !period.days && period.months <= 12 && 12 % (int)period.months == 0
                                  : period.days == 1;
    if (!is_plain || period.millis || granularity->origin != zone_instant(zone, 0))
        return (Interval){0};
    int64_t start = floor_divide(instant + zone_offset_ms(zone, instant), DAY_MS), end = start + 1;
    if (period.months) {
        Date date = date_of_day(start);
        int first = date.month - (date.month - 1) % (int)period.months;
        end = start = day_of_date((Date){date.year, first, 1});
        for (int month = first; month < first + period.months; month++)
            end += days_in_month(date.year, month);
    }
    return interval_intersect(
        (Interval){zone_instant(zone, start * DAY_MS), zone_instant(zone, end * DAY_MS)}, ETERNITY);
}

static Interval calendar_bucket(const Granularity *granularity, int64_t instant) {
    Interval plain = plain_bucket(granularity, instant);
    if (interval_contains(plain, instant))
        return plain;
    Period period = granularity->period;
    int64_t origin = granularity->origin;
    int64_t index = (int64_t)floor(((double)instant - (double)origin) / average_ms(period));
    Interval bucket = {period_add(period, index, origin, granularity->zone),
                       period_add(period, index + 1, origin, granularity->zone)};
    while (bucket.start > instant)
        bucket = (Interval){period_add(period, --index, origin, granularity->zone), bucket.start};
    while (bucket.end <= instant)
        bucket = (Interval){bucket.end, period_add(period, ++index + 1, origin, granularity->zone)};
    return bucket;
}

Interval granularity_bucket(const Granularity *granularity, int64_t instant) {
    if (granularity_is_all(granularity))
        return ETERNITY;
    instant = CLAMP(instant, TIME_MIN, TIME_MAX - 1);
    int64_t length_ms = granularity_fixed_ms(granularity);
    if (length_ms) {
        int64_t start = instant - floor_modulo(instant - granularity->origin, length_ms);
        return (Interval){start, start + length_ms};
    }
    return follows_local_hours(granularity) ? local_hour(granularity->zone, instant)
                                            : calendar_bucket(granularity, instant);
}
