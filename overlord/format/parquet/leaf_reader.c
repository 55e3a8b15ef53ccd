#include "overlord/format/parquet/leaf_reader.h"

#include "overlord/format/parquet/damage.h"
#include "overlord/format/parquet/instants.h"
#include "overlord/format/parquet/logical.h"
#include "overlord/input/expansion.h"

/* Pages below this size are walked by reading all of them, which on S3 beats a request for each header. */
enum { SMALL_PAGE_BYTES = 512 << 10 };

/* The dictionary page's values, and then null. */
typedef struct PageDictionary {
    Dictionary dictionary;
    Vector values;
} PageDictionary;

void leaf_reader_clear(LeafReader *reader) {
    pages_clear(&reader->pages);
    values_clear(&reader->values);
}

static Status look_up(const Dictionary *self, const uint32_t *ids, size_t count, Arena *arena, Vector *out,
                      Error *error G_GNUC_UNUSED) {
    *out = vector_take(&((const PageDictionary *)self)->values, ids, count, arena);
    out->nulls = arena_alloc(arena, count);
    for (size_t i = 0; i < count; i++)
        out->nulls[i] = ids[i] == self->size - 1;
    return STATUS_OK;
}

/* Sets the value after the last, which null rows take. */
static void add_blank(Vector *values, size_t count) {
    memset((char *)values->values + count * type_width(values->type), 0, type_width(values->type));
}

static Status read_dictionary(LeafReader *reader, Pages *pages, const PageHeader *page, Error *error) {
    const Leaf *leaf = pages->leaf;
    size_t count = page->entry_count;
    PageContent content;
    TRY(pages_open(pages, page, &content, error));
    Bytes bytes = content.values;
    if (count > 8 * bytes.size)
        return error_damaged(error, "a dictionary claims more values than it has room for");
    TRY(room_make(pages->room, logical_cost_bytes(leaf, count, bytes.size), error));
    if (leaf->logical == LOGICAL_TEXT ||
        leaf->stored == STORED_INT96) /* the only values that stay where they are */
        bytes.data = arena_copy(reader->lasting, bytes.data, bytes.size + READ_SLACK_BYTES);
    g_auto(Arena) scratch = {.budget = &pages->room->budget};
    Values values = {0};
    Stored stored;
    TRY(values_open(&values, leaf, page, bytes, pages->room, error));
    TRY(values_read(&values, count, &scratch, &stored, error));
    PageDictionary *dictionary = arena_new(reader->lasting, PageDictionary);
    TRY(logical_convert(leaf, stored, count, reader->lasting, &dictionary->values, error));
    add_blank(&dictionary->values, count);
    dictionary->dictionary = (Dictionary){dictionary->values.type, (uint32_t)count + 1, look_up};
    reader->dictionary = dictionary;
    pages_shrink(pages); /* it is often far larger than the pages that follow */
    return STATUS_OK;
}

/* For a reader that started in the middle of the strip. */
static Status go_back_for_dictionary(LeafReader *reader, Error *error) {
    const Pages *main = &reader->pages;
    g_auto(Pages) pages = {main->file, main->leaf, main->strip, main->room, main->strip->offset, main->end};
    PageHeader page;
    TRY(pages_next(&pages, &page, error));
    if (page.kind != PAGE_DICTIONARY)
        return error_damaged(error, "a page refers to a dictionary, but the column has none");
    return read_dictionary(reader, &pages, &page, error);
}

static Status refuse_extra_entries(Error *error) {
    return error_damaged(error, "the column has more values than its footer says");
}

static Status open_next_page(LeafReader *reader, Error *error) {
    Pages *pages = &reader->pages;
    PageHeader page;
    TRY(pages_next(pages, &page, error));
    if (page.kind == PAGE_DICTIONARY)
        return page.offset == pages->strip->offset
                   ? read_dictionary(reader, pages, &page, error)
                   : error_damaged(error, "a dictionary is not the column's first page");
    if (!page_has_rows(&page) || page.entry_count == 0)
        return STATUS_OK;
    if ((int64_t)page.entry_count > reader->entries_left)
        return refuse_extra_entries(error);
    reader->entries_left -= (int64_t)page.entry_count;
    reader->left = page.entry_count;
    TRY(pages_open(pages, &page, &reader->content, error));
    TRY(values_open(&reader->values, pages->leaf, &page, reader->content.values, pages->room, error));
    if (reader->values.shared_bytes) {
        pages->file->expanded_bytes += reader->values.shared_bytes;
        TRY(expansion_check(pages->file->size_bytes, pages->file->expanded_bytes, error));
    }
    if (values_are_ids(&reader->values) && !reader->dictionary)
        return go_back_for_dictionary(reader, error);
    return STATUS_OK;
}

Status leaf_reader_available(LeafReader *reader, size_t *count, Error *error) {
    while (reader->left == 0 && reader->entries_left > 0)
        TRY(open_next_page(reader, error));
    *count = MIN(reader->left, reader->values.most_at_once);
    return STATUS_OK;
}

static Status check_levels(const PageContent *content, Error *error) {
    if (content->repetitions.input.damaged || content->definitions.input.damaged)
        return error_damaged(error, "a page's levels end early or are out of range");
    return STATUS_OK;
}

static Status count_as_read(LeafReader *reader, size_t count, Error *error) {
    reader->left -= count;
    return reader->left ? STATUS_OK : values_finish(&reader->values, error);
}

static uint32_t highest(const uint32_t *codes, size_t count) {
    uint32_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = MAX(most, codes[i]);
    return most;
}

/* NULL if all are `usual`. */
static const uint32_t *read_levels(Runs *runs, size_t count, uint32_t max_level, uint32_t usual,
                                   Arena *arena) {
    if (max_level == 0 || runs_pass_repeated(runs, count, usual))
        return NULL;
    uint32_t *levels = arena_array(arena, uint32_t, count);
    runs_read(runs, count, levels);
    cursor_require(&runs->input, max_level == 1 || highest(levels, count) <= max_level);
    return levels;
}

/* For each entry, the index of its value, or `value_count` if it has none. */
static uint32_t *place_values(const uint8_t *nulls, size_t count, size_t value_count, Arena *arena) {
    uint32_t *places = arena_array(arena, uint32_t, count);
    for (uint32_t i = 0, next = 0; i < count; i++) {
        places[i] = next | -(uint32_t)nulls[i];
        places[i] = MIN(places[i], (uint32_t)value_count);
        next += !nulls[i];
    }
    return places;
}

static Status decode_ids(const PageDictionary *dictionary, uint32_t *ids, size_t value_count,
                         uint32_t *places, size_t count, Arena *arena, Vector *out, Error *error) {
    uint32_t null_id = dictionary->dictionary.size - 1;
    if (value_count && highest(ids, value_count) >= null_id)
        return error_damaged(error, "a page refers to a value that its dictionary lacks");
    if (places) {
        const uint32_t *present = value_count ? ids : &null_id;
        for (size_t i = 0; i < count; i++) {
            uint32_t is_null = -(uint32_t)(places[i] == value_count);
            places[i] = (present[places[i] & ~is_null] & ~is_null) | (null_id & is_null);
        }
        ids = places;
    }
    ValueType type = dictionary->values.type;
    *out = type == TYPE_STRING
               ? (Vector){type, SHAPE_CODED, .ids = ids, .dictionary = &dictionary->dictionary}
               : vector_take(&dictionary->values, ids, count, arena);
    return STATUS_OK;
}

Status leaf_reader_read(LeafReader *reader, size_t count, Arena *arena, Entries *out, Error *error) {
    const Leaf *leaf = reader->pages.leaf;
    PageContent *content = &reader->content;
    uint32_t present = leaf->max_definition;
    out->repetitions = read_levels(&content->repetitions, count, leaf->max_repetition, 0, arena);
    const uint32_t *definitions = read_levels(&content->definitions, count, present, present, arena);
    out->definitions = definitions;
    TRY(check_levels(content, error));

    uint8_t *nulls = definitions ? arena_alloc(arena, count) : NULL;
    size_t value_count = count;
    for (size_t i = 0; nulls && i < count; i++)
        value_count -= nulls[i] = definitions[i] != present;
    uint32_t *places = value_count < count ? place_values(nulls, count, value_count, arena) : NULL;

    Stored stored;
    TRY(values_read(&reader->values, value_count, arena, &stored, error));
    if (values_are_ids(&reader->values)) {
        TRY(decode_ids(reader->dictionary, stored.codes, value_count, places, count, arena, &out->values,
                       error));
    } else {
        TRY(logical_convert(leaf, stored, value_count, arena, &out->values, error));
        add_blank(&out->values, value_count);
        if (places)
            out->values = vector_take(&out->values, places, count, arena);
    }
    bool is_instant = logical_meaning(leaf) == MEANING_INSTANT;
    out->nanos = is_instant ? instants_split(leaf, &out->values, count, arena) : NULL;
    out->values.nulls = places && out->values.shape == SHAPE_FLAT ? nulls : NULL;
    TRY(room_make(reader->pages.room, 0, error));
    return count_as_read(reader, count, error);
}

/* How many of the open page's entries come before the start of the row after the next *row_count. */
static size_t entries_of_rows(LeafReader *reader, int64_t *row_count) {
    if (reader->pages.leaf->max_repetition == 0) {
        size_t count = MIN(reader->left, (size_t)*row_count);
        *row_count -= (int64_t)count;
        return count;
    }
    Runs *repetitions = &reader->content.repetitions;
    size_t count = 0;
    while (count < reader->left && !repetitions->input.damaged) {
        size_t step = CLAMP((size_t)*row_count, 1, reader->left - count);
        Runs ahead = *repetitions;
        int64_t started = (int64_t)runs_count(&ahead, step, 0);
        if (started > *row_count)
            break;
        *repetitions = ahead;
        *row_count -= started;
        count += step;
    }
    return count;
}

Status leaf_reader_pass(LeafReader *reader, int64_t row_count, Arena *scratch, Error *error) {
    uint32_t present = reader->pages.leaf->max_definition;
    do {
        size_t available;
        TRY(leaf_reader_available(reader, &available, error));
        if (available == 0)
            break;
        size_t count = entries_of_rows(reader, &row_count);
        size_t value_count = present ? runs_count(&reader->content.definitions, count, present) : count;
        TRY(check_levels(&reader->content, error));
        TRY(values_pass(&reader->values, value_count, scratch, error));
        TRY(count_as_read(reader, count, error));
    } while (reader->left == 0);
    return STATUS_OK;
}

Status page_mark_advance(Pages *pages, int64_t row, size_t stride_bytes, PageMark *mark, Error *error) {
    for (pages->next = mark->offset;; mark->offset = pages->next) {
        PageHeader page;
        TRY(pages_next(pages, &page, error));
        mark->end = page.end;
        pages->ahead_bytes = page.stored_bytes < SMALL_PAGE_BYTES ? stride_bytes : 0;
        if (!page_has_rows(&page))
            continue;
        int64_t entry_count = (int64_t)page.entry_count, row_count = entry_count;
        if (entry_count > pages->strip->entry_count - mark->entry_count)
            return refuse_extra_entries(error);
        if (pages->leaf->max_repetition && entry_count) {
            PageContent content;
            TRY(pages_open(pages, &page, &content, error));
            row_count = (int64_t)runs_count(&content.repetitions, page.entry_count, 0);
            TRY(check_levels(&content, error));
        }
        if (mark->row_count + row_count > row)
            return STATUS_OK;
        mark->entry_count += entry_count;
        mark->row_count += row_count;
    }
}
