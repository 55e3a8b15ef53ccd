#include "common/base/bytes.h"

#include "common/base/text/lanes.h"

enum { HALF_COUNT = LANE_COUNT / 2 };

/* Which of the `count` places from `at` on have the byte of `part` at `offset`. Fewer than
 * LANE_COUNT places are covered by two halves that overlap. */
static ALWAYS_INLINE LaneHits has_byte(const char *at, size_t count, Text part, size_t offset) {
    at += offset;
    Lanes lanes = count == LANE_COUNT ? lanes_load(at)
                                      : lanes_of_words(load_u64(at), load_u64(at + count - HALF_COUNT));
    return lanes == (uint8_t)part.data[offset];
}

/* A bit for each place that has the first, the middle and the last byte of `part`. */
static ALWAYS_INLINE unsigned outlines(const char *at, size_t count, Text part) {
    unsigned bits = lanes_bits(has_byte(at, count, part, 0) & has_byte(at, count, part, part.size / 2) &
                               has_byte(at, count, part, part.size - 1));
    return count == LANE_COUNT ? bits : (bits & 0xff) | bits >> HALF_COUNT << (count - HALF_COUNT);
}

static const char *find_in_few(const char *at, size_t count, Text part) {
    unsigned bits = count >= HALF_COUNT ? outlines(at, count, part) : 0;
    for (size_t i = 0; count < HALF_COUNT && i < count; i++)
        bits |= (unsigned)((at[i] == part.data[0]) & (at[i + part.size - 1] == part.data[part.size - 1]))
                << i;
    for (; bits; bits &= bits - 1)
        if (memcmp(at + __builtin_ctz(bits), part.data, part.size) == 0)
            return at + __builtin_ctz(bits);
    return NULL;
}

/* Tries the places from `start` to `end`, which are at least LANE_COUNT. memmem is many times slower on usual
 * text, but linear on any, so it takes over once false alarms have cost more than the text is long. */
static const char *find_in_lanes(const char *start, const char *end, Text part) {
    size_t compared_bytes = 0, size = (size_t)(end - start) + part.size - 1;
    for (const char *next = start; next < end; next += LANE_COUNT) {
        const char *at = MIN(next, end - LANE_COUNT);
        for (unsigned bits = outlines(at, LANE_COUNT, part); bits; bits &= bits - 1) {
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
    const char *at = text.data + from;
    size_t count = text.size - from - part.size + 1;
    const char *found = part.size == 1        ? memchr(at, part.data[0], count)
                        : count >= LANE_COUNT ? find_in_lanes(at, at + count, part)
                                              : find_in_few(at, count, part);
    return found ? (size_t)(found - text.data) : NOT_IN_TEXT;
}
