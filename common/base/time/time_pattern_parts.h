/* time_pattern_parts.h: a compiled pattern, as the files behind time_pattern.h share it. */
#pragma once

#include "common/base/time/calendar.h"
#include "common/base/time/time_pattern.h"

typedef enum {
    PART_LITERAL,
    PART_NUMBER,
    PART_CLOCK_HOUR, /* shows `highest`, 12 or 24, in the place of 0 */
    PART_SHORT_YEAR,
    PART_FRACTION,
    PART_NAME,
    PART_OFFSET,
    PART_ZONE_ID,
    PART_ZONE_ABBREVIATION,
} PartKind;

typedef struct {
    PartKind kind;
    CalendarField field;
    int width;                /* how often its letter stands */
    int most_digits;          /* that are read */
    int lowest, highest;      /* of a number, or of the values that have names */
    const char *const *names; /* each is known by its first three letters too */
    Text literal;
} TimePart;

struct TimePattern {
    Text source;
    TimePart *parts;
    size_t count;
    size_t room_bytes;
    int first_short_year; /* two digits stand for one of the hundred years from this one on */
};

enum { ZONE_TEXT_BYTES = 48, SHORT_NAME_BYTES = 3 };
