#include "common/encoding/bitmap/container.h"

static void put_runs(const uint16_t *rows, size_t count, size_t run_count, Buffer *out) {
    put_uint(out, run_count, 2);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && rows[end] == rows[end - 1] + 1)
            end++;
        put_uint(out, rows[first] | (end - first - 1) << 16, 4);
    }
}

static void put_bitset(const uint16_t *rows, size_t count, Buffer *out) {
    uint64_t words[MASK_WORDS] = {0};
    /* Neighbouring rows share a word. Taking four distant stretches in turn keeps its updates apart. */
    size_t quarter = count / 4;
    for (size_t i = 0; i < quarter; i++)
        for (size_t part = 0; part < 4; part++)
            bit_set(words, rows[part * quarter + i]);
    for (size_t i = 4 * quarter; i < count; i++)
        bit_set(words, rows[i]);
    buffer_append(out, words, sizeof words);
}

bool container_put(const uint16_t *rows, size_t count, Buffer *out) {
    size_t run_count = ISA_PICK(container_kernels)->count_runs(rows, count);
    bool is_runs = 2 + 4 * run_count < MIN(2 * count, BITSET_BYTES);
    if (is_runs)
        put_runs(rows, count, run_count, out);
    else if (count > ARRAY_MAX_ROWS)
        put_bitset(rows, count, out);
    else
        buffer_append(out, rows, 2 * count);
    return is_runs;
}

Container container_parse(Cursor *cursor, uint32_t row_count, bool is_runs) {
    Container container = {cursor->at, row_count, is_runs};
    cursor_take(cursor, is_runs ? 4 * cursor_uint(cursor, 2) : MIN(2 * (size_t)row_count, BITSET_BYTES));
    return container;
}

void row_set_put(const uint16_t *rows, size_t count, Buffer *out) {
    size_t header = out->size;
    buffer_extend(out, 4);
    bool is_runs = count && container_put(rows, count, out);
    store_u32(out->data + header, (uint32_t)(2 * count + is_runs));
}

Container row_set_parse(Cursor *cursor) {
    uint32_t header = (uint32_t)cursor_uint(cursor, 4);
    return container_parse(cursor, header / 2, header % 2);
}
