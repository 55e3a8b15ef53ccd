/* alp.h: Parquet's encoding ALP, in which a real is a packed integer times a power of ten.
 *
 *     page     two zero bytes, log2 of the block size, the count of values (4), an offset (4) for each block
 *     block    e, f, the count of exceptions (2), base (4 or 8), width, codes,
 *              the exceptions' positions (2 each), their values (4 or 8 each)
 *
 * A value is (base + code) * 10^f * 10^-e, in the precision of its type. Offsets count from the first. */
#pragma once

#include "common/encoding/cursor.h"

/* Once `input` is damaged, what was read means nothing. */
typedef struct {
    Cursor input; /* from the offsets on */
    size_t block_size, count;
} Alp;

Alp alp_of(Cursor input);

/* Writes the values [start, start + count), which must exist, as floats or doubles of `width` bytes. */
void alp_read(Alp *alp, size_t start, size_t count, size_t width, uint8_t *out);
