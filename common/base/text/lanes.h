/* lanes.h: looks at 16 bytes of text at once, and copies short text without a call. Nothing here reads past
 * the end of a text: a short one is covered by two loads that overlap. */
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "common/base/buffer.h"
#include "common/base/status.h"

enum { LANE_COUNT = 16 };

typedef uint8_t Lanes __attribute__((vector_size(LANE_COUNT)));
typedef int8_t LaneHits __attribute__((vector_size(LANE_COUNT))); /* what comparing Lanes gives */

static ALWAYS_INLINE Lanes lanes_load(const char *at) {
    Lanes lanes;
    memcpy(&lanes, at, sizeof lanes);
    return lanes;
}

static ALWAYS_INLINE Lanes lanes_of_words(uint64_t low, uint64_t high) {
    return (Lanes)(uint64_t __attribute__((vector_size(LANE_COUNT)))){low, high};
}

/* A bit for each lane. */
static ALWAYS_INLINE unsigned lanes_bits(LaneHits hits) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)hits);
#else
    uint64_t halves[2], ones = 0x0101010101010101, gather = 0x0102040810204080;
    memcpy(halves, &hits, sizeof halves);
    return (unsigned)((halves[0] & ones) * gather >> 56 | (halves[1] & ones) * gather >> 56 << 8);
#endif
}

static inline LaneHits lanes_not_ascii(Lanes bytes) { return bytes >= 0x80; }

/* The offset of the first byte that `is_wanted` marks, or the text's size. */
static ALWAYS_INLINE size_t text_find_any(Text text, LaneHits (*is_wanted)(Lanes bytes)) {
    const char *at = text.data;
    size_t size = text.size;
    if (size == 0)
        return 0;
    unsigned bits;
    if (size >= LANE_COUNT) {
        for (size_t start = 0; start + LANE_COUNT < size; start += LANE_COUNT)
            if ((bits = lanes_bits(is_wanted(lanes_load(at + start)))))
                return start + (size_t)__builtin_ctz(bits);
        bits = lanes_bits(is_wanted(lanes_load(at + size - LANE_COUNT)));
        return size - LANE_COUNT + (size_t)__builtin_ctz(bits | 1u << LANE_COUNT);
    }
    if (size >= 8) {
        bits = lanes_bits(is_wanted(lanes_of_words(load_u64(at), load_u64(at + size - 8))));
        bits = (bits & 0xff) | bits >> 8 << (size - 8);
    } else if (size >= 4) {
        bits = lanes_bits(is_wanted(lanes_of_words(load_u32(at), load_u32(at + size - 4))));
        bits = (bits & 0xf) | (bits >> 8 & 0xf) << (size - 4);
    } else {
        const uint8_t *bytes = (const uint8_t *)at;
        bits =
            lanes_bits(is_wanted(lanes_of_words(bytes[0] | bytes[size / 2] << 8 | bytes[size - 1] << 16, 0)));
    }
    return (size_t)__builtin_ctz(bits | 1u << size);
}

/* Returns the end of the copy. */
static ALWAYS_INLINE char *put_short_text(char *out, Text text) {
    size_t size = text.size;
    if (size > 32) {
        memcpy(out, text.data, size);
    } else if (size >= 16) {
        memcpy(out, text.data, 16);
        memcpy(out + size - 16, text.data + size - 16, 16);
    } else if (size >= 8) {
        memcpy(out, text.data, 8);
        memcpy(out + size - 8, text.data + size - 8, 8);
    } else if (size >= 4) {
        memcpy(out, text.data, 4);
        memcpy(out + size - 4, text.data + size - 4, 4);
    } else if (size) {
        out[0] = text.data[0];
        out[size / 2] = text.data[size / 2];
        out[size - 1] = text.data[size - 1];
    }
    return out + size;
}

static ALWAYS_INLINE void buffer_append_short(Buffer *buffer, Text text) {
    put_short_text(buffer_extend(buffer, text.size), text);
}
