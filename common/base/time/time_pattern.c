/* time_pattern.c: compiles the patterns of time_pattern.h, and writes times with them. */
#include <stdlib.h>

#include "common/base/text/locale.h"
#include "common/base/time/time_pattern_parts.h"

enum { LARGEST_YEAR = 100000000, YEAR_DIGITS = 9 };

static const char *const month_names[] = {"January",   "February", "March",    "April",
                                          "May",       "June",     "July",     "August",
                                          "September", "October",  "November", "December"};
static const char *const day_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                        "Friday", "Saturday", "Sunday"};
static const char *const era_names[] = {"BC", "AD"}, *const half_day_names[] = {"AM", "PM"};

#define NUMBER(which, digits, low, high)                                                                     \
    { PART_NUMBER, which, 0, digits, low, high }

static const struct {
    char letter;
    TimePart part;
} letters[] = {
    {'G', {PART_NAME, CALENDAR_ERA, .highest = 1, .names = era_names}},
    {'C', NUMBER(CALENDAR_CENTURY, 2, 0, LARGEST_YEAR / 100)},
    {'Y', NUMBER(CALENDAR_YEAR_OF_ERA, YEAR_DIGITS, 0, LARGEST_YEAR)},
    {'y', NUMBER(CALENDAR_YEAR, YEAR_DIGITS, -LARGEST_YEAR, LARGEST_YEAR)},
    {'x', NUMBER(CALENDAR_WEEK_YEAR, YEAR_DIGITS, -LARGEST_YEAR, LARGEST_YEAR)},
    {'w', NUMBER(CALENDAR_WEEK, 2, 1, 53)},
    {'e', NUMBER(CALENDAR_DAY_OF_WEEK, 1, 1, 7)},
    {'E', {PART_NAME, CALENDAR_DAY_OF_WEEK, .lowest = 1, .highest = 7, .names = day_names}},
    {'D', NUMBER(CALENDAR_DAY_OF_YEAR, 3, 1, 366)},
    {'M', {PART_NUMBER, CALENDAR_MONTH, 0, 2, 1, 12, month_names}},
    {'d', NUMBER(CALENDAR_DAY_OF_MONTH, 2, 1, 31)},
    {'a', {PART_NAME, CALENDAR_HALF_DAY, .highest = 1, .names = half_day_names}},
    {'K', NUMBER(CALENDAR_HOUR_OF_HALF_DAY, 2, 0, 11)},
    {'h', {PART_CLOCK_HOUR, CALENDAR_HOUR_OF_HALF_DAY, 0, 2, 1, 12}},
    {'H', NUMBER(CALENDAR_HOUR, 2, 0, 23)},
    {'k', {PART_CLOCK_HOUR, CALENDAR_HOUR, 0, 2, 1, 24}},
    {'m', NUMBER(CALENDAR_MINUTE, 2, 0, 59)},
    {'s', NUMBER(CALENDAR_SECOND, 2, 0, 59)},
    {'S', {PART_FRACTION, CALENDAR_MILLISECOND}},
    {'z', {PART_ZONE_ABBREVIATION, CALENDAR_MILLISECOND}},
    {'Z', {PART_OFFSET, CALENDAR_MILLISECOND}},
};

static Status read_letters(const char **at, const char *end, TimePart *out, Error *error) {
    char letter = **at;
    size_t row = 0;
    while (row < G_N_ELEMENTS(letters) && letters[row].letter != letter)
        row++;
    if (row == G_N_ELEMENTS(letters)) {
        error_format(error, STATUS_INVALID, "the letter %c has no meaning", letter);
        error_hint(error, "Put text in single quotes, as in yyyy-MM-dd'T'HH:mm.");
        return STATUS_INVALID;
    }
    TimePart part = letters[row].part;
    for (; *at < end && **at == letter; ++*at)
        part.width++;
    if (letter == 'z' && part.width >= 4)
        return error_set(error, STATUS_UNSUPPORTED, "long zone names (zzzz) are not supported");
    if (letter == 'M' && part.width >= 3)
        part.kind = PART_NAME;
    else if (letter == 'Z' && part.width >= 3)
        part.kind = PART_ZONE_ID;
    else if (part.most_digits == YEAR_DIGITS && part.width == 2)
        part.kind = PART_SHORT_YEAR;
    part.most_digits = MAX(part.most_digits, part.width);
    *out = part;
    return STATUS_OK;
}

/* Two quotes stand for one, inside quotes and outside. */
static TimePart read_literal(const char **at, const char *end, Arena *arena) {
    char *start = arena_alloc(arena, (size_t)(end - *at)), *next = start;
    for (bool quoted = false; *at < end && (quoted || !g_ascii_isalpha(**at)); ++*at) {
        if (**at != '\'')
            *next++ = **at;
        else if (*at + 1 < end && (*at)[1] == '\'')
            *next++ = *++*at;
        else
            quoted = !quoted;
    }
    return (TimePart){PART_LITERAL, .literal = {start, (size_t)(next - start)}};
}

static bool is_digits(const TimePart *part) {
    return part->kind >= PART_NUMBER && part->kind <= PART_FRACTION;
}

static bool is_english(const char *locale) {
    return !locale || !*locale || (g_ascii_strncasecmp(locale, "en", 2) == 0 && !g_ascii_isalpha(locale[2]));
}

/* Returns the size of the longest name. */
static size_t translate(TimePart *part, const CalendarNames *names) {
    bool is_long = part->width >= 4;
    part->names = part->field == CALENDAR_MONTH         ? names->months[is_long]
                  : part->field == CALENDAR_DAY_OF_WEEK ? names->days[is_long]
                  : part->field == CALENDAR_ERA         ? names->eras[is_long]
                                                        : names->half_days[is_long];
    part->width = 4; /* these names are never cut */
    size_t longest = 0;
    for (int i = 0; i <= part->highest - part->lowest; i++)
        longest = MAX(longest, strlen(part->names[i]));
    return longest;
}

static Status read_parts(Text source, const char *locale, Arena *arena, TimePattern *pattern, Error *error) {
    const CalendarNames *names = NULL;
    for (const char *at = source.data, *end = at + source.size; at < end;) {
        TimePart part;
        if (g_ascii_isalpha(*at))
            TRY(read_letters(&at, end, &part, error));
        else
            part = read_literal(&at, end, arena);
        if (part.kind == PART_NAME && !is_english(locale)) {
            if (!names)
                TRY(locale_calendar_names(locale, arena, &names, error));
            pattern->room_bytes += translate(&part, names);
        }
        /* In yyyyMMdd, only its width tells where the year ends. */
        TimePart *previous = pattern->count ? &pattern->parts[pattern->count - 1] : NULL;
        if (previous && previous->most_digits == YEAR_DIGITS && is_digits(&part))
            previous->most_digits = previous->width;
        pattern->room_bytes += part.kind == PART_LITERAL   ? part.literal.size
                               : part.kind >= PART_ZONE_ID ? ZONE_TEXT_BYTES
                                                           : (size_t)part.width + YEAR_DIGITS + 1;
        arena_append(arena, pattern->parts, pattern->count, part);
    }
    return STATUS_OK;
}

Status time_pattern_compile(Text source, const char *locale, Arena *arena, const TimePattern **out,
                            Error *error) {
    if (source.size == 0)
        return error_set(error, STATUS_INVALID, "a time pattern cannot be empty");
    if (source.size > TIME_PATTERN_LIMIT_BYTES)
        return error_set(error, STATUS_LIMIT, "a time pattern is longer than the limit of %d bytes",
                         TIME_PATTERN_LIMIT_BYTES);
    TimePattern *pattern = arena_new(arena, TimePattern);
    pattern->source = arena_text(arena, source);
    pattern->first_short_year = (int)local_time_of(wall_clock_ms()).date.year - 80;
    Status status = read_parts(source, locale, arena, pattern, error);
    if (status != STATUS_OK) {
        error_prefix(error, "time pattern \"%.*s\"", TEXT_SHOWN(source));
        return status;
    }
    *out = pattern;
    return STATUS_OK;
}

Text time_pattern_source(const TimePattern *pattern) { return pattern->source; }
size_t time_pattern_room(const TimePattern *pattern) { return pattern->room_bytes; }

Period time_pattern_resolution(const TimePattern *pattern) {
    CalendarField finest = CALENDAR_ERA;
    for (size_t i = 0; i < pattern->count; i++)
        finest = MAX(finest, pattern->parts[i].field);
    return calendar_field_period(finest);
}

static char *put_number(char *out, int64_t value, int width) {
    if (width == 2 && value >= 0 && value < 100) {
        out[0] = (char)('0' + (uint8_t)value / 10);
        out[1] = (char)('0' + (uint8_t)value % 10);
        return out + 2;
    }
    if (value < 0)
        *out++ = '-';
    uint32_t rest = (uint32_t)llabs(value);
    int count = 1;
    for (uint64_t bound = 10; bound <= rest; bound *= 10)
        count++;
    count = MAX(count, width);
    for (int i = count - 1; i >= 0; i--, rest /= 10)
        out[i] = (char)('0' + rest % 10);
    return out + count;
}

static char *put_string(char *out, const char *string, size_t most_bytes) {
    for (size_t i = 0; i < most_bytes && string[i]; i++)
        *out++ = string[i];
    return out;
}

static char *put_fraction(char *out, int64_t millis, int width) {
    put_number(out, millis, 3);
    for (int i = 3; i < width; i++)
        out[i] = '0';
    return out + width;
}

static char *put_offset(char *out, int64_t offset_ms, bool with_colon) {
    int64_t minutes = llabs(offset_ms) / MINUTE_MS;
    *out++ = offset_ms < 0 ? '-' : '+';
    out = put_number(out, minutes / 60, 2);
    return put_number(put_string(out, ":", with_colon), minutes % 60, 2);
}

size_t time_pattern_format(const TimePattern *pattern, int64_t instant, TimeZone *zone, char *out) {
    instant = CLAMP(instant, TIME_MIN, TIME_MAX);
    int64_t offset_ms = zone_offset_ms(zone, instant);
    LocalTime time = local_time_of(instant + offset_ms);
    char *at = out;
    for (const TimePart *part = pattern->parts; part < pattern->parts + pattern->count; part++) {
        if (part->kind == PART_LITERAL) {
            for (size_t i = 0; i < part->literal.size; i++)
                *at++ = part->literal.data[i];
            continue;
        }
        int64_t value = local_time_field(&time, part->field);
        switch (part->kind) {
        case PART_NUMBER: at = put_number(at, value, part->width); break;
        case PART_CLOCK_HOUR: at = put_number(at, value ? value : part->highest, part->width); break;
        case PART_SHORT_YEAR: at = put_number(at, llabs(value) % 100, 2); break;
        case PART_FRACTION: at = put_fraction(at, value, part->width); break;
        case PART_NAME:
            at = put_string(at, part->names[value - part->lowest],
                            part->width < 4 ? SHORT_NAME_BYTES : SIZE_MAX);
            break;
        case PART_OFFSET: at = put_offset(at, offset_ms, part->width == 2); break;
        case PART_ZONE_ID: at = put_string(at, zone_name(zone), ZONE_TEXT_BYTES); break;
        default: {
            const char *name = zone_abbreviation(zone, instant);
            at = g_ascii_isalpha(name[0]) ? put_string(at, name, ZONE_TEXT_BYTES)
                                          : put_offset(at, offset_ms, true);
        }
        }
    }
    return (size_t)(at - out);
}
