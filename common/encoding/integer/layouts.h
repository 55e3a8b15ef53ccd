/* layouts.h: the loops of the layouts that are more than one packed array. Private to blocks. */
#pragma once

#include "common/encoding/integer/block.h"

/* The most rows that one call reads, which bounds its buffers. */
enum { READ_ROWS = 2048 };

typedef struct {
    void (*read)(const Block *block, Rows rows, Integers out);
    void (*filter)(const Block *block, const Predicate *predicate, Mask *mask);
} LayoutKernels;

ISA_DECLARE(LayoutKernels, rle_kernels);
ISA_DECLARE(LayoutKernels, sparse_kernels);
ISA_DECLARE(LayoutKernels, delta_kernels);

typedef struct {
    void (*count_before)(Marks *marks);
} MarksKernels;

ISA_DECLARE(MarksKernels, marks_kernels);

/* Between `word_count` * 64 codes and `width` planes of `word_count` words each. */
typedef struct {
    void (*shuffle)(const uint64_t *codes, size_t word_count, unsigned width, uint64_t *planes);
    void (*unshuffle)(const uint64_t *planes, size_t word_count, Frame frame, int64_t *values);
} ShuffleKernels;

ISA_DECLARE(ShuffleKernels, shuffle_kernels);
