/* packed.h: integers stored as bit-packed codes, where a value is base + step * code.
 *
 *   offset  size                     field
 *   0       1                        width: bits per code, 0 to 57, or 64
 *   1       8                        base
 *   9       8                        step, at least 1
 *   17      ceil(count * width / 8)  codes, lowest bit first
 *
 * So 100, 130, 110 is width 2, base 100, step 10, then the byte 0x1c. One width for all costs space on
 * outliers, but makes any value one load and a shift away. At width 64 the codes are the values. */
#pragma once

#include "common/encoding/integer/predicate.h"

enum { FRAME_BYTES = 17, WIDEST_SHIFTED = 57 };

typedef struct {
    int64_t base;
    uint64_t step;
    unsigned width;
} Frame;

/* The narrowest frame for `values`, which lie in `bounds` and reach its minimum. */
Frame frame_fit(const int64_t *values, size_t count, KeyRange bounds);
Frame frame_of(const int64_t *values, size_t count);
void frame_put(Frame frame, Buffer *out);
Frame frame_parse(Cursor *cursor);

static inline unsigned bit_width(uint64_t value) { return value ? 64 - (unsigned)__builtin_clzll(value) : 0; }
static inline size_t packed_size_bytes(size_t count, unsigned width) {
    return FRAME_BYTES + (count * width + 7) / 8;
}

/* Divides multiples of a step by it, with a shift and a multiplication. */
typedef struct {
    uint64_t inverse;
    unsigned shift;
} Divider;

Divider divider_of(uint64_t step);
static inline uint64_t frame_code(Frame frame, Divider divider, int64_t value) {
    return (((uint64_t)value - (uint64_t)frame.base) >> divider.shift) * divider.inverse;
}

typedef struct {
    const uint8_t *codes;
    size_t count;
    Frame frame;
    uint64_t max_code;
} Packed;

void packed_put_framed(Frame frame, const int64_t *values, size_t count, Buffer *out);
void packed_put(const int64_t *values, size_t count, Buffer *out);
void packed_put_narrow(const uint32_t *values, size_t count, Buffer *out);
Packed packed_parse(Cursor *cursor, size_t count);

static inline uint64_t packed_code(const Packed *packed, size_t index) {
    size_t bit = index * packed->frame.width;
    return load_u64(packed->codes + bit / 8) >> bit % 8 & packed->max_code;
}

static inline int64_t packed_get(const Packed *packed, size_t index) {
    return (int64_t)((uint64_t)packed->frame.base + packed->frame.step * packed_code(packed, index));
}

/* Of ascending values: the first that is not below `value`, or their count. */
size_t packed_seek(const Packed *packed, int64_t value);

/* Where decoded integers go: 64 bits each if `wide`, and otherwise their low 32. */
typedef struct {
    void *values;
    bool wide;
} Integers;

static inline Integers integers_wide(int64_t *values) { return (Integers){values, true}; }
static inline Integers integers_narrow(uint32_t *values) { return (Integers){values, false}; }

static inline void integers_set(Integers out, size_t index, int64_t value) {
    if (out.wide)
        ((int64_t *)out.values)[index] = value;
    else
        ((uint32_t *)out.values)[index] = (uint32_t)value;
}

typedef struct {
    void (*unpack)(const Packed *packed, size_t start, size_t count, Integers out);
    /* The indexes never descend. */
    void (*gather)(const Packed *packed, const uint16_t *indexes, size_t count, Integers out);
} UnpackKernels;

ISA_DECLARE(UnpackKernels, unpack_kernels);

static inline void packed_unpack(const Packed *packed, size_t start, size_t count, Integers out) {
    ISA_PICK(unpack_kernels)->unpack(packed, start, count, out);
}

static inline void packed_gather(const Packed *packed, const uint16_t *indexes, size_t count, Integers out) {
    ISA_PICK(unpack_kernels)->gather(packed, indexes, count, out);
}

/* The codes for which code - first <= span, in unsigned arithmetic. */
typedef struct {
    uint64_t first, span;
} CodeRange;

/* Each clears in the mask the indexes that do not match. */
typedef struct {
    void (*ranges)(const Packed *packed, const CodeRange *ranges, size_t count,
                   Mask *mask); /* 1 to FEW_RANGES */
    void (*set)(const Packed *packed, const IntegerSet *set, Mask *mask);
} MatchKernels;

ISA_DECLARE(MatchKernels, match_kernels);

/* Of at most PAGE_ROWS values. It leaves the mask's span of words as it is. */
void packed_filter(const Packed *packed, const Predicate *predicate, Mask *mask);
bool packed_within(const Packed *packed, KeyRange bounds);
