/* block.c: opens, reads and filters blocks, through the table of layouts. */
#include "common/encoding/integer/block.h"

#include "common/encoding/compression.h"
#include "common/encoding/integer/layouts.h"
#include "common/encoding/integer/survey.h"

static void flat_open(Block *block, Cursor *cursor) { block->values = packed_parse(cursor, block->count); }
static bool values_check(const Block *block, KeyRange bounds) {
    return packed_within(&block->values, bounds);
}

static void read_packed(const Packed *packed, Rows rows, Integers out) {
    if (rows.list)
        packed_gather(packed, rows.list, rows.count, out);
    else
        packed_unpack(packed, rows.start, rows.count, out);
}

static void flat_read(const Block *block, Rows rows, Integers out) { read_packed(&block->values, rows, out); }

static void flat_filter(const Block *block, const Predicate *predicate, Mask *mask) {
    packed_filter(&block->values, predicate, mask);
}

static size_t flat_seek(const Block *block, int64_t value) { return packed_seek(&block->values, value); }

/* Once open, it is plain. */
static void bitshuffle_open(Block *block, Cursor *cursor) {
    Frame frame = frame_parse(cursor);
    Bytes stored = {.size = cursor_uint(cursor, 4)};
    stored.data = cursor_take(cursor, stored.size);
    size_t word_count = (block->count + 63) / 64, size = 8 * word_count * frame.width;
    void *planes = scratch_reserve(&block->planes, block->arena, size + READ_SLACK_BYTES);
    if (cursor->damaged || !cursor_require(cursor, compression_expand(COMPRESSION_LZ4, stored, planes, size)))
        return;
    void *values = scratch_reserve(&block->unshuffled, block->arena, 8 * 64 * word_count + READ_SLACK_BYTES);
    ISA_PICK(shuffle_kernels)->unshuffle(planes, word_count, frame, values);
    block->values = (Packed){values, block->count, {0, 1, 64}, UINT64_MAX};
}

static void marked_open(Block *block, Cursor *cursor) {
    Container rows = row_set_parse(cursor);
    if (cursor->damaged)
        return;
    if (!block->marks)
        block->marks = arena_array(block->arena, Marks, 1);
    memset(block->marks->words, 0, sizeof block->marks->words);
    container_add_to(rows, block->marks->words);
    ISA_PICK(marks_kernels)->count_before(block->marks);
    block->values = packed_parse(cursor, block->marks->before[MASK_WORDS]);
}

static bool rle_check(const Block *block, KeyRange bounds) {
    return bit_test(block->marks->words, 0) && values_check(block, bounds);
}

static void rle_read(const Block *block, Rows rows, Integers out) {
    ISA_PICK(rle_kernels)->read(block, rows, out);
}

static void rle_filter(const Block *block, const Predicate *predicate, Mask *mask) {
    ISA_PICK(rle_kernels)->filter(block, predicate, mask);
}

static size_t rle_seek(const Block *block, int64_t value) {
    const Marks *marks = block->marks;
    size_t run = packed_seek(&block->values, value), w = 0;
    if (run == block->values.count)
        return block->count;
    for (size_t stride = MASK_WORDS / 2; stride; stride /= 2)
        w += marks->before[w + stride] <= run ? stride : 0;
    uint64_t starts = marks->words[w];
    for (size_t earlier = marks->before[w]; earlier < run; earlier++)
        starts &= starts - 1;
    return MIN(w * 64 + (size_t)__builtin_ctzll(starts), block->count);
}

static void sparse_open(Block *block, Cursor *cursor) {
    block->usual = (int64_t)cursor_uint(cursor, 8);
    marked_open(block, cursor);
}

static bool sparse_check(const Block *block, KeyRange bounds) {
    return bounds.min <= block->usual && block->usual <= bounds.max && values_check(block, bounds);
}

static void sparse_read(const Block *block, Rows rows, Integers out) {
    ISA_PICK(sparse_kernels)->read(block, rows, out);
}

static void sparse_filter(const Block *block, const Predicate *predicate, Mask *mask) {
    ISA_PICK(sparse_kernels)->filter(block, predicate, mask);
}

static size_t seek_by_reading(const Block *block, int64_t value) {
    size_t low = 0, high = block->count;
    while (low < high) {
        uint16_t middle = (uint16_t)((low + high) / 2);
        int64_t found;
        block_read(block, (Rows){&middle, 0, 1}, integers_wide(&found));
        if (found < value)
            low = middle + 1u;
        else
            high = middle;
    }
    return low;
}

static void delta_open(Block *block, Cursor *cursor) {
    block->ascends = cursor_uint(cursor, 1);
    block->anchors = packed_parse(cursor, (block->count + DELTA_GROUP_ROWS - 1) / DELTA_GROUP_ROWS);
    block->values = packed_parse(cursor, block->count);
}

static void delta_read(const Block *block, Rows rows, Integers out) {
    ISA_PICK(delta_kernels)->read(block, rows, out);
}

static bool delta_check(const Block *block, KeyRange bounds) {
    for (uint32_t start = 0; start < block->count; start += READ_ROWS) {
        int64_t values[READ_ROWS];
        Rows rows = {NULL, start, MIN(READ_ROWS, (uint32_t)block->count - start)};
        delta_read(block, rows, integers_wide(values));
        KeyRange found = integers_bounds(values, rows.count);
        if (found.min < bounds.min || found.max > bounds.max)
            return false;
    }
    return true;
}

static void delta_filter(const Block *block, const Predicate *predicate, Mask *mask) {
    ISA_PICK(delta_kernels)->filter(block, predicate, mask);
}

static size_t delta_seek(const Block *block, int64_t value) {
    size_t group = packed_seek(&block->anchors, value);
    if (group == 0)
        return 0;
    int64_t values[DELTA_GROUP_ROWS];
    size_t start = (group - 1) * DELTA_GROUP_ROWS, count = MIN(DELTA_GROUP_ROWS, block->count - start),
           below = 0;
    delta_read(block, (Rows){NULL, (uint32_t)start, (uint32_t)count}, integers_wide(values));
    for (size_t i = 0; i < count; i++)
        below += values[i] < value;
    return start + below;
}

static void dictionary_open(Block *block, Cursor *cursor) {
    size_t size = cursor_uint(cursor, 4);
    cursor_require(cursor, size >= 1 && size <= block->count);
    block->values = packed_parse(cursor, size);
    block->indexes = packed_parse(cursor, block->count);
}

static bool dictionary_check(const Block *block, KeyRange bounds) {
    return values_check(block, bounds) &&
           packed_within(&block->indexes, (KeyRange){0, (int64_t)block->values.count - 1});
}

static void dictionary_read(const Block *block, Rows rows, Integers out) {
    uint32_t indexes[READ_ROWS];
    read_packed(&block->indexes, rows, integers_narrow(indexes));
    Packed values = block->values;
    if (out.wide && values.count <= rows.count / 2) {
        int64_t unpacked[READ_ROWS / 2], *wide = out.values;
        packed_unpack(&values, 0, values.count, integers_wide(unpacked));
        for (size_t i = 0; i < rows.count; i++)
            wide[i] = unpacked[indexes[i]];
        return;
    }
    for (size_t i = 0; i < rows.count; i++)
        integers_set(out, i, packed_get(&values, indexes[i]));
}

static void dictionary_filter(const Block *block, const Predicate *predicate, Mask *mask) {
    const Packed *values = &block->values;
    if (predicate->range_count > FEW_RANGES) {
        Mask hits = {0};
        mask_set_range(&hits, 0, (uint32_t)values->count);
        packed_filter(values, predicate, &hits);
        ISA_PICK(match_kernels)
            ->set(&block->indexes, &(IntegerSet){hits.words, 0, (uint32_t)values->count}, mask);
        return;
    }
    KeyRange indexes[FEW_RANGES];
    size_t count = 0;
    for (size_t r = 0; r < predicate->range_count; r++) {
        KeyRange range = predicate->ranges[r];
        size_t end = range.max == INT64_MAX ? values->count : packed_seek(values, range.max + 1);
        indexes[count] = (KeyRange){(int64_t)packed_seek(values, range.min), (int64_t)end - 1};
        count += indexes[count].min <= indexes[count].max;
    }
    packed_filter(&block->indexes, &(Predicate){indexes, count}, mask);
}

static size_t dictionary_seek(const Block *block, int64_t value) {
    return packed_seek(&block->indexes, (int64_t)packed_seek(&block->values, value));
}

static const struct {
    const char *name;
    void (*open)(Block *block, Cursor *cursor);
    bool (*check)(const Block *block, KeyRange bounds);
    void (*read)(const Block *block, Rows rows, Integers out); /* 1 to READ_ROWS */
    void (*filter)(const Block *block, const Predicate *predicate, Mask *mask);
    size_t (*seek)(const Block *block, int64_t value);
} layouts[LAYOUT_COUNT] = {
    [LAYOUT_AUTO] = {"auto"},
    [LAYOUT_BITPACK] = {"bitpack", flat_open, values_check, flat_read, flat_filter, flat_seek},
    [LAYOUT_PLAIN] = {"plain", flat_open, values_check, flat_read, flat_filter, flat_seek},
    [LAYOUT_RLE] = {"rle", marked_open, rle_check, rle_read, rle_filter, rle_seek},
    [LAYOUT_SPARSE] = {"sparse", sparse_open, sparse_check, sparse_read, sparse_filter, seek_by_reading},
    [LAYOUT_DELTA] = {"delta", delta_open, delta_check, delta_read, delta_filter, delta_seek},
    [LAYOUT_DICTIONARY] = {"dictionary", dictionary_open, dictionary_check, dictionary_read,
                           dictionary_filter, dictionary_seek},
    [LAYOUT_BITSHUFFLE] = {"bitshuffle", bitshuffle_open, values_check, flat_read, flat_filter, flat_seek},
};

const char *layout_name(Layout layout) { return layouts[layout].name; }

bool block_open(Block *block, Cursor *cursor, size_t count) {
    uint64_t layout = cursor_uint(cursor, 1);
    if (!cursor_require(cursor, layout > LAYOUT_AUTO && layout < LAYOUT_COUNT))
        return false;
    block->layout = (Layout)layout;
    block->count = count;
    layouts[layout].open(block, cursor);
    return !cursor->damaged;
}

bool block_check(const Block *block, KeyRange bounds) { return layouts[block->layout].check(block, bounds); }

void block_read(const Block *block, Rows rows, Integers out) {
    for (uint32_t done = 0; done < rows.count; done += READ_ROWS) {
        Rows part = {rows.list ? rows.list + done : NULL, rows.start + done,
                     MIN(READ_ROWS, rows.count - done)};
        layouts[block->layout].read(block, part,
                                    (Integers){(uint8_t *)out.values + done * (out.wide ? 8 : 4), out.wide});
    }
}

void block_filter(const Block *block, const Predicate *predicate, Mask *mask) {
    if (!predicate->range_count)
        mask_clear(mask);
    if (mask->first_word < mask->end_word)
        layouts[block->layout].filter(block, predicate, mask);
}

size_t block_seek(const Block *block, int64_t value) { return layouts[block->layout].seek(block, value); }
