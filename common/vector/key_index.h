/* key_index.h: numbers the distinct rows of some columns, and finds other rows among them.
 *
 * Rows are equal as value_compare has it, so a null equals a null. One column of longs that lie close
 * together indexes an array; anything else is hashed. */
#pragma once

#include "common/vector/vector.h"

#define NO_KEY UINT32_MAX

/* Once made, any thread may read it. */
typedef struct {
    size_t count;         /* of distinct rows; their ids are in the order of their first rows */
    uint32_t *ids;        /* of each row */
    uint32_t *first_rows; /* of each id */

    const Vector *keys;
    size_t key_count;
    uint32_t *places; /* id + 1 for each long from `base` on, then 0 for any other long, then for null */
    int64_t base;
    uint64_t span;
    uint64_t *slots; /* without `places`: the low half of a hash, and id + 1 */
    int shift;
} KeyIndex;

/* The most that an index takes for each row. */
enum { KEY_INDEX_ROW_BYTES = 40 };

/* The keys are flat, and their values are kept, not copied. */
KeyIndex key_index_new(Arena *arena, const Vector *keys, size_t key_count, size_t row_count);

/* Writes the id of each row, or NO_KEY. The keys are flat, and of the index's types. */
void key_index_find(const KeyIndex *index, const Vector *keys, size_t count, uint32_t *ids);

/* Of the rows [start, start + count) of flat keys. */
void keys_hash(const Vector *keys, size_t key_count, size_t start, size_t count, uint64_t *hashes);
