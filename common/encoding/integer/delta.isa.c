/* delta.isa.c: the layout that stores each value as its difference from the one before. */
#include "common/encoding/integer/lanes.h"
#include "common/encoding/integer/layouts.h"

/* Always writes a whole group. In the last one, the values past the block's end mean nothing. */
static ALWAYS_INLINE void decode_group(const Block *block, size_t group, int64_t *restrict out) {
    uint64_t anchor = (uint64_t)packed_get(&block->anchors, group);
#ifdef __AVX512VBMI2__
    Frame frame = block->values.frame;
    WideSpreader spreader = wide_spreader_new(&block->values, 0);
    const uint8_t *at = block->values.codes + group * DELTA_GROUP_ROWS / 8 * frame.width;
    __m512i zero = _mm512_setzero_si512(), total = _mm512_set1_epi64((int64_t)anchor);
    for (size_t i = 0; i < DELTA_GROUP_ROWS; i += 8, at += frame.width) {
        __m512i sums = (__m512i)(spread_wide(&spreader, at) * frame.step + (uint64_t)frame.base);
        sums = _mm512_maskz_mov_epi64(i ? 0xff : 0xfe, sums);
        sums = _mm512_add_epi64(sums, _mm512_alignr_epi64(sums, zero, 7));
        sums = _mm512_add_epi64(sums, _mm512_alignr_epi64(sums, zero, 6));
        sums = _mm512_add_epi64(sums, _mm512_alignr_epi64(sums, zero, 4));
        _mm512_storeu_si512(out + i, _mm512_add_epi64(total, sums));
        total = _mm512_add_epi64(total, _mm512_permutexvar_epi64(_mm512_set1_epi64(7), sums));
    }
#else
    packed_unpack(&block->values, group * DELTA_GROUP_ROWS, DELTA_GROUP_ROWS, integers_wide(out));
    out[0] = (int64_t)anchor;
    for (size_t i = 1; i < DELTA_GROUP_ROWS; i++)
        out[i] = (int64_t)(anchor += (uint64_t)out[i]);
#endif
}

static ALWAYS_INLINE void read_into(const Block *block, Rows rows, Integers out) {
    int64_t values[DELTA_GROUP_ROWS];
    for (size_t i = 0; i < rows.count;) {
        size_t row = rows.list ? rows.list[i] : rows.start + i, group = row / DELTA_GROUP_ROWS;
        size_t skipped = row % DELTA_GROUP_ROWS, size = MIN(DELTA_GROUP_ROWS - skipped, rows.count - i);
        if (!rows.list && out.wide && size == DELTA_GROUP_ROWS) {
            decode_group(block, group, (int64_t *)out.values + i);
            i += size;
            continue;
        }
        decode_group(block, group, values);
        if (rows.list)
            for (; i < rows.count && rows.list[i] / DELTA_GROUP_ROWS == group; i++)
                integers_set(out, i, values[rows.list[i] % DELTA_GROUP_ROWS]);
        else
            for (size_t j = 0; j < size; j++)
                integers_set(out, i++, values[skipped + j]);
    }
}

static void delta_read(const Block *block, Rows rows, Integers out) {
    if (out.wide)
        read_into(block, rows, integers_wide(out.values));
    else
        read_into(block, rows, integers_narrow(out.values));
}

/* In ascending values, a range of them is a range of rows. */
static void filter_by_seeking(const Block *block, const Predicate *predicate, Mask *mask) {
    uint64_t wanted[MASK_WORDS] = {0};
    for (size_t r = 0; r < predicate->range_count; r++) {
        KeyRange range = predicate->ranges[r];
        size_t first = block_seek(block, range.min);
        size_t end = range.max == INT64_MAX ? block->count : block_seek(block, range.max + 1);
        if (first < end)
            bits_set(wanted, first, end - 1);
    }
    mask_intersect(mask, wanted);
}

static void delta_filter(const Block *block, const Predicate *predicate, Mask *mask) {
    enum { MOST_RANGES_TO_SEEK = 128 };
    if (block->ascends && predicate->range_count <= MOST_RANGES_TO_SEEK) {
        filter_by_seeking(block, predicate, mask);
        return;
    }
    for (size_t w = mask->first_word; w < mask->end_word; w++) {
        if (!mask->words[w])
            continue;
        int64_t values[DELTA_GROUP_ROWS];
        decode_group(block, w, values);
        uint64_t matches = 0;
        if (predicate->range_count <= FEW_RANGES)
            for (const KeyRange *range = predicate->ranges;
                 range < predicate->ranges + predicate->range_count; range++)
                for (uint64_t i = 0; i < DELTA_GROUP_ROWS; i++)
                    matches |= (uint64_t)((values[i] >= range->min) & (values[i] <= range->max)) << i;
        else
            for (uint64_t left = mask->words[w]; left; left &= left - 1)
                matches |= predicate_test(predicate, values[__builtin_ctzll(left)]) ? left & -left : 0;
        mask->words[w] &= matches;
    }
}

const LayoutKernels PER_ISA(delta_kernels) = {delta_read, delta_filter};
