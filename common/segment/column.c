/* column.c: opens a column, and answers for it as a whole: its statistics and its dictionary. */
#include "common/segment/reader.h"

#include "common/vector/memo.h"

const SchemaColumn *column_schema(const Column *column) { return &column->schema; }
KeyStatistics column_statistics(const Column *column) { return column->statistics; }
const Dictionary *column_dictionary(const Column *column) { return &column->dictionary; }

unsigned column_lookup_cost(const Column *column) {
    bool has_repeats = column->dictionary.size < column->row_count / 2;
    return has_repeats ? USUAL_LOOKUP_COST : MIN(USUAL_LOOKUP_COST, (1u << column->strings.group_bits) / 4);
}

KeyStatistics column_page_statistics(const Column *column, size_t page) {
    const Page *facts = &column->pages[page];
    return (KeyStatistics){facts->keys.min, facts->keys.max, facts->null_count};
}

uint32_t column_find(const Column *column, Text value, bool *equal) {
    return (uint32_t)string_table_seek(&column->strings, NULL_ID + 1, value, equal);
}

/* The table has an empty string in the place of null, so that ids are its indexes. */
static Status lookup(const Dictionary *self, const uint32_t *ids, size_t count, Arena *arena, Vector *out,
                     Error *error G_GNUC_UNUSED) {
    Vector texts = vector_new(arena, self->type, count);
    string_table_get(&((const Column *)self)->strings, ids, count, arena, texts.texts);
    for (size_t i = 0; i < count; i++) {
        if (ids[i] != NULL_ID)
            continue;
        texts.nulls = arena_zeroed(arena, uint8_t, count);
        for (; i < count; i++)
            texts.nulls[i] = ids[i] == NULL_ID;
    }
    *out = texts;
    return STATUS_OK;
}

static uint32_t seek(const Dictionary *self, Text value, bool *equal) {
    return column_find((const Column *)self, value, equal);
}

static bool part_intact(Part part) { return checksum_of(part.bytes) == part.checksum; }

static Status wrong_checksum(Error *error, const char *what) {
    return error_set(error, STATUS_CORRUPT, "%s does not match its checksum", what);
}

static Status malformed(Error *error, const char *what) {
    return error_set(error, STATUS_CORRUPT, "%s is malformed", what);
}

static Status open_strings(Column *column, Error *error) {
    size_t id_count = column->dictionary.size;
    column->dictionary = (Dictionary){column->schema.type, (uint32_t)id_count, lookup, seek};
    if (!part_intact(column->strings_part))
        return wrong_checksum(error, "the dictionary");
    if (!string_table_open(column->strings_part.bytes, id_count, &column->strings))
        return malformed(error, "the dictionary");
    if (!part_intact(column->index_part))
        return wrong_checksum(error, "the index");
    if (!index_open(column->index_kind, column->index_part.bytes, id_count, &column->index))
        return malformed(error, "the index");
    return STATUS_OK;
}

/* False if the page's bounds cannot be those of this column. */
static bool derive_keys(const Column *column, Page *page) {
    page->keys = page_has_values(page) ? page->bounds : (KeyRange){INT64_MAX, INT64_MIN};
    if (!page_has_values(page) || column->schema.type == TYPE_LONG)
        return true;
    if (type_is_text(column->schema.type))
        return page->bounds.min > NULL_ID && page->bounds.max < column->dictionary.size;
    RealForm form = page_real_form(column, page);
    if (!real_form_holds(form, page->bounds))
        return false;
    page->keys = (KeyRange){real_key(form, page->bounds.min), real_key(form, page->bounds.max)};
    return true;
}

Status column_open(Column *column, Arena *scratch, Error *error) {
    if (type_is_text(column->schema.type))
        TRY(open_strings(column, error));
    ColumnReader *reader = column_reader_new(scratch, column);
    KeyStatistics all = {INT64_MAX, INT64_MIN, 0};
    for (size_t index = 0; index < column->page_count; index++) {
        Page *page = &column->pages[index];
        if (!part_intact(page->part))
            return wrong_checksum(error, arena_printf(scratch, "page %zu", index));
        if (!derive_keys(column, page) || !reader_load(reader, index, true))
            return malformed(error, arena_printf(scratch, "page %zu", index));
        column->layouts |= 1u << reader->block.layout & ~(1u << LAYOUT_AUTO);
        all = (KeyStatistics){MIN(all.min, page->keys.min), MAX(all.max, page->keys.max),
                              all.null_count + page->null_count};
    }
    column->statistics = all;
    for (size_t i = 0; i < column->path_count; i++) {
        arena_reset(scratch);
        if (column_open(&column->paths[i], scratch, error) != STATUS_OK)
            return error_prefix(error, "path %zu", i);
    }
    return STATUS_OK;
}
