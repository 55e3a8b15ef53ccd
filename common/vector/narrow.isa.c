#include "common/vector/narrow.h"

#include "common/base/bytes.h"

static size_t width_of(const uint64_t *words, size_t count) {
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= words[i] ^ words[0];
    return differing >> 32 ? 8 : differing >> 16 ? 4 : differing >> 8 ? 2 : 1;
}

static void narrow(const uint64_t *restrict words, size_t count, size_t width, uint8_t *restrict out) {
    if (width == 1)
        for (size_t i = 0; i < count; i++)
            out[i] = (uint8_t)words[i];
    else if (width == 2)
        for (size_t i = 0; i < count; i++)
            memcpy(out + 2 * i, &(uint16_t){(uint16_t)words[i]}, 2);
    else if (width == 4)
        for (size_t i = 0; i < count; i++)
            store_u32(out + 4 * i, (uint32_t)words[i]);
    else
        memcpy(out, words, 8 * count);
}

static void widen(const uint8_t *restrict narrow, size_t count, size_t width, uint64_t model,
                  uint64_t *restrict out) {
    if (width == 1)
        for (size_t i = 0; i < count; i++)
            out[i] = model >> 8 << 8 | narrow[i];
    else if (width == 2)
        for (size_t i = 0; i < count; i++)
            out[i] = model >> 16 << 16 | load_u16(narrow + 2 * i);
    else if (width == 4)
        for (size_t i = 0; i < count; i++)
            out[i] = model >> 32 << 32 | load_u32(narrow + 4 * i);
    else
        memcpy(out, narrow, 8 * count);
}

const NarrowKernels PER_ISA(narrow_kernels) = {width_of, narrow, widen};
