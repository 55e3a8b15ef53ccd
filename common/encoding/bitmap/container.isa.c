#include "common/encoding/bitmap/container.h"

static void add_to(Container container, uint64_t *restrict words) {
    const uint8_t *restrict data = container.data;
    if (container.is_runs) {
        for (size_t i = 0, count = load_u16(data); i < count; i++) {
            size_t first = load_u16(data + 2 + 4 * i), last = first + load_u16(data + 4 + 4 * i);
            bits_set(words, first, MIN(last, PAGE_ROWS - 1));
        }
    } else if (container.row_count > ARRAY_MAX_ROWS) {
        for (size_t w = 0; w < MASK_WORDS; w++)
            words[w] |= load_u64(data + 8 * w);
    } else {
        for (size_t i = 0; i < container.row_count; i++)
            bit_set(words, load_u16(data + 2 * i));
    }
}

static size_t count_runs(const uint16_t *rows, size_t count) {
    uint32_t runs = 1;
    for (size_t i = 1; i < count; i++)
        runs += (uint16_t)(rows[i] - rows[i - 1]) != 1;
    return runs;
}

const ContainerKernels PER_ISA(container_kernels) = {add_to, count_runs};
