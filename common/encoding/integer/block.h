/* block.h: up to a page of integers in one of several layouts, read and filtered as they lie.
 *
 * A block is a byte for its layout and then the following, where P is packed.h and R is a row set:
 *
 *   bitpack     P values
 *   plain       P values, as whole words of 32 or 64 bits
 *   rle         R rows that start a run; P their values
 *   sparse      8: the usual value; R rows that have another; P their values
 *   delta       1: whether it ascends; P every 64th value; P each value less the one before
 *   dictionary  4: how many distinct values; P those, ascending; P each row's index among them
 *   bitshuffle  a frame; 4: a size; so many bytes of LZ4, holding bit 0 of all codes, then bit 1, ...
 *
 * A block does not know its length: its page does. */
#pragma once

#include "common/encoding/integer/packed.h"
#include "common/encoding/scratch.h"

/* The numbers are stored in segments: add at the end. */
typedef enum {
    LAYOUT_AUTO, /* a choice left to the writer, and never stored */
    LAYOUT_BITPACK,
    LAYOUT_PLAIN,
    LAYOUT_RLE,
    LAYOUT_SPARSE,
    LAYOUT_DELTA,
    LAYOUT_DICTIONARY,
    LAYOUT_BITSHUFFLE,
    LAYOUT_COUNT,
} Layout;

const char *layout_name(Layout layout);

/* A mask word's rows, so that a filter decodes only the groups in which it has a row. */
enum { DELTA_GROUP_ROWS = 64 };

/* Appends 1 to PAGE_ROWS values and returns their bounds. If `narrow`, they fit 32 unsigned bits, and that is
 * a plain word. `arena` is for working memory. */
KeyRange block_put(Layout layout, const int64_t *values, size_t count, bool narrow, Arena *arena,
                   Buffer *out);

/* A row set, expanded so that a row finds its value in constant time. */
typedef struct {
    uint64_t words[MASK_WORDS];
    uint32_t before[MASK_WORDS + 16]; /* how many rows the earlier words have; then slack for vector loads */
} Marks;

/* Start with only `arena` set. Opening one block after another reuses its memory. */
typedef struct {
    Arena *arena;
    Layout layout;
    size_t count;
    Packed values;
    Packed anchors; /* of delta */
    Packed indexes; /* of dictionary */
    Marks *marks;   /* of rle and sparse */
    int64_t usual;  /* of sparse */
    bool ascends;   /* of delta */
    Scratch planes, unshuffled;
} Block;

/* False if the bytes are not a block of `count` values. */
bool block_open(Block *block, Cursor *cursor, size_t count);

/* Whether every value is within the bounds. Until this has held once, the bytes are not safe to read. */
bool block_check(const Block *block, KeyRange bounds);

/* Any number of rows. */
void block_read(const Block *block, Rows rows, Integers out);

/* Clears in `mask` the rows that do not match. */
void block_filter(const Block *block, const Predicate *predicate, Mask *mask);

/* Of ascending values: the first row whose value is not below `value`, or the count. */
size_t block_seek(const Block *block, int64_t value);
