/* shuffle.isa.c: turns codes into planes of bits and back, by transposing squares of 64 by 64 bits. */
#include "common/encoding/integer/layouts.h"

/* So many squares are transposed side by side, one in each lane of a vector. */
enum { SQUARES = 8 };

typedef uint64_t Line __attribute__((vector_size(8 * SQUARES)));

static void transpose(Line lines[64]) {
    uint64_t lower = UINT32_MAX;
    for (size_t size = 32; size; size /= 2, lower ^= lower << size)
        for (size_t i = 0; i < 64; i = (i + size + 1) & ~size) {
            Line swapped = (lines[i] >> size ^ lines[i + size]) & lower;
            lines[i] ^= swapped << size;
            lines[i + size] ^= swapped;
        }
}

static void shuffle(const uint64_t *codes, size_t word_count, unsigned width, uint64_t *planes) {
    for (size_t w = 0; w < word_count; w += SQUARES) {
        size_t squares = MIN(SQUARES, word_count - w);
        Line lines[64] = {0};
        for (size_t s = 0; s < squares; s++)
            for (size_t i = 0; i < 64; i++)
                lines[i][s] = codes[(w + s) * 64 + i];
        transpose(lines);
        for (size_t bit = 0; bit < width; bit++)
            memcpy(planes + bit * word_count + w, &lines[bit], 8 * squares);
    }
}

static void unshuffle(const uint64_t *planes, size_t word_count, Frame frame, int64_t *values) {
    for (size_t w = 0; w < word_count; w += SQUARES) {
        Line lines[64] = {0};
        for (size_t bit = 0; bit < frame.width; bit++)
            memcpy(&lines[bit], planes + bit * word_count + w, sizeof(Line));
        transpose(lines);
        for (size_t i = 0; i < 64; i++)
            lines[i] = lines[i] * frame.step + (uint64_t)frame.base;
        for (size_t s = 0; s < MIN(SQUARES, word_count - w); s++)
            for (size_t i = 0; i < 64; i++)
                values[(w + s) * 64 + i] = (int64_t)lines[i][s];
    }
}

const ShuffleKernels PER_ISA(shuffle_kernels) = {shuffle, unshuffle};
