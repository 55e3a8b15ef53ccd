#include "common/segment/facts.h"

#include "common/base/text/number.h"
#include "common/encoding/real.h"
#include "common/segment/format.h"
#include "common/vector/nested/convert.h"

static const char *join(Arena *arena, const char *list, const char *name) {
    return *list ? arena_printf(arena, "%s+%s", list, name) : name;
}

static const char *encodings_used(const Column *column, Arena *arena) {
    const char *list = "";
    for (Layout layout = 0; layout < LAYOUT_COUNT; layout++)
        if (column->layouts >> layout & 1)
            list = join(arena, list, layout_name(layout));
    for (size_t page = 0; type_is_real(column->schema.type) && page < column->page_count; page++)
        if (column->pages[page].scale != SCALE_BITS)
            return join(arena, list, "decimal");
    return *list ? list : "null";
}

static const char *compressions_used(const Column *column, Arena *arena) {
    unsigned used = 0;
    for (size_t page = 0; page < column->page_count; page++)
        used |= 1u << column->pages[page].compression;
    const char *list = "";
    for (Compression compression = 0; compression < COMPRESSION_COUNT; compression++)
        if (used >> compression & 1)
            list = join(arena, list, compression_name(compression));
    return list;
}

static const char *dictionary_form(const StringTable *table, Arena *arena) {
    const char *form = table->shares_prefixes ? "prefix" : "whole";
    if (table->symbols)
        return join(arena, form, "symbols");
    return table->compression == COMPRESSION_NONE ? form
                                                  : join(arena, form, compression_name(table->compression));
}

static Value value_of_key(const Column *column, int64_t key, Arena *arena) {
    Value value = {column->schema.type, .as_long = key};
    if (type_is_real(value.type))
        value.as_double = double_from_key(key);
    else if (type_is_text(value.type))
        string_table_get(&column->strings, &(uint32_t){(uint32_t)key}, 1, arena, &value.as_text);
    return value;
}

ColumnFacts column_facts(const Column *column, Arena *arena) {
    ValueType type = column->schema.type;
    KeyStatistics keys = column->statistics;
    ColumnFacts facts = {
        .options = column->options,
        .origin = column->origin,
        .encodings = encodings_used(column, arena),
        .compressions = compressions_used(column, arena),
        .index = column->index_kind,
        .dictionary_bytes = column->strings_part.bytes.size,
        .index_bytes = column->index_part.bytes.size,
        .total_bytes = column_size_bytes(column),
        .raw_bytes = column->row_count * (type == TYPE_FLOAT ? 4 : 8),
        .null_count = keys.null_count,
        .min = keys.min <= keys.max ? value_of_key(column, keys.min, arena) : value_null(type),
        .max = keys.min <= keys.max ? value_of_key(column, keys.max, arena) : value_null(type),
    };
    for (size_t i = 0; i < column->path_count; i++) {
        facts.dictionary_bytes += column->paths[i].strings_part.bytes.size;
        facts.index_bytes += column->paths[i].index_part.bytes.size;
    }
    facts.page_bytes = facts.total_bytes - facts.dictionary_bytes - facts.index_bytes;
    if (type_is_text(type)) {
        facts.dictionary_form = dictionary_form(&column->strings, arena);
        facts.raw_bytes = column->text_bytes;
        facts.cardinality = column->dictionary.size - (keys.null_count == 0);
    }
    return facts;
}

static bool has_wide_elements(const Dictionary *arrays) {
    g_auto(Arena) scratch = {0};
    Contents contents = 0;
    for (size_t start = NULL_ID + 1; start < arrays->size; start += BATCH_ROWS) {
        arena_reset(&scratch);
        size_t count = MIN(BATCH_ROWS, arrays->size - start);
        Vector found;
        Error never;
        Status status =
            arrays->lookup(arrays, rows_ascending(&scratch, start, count), count, &scratch, &found, &never);
        for (size_t i = 0; status == STATUS_OK && i < count; i++)
            contents |= document_contents(found.texts[i]);
    }
    return contents & HAS_WIDE_LONG;
}

bool column_has_wide_longs(const Column *column) {
    if (column->schema.type != TYPE_LONG)
        return column->schema.type == TYPE_LONG_ARRAY && has_wide_elements(column_dictionary(column));
    KeyStatistics keys = column_statistics(column);
    return keys.min <= keys.max && !(long_fits_double(keys.min) && long_fits_double(keys.max));
}

Bytes column_bitmap(const Column *column, uint32_t id) {
    return column->index_kind == INDEX_BITMAPS ? index_bitmap(&column->index, id) : (Bytes){0};
}

/* The user's choice, and what it came to if that says more. */
static const char *choice(const char *chosen, const char *used, Arena *arena) {
    return g_str_equal(chosen, used) ? chosen : arena_printf(arena, "%s (%s)", chosen, used);
}

ColumnWords column_words(const SchemaColumn *schema, const ColumnFacts *facts, Arena *arena) {
    static const char *const indexes[INDEX_COUNT] = {[INDEX_BITMAPS] = "bitmaps", [INDEX_PAGES] = "pages"};
    const char *used = facts->dictionary_form
                           ? arena_printf(arena, "%s, ids %s", facts->dictionary_form, facts->encodings)
                           : facts->encodings;
    return (ColumnWords){
        arena_printf(arena, "%s%s", type_name(schema->type), schema->multi_value ? " (multi-value)" : ""),
        choice(encoding_name(facts->options.encoding), used, arena),
        choice(compression_name(facts->options.compression), facts->compressions, arena),
        indexes[facts->index],
    };
}
