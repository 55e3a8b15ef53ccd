/* time_pattern.h: Joda's patterns for writing and reading times, such as "dd/MMM/yyyy:HH:mm:ss Z".
 *
 * A pattern is compiled once and may then be shared by threads. */
#pragma once

#include "common/base/time/period.h"

typedef struct TimePattern TimePattern;

enum { TIME_PATTERN_LIMIT_BYTES = 1024 };

/* `locale` is NULL for English names, or a language tag. Only English ones can be parsed. */
MUST_USE Status time_pattern_compile(Text source, const char *locale, Arena *arena, const TimePattern **out,
                                     Error *error);

Text time_pattern_source(const TimePattern *pattern);

/* The whole text must match. Without an offset or zone of its own, the time is local to `zone`. */
bool time_pattern_parse(const TimePattern *pattern, Text text, TimeZone *zone, int64_t *out);

/* Writes at most time_pattern_room bytes, without a NUL, and returns how many. */
size_t time_pattern_format(const TimePattern *pattern, int64_t instant, TimeZone *zone, char *out);
size_t time_pattern_room(const TimePattern *pattern);

/* A period within whose buckets all local times are written alike. */
Period time_pattern_resolution(const TimePattern *pattern);
