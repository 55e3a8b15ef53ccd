#include "common/exec/group/peaks.h"

#include <stdlib.h>

#include "common/base/text/number.h"
#include "common/exec/group/keys.h"
#include "common/vector/mask.h"

enum { BUCKETS_PER_PLACE = 4, FEWEST_BUCKET_BITS = 6, ROWS_PER_SORTED_BUCKET = 16 };

struct Peaks {
    uint64_t top_count;
    size_t key_count;
    Cutoff *cutoff;
    unsigned bucket_bits;
    int64_t *buckets;
    size_t untallied_count; /* of the rows that have passed */
};

Peaks *peaks_new(Arena *home, uint64_t top_count, size_t key_count, Cutoff *cutoff) {
    unsigned bits = MAX(g_bit_storage(top_count * BUCKETS_PER_PLACE), FEWEST_BUCKET_BITS);
    Peaks *peaks = arena_new(home, Peaks);
    *peaks = (Peaks){top_count, key_count, cutoff, bits, arena_array(home, int64_t, (size_t)1 << bits)};
    for (size_t i = 0; i < (size_t)1 << bits; i++)
        peaks->buckets[i] = INT64_MIN;
    return peaks;
}

static int higher_first(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a < b) - (a > b);
}

static void raise_cutoff(Peaks *peaks, Arena *arena) {
    size_t count = (size_t)1 << peaks->bucket_bits;
    int64_t *sorted = arena_copy(arena, peaks->buckets, count * sizeof *sorted), known = peaks->cutoff->key;
    qsort(sorted, count, sizeof *sorted, higher_first);
    int64_t reached = sorted[peaks->top_count - 1];
    while (reached > known && !atomic_compare_exchange_weak(&peaks->cutoff->key, &known, reached))
        continue;
    peaks->untallied_count = 0;
}

static const int64_t *order_keys(const Vector *values, size_t count, Arena *arena) {
    if (values->type == TYPE_LONG && !values->nulls)
        return values->longs;
    int64_t *keys = arena_array(arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = values->nulls && values->nulls[i] ? INT64_MIN
                  : values->type == TYPE_LONG       ? values->longs[i]
                                                    : double_to_key(values->doubles[i] + 0.0);
    return keys;
}

Status peaks_run(Peaks *peaks, size_t value_column, Batch *inputs, Arena *arena, Error *error) {
    TRY(vector_flatten(&inputs->columns[value_column], inputs->row_count, arena, error));
    const int64_t *heights = order_keys(&inputs->columns[value_column], inputs->row_count, arena);
    uint32_t *rows = arena_array(arena, uint32_t, inputs->row_count);
    size_t count =
        ISA_PICK(mask_kernels)->list_at_least(heights, NULL, inputs->row_count, peaks->cutoff->key, rows);
    if (count < inputs->row_count)
        *inputs = batch_take(inputs, rows, count, arena);

    /* With fewer groups than places no row is ever dropped, so only a sample is looked up and hashed. */
    Batch keys = {MIN(count, (size_t)1 << peaks->bucket_bits), peaks->key_count, inputs->columns};
    TRY(batch_flatten(&keys, arena, error));
    const uint32_t *places =
        ISA_PICK(key_kernels)
            ->hashes(keys.columns, keys.column_count, keys.row_count, 0, peaks->bucket_bits, arena);
    for (size_t i = 0; i < keys.row_count; i++)
        peaks->buckets[places[i]] = MAX(peaks->buckets[places[i]], heights[rows[i]]);
    peaks->untallied_count += count;
    if (peaks->untallied_count >> peaks->bucket_bits >= ROWS_PER_SORTED_BUCKET)
        raise_cutoff(peaks, arena);
    return STATUS_OK;
}
