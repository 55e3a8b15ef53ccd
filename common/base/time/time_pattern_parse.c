/* time_pattern_parse.c: reads times with the patterns of time_pattern.h. */
#include "common/base/time/time_pattern_parts.h"

typedef struct {
    const char *at, *end;
    int values[CALENDAR_FIELD_COUNT];
    unsigned seen; /* a bit for each field */
    TimeZone *zone;
    int64_t offset_ms; /* beyond the zone's */
} Reading;

static bool has(const Reading *reading, CalendarField field) { return reading->seen >> field & 1; }

static bool keep(Reading *reading, CalendarField field, int64_t value) {
    reading->values[field] = (int)value;
    reading->seen |= 1u << field;
    return true;
}

static bool skip_byte(Reading *reading, char wanted) {
    bool found = reading->at < reading->end && *reading->at == wanted;
    reading->at += found;
    return found;
}

/* In any case, as Joda does. */
static ALWAYS_INLINE bool skip_text(Reading *reading, Text wanted) {
    if ((size_t)(reading->end - reading->at) < wanted.size)
        return false;
    for (size_t i = 0; i < wanted.size; i++) {
        char byte = wanted.data[i];
        if (reading->at[i] != byte && !((reading->at[i] ^ byte) == 0x20 && g_ascii_isalpha(byte)))
            return false;
    }
    reading->at += wanted.size;
    return true;
}

/* Returns how many there were. */
static ALWAYS_INLINE int read_digits(Reading *reading, int most, int64_t *out) {
    const char *start = reading->at, *at = start, *end = start + MIN(MIN(most, 18), reading->end - start);
    int64_t value = 0;
    for (; at < end && *at >= '0' && *at <= '9'; at++)
        value = value * 10 + (*at - '0');
    reading->at = at;
    *out = value;
    return (int)(at - start);
}

static ALWAYS_INLINE bool read_number(Reading *reading, const TimePart *part, int first_short_year) {
    const char *start = reading->at;
    bool negative = part->lowest < 0 && !skip_byte(reading, '+') && skip_byte(reading, '-');
    int64_t value;
    int count = read_digits(reading, part->most_digits, &value);
    value = negative ? -value : value;
    if (count == 0 || value < part->lowest || value > part->highest)
        return false;
    if (part->kind == PART_CLOCK_HOUR)
        value %= part->highest;
    else if (part->kind == PART_SHORT_YEAR && count == 2 && reading->at == start + 2)
        value = first_short_year + floor_modulo(value - first_short_year, 100);
    return keep(reading, part->field, value);
}

static bool read_fraction(Reading *reading, const TimePart *part) {
    int64_t millis, dropped;
    int count = read_digits(reading, MIN(part->width, 3), &millis);
    read_digits(reading, MAX(part->width - 3, 0), &dropped);
    return count > 0 && keep(reading, part->field, millis * (count == 1 ? 100 : count == 2 ? 10 : 1));
}

static bool read_name(Reading *reading, const TimePart *part) {
    for (int value = part->lowest; value <= part->highest; value++) {
        const char *name = part->names[value - part->lowest];
        size_t short_size = name[SHORT_NAME_BYTES - 1] ? SHORT_NAME_BYTES : SHORT_NAME_BYTES - 1;
        if (skip_text(reading, (Text){name, short_size})) {
            skip_text(reading, text_of(name + short_size));
            return keep(reading, part->field, value);
        }
    }
    return false;
}

static bool read_offset(Reading *reading) {
    reading->zone = NULL;
    if (skip_text(reading, text_of("Z")))
        return true;
    bool negative = skip_byte(reading, '-');
    int64_t hours, minutes;
    if (!(negative || skip_byte(reading, '+')) || read_digits(reading, 2, &hours) != 2 || hours > 23)
        return false;
    bool has_colon = skip_byte(reading, ':');
    int count = read_digits(reading, 2, &minutes);
    reading->offset_ms = (negative ? -1 : 1) * (hours * HOUR_MS + minutes * MINUTE_MS);
    return count == 2 ? minutes <= 59 : count == 0 && !has_colon;
}

static bool read_zone_id(Reading *reading) {
    const char *start = reading->at;
    while (reading->at < reading->end &&
           (g_ascii_isalnum(*reading->at) || (*reading->at && strchr("/_+-", *reading->at))))
        reading->at++;
    Text name = {start, (size_t)(reading->at - start)};
    if (text_equal(name, text_of(zone_name(reading->zone))))
        return true;
    Error ignored;
    return zone_find(name, &reading->zone, &ignored) == STATUS_OK;
}

/* Those that Joda knows. Others are ambiguous. */
static bool read_zone_abbreviation(Reading *reading) {
    static const struct {
        const char *name;
        int hours;
    } known[] = {{"UTC", 0},  {"UT", 0},   {"GMT", 0},  {"EST", -5}, {"EDT", -4}, {"CST", -6},
                 {"CDT", -5}, {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7}};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (skip_text(reading, text_of(known[i].name))) {
            reading->zone = NULL;
            reading->offset_ms = known[i].hours * HOUR_MS;
            return true;
        }
    }
    return false;
}

static ALWAYS_INLINE bool read_part(Reading *reading, const TimePattern *pattern, const TimePart *part) {
    if (part->kind == PART_LITERAL)
        return skip_text(reading, part->literal);
    if (part->kind <= PART_SHORT_YEAR)
        return read_number(reading, part, pattern->first_short_year);
    switch (part->kind) {
    case PART_FRACTION: return read_fraction(reading, part);
    case PART_NAME: return read_name(reading, part);
    case PART_OFFSET: return read_offset(reading);
    case PART_ZONE_ID: return read_zone_id(reading);
    default: return read_zone_abbreviation(reading);
    }
}

/* Without a year, a date is in 2000, so that 29 February can be read, and a time of day is in 1970. */
static int64_t settle_year(const Reading *reading) {
    const int *values = reading->values;
    if (has(reading, CALENDAR_YEAR))
        return values[CALENDAR_YEAR];
    if (has(reading, CALENDAR_YEAR_OF_ERA))
        return (has(reading, CALENDAR_ERA) && !values[CALENDAR_ERA] ? -1 : 1) * values[CALENDAR_YEAR_OF_ERA];
    if (has(reading, CALENDAR_WEEK_YEAR))
        return values[CALENDAR_WEEK_YEAR];
    if (has(reading, CALENDAR_CENTURY))
        return values[CALENDAR_CENTURY] * 100;
    return reading->seen & ((1u << CALENDAR_HALF_DAY) - (1u << CALENDAR_MONTH)) ? 2000 : 1970;
}

static bool settle_day(const Reading *reading, int64_t *days) {
    const int *values = reading->values;
    Date date = {settle_year(reading), MAX(values[CALENDAR_MONTH], 1), MAX(values[CALENDAR_DAY_OF_MONTH], 1)};
    if (has(reading, CALENDAR_DAY_OF_MONTH) ||
        !(has(reading, CALENDAR_DAY_OF_YEAR) || has(reading, CALENDAR_WEEK))) {
        *days = day_of_date(date);
        if (date.day > 28 && date.day > days_in_month(date.year, date.month))
            return false;
    } else if (has(reading, CALENDAR_DAY_OF_YEAR)) {
        *days = first_day_of_year(date.year) + values[CALENDAR_DAY_OF_YEAR] - 1;
        if (*days >= first_day_of_year(date.year + 1))
            return false;
    } else {
        int64_t year = has(reading, CALENDAR_WEEK_YEAR) ? values[CALENDAR_WEEK_YEAR] : date.year;
        *days = first_day_of_week_year(year) + 7 * (values[CALENDAR_WEEK] - 1);
        if (*days >= first_day_of_week_year(year + 1))
            return false;
    }
    if (!has(reading, CALENDAR_DAY_OF_WEEK))
        return true;
    /* Where Joda would move a full date to the weekday that it is given, we take the text to be wrong. */
    int ahead = values[CALENDAR_DAY_OF_WEEK] - day_of_week(*days);
    *days += ahead;
    return ahead == 0 || !(has(reading, CALENDAR_DAY_OF_MONTH) || has(reading, CALENDAR_DAY_OF_YEAR)) ||
           !(reading->seen & ((1u << CALENDAR_MONTH) - 1));
}

bool time_pattern_parse(const TimePattern *pattern, Text text, TimeZone *zone, int64_t *out) {
    if (text.size == 0)
        return false;
    Reading reading = {text.data, text.data + text.size, .zone = zone};
    for (size_t i = 0; i < pattern->count; i++)
        if (!read_part(&reading, pattern, &pattern->parts[i]))
            return false;
    int64_t days;
    if (reading.at != reading.end || !settle_day(&reading, &days))
        return false;
    const int *values = reading.values;
    int hour = has(&reading, CALENDAR_HOUR)
                   ? values[CALENDAR_HOUR]
                   : values[CALENDAR_HALF_DAY] * 12 + values[CALENDAR_HOUR_OF_HALF_DAY];
    int64_t local = days * DAY_MS + hour * HOUR_MS + values[CALENDAR_MINUTE] * MINUTE_MS +
                    values[CALENDAR_SECOND] * SECOND_MS + values[CALENDAR_MILLISECOND];
    *out = zone_instant(reading.zone, local) - reading.offset_ms;
    return true;
}
