/* container.h: a set of rows of one page, as one of Roaring's three containers.
 *
 *   array   2 bytes for each row, ascending        up to 4,096 rows
 *   bitset  8,192 bytes, a bit for each row        more than that
 *   runs    2: how many; then 2 + 2 for each       where it is the smallest: first row, length - 1
 */
#pragma once

#include "common/encoding/cursor.h"
#include "common/vector/mask.h"

enum { ARRAY_MAX_ROWS = 4096, BITSET_BYTES = PAGE_ROWS / 8 };

typedef struct {
    const uint8_t *data;
    uint32_t row_count;
    bool is_runs;
} Container;

/* Appends at least one ascending, distinct row. Returns whether as runs. */
bool container_put(const uint16_t *rows, size_t count, Buffer *out);
Container container_parse(Cursor *cursor, uint32_t row_count, bool is_runs);

/* Outside a Roaring bitmap, a container follows 4 bytes: twice its row count, plus 1 if it is runs. It may
 * then be empty. */
void row_set_put(const uint16_t *rows, size_t count, Buffer *out);
Container row_set_parse(Cursor *cursor);

/* An upper bound, for comparing layouts. */
static inline size_t row_set_size_bytes(size_t count) { return 4 + MIN(2 * count, BITSET_BYTES); }

typedef struct {
    /* Sets the container's rows among MASK_WORDS words. */
    void (*add_to)(Container container, uint64_t *words);
    size_t (*count_runs)(const uint16_t *rows, size_t count);
} ContainerKernels;

ISA_DECLARE(ContainerKernels, container_kernels);

static inline void container_add_to(Container container, uint64_t *words) {
    ISA_PICK(container_kernels)->add_to(container, words);
}

static inline bool bit_test(const uint64_t *words, size_t bit) { return words[bit / 64] >> bit % 64 & 1; }
static inline void bit_set(uint64_t *words, size_t bit) { words[bit / 64] |= UINT64_C(1) << bit % 64; }

/* Both ends are included. */
static inline void bits_set(uint64_t *words, size_t first, size_t last) {
    uint64_t head = UINT64_MAX << first % 64, tail = UINT64_MAX >> (63 - last % 64);
    for (size_t w = first / 64; w < last / 64; w++, head = UINT64_MAX)
        words[w] |= head;
    words[last / 64] |= head & tail;
}
