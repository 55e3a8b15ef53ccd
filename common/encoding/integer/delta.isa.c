/* delta.isa.c: the layout that stores each value as its difference from the one before. */
#include "common/encoding/integer/lanes.h"
#include "common/encoding/integer/layouts.h"

/* What decoding needs, set up once for many groups and out of the reach of their stores. */
typedef struct {
    Packed anchors, deltas;
#ifdef __AVX2__
    Spreader spreader;
    WideLanes bases; /* the frame's base times each lane's number */
#endif
} Decoder;

static ALWAYS_INLINE Decoder decoder_new(const Block *block) {
    Decoder decoder = {block->anchors, block->values};
#ifdef __AVX2__
    decoder.spreader = spreader_new(&block->values, 0);
    decoder.bases = widen_half(LANE_NUMBERS, 0) * (uint64_t)block->values.frame.base;
#endif
    return decoder;
}

#ifdef __AVX2__
/* Each lane takes the one that `from` names. */
static ALWAYS_INLINE Lanes permute(Lanes lanes, Lanes from) {
#ifdef __AVX512VBMI2__
    return (Lanes)_mm512_permutexvar_epi32((__m512i)from, (__m512i)lanes);
#else
    return (Lanes)_mm256_permutevar8x32_epi32((__m256i)lanes, (__m256i)from);
#endif
}

/* Sums the codes and not the deltas, as a group of those fits narrow lanes. */
static ALWAYS_INLINE void sum_in_lanes(const Decoder *decoder, size_t group, uint64_t anchor, int64_t *out) {
    Frame frame = decoder->deltas.frame;
    const uint8_t *at = decoder->deltas.codes + group * DELTA_GROUP_ROWS / 8 * frame.width;
    Lanes total = {0};
    WideLanes origin = decoder->bases + anchor;
    for (size_t i = 0; i < DELTA_GROUP_ROWS; i += LANES) {
        Lanes sums =
            spread(&decoder->spreader, at + i / 8 * frame.width) & (Lanes)(LANE_NUMBERS + (uint32_t)i > 0);
        for (uint32_t distance = 1; distance < LANES; distance *= 2)
            sums += permute(sums, LANE_NUMBERS - distance) & (Lanes)(LANE_NUMBERS >= distance);
        sums += total;
        total = permute(sums, (Lanes){0} + (LANES - 1));
        for (size_t half = 0; half < 2; half++, origin += (uint64_t)frame.base * (LANES / 2)) {
            WideLanes values =
                origin + (frame.step == 1 ? widen_half(sums, half) : widen_half(sums, half) * frame.step);
            memcpy(out + i + half * LANES / 2, &values, sizeof values);
        }
    }
}
#endif

/* Always writes a whole group. In the last one, the values past the block's end mean nothing. */
static ALWAYS_INLINE void decode_group(const Decoder *decoder, size_t group, int64_t *out) {
    uint64_t value = (uint64_t)packed_get(&decoder->anchors, group);
#ifdef __AVX2__
    if (decoder->deltas.frame.width <= WIDEST_IN_LANE) {
        sum_in_lanes(decoder, group, value, out);
        return;
    }
#endif
    out[0] = (int64_t)value;
    for (size_t i = 1; i < DELTA_GROUP_ROWS; i++)
        out[i] = (int64_t)(value += (uint64_t)packed_get(&decoder->deltas, group * DELTA_GROUP_ROWS + i));
}

static ALWAYS_INLINE void read_span(const Decoder *decoder, Rows rows, Integers out) {
    for (size_t i = 0; i < rows.count;) {
        size_t row = rows.start + i, skipped = row % DELTA_GROUP_ROWS,
               size = MIN(DELTA_GROUP_ROWS - skipped, rows.count - i);
        bool in_place = out.wide && size == DELTA_GROUP_ROWS;
        int64_t values[DELTA_GROUP_ROWS];
        decode_group(decoder, row / DELTA_GROUP_ROWS, in_place ? (int64_t *)out.values + i : values);
        for (size_t j = 0; !in_place && j < size; j++)
            integers_set(out, i + j, values[skipped + j]);
        i += size;
    }
}

static ALWAYS_INLINE void read_list(const Decoder *decoder, Rows rows, Integers out) {
    for (size_t i = 0; i < rows.count;) {
        size_t group = rows.list[i] / DELTA_GROUP_ROWS;
        int64_t values[DELTA_GROUP_ROWS];
        decode_group(decoder, group, values);
        for (; i < rows.count && rows.list[i] / DELTA_GROUP_ROWS == group; i++)
            integers_set(out, i, values[rows.list[i] % DELTA_GROUP_ROWS]);
    }
}

static ALWAYS_INLINE void read_into(const Block *block, Rows rows, Integers out) {
    Decoder decoder = decoder_new(block);
    if (rows.list)
        read_list(&decoder, rows, out);
    else
        read_span(&decoder, rows, out);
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
    Decoder decoder = decoder_new(block);
    for (size_t w = mask->first_word; w < mask->end_word; w++) {
        if (!mask->words[w])
            continue;
        int64_t values[DELTA_GROUP_ROWS];
        decode_group(&decoder, w, values);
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
