#include "common/base/bytes.h"

#include "common/base/text/lanes.h"

/* A bit for each of the places from `at` on that has the first, the middle and the last byte of `part`. */
static inline unsigned outlines(const char *at, Text part) {
    size_t middle = part.size / 2, last = part.size - 1;
    return lanes_bits((lanes_load(at) == (uint8_t)part.data[0]) &
                      (lanes_load(at + middle) == (uint8_t)part.data[middle]) &
                      (lanes_load(at + last) == (uint8_t)part.data[last]));
}

/* Tries the places from `start` to `end`, which are at least LANE_COUNT. memmem is many times slower on usual
 * text, but linear on any, so it takes over once false alarms have cost more than the text is long. */
static const char *find_in_lanes(const char *start, const char *end, Text part) {
    size_t compared_bytes = 0, size = (size_t)(end - start) + part.size - 1;
    for (const char *next = start; next < end; next += LANE_COUNT) {
        const char *at = MIN(next, end - LANE_COUNT);
        for (unsigned bits = outlines(at, part); bits; bits &= bits - 1) {
            if (memcmp(at + __builtin_ctz(bits), part.data, part.size) == 0)
                return at + __builtin_ctz(bits);
            if ((compared_bytes += part.size) > 4 * size)
                return memmem(at, size - (size_t)(at - start), part.data, part.size);
        }
    }
    return NULL;
}

size_t text_find(Text text, size_t from, Text part) {
    if (from > text.size || part.size > text.size - from)
        return NOT_IN_TEXT;
    if (part.size == 0)
        return from;
    const char *at = text.data + from, *end = text.data + text.size - part.size + 1, *found = NULL;
    if (part.size == 1) {
        found = memchr(at, part.data[0], text.size - from);
    } else if (end - at >= LANE_COUNT) {
        found = find_in_lanes(at, end, part);
    } else {
        for (; !found && at < end; at++)
            found = *at == part.data[0] && memcmp(at, part.data, part.size) == 0 ? at : NULL;
    }
    return found ? (size_t)(found - text.data) : NOT_IN_TEXT;
}
