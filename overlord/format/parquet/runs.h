/* runs.h: Parquet's two codings of integers. Both are read a few values at a time, and trust no count.
 *
 * *Runs* hold levels, dictionary ids and booleans. A run starts with a varint n. If n is even, one value
 * follows, which stands for n / 2 of them; otherwise n / 2 groups of eight bit-packed values do. So at a
 * width of one bit, 06 01 03 05 is 1, 1, 1 and then 1, 0, 1, 0, 0, 0, 0, 0.
 *
 * *Deltas* start with four varints: values in a block, miniblocks in a block, values in all, the first value.
 * A block is its least difference, a width for each miniblock, and their differences from that, bit-packed.
 */
#pragma once

#include "common/encoding/integer/packed.h"

static inline Packed packed_at(const uint8_t *codes, size_t count, unsigned width, int64_t base) {
    return (Packed){codes, count, {base, 1, width}, width == 64 ? UINT64_MAX : (UINT64_C(1) << width) - 1};
}

/* Parquet has the widths from 58 to 63 too, at which a code can touch nine bytes. */
static inline int64_t packed_get_any_width(const Packed *packed, size_t index) {
    size_t bit = index * packed->frame.width;
    const uint8_t *at = packed->codes + bit / 8;
    uint64_t code = load_u64(at) >> bit % 8 | (uint64_t)at[8] << 1 << (63 - bit % 8);
    return (int64_t)((uint64_t)packed->frame.base + (code & packed->max_code));
}

/* Once `input` is damaged, what was read means nothing. */
typedef struct {
    Cursor input;
    unsigned width; /* at most 32 */
    enum { RUN_REPEATED, RUN_PACKED, RUN_REVERSED } kind;
    uint32_t repeated;
    Packed packed;
    size_t at, count; /* within the run */
} Runs;

static inline Runs runs_of(Bytes bytes, unsigned width) { return (Runs){cursor_of(bytes), width}; }

/* One run without a header, lowest bit first, as plain booleans are stored. */
Runs runs_of_bits(Bytes bytes, unsigned width);

/* Likewise but highest bit first, as the oldest files store levels. */
Runs runs_of_reversed_bits(Bytes bytes, unsigned width);

/* With no `out`, it passes over them. */
void runs_read(Runs *runs, size_t count, uint32_t *out);

/* Passes over the next `count` values if a repeated run shows that all are `value`. */
bool runs_pass_repeated(Runs *runs, size_t count, uint32_t value);

/* Passes over `count` values, and returns how many of them are `value`. */
size_t runs_count(Runs *runs, size_t count, uint32_t value);

typedef struct {
    Cursor input; /* after the last value, it is at whatever follows */
    uint64_t left;
    uint64_t last;
    bool started;
    size_t miniblock_count, miniblock_size;
    const uint8_t *widths; /* of the block's further miniblocks */
    size_t width_count;
    Packed packed;
    size_t at;
} Deltas;

Deltas deltas_of(Cursor input);

/* For values of 32 bits, only the low half of each counts. */
void deltas_read(Deltas *deltas, size_t count, int64_t *out);
