#include "common/encoding/integer/packed.h"

#include "common/encoding/integer/survey.h"

Divider divider_of(uint64_t step) {
    unsigned shift = (unsigned)__builtin_ctzll(step);
    uint64_t odd = step >> shift, inverse = odd;
    for (int round = 0; round < 5; round++) /* each doubles the bits that are right, from 3 */
        inverse *= 2 - odd * inverse;
    return (Divider){inverse, shift};
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

static uint64_t common_step(const int64_t *values, size_t count, KeyRange bounds) {
    uint64_t step = (uint64_t)bounds.max - (uint64_t)bounds.min;
    for (size_t i = 0; step > 1 && i < count;) {
        Divider divider = divider_of(step);
        uint64_t low_bits = (UINT64_C(1) << divider.shift) - 1, largest = UINT64_MAX / step, distance = 0;
        for (; i < count; i++) {
            distance = (uint64_t)values[i] - (uint64_t)bounds.min;
            if (distance & low_bits || (distance >> divider.shift) * divider.inverse > largest)
                break;
        }
        step = greatest_common_divisor(step, distance);
    }
    return MAX(step, 1);
}

Frame frame_fit(const int64_t *values, size_t count, KeyRange bounds) {
    uint64_t step = common_step(values, count, bounds);
    unsigned width = bit_width(((uint64_t)bounds.max - (uint64_t)bounds.min) / step);
    return width > WIDEST_SHIFTED ? (Frame){0, 1, 64} : (Frame){bounds.min, step, width};
}

Frame frame_of(const int64_t *values, size_t count) {
    return count ? frame_fit(values, count, integers_bounds(values, count)) : (Frame){0, 1, 0};
}

void frame_put(Frame frame, Buffer *out) {
    put_uint(out, frame.width, 1);
    put_uint(out, (uint64_t)frame.base, 8);
    put_uint(out, frame.step, 8);
}

Frame frame_parse(Cursor *cursor) {
    Frame frame = {.width = (unsigned)cursor_uint(cursor, 1)};
    frame.base = (int64_t)cursor_uint(cursor, 8);
    frame.step = cursor_uint(cursor, 8);
    bool valid = frame.width == 64 ? frame.base == 0 && frame.step == 1
                                   : frame.width <= WIDEST_SHIFTED && frame.step > 0;
    return cursor_require(cursor, valid) ? frame : (Frame){0, 1, 0};
}

void packed_put_framed(Frame frame, const int64_t *values, size_t count, Buffer *out) {
    frame_put(frame, out);
    size_t size = packed_size_bytes(count, frame.width) - FRAME_BYTES;
    uint8_t *codes = buffer_reserve(out, size + PACK_SLACK_BYTES);
    if (size)
        ISA_PICK(survey_kernels)->pack(frame, values, count, codes);
    out->size += size;
}

void packed_put(const int64_t *values, size_t count, Buffer *out) {
    packed_put_framed(frame_of(values, count), values, count, out);
}

Packed packed_parse(Cursor *cursor, size_t count) {
    Frame frame = frame_parse(cursor);
    const uint8_t *codes = cursor_take(cursor, packed_size_bytes(count, frame.width) - FRAME_BYTES);
    return (Packed){codes, count, frame, frame.width ? UINT64_MAX >> (64 - frame.width) : 0};
}

size_t packed_seek(const Packed *packed, int64_t value) {
    size_t first = 0, count = packed->count;
    for (; count > 1; count -= count / 2)
        first += packed_get(packed, first + count / 2 - 1) < value ? count / 2 : 0;
    return first + (count && packed_get(packed, first) < value);
}

/* False if no code stands for a value in the range. */
static bool codes_of(const Packed *packed, KeyRange range, CodeRange *out) {
    Frame frame = packed->frame;
    if (frame.width == 64) {
        *out = (CodeRange){(uint64_t)range.min, (uint64_t)range.max - (uint64_t)range.min};
        return true;
    }
    if (range.max < frame.base)
        return false;
    uint64_t first =
        range.min > frame.base ? ((uint64_t)range.min - (uint64_t)frame.base - 1) / frame.step + 1 : 0;
    uint64_t last = MIN(((uint64_t)range.max - (uint64_t)frame.base) / frame.step, packed->max_code);
    *out = (CodeRange){first, last - first};
    return first <= last;
}

static void filter_by_search(const Packed *packed, const Predicate *predicate, Mask *mask) {
    for (size_t w = mask->first_word; w < mask->end_word; w++)
        for (uint64_t left = mask->words[w]; left; left &= left - 1) {
            size_t bit = (size_t)__builtin_ctzll(left);
            mask->words[w] ^= (uint64_t)!predicate_test(predicate, packed_get(packed, w * 64 + bit)) << bit;
        }
}

void packed_filter(const Packed *packed, const Predicate *predicate, Mask *mask) {
    if (predicate->range_count > FEW_RANGES) {
        if (predicate->set.words)
            ISA_PICK(match_kernels)->set(packed, &predicate->set, mask);
        else
            filter_by_search(packed, predicate, mask);
        return;
    }
    CodeRange ranges[FEW_RANGES];
    size_t count = 0;
    for (size_t i = 0; i < predicate->range_count; i++)
        count += codes_of(packed, predicate->ranges[i], &ranges[count]);
    if (!count)
        memset(mask->words + mask->first_word, 0, (mask->end_word - mask->first_word) * sizeof(uint64_t));
    else if (ranges[0].span < packed->max_code)
        ISA_PICK(match_kernels)->ranges(packed, ranges, count, mask);
}

bool packed_within(const Packed *packed, KeyRange bounds) {
    Mask mask;
    mask_set_range(&mask, 0, (uint32_t)packed->count);
    packed_filter(packed, &(Predicate){&bounds, bounds.min <= bounds.max}, &mask);
    return mask_count(&mask) == packed->count;
}
