/* narrow.h: 64-bit words without the high bytes that they all share. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/vector/isa.h"

/* A width is 1, 2, 4 or 8 bytes. Narrow words need not be aligned. */
typedef struct {
    size_t (*width)(const uint64_t *words, size_t count);
    void (*narrow)(const uint64_t *words, size_t count, size_t width, uint8_t *out);
    /* The high bytes come from `model`, which is any of the words. */
    void (*widen)(const uint8_t *narrow, size_t count, size_t width, uint64_t model, uint64_t *out);
} NarrowKernels;

ISA_DECLARE(NarrowKernels, narrow_kernels);
