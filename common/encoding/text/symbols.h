/* symbols.h: compresses text by replacing frequent runs of up to 8 bytes with one-byte codes.
 *
 * The method is that of FSST (Boncz, Neumann and Leis, 2020), without its escape code: every byte that occurs
 * has a symbol of its own, so decoding is one store a code and has no branch. Unlike LZ4 or zstd it needs no
 * history, so a few hundred bytes can be decoded alone. */
#pragma once

#include "common/base/arena.h"
#include "common/base/buffer.h"

enum { SYMBOL_COUNT = 256, SYMBOL_MAX_BYTES = 8, SYMBOLS_SLACK_BYTES = 64 };

/* As it is stored. */
typedef struct {
    uint8_t bytes[SYMBOL_COUNT][SYMBOL_MAX_BYTES];
    uint8_t sizes[SYMBOL_COUNT]; /* 0 for an unused code */
} SymbolTable;

typedef struct SymbolEncoder SymbolEncoder;

/* Learns a table that can encode any part of `text`, which must be followed by SYMBOL_MAX_BYTES readable
 * bytes. `ratio` gets the share of a sample's size that is left. */
const SymbolEncoder *symbols_train(Bytes text, Arena *arena, double *ratio);
const SymbolTable *symbols_table(const SymbolEncoder *encoder);

/* Appends the codes of each piece text[ends[i - 1], ends[i]) for i in [1, count], and replaces each of `ends`
 * by where that piece's codes end. ends[0] is 0. */
void symbols_encode(const SymbolEncoder *encoder, const uint8_t *text, int64_t *ends, size_t count,
                    Buffer *out);

bool symbols_check(const SymbolTable *table);
size_t symbols_decoded_size(const SymbolTable *table, Bytes codes);

/* Decodes the first `size_bytes`, which the codes must have, and up to SYMBOLS_SLACK_BYTES more. */
static inline void symbols_decode(const SymbolTable *table, const uint8_t *codes, size_t size_bytes,
                                  uint8_t *out) {
    for (const uint8_t *end = out + size_bytes; out < end; codes += 8) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++) {
            size_t code = codes[i];
            memcpy(out, table->bytes[code], SYMBOL_MAX_BYTES);
            out += table->sizes[code];
        }
    }
}
