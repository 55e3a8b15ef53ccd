/* string_table.h: sorted strings that can be fetched by their index. P is packed.h.
 *
 *   size  field
 *   1     b: a group has 2^b strings
 *   1     compression of each group
 *   1     flags: 1 if groups are coded with symbols instead, 2 if strings share prefixes
 *   P     where each group's bytes start, and where the last one's end
 *   P     each string's size                                        \
 *   P     how many bytes it shares with the one before in its group  > unless whole
 *   2304  symbols.h, if used                                        /
 *         the groups: the bytes that each string does not share
 *
 * With b = 0 and neither kind of compression, the table is *whole*, and strings are used where they lie.
 * Otherwise "java", "javac", "jazz" may be sizes 4, 5, 4, sharing 0, 4, 2, and the bytes "javaczz". */
#pragma once

#include "common/encoding/compression.h"
#include "common/encoding/integer/packed.h"
#include "common/encoding/text/symbols.h"

enum { STRING_MAX_BYTES = 1 << 24, GROUP_MAX_BITS = 10, GROUP_MAX_BYTES = 1 << 29 };

enum { FLAG_SYMBOLS = 1, FLAG_SHARES_PREFIXES = 2 };

typedef struct {
    bool share_prefixes;
    Compression compression; /* with shared prefixes, auto means symbols where they pay; otherwise none */
} StringForm;

/* `arena` is for working memory. */
void string_table_put(StringForm form, const Text *strings, size_t count, Arena *arena, Buffer *out);

typedef struct {
    size_t count;
    unsigned group_bits;
    Compression compression;
    bool shares_prefixes;
    const SymbolTable *symbols; /* or NULL */
    Packed starts, sizes, shared;
    Bytes groups;
} StringTable;

/* Checks all that a later read relies on to stay in bounds, which the order of the strings is not. */
bool string_table_open(Bytes bytes, size_t count, StringTable *out);

static inline bool string_table_whole(const StringTable *table) {
    return !table->group_bits && table->compression == COMPRESSION_NONE && !table->symbols;
}

/* The texts point into the table or into `arena`. Each group is decoded once, whatever the order. */
void string_table_get(const StringTable *table, const uint32_t *indexes, size_t count, Arena *arena,
                      Text *out);

/* The first string from `start` on that is not below `value`, or the count. */
size_t string_table_seek(const StringTable *table, size_t start, Text value, bool *equal);
