#include "overlord/segments/row_hash.h"

#include "common/base/hash.h"
#include "common/base/text/number.h"

/* Null hashes as 0. */
static uint64_t hash_value(const Vector *flat, size_t row) {
    if (flat->nulls && flat->nulls[row])
        return 0;
    if (type_is_text(flat->type))
        return hash_text(flat->texts[row]);
    double value = type_is_real(flat->type) ? flat->doubles[row] + 0.0 : (double)flat->longs[row];
    return (uint64_t)double_to_key(value);
}

Status rows_hash(const Batch *batch, const size_t *columns, size_t column_count, size_t bucket_count,
                 Arena *arena, int64_t *buckets, Error *error) {
    size_t count = batch->row_count;
    uint64_t *hashes = arena_zeroed(arena, uint64_t, count);
    for (size_t c = 0; c < column_count; c++) {
        const Vector *vector = &batch->columns[columns[c]];
        const uint32_t *offsets = vector->shape == SHAPE_LIST ? vector->offsets : NULL;
        Vector flat = offsets ? *vector->elements : *vector;
        TRY(vector_flatten(&flat, offsets ? offsets[count] : count, arena, error));
        for (size_t row = 0; row < count; row++) {
            uint64_t hash = offsets ? 0 : hash_value(&flat, row);
            for (size_t at = offsets ? offsets[row] : 0; offsets && at < offsets[row + 1]; at++)
                hash = hash * 31 + hash_value(&flat, at);
            hashes[row] = hash_word(hashes[row], hash);
        }
    }
    for (size_t row = 0; row < count; row++)
        buckets[row] = (int64_t)(((hashes[row] >> 32) * bucket_count) >> 32);
    return STATUS_OK;
}
