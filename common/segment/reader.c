#include "common/segment/reader.h"

#include "common/base/text/number.h"

ColumnReader *column_reader_new(Arena *arena, const Column *column) {
    ColumnReader *reader = arena_new(arena, ColumnReader);
    reader->column = column;
    reader->arena = reader->block.arena = arena;
    reader->page = SIZE_MAX;
    return reader;
}

/* `bounds` is NULL where the bytes are trusted. */
static bool next_block(ColumnReader *reader, Cursor *cursor, size_t count, const KeyRange *bounds) {
    return block_open(&reader->block, cursor, count) && (!bounds || block_check(&reader->block, *bounds));
}

static bool load_lists(ColumnReader *reader, const Page *page, uint32_t row_count, Cursor *cursor,
                       const KeyRange *bounds) {
    uint32_t *offsets = reader->offsets =
        scratch_reserve(&reader->offsets_room, reader->arena, 4 * (row_count + 1));
    if (!next_block(reader, cursor, row_count, bounds ? &(KeyRange){0, (int64_t)page->value_count} : NULL))
        return false;
    block_read(&reader->block, (Rows){NULL, 0, row_count}, integers_narrow(offsets + 1));
    size_t total = offsets[0] = 0;
    for (size_t row = 1; row <= row_count; row++)
        offsets[row] = (uint32_t)(total += offsets[row]);
    if (total != page->value_count)
        return false;
    reader->ids = scratch_reserve(&reader->ids_room, reader->arena, 4 * total);
    for (size_t block = 0; block < page_count_of(total); block++) {
        Rows all = {NULL, 0, page_rows(total, block)};
        if (!next_block(reader, cursor, all.count, bounds))
            return false;
        block_read(&reader->block, all, integers_narrow(reader->ids + block * PAGE_ROWS));
    }
    return true;
}

static bool load_numbers(ColumnReader *reader, const Page *page, uint32_t row_count, Cursor *cursor,
                         const KeyRange *bounds) {
    if (!page_has_values(page))
        return page->null_count == row_count;
    if (page->null_count) {
        Container rows = row_set_parse(cursor);
        if (cursor->damaged)
            return false;
        uint64_t *words =
            memset(scratch_reserve(&reader->null_words, reader->arena, BITSET_BYTES), 0, BITSET_BYTES);
        container_add_to(rows, words);
        reader->nulls = words;
    }
    return next_block(reader, cursor, row_count, bounds);
}

bool reader_load(ColumnReader *reader, size_t page, bool check) {
    const Column *column = reader->column;
    const Page *held = &column->pages[page];
    Bytes bytes = held->part.bytes;
    reader->page = page;
    reader->nulls = NULL;
    if (held->compression != COMPRESSION_NONE) {
        uint8_t *room =
            scratch_reserve(&reader->expanded, reader->arena, held->expanded_bytes + READ_SLACK_BYTES);
        if (!compression_expand(held->compression, bytes, room, held->expanded_bytes))
            return false;
        bytes = (Bytes){room, held->expanded_bytes};
    }
    Cursor cursor = cursor_of(bytes);
    uint32_t row_count = page_rows(column->row_count, page);
    KeyRange stored = stored_bounds(column, held), *bounds = check ? &stored : NULL;
    bool loaded = column->schema.multi_value ? load_lists(reader, held, row_count, &cursor, bounds)
                  : type_is_text(column->schema.type)
                      ? next_block(reader, &cursor, row_count, bounds)
                      : load_numbers(reader, held, row_count, &cursor, bounds);
    return loaded && cursor_finished(&cursor);
}

static inline size_t row_at(Rows rows, size_t i) { return rows.list ? rows.list[i] : rows.start + i; }

/* NULL if none of the rows is null. */
static uint8_t *read_nulls(const uint64_t *words, Rows rows, Arena *arena) {
    uint8_t *nulls = arena_alloc(arena, rows.count);
    uint64_t any = 0;
    size_t i = 0;
    for (; !rows.list && rows.start % 8 == 0 && i + 8 <= rows.count; i += 8) {
        /* Copies the byte eight times, keeps a different bit of each copy, and carries that to its top. */
        uint64_t bits = ((const uint8_t *)words)[(rows.start + i) / 8];
        store_u64(nulls + i, ((bits * 0x0101010101010101 & 0x8040201008040201) + 0x7f7f7f7f7f7f7f7f) >> 7 &
                                 0x0101010101010101);
        any |= bits;
    }
    for (; i < rows.count; i++)
        any |= nulls[i] = bit_test(words, row_at(rows, i));
    return any ? nulls : NULL;
}

static void read_numbers(ColumnReader *reader, const Page *page, Rows rows, Arena *arena, Vector *out) {
    const Column *column = reader->column;
    *out = vector_new(arena, column->schema.type, rows.count);
    if (out->type == TYPE_LONG) {
        out->bounded = true;
        if (column->statistics.min <= column->statistics.max) {
            out->min = column->statistics.min;
            out->max = column->statistics.max;
        }
    }
    if (!page_has_values(page)) {
        for (size_t i = 0; i < rows.count; i++)
            out->longs[i] = out->min;
        out->nulls = memset(arena_alloc(arena, rows.count), 1, rows.count);
        return;
    }
    block_read(&reader->block, rows, integers_wide(out->values));
    if (type_is_real(out->type))
        ISA_PICK(real_kernels)->decode(page_real_form(column, page), out->values, rows.count);
    if (reader->nulls)
        out->nulls = read_nulls(reader->nulls, rows, arena);
}

static Vector coded_vector(const Column *column, size_t count, Arena *arena) {
    return (Vector){column->schema.type, SHAPE_CODED, .ids = arena_array(arena, uint32_t, count),
                    .dictionary = &column->dictionary};
}

static void read_lists(const ColumnReader *reader, Rows rows, Arena *arena, Vector *out) {
    const uint32_t *stored = reader->offsets;
    uint32_t *offsets = arena_array(arena, uint32_t, rows.count + 1);
    offsets[0] = 0;
    for (size_t i = 0; i < rows.count; i++)
        offsets[i + 1] = offsets[i] + (stored[row_at(rows, i) + 1] - stored[row_at(rows, i)]);
    Vector *elements = arena_new(arena, Vector);
    *elements = coded_vector(reader->column, offsets[rows.count], arena);
    if (!rows.list)
        memcpy(elements->ids, reader->ids + stored[rows.start], 4 * (size_t)offsets[rows.count]);
    for (size_t i = 0; rows.list && i < rows.count; i++)
        for (size_t to = offsets[i], from = stored[rows.list[i]]; to < offsets[i + 1]; to++)
            elements->ids[to] = reader->ids[from++];
    *out = (Vector){elements->type, SHAPE_LIST, .offsets = offsets, .elements = elements};
}

void column_read(ColumnReader *reader, size_t page, Rows rows, Arena *arena, Vector *out) {
    const Page *held = reader_turn_to(reader, page);
    if (reader->column->schema.multi_value) {
        read_lists(reader, rows, arena, out);
    } else if (type_is_text(reader->column->schema.type)) {
        *out = coded_vector(reader->column, rows.count, arena);
        block_read(&reader->block, rows, integers_narrow(out->ids));
    } else {
        read_numbers(reader, held, rows, arena, out);
    }
}

uint32_t column_seek(ColumnReader *reader, size_t page, int64_t key) {
    const Column *column = reader->column;
    const Page *held = &column->pages[page];
    if (key > held->keys.max || !page_has_values(held))
        return page_rows(column->row_count, page);
    if (key <= held->keys.min && !held->null_count)
        return 0;
    reader_turn_to(reader, page);
    if (type_is_real(column->schema.type))
        key = real_integers(page_real_form(column, held), held->bounds, (KeyRange){key, INT64_MAX}).min;
    return (uint32_t)block_seek(&reader->block, key);
}
