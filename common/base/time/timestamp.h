/* timestamp.h: instants as milliseconds since 1970 UTC, in the proleptic Gregorian calendar. */
#pragma once

#include "common/base/bytes.h"
#include "common/base/status.h"

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* Druid's ends of time. Any two instants between them can be subtracted. */
#define TIME_MIN (INT64_MIN / 2)
#define TIME_MAX (INT64_MAX / 2)

static inline int64_t wall_clock_ms(void) { return g_get_real_time() / 1000; }
static inline int64_t monotonic_ms(void) { return g_get_monotonic_time() / 1000; }

/* Zones are interned and live as long as the process. NULL is UTC. */
typedef const struct TimeZone TimeZone;

/* Takes an IANA name such as Asia/Seoul, or an offset such as +09:00. */
MUST_USE Status zone_find(Text name, TimeZone **out, Error *error);
const char *zone_name(TimeZone *zone);
int64_t zone_offset_ms(TimeZone *zone, int64_t instant);
const char *zone_abbreviation(TimeZone *zone, int64_t instant); /* "PST", or "+03" where there is none */

/* Whether, since 1970, its clocks have only ever been set from one whole hour to another. */
bool zone_changes_on_the_hour(TimeZone *zone);

/* The instant at which the zone's clocks show `local`: the earlier one if they do so twice, and as much
 * later as the gap is long if they skip it. */
int64_t zone_instant(TimeZone *zone, int64_t local);

typedef struct {
    int64_t year;
    int month, day; /* from 1 */
} Date;

Date date_of_day(int64_t days_since_1970);
int64_t day_of_date(Date date);
int days_in_month(int64_t year, int month);

/* ISO 8601, from "2024" to "2024-03-01T09:00:00.123+09:00". A space may stand for the T. Without an offset
 * the time is local to `zone`. Digits beyond milliseconds are dropped. */
bool timestamp_parse(Text text, TimeZone *zone, int64_t *out);

typedef struct {
    char text[40]; /* NUL-terminated */
    size_t size;
} TimestampText;

/* "2024-03-01T00:00:00.000Z", or with the zone's offset. */
TimestampText timestamp_format(int64_t instant, TimeZone *zone);
