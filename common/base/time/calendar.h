/* calendar.h: the fields of a date and time as a clock and a calendar on the wall show them. */
#pragma once

#include "common/base/text/number.h"
#include "common/base/time/period.h"

typedef enum {
    CALENDAR_ERA, /* 0 before the year 1, and 1 from then on */
    CALENDAR_CENTURY,
    CALENDAR_YEAR_OF_ERA,
    CALENDAR_YEAR,
    CALENDAR_MONTH,
    CALENDAR_WEEK_YEAR, /* weeks are ISO 8601's: each belongs to the year of its Thursday */
    CALENDAR_WEEK,
    CALENDAR_DAY_OF_YEAR,
    CALENDAR_DAY_OF_MONTH,
    CALENDAR_DAY_OF_WEEK, /* Monday is 1 */
    CALENDAR_HALF_DAY,
    CALENDAR_HOUR,
    CALENDAR_HOUR_OF_HALF_DAY,
    CALENDAR_MINUTE,
    CALENDAR_SECOND,
    CALENDAR_MILLISECOND,
    CALENDAR_FIELD_COUNT,
} CalendarField;

static inline int day_of_week(int64_t days_since_1970) {
    return (int)floor_modulo(days_since_1970 + 3, 7) + 1;
}

static inline int64_t first_day_of_year(int64_t year) { return day_of_date((Date){year, 1, 1}); }

/* The day on which week 1 starts. */
static inline int64_t first_day_of_week_year(int64_t year) {
    int64_t fourth = first_day_of_year(year) + 3;
    return fourth + 1 - day_of_week(fourth);
}

/* An instant plus its zone's offset, taken apart. */
typedef struct {
    int64_t days; /* since 1970 */
    int32_t time_ms;
    Date date;
} LocalTime;

static inline LocalTime local_time_of(int64_t local) {
    int64_t days = floor_divide(local, DAY_MS);
    return (LocalTime){days, (int32_t)floor_modulo(local, DAY_MS), date_of_day(days)};
}

static ALWAYS_INLINE int64_t local_time_field(const LocalTime *time, CalendarField field) {
    int64_t year = time->date.year, year_of_era = year > 0 ? year : -year;
    switch (field) {
    case CALENDAR_ERA: return year > 0;
    case CALENDAR_CENTURY: return year_of_era / 100;
    case CALENDAR_YEAR_OF_ERA: return year_of_era;
    case CALENDAR_YEAR: return year;
    case CALENDAR_MONTH: return time->date.month;
    case CALENDAR_WEEK_YEAR:
    case CALENDAR_WEEK: {
        int64_t thursday = time->days + 4 - day_of_week(time->days);
        year = date_of_day(thursday).year;
        return field == CALENDAR_WEEK ? (thursday - first_day_of_year(year)) / 7 + 1 : year;
    }
    case CALENDAR_DAY_OF_YEAR: return time->days - first_day_of_year(year) + 1;
    case CALENDAR_DAY_OF_MONTH: return time->date.day;
    case CALENDAR_DAY_OF_WEEK: return day_of_week(time->days);
    case CALENDAR_HALF_DAY: return time->time_ms >= 12 * HOUR_MS;
    case CALENDAR_HOUR: return time->time_ms / HOUR_MS;
    case CALENDAR_HOUR_OF_HALF_DAY: return time->time_ms / HOUR_MS % 12;
    case CALENDAR_MINUTE: return time->time_ms / MINUTE_MS % 60;
    case CALENDAR_SECOND: return time->time_ms / SECOND_MS % 60;
    default: return time->time_ms % SECOND_MS;
    }
}

/* A period within whose buckets neither `field` nor any listed before it changes. */
static inline Period calendar_field_period(CalendarField field) {
    if (field <= CALENDAR_MONTH)
        return (Period){.months = field == CALENDAR_MONTH ? 1 : 12};
    if (field <= CALENDAR_DAY_OF_WEEK)
        return (Period){.days = 1};
    if (field <= CALENDAR_MINUTE)
        return (Period){.millis = field == CALENDAR_MINUTE ? MINUTE_MS : HOUR_MS};
    return (Period){.millis = field == CALENDAR_SECOND ? SECOND_MS : 1};
}
