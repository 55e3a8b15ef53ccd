#include "common/base/bytes.h"

/* memmem is linear at any length, but spends longer on its tables than a short text takes to search. */
enum { LANES = 16, SHORT_TEXT_BYTES = 256 };

typedef char Lanes __attribute__((vector_size(LANES), aligned(1), may_alias));

/* Tries the LANES places from `at` on. Few of them have both the first and the last byte of `part`. */
static inline const char *find_in_lanes(const char *at, Text part) {
    Lanes hits = (Lanes)((*(const Lanes *)at == part.data[0]) &
                         (*(const Lanes *)(at + part.size - 1) == part.data[part.size - 1]));
    uint64_t halves[2];
    memcpy(halves, &hits, sizeof halves);
    for (int half = 0; half < 2; half++) {
        for (uint64_t bits = halves[half] & UINT64_C(0x0101010101010101); bits; bits &= bits - 1) {
            const char *place = at + 8 * half + __builtin_ctzll(bits) / 8;
            if (memcmp(place, part.data, part.size) == 0)
                return place;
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
    if (part.size == 1 || text.size - from > SHORT_TEXT_BYTES) {
        found = memmem(at, text.size - from, part.data, part.size);
    } else if (end - at >= LANES) {
        for (; !found && end - at > LANES; at += LANES)
            found = find_in_lanes(at, part);
        found = found ? found : find_in_lanes(end - LANES, part);
    } else {
        for (; !found && at < end; at++)
            found = *at == part.data[0] && memcmp(at, part.data, part.size) == 0 ? at : NULL;
    }
    return found ? (size_t)(found - text.data) : NOT_IN_TEXT;
}
