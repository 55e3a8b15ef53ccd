#include "overlord/format/parquet/alp.h"

#include "common/base/text/decimal.h"
#include "overlord/format/parquet/runs.h"

Alp alp_of(Cursor input) {
    cursor_take(&input, 2); /* its variant */
    uint64_t shift = cursor_uint(&input, 1), count = cursor_uint(&input, 4);
    bool valid = cursor_require(&input, shift >= 3 && shift <= 15);
    return (Alp){input, valid ? (size_t)1 << shift : 1, count};
}

/* A division of exact powers gives the correctly rounded 10^-e that the format asks for. */
static void store_scaled(int64_t integer, size_t exponent, size_t factor, size_t width, uint8_t *out) {
    double up = exact_powers_of_ten[factor], down = exact_powers_of_ten[exponent];
    if (width == sizeof(float))
        memcpy(out, &(float){(float)(int32_t)integer * (float)up * (1 / (float)down)}, sizeof(float));
    else
        memcpy(out, &(double){(double)integer * up * (1 / down)}, sizeof(double));
}

static bool read_in_block(Cursor block, size_t size, size_t start, size_t count, size_t width, uint8_t *out) {
    size_t exponent = cursor_uint(&block, 1), factor = cursor_uint(&block, 1);
    size_t exception_count = cursor_uint(&block, 2);
    int64_t base = (int64_t)cursor_uint(&block, width);
    unsigned bits = (unsigned)cursor_uint(&block, 1);
    const uint8_t *codes = cursor_take(&block, (size * bits + 7) / 8);
    const uint8_t *positions = cursor_take(&block, 2 * exception_count);
    const uint8_t *exceptions = cursor_take(&block, width * exception_count);
    if (block.damaged || bits > 8 * width || factor > exponent ||
        exponent > (width == sizeof(float) ? 10 : 18))
        return false;
    Packed packed = packed_at(codes, size, bits, base);
    for (size_t i = 0; i < count; i++)
        store_scaled(packed_get_any_width(&packed, start + i), exponent, factor, width, out + i * width);
    for (size_t i = 0; i < exception_count; i++) {
        size_t position = load_u16(positions + 2 * i);
        if (position >= size)
            return false;
        if (position - start < count)
            memcpy(out + (position - start) * width, exceptions + i * width, width);
    }
    return true;
}

void alp_read(Alp *alp, size_t start, size_t count, size_t width, uint8_t *out) {
    for (size_t step; count > 0 && !alp->input.damaged; start += step, count -= step, out += step * width) {
        size_t index = start / alp->block_size, within = start % alp->block_size;
        size_t size = MIN(alp->block_size, alp->count - index * alp->block_size);
        step = MIN(count, size - within);
        Cursor offsets = alp->input, block = alp->input;
        cursor_take(&offsets, 4 * index);
        cursor_take(&block, cursor_uint(&offsets, 4));
        cursor_require(&alp->input, !offsets.damaged && read_in_block(block, size, within, step, width, out));
    }
}
