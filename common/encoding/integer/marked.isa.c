/* marked.isa.c: the layouts that store values only for marked rows: run-length and sparse. */
#include "common/base/status.h"
#include "common/encoding/integer/layouts.h"

#ifdef __BMI2__
#include <immintrin.h>
#endif

static void count_before(Marks *marks) {
    uint32_t total = 0;
    for (size_t w = 0; w < MASK_WORDS; w++) {
        marks->before[w] = total;
        total += (uint32_t)__builtin_popcountll(marks->words[w]);
    }
    marks->before[MASK_WORDS] = total;
}

/* How many rows are marked up to and including this one. */
static inline size_t rank(const Marks *marks, size_t row) {
    return marks->before[row / 64] + (size_t)__builtin_popcountll(marks->words[row / 64] << (63 - row % 64));
}

/* Spreads the low bits of `bits` over the set bits of `places`. */
static inline uint64_t deposit(uint64_t bits, uint64_t places) {
#ifdef __BMI2__
    return _pdep_u64(bits, places);
#else
    uint64_t spread = 0;
    for (; places; places &= places - 1, bits >>= 1)
        spread |= places & -places & -(bits & 1);
    return spread;
#endif
}

/* Tests the stored values that the mask's rows refer to, and the one before them. */
static void test_values(const Block *block, const Predicate *predicate, const Mask *mask, Mask *hits) {
    uint32_t first = block->marks->before[mask->first_word], end = block->marks->before[mask->end_word];
    mask_set_range(hits, first - (first > 0), end);
    for (size_t w = hits->end_word; w < MIN(hits->end_word + 2, MASK_WORDS); w++)
        hits->words[w] = 0;
    packed_filter(&block->values, predicate, hits);
}

static inline uint64_t hits_from(const Mask *hits, size_t index) {
    uint64_t lower = hits->words[index / 64 % MASK_WORDS],
             upper = hits->words[MIN(index / 64 + 1, MASK_WORDS - 1)];
    return lower >> index % 64 | upper << 1 << (63 - index % 64);
}

/* Expands the runs that cover up to a word of rows. Bit 0 of `starts` is clear: its run is runs[0]. */
static ALWAYS_INLINE void expand_runs(const int64_t *runs, uint64_t starts, size_t count, Integers out,
                                      size_t at) {
    size_t i = 0;
#ifdef __AVX512VBMI2__
    const __m512i up_to_lane = _mm512_setr_epi64(1, 3, 7, 15, 31, 63, 127, 255);
    for (; i + 8 <= count; i += 8, runs += __builtin_popcountll(starts & 0xff), starts >>= 8) {
        __m512i indexes = _mm512_popcnt_epi64(_mm512_set1_epi64((int64_t)starts) & up_to_lane);
        __m512i values =
            _mm512_permutex2var_epi64(_mm512_loadu_si512(runs), indexes, _mm512_set1_epi64(runs[8]));
        if (out.wide)
            _mm512_storeu_si512((int64_t *)out.values + at + i, values);
        else
            _mm256_storeu_si256((__m256i *)((uint32_t *)out.values + at + i), _mm512_cvtepi64_epi32(values));
    }
#endif
    for (; i < count; i++, starts >>= 1) {
        runs += starts & 1;
        integers_set(out, at + i, *runs);
    }
}

static ALWAYS_INLINE void rle_read_span(const Block *block, size_t start, size_t count, Integers out) {
    const Marks *marks = block->marks;
    int64_t runs[READ_ROWS + 9];
    size_t first = rank(marks, start) - 1;
    packed_unpack(&block->values, first, rank(marks, start + count - 1) - first, integers_wide(runs));
    for (size_t done = 0; done < count;) {
        size_t row = start + done, size = MIN(64 - row % 64, count - done);
        const int64_t *run = runs + (rank(marks, row) - 1 - first);
        uint64_t starts = marks->words[row / 64] >> row % 64 & ~UINT64_C(1);
        if (starts || size < 64)
            expand_runs(run, starts, size, out, done);
        else
            for (size_t i = 0; i < 64; i++)
                integers_set(out, done + i, *run);
        done += size;
    }
}

/* The index of each listed row's run. */
static void find_runs(const Marks *marks, Rows rows, uint16_t *indexes) {
    for (size_t i = 0; i < rows.count;) {
        size_t end = MIN(i + 32, rows.count);
#ifdef __AVX512VBMI2__
        /* Rows within 512 of each other find their word, and the count before it, by shuffles. */
        size_t first = rows.list[i] / 64;
        if (end == i + 32 && rows.list[end - 1] / 64 < first + 8) {
            __m512i words = _mm512_loadu_si512(marks->words + first);
            __m512i before =
                _mm512_cvtepu32_epi64(_mm256_loadu_si256((const __m256i *)(marks->before + first)));
            for (; i < end; i += 8) {
                __m512i row = _mm512_cvtepu16_epi64(_mm_loadu_si128((const __m128i *)(rows.list + i)));
                __m512i word = (row >> 6) - (int64_t)first;
                __m512i marked =
                    _mm512_popcnt_epi64(_mm512_sllv_epi64(_mm512_permutexvar_epi64(word, words), ~row & 63));
                _mm_storeu_si128((__m128i *)(indexes + i),
                                 _mm512_cvtepi64_epi16(marked + _mm512_permutexvar_epi64(word, before) - 1));
            }
        }
#endif
        for (; i < end; i++)
            indexes[i] = (uint16_t)(rank(marks, rows.list[i]) - 1);
    }
}

static void rle_read(const Block *block, Rows rows, Integers out) {
    if (rows.list) {
        uint16_t indexes[READ_ROWS];
        find_runs(block->marks, rows, indexes);
        packed_gather(&block->values, indexes, rows.count, out);
    } else if (out.wide) {
        rle_read_span(block, rows.start, rows.count, integers_wide(out.values));
    } else {
        rle_read_span(block, rows.start, rows.count, integers_narrow(out.values));
    }
}

/* Tests each run once. A row's outcome differs from the last row's where a run starts with a different one,
 * so the outcomes are the running parity of those changes. */
static void rle_filter(const Block *block, const Predicate *predicate, Mask *mask) {
    Mask hits;
    test_values(block, predicate, mask, &hits);
    for (size_t w = mask->first_word, end = mask->end_word; w < end; w++) {
        size_t first = block->marks->before[w];
        uint64_t carried = first && bit_test(hits.words, first - 1), changes = 0;
        if (block->marks->words[w]) {
            uint64_t outcomes = hits_from(&hits, first);
            changes = deposit(outcomes ^ (outcomes << 1 | carried), block->marks->words[w]);
            for (unsigned distance = 1; distance < 64; distance *= 2)
                changes ^= changes << distance;
        }
        mask->words[w] &= changes ^ -carried;
    }
}

static ALWAYS_INLINE void sparse_read_into(const Block *block, Rows rows, Integers out) {
    const Marks *marks = block->marks;
    int64_t others[READ_ROWS], usual = block->usual;
    uint16_t places[READ_ROWS + ROW_LIST_SLACK];
    size_t found = 0, origin = 0;
    if (rows.list) {
        uint16_t indexes[READ_ROWS];
        for (size_t i = 0; i < rows.count; i++) {
            places[found] = (uint16_t)i;
            found += bit_test(marks->words, rows.list[i]);
        }
        for (size_t i = 0; i < found;
             i++) // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): all are set
            indexes[i] = (uint16_t)(rank(marks, rows.list[places[i]]) - 1);
        packed_gather(&block->values, indexes, found, integers_wide(others));
    } else {
        Mask marked;
        mask_set_range(&marked, rows.start, rows.start + rows.count);
        mask_intersect(&marked, marks->words);
        found = mask_list(&marked, places);
        origin = rows.start;
        packed_unpack(&block->values, origin ? rank(marks, origin - 1) : 0, found, integers_wide(others));
    }
    for (size_t i = 0; i < rows.count; i++)
        integers_set(out, i, usual);
    for (size_t i = 0; i < found; i++)
        integers_set(out, places[i] - origin, others[i]);
}

static void sparse_read(const Block *block, Rows rows, Integers out) {
    if (out.wide)
        sparse_read_into(block, rows, integers_wide(out.values));
    else
        sparse_read_into(block, rows, integers_narrow(out.values));
}

static void sparse_filter(const Block *block, const Predicate *predicate, Mask *mask) {
    Mask hits;
    test_values(block, predicate, mask, &hits);
    uint64_t usual = -(uint64_t)predicate_test(predicate, block->usual);
    for (size_t w = mask->first_word, end = mask->end_word; w < end; w++) {
        uint64_t marked = block->marks->words[w];
        mask->words[w] &= deposit(hits_from(&hits, block->marks->before[w]), marked) | (usual & ~marked);
    }
}

const MarksKernels PER_ISA(marks_kernels) = {count_before};
const LayoutKernels PER_ISA(rle_kernels) = {rle_read, rle_filter};
const LayoutKernels PER_ISA(sparse_kernels) = {sparse_read, sparse_filter};
