#include "overlord/parsing/time_patterns.h"

Status time_patterns_compile(const char *format, Arena *arena, TimePatterns *out, Error *error) {
    if (strlen(format) > TIME_PATTERN_LIMIT_BYTES)
        return error_set(error, STATUS_LIMIT, "the time pattern is longer than the limit of %d bytes",
                         TIME_PATTERN_LIMIT_BYTES);
    *out = (TimePatterns){0};
    for (const char *start = format, *end; start; start = end ? end + strlen(TIME_PATTERN_SEPARATOR) : NULL) {
        end = strstr(start, TIME_PATTERN_SEPARATOR);
        const TimePattern *pattern;
        TRY(time_pattern_compile(end ? (Text){start, (size_t)(end - start)} : text_of(start), NULL, arena,
                                 &pattern, error));
        arena_append(arena, out->items, out->count, pattern);
    }
    return STATUS_OK;
}

bool time_patterns_parse(TimePatterns patterns, Text text, int64_t *out) {
    for (size_t i = 0; i < patterns.count; i++)
        if (time_pattern_parse(patterns.items[i], text, NULL, out))
            return true;
    return false;
}
