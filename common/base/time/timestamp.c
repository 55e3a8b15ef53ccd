#include "common/base/time/timestamp.h"

#include <stdlib.h>

#include "common/base/text/number.h"

/* The calendar repeats every 400 years. Counting years from March puts the leap day last. */
enum { ERA_DAYS = 146097, DAYS_FROM_MARCH_0000_TO_1970 = 719468, LARGEST_YEAR = 200000000 };

static int64_t days_before_year(int64_t year_of_era) {
    return year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + year_of_era / 400;
}

static int days_before_month(int months_since_march) { return (153 * months_since_march + 2) / 5; }

Date date_of_day(int64_t days_since_1970) {
    int64_t days = days_since_1970 + DAYS_FROM_MARCH_0000_TO_1970;
    int64_t day_of_era = floor_modulo(days, ERA_DAYS), year_of_era = day_of_era / 365;
    year_of_era -= days_before_year(year_of_era) > day_of_era;
    int day_of_year = (int)(day_of_era - days_before_year(year_of_era));
    int months = (5 * day_of_year + 2) / 153;
    return (Date){floor_divide(days, ERA_DAYS) * 400 + year_of_era + (months >= 10), (months + 2) % 12 + 1,
                  day_of_year - days_before_month(months) + 1};
}

int64_t day_of_date(Date date) {
    int64_t year = date.year - (date.month <= 2);
    return floor_divide(year, 400) * ERA_DAYS + days_before_year(floor_modulo(year, 400)) +
           days_before_month((date.month + 9) % 12) + date.day - 1 - DAYS_FROM_MARCH_0000_TO_1970;
}

int days_in_month(int64_t year, int month) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return lengths[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

typedef struct {
    const char *at, *end;
} Cursor;

static bool skip(Cursor *cursor, char wanted) {
    bool found = cursor->at < cursor->end && *cursor->at == wanted;
    cursor->at += found;
    return found;
}

static bool at_digit(const Cursor *cursor) {
    return cursor->at < cursor->end && *cursor->at >= '0' && *cursor->at <= '9';
}

static bool read_digits(Cursor *cursor, int fewest, int most, int largest, int *out) {
    int count = 0, value = 0;
    for (; count < most && at_digit(cursor); count++)
        value = value * 10 + (*cursor->at++ - '0');
    *out = value;
    return count >= fewest && value <= largest;
}

static bool read_date(Cursor *cursor, int64_t *days) {
    bool negative = skip(cursor, '-'), has_sign = negative || skip(cursor, '+');
    const char *start = cursor->at;
    int year, month = 1, day = 1;
    if (!read_digits(cursor, has_sign ? 1 : 4, 9, LARGEST_YEAR, &year))
        return false;
    bool long_year = cursor->at - start > 4;
    if (skip(cursor, '-')) {
        if (!read_digits(cursor, 1, 2, 12, &month) ||
            (skip(cursor, '-') && !read_digits(cursor, 1, 2, 31, &day)))
            return false;
    } else if (long_year && !has_sign) {
        return false; /* 20240301 is no year that anybody means */
    }
    Date date = {negative ? -year : year, month, day};
    if (month < 1 || day < 1 || day > days_in_month(date.year, month))
        return false;
    *days = day_of_date(date);
    return true;
}

static bool read_time(Cursor *cursor, int64_t *time_ms) {
    int hour, minute = 0, second = 0, millis = 0;
    if (!read_digits(cursor, 1, 2, 23, &hour))
        return false;
    if (skip(cursor, ':')) {
        if (!read_digits(cursor, 2, 2, 59, &minute))
            return false;
        if (skip(cursor, ':')) {
            if (!read_digits(cursor, 2, 2, 59, &second))
                return false;
            if (skip(cursor, '.') || skip(cursor, ',')) {
                if (!at_digit(cursor))
                    return false;
                for (int unit = 100; at_digit(cursor); unit /= 10)
                    millis += unit * (*cursor->at++ - '0');
            }
        }
    }
    *time_ms = hour * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS + millis;
    return true;
}

static bool read_offset(Cursor *cursor, int64_t *offset_ms) {
    *offset_ms = 0;
    if (skip(cursor, 'Z') || skip(cursor, 'z'))
        return true;
    bool negative = skip(cursor, '-');
    int hours, minutes = 0;
    if (!(negative || skip(cursor, '+')) || !read_digits(cursor, 2, 2, 23, &hours))
        return false;
    if ((skip(cursor, ':') || at_digit(cursor)) && !read_digits(cursor, 2, 2, 59, &minutes))
        return false;
    *offset_ms = (negative ? -1 : 1) * (hours * HOUR_MS + minutes * MINUTE_MS);
    return true;
}

bool timestamp_parse(Text text, TimeZone *zone, int64_t *out) {
    if (text.size == 0)
        return false;
    Cursor cursor = {text.data, text.data + text.size};
    int64_t days, time_ms = 0, offset_ms;
    if (!read_date(&cursor, &days))
        return false;
    if ((skip(&cursor, 'T') || skip(&cursor, 't') || skip(&cursor, ' ')) && at_digit(&cursor) &&
        !read_time(&cursor, &time_ms))
        return false;
    int64_t instant = days * DAY_MS + time_ms;
    if (cursor.at == cursor.end) {
        instant = zone_instant(zone, instant);
    } else {
        skip(&cursor, ' ');
        if (!read_offset(&cursor, &offset_ms) || cursor.at != cursor.end)
            return false;
        instant -= offset_ms;
    }
    *out = CLAMP(instant, TIME_MIN, TIME_MAX);
    return true;
}

static inline char *put_two_digits(char *out, unsigned value) {
    out[0] = (char)('0' + value / 10);
    out[1] = (char)('0' + value % 10);
    return out + 2;
}

static inline char *put_field(char *out, char before, unsigned value) {
    *out = before;
    return put_two_digits(out + 1, value);
}

static char *put_date(char *at, int64_t day) {
    Date date = date_of_day(day);
    if (llabs(date.year) > 9999) {
        at += long_format(date.year, at);
    } else {
        *at = '-';
        unsigned year = (unsigned)llabs(date.year);
        at = put_two_digits(put_two_digits(at + (date.year < 0), year / 100), year % 100);
    }
    return put_field(put_field(at, '-', (unsigned)date.month), '-', (unsigned)date.day);
}

TimestampText timestamp_format(int64_t instant, TimeZone *zone) {
    int64_t offset_ms = zone_offset_ms(zone, instant);
    int64_t local = zone ? CLAMP(instant, TIME_MIN, TIME_MAX) + offset_ms : instant;
    unsigned time_ms = (unsigned)floor_modulo(local, DAY_MS), seconds = time_ms / 1000;
    /* The times of a result mostly share their day with the one before. */
    static _Thread_local struct {
        int64_t day;
        size_t size;
        char text[NUMBER_TEXT_BYTES];
    } latest;
    int64_t day = floor_divide(local, DAY_MS);
    if (latest.day != day || latest.size == 0) {
        latest.day = day;
        latest.size = (size_t)(put_date(latest.text, day) - latest.text);
    }

    TimestampText out;
    memcpy(out.text, latest.text, sizeof latest.text);
    char *at = put_field(out.text + latest.size, 'T', seconds / 3600);
    at = put_field(put_field(at, ':', seconds / 60 % 60), ':', seconds % 60);
    at = put_field(at, '.', time_ms % 1000 / 10);
    *at++ = (char)('0' + time_ms % 10);
    seconds = (unsigned)(llabs(offset_ms) / SECOND_MS);
    if (seconds == 0)
        *at++ = 'Z';
    else
        at = put_field(put_field(at, offset_ms < 0 ? '-' : '+', seconds / 3600), ':', seconds / 60 % 60);
    if (seconds % 60)
        at = put_field(at, ':', seconds % 60);
    *at = '\0';
    out.size = (size_t)(at - out.text);
    return out;
}
