/* segments.h: seeded data and temporary segment files, for the tests of storage. */
#pragma once

#include "common/segment/column.h"
#include "common/segment/writer.h"

/* SplitMix64: quick enough to fill millions of rows. */
static inline uint64_t random_next(uint64_t *seed) {
    uint64_t z = *seed += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static inline size_t random_below(uint64_t *seed, size_t limit) { return random_next(seed) % limit; }

/* A span of the rows below `count`, thinned to any density. */
void random_mask(uint64_t *seed, size_t count, Mask *out);

/* Up to a batch of the rows below `count`: a span, or a list in `arena`. */
Rows random_rows(uint64_t *seed, size_t count, Arena *arena);

/* `count` ascending, disjoint ranges or fewer, whose ends are at or next to some of `keys`. */
KeySet random_keys(uint64_t *seed, const int64_t *keys, size_t key_count, size_t count, Arena *arena);
bool keys_contain(KeySet keys, int64_t key);

/* The path of a file that is removed with `arena`. */
const char *temporary_path(Arena *arena);

/* Writes the columns after a time column that counts the rows, unless the first is one. */
const char *write_segment(const ColumnData *columns, size_t column_count, size_t row_count, Arena *arena);

/* It is closed with `arena`. */
const Segment *open_segment(const char *path, Arena *arena);
