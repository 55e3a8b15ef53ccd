/* time_patterns.h: the patterns of a timestampSpec's format, such as "dd/MM/yyyy HH:mm||dd/MM/yyyy". */
#pragma once

#include "common/base/time/time_pattern.h"

#define TIME_PATTERN_SEPARATOR "||"

typedef struct {
    const TimePattern **items;
    size_t count;
} TimePatterns;

MUST_USE Status time_patterns_compile(const char *format, Arena *arena, TimePatterns *out, Error *error);

/* By the first that matches. A time without an offset is in UTC. */
bool time_patterns_parse(TimePatterns patterns, Text text, int64_t *out);
