/* period.h: ISO 8601 periods, and the granularities that cut time into buckets with them. */
#pragma once

#include "common/base/time/interval.h"

/* Months and days follow the calendar and the zone's clocks; milliseconds do not. */
typedef struct {
    int64_t months, days, millis;
} Period;

/* "P1Y2M3W4DT5H6M7.5S", with any of the parts, each of which may be negative. */
bool period_parse(Text text, Period *out);

/* `instant` moved by `times` periods, and held between the ends of time. */
int64_t period_add(Period period, int64_t times, int64_t instant, TimeZone *zone);

/* Buckets of one period each, one of which starts at `origin`. With a zero period all time is one bucket. */
typedef struct {
    Period period;
    TimeZone *zone;
    int64_t origin;
} Granularity;

#define GRANULARITY_ALL ((Granularity){0})
#define GRANULARITY_NONE ((Granularity){.period.millis = 1})

static inline bool granularity_is_all(const Granularity *granularity) {
    return !granularity->period.months && !granularity->period.days && !granularity->period.millis;
}

/* Whether `period` is positive and short enough to be a granularity's. */
bool period_cuts_time(Period period);

/* Starts from Druid's default origin: local midnight at the start of 1970, or a Monday for single weeks. */
Granularity granularity_of_period(Period period, TimeZone *zone);

/* The length of every bucket if they are all alike, and otherwise 0. */
int64_t granularity_fixed_ms(const Granularity *granularity);

Interval granularity_bucket(const Granularity *granularity, int64_t instant);
