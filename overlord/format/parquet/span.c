#include "overlord/format/parquet/span.h"

#include "overlord/format/json_shim.h"
#include "overlord/format/parquet/damage.h"
#include "overlord/format/parquet/instants.h"
#include "overlord/format/parquet/logical.h"
#include "overlord/format/parquet/nested.h"

enum { ENTRY_COST_BYTES = 64, FEWEST_BATCH_ROWS = 16 };

typedef struct {
    const SpanReading *reading;
    LeafReader *readers;
    Assembler *assembler;
    size_t batch_rows;
    Arena arena;           /* for one batch, like the rest */
    RecordColumn *columns; /* the schema's fields, and then those that it lacks */
    size_t column_count;
    RecordFault *faults;
    size_t fault_count;
} SpanReader;

Status error_in_leaf(Error *error, const InputFile *file, const Leaf *leaf) {
    return error_prefix(error, "%.400s: column \"%.100s\"", file->name, leaf->field);
}

#define TRY_IN_LEAF(reader, leaf, call)                                                                      \
    TRY((call) == STATUS_OK                                                                                  \
            ? STATUS_OK                                                                                      \
            : error_in_leaf(error, (reader)->reading->file, &(reader)->reading->schema->leaves[leaf]))

static uint64_t span_size_bytes(const Span *span, size_t leaf_count) {
    uint64_t size_bytes = 0;
    for (size_t i = 0; i < leaf_count; i++)
        size_bytes += span->pages[i].end - span->pages[i].start.offset;
    return size_bytes;
}

static void clear_reader(SpanReader *reader) {
    for (size_t i = 0; i < reader->reading->schema->leaf_count; i++)
        leaf_reader_clear(&reader->readers[i]);
    arena_clear(&reader->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SpanReader, clear_reader)

/* Each leaf reads ahead by its share of the bytes, so all take equally few requests. */
static Status start_leaves(SpanReader *reader, const Span *span, Error *error) {
    const SpanReading *reading = reader->reading;
    const FileSchema *schema = reading->schema;
    double share = (double)reading->fetch_bytes / (double)MAX(span_size_bytes(span, schema->leaf_count), 1);
    for (size_t i = 0; i < schema->leaf_count; i++) {
        const SpanPages *pages = &span->pages[i];
        const Strip *strip = &span->group->strips[i];
        uint64_t offset = pages->start.offset;
        size_t ahead_bytes = 1 + (size_t)(MIN(share, 1) * (double)(pages->end - offset));
        reader->readers[i] = (LeafReader){{reading->file, &schema->leaves[i], strip, reading->room, offset,
                                           pages->end, ahead_bytes, pages->fetched, offset},
                                          reading->lasting,
                                          strip->entry_count - pages->start.entry_count};
        if (span->start_row)
            TRY_IN_LEAF(reader, i,
                        leaf_reader_pass(&reader->readers[i], span->start_row - pages->start.row_count,
                                         &reader->arena, error));
    }
    return STATUS_OK;
}

static void add_fault(SpanReader *reader, size_t row, const char *column) {
    arena_append(&reader->arena, reader->faults, reader->fault_count,
                 (RecordFault){row, column, "has text that is not UTF-8"});
}

static void add_nanos(SpanReader *reader, const SchemaNode *field, RecordColumn nanos) {
    nanos.name = field->nanos_name;
    nanos.refined = reader->reading->schema->leaves[field->first_leaf].field;
    reader->columns[reader->column_count++] = nanos;
}

static void add_nested_nanos(SpanReader *reader, const SchemaNode *field, const Cell *cells, size_t count) {
    RecordColumn column = {0};
    Cell *nanos = arena_array(&reader->arena, Cell, count);
    for (size_t row = 0; row < count; row++)
        nanos[row] = instants_nanos_within(&cells[row], &reader->arena);
    column.cells = nanos;
    if (record_column_has_value(&column, count))
        add_nanos(reader, field, column);
}

/* Lowers *count to the rows that every flat field has in its open page. */
static Status open_pages(SpanReader *reader, size_t *count, Error *error) {
    const FileSchema *schema = reader->reading->schema;
    for (size_t i = 0; i < schema->field_count; i++) {
        size_t leaf = schema->fields[i].first_leaf, available;
        if (schema->fields[i].kind != NODE_VALUE)
            continue;
        TRY_IN_LEAF(reader, leaf, leaf_reader_available(&reader->readers[leaf], &available, error));
        g_assert(available > 0); /* its entries number as the group's rows do */
        *count = MIN(*count, available);
    }
    return STATUS_OK;
}

/* Lowers *count where the rows are large. */
static Status read_nested_fields(SpanReader *reader, size_t *count, Error *error) {
    const FileSchema *schema = reader->reading->schema;
    size_t *nested = arena_array(&reader->arena, size_t, schema->field_count), nested_count = 0;
    Cell **cells = arena_array(&reader->arena, Cell *, schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++) {
        if (schema->fields[i].kind == NODE_VALUE)
            continue;
        reader->columns[i].cells = cells[nested_count] = arena_array(&reader->arena, Cell, *count);
        nested[nested_count++] = i;
    }
    size_t limit_bytes = arena_size_bytes(&reader->arena) + reader->reading->batch_bytes;
    for (size_t row = 0; nested_count && row < *count; row++) {
        for (size_t i = 0; i < nested_count; i++) {
            const SchemaNode *field = &schema->fields[nested[i]];
            bool is_utf8 = true;
            TRY_IN_LEAF(
                reader, field->first_leaf,
                assembler_read(reader->assembler, field, &reader->arena, &cells[i][row], &is_utf8, error));
            if (!is_utf8)
                add_fault(reader, row, reader->columns[nested[i]].name);
        }
        if (arena_size_bytes(&reader->arena) > limit_bytes)
            *count = row + 1;
    }
    return STATUS_OK;
}

static Status read_flat_field(SpanReader *reader, const SchemaNode *field, size_t count, RecordColumn *out,
                              Error *error) {
    size_t leaf = field->first_leaf;
    Entries entries;
    TRY_IN_LEAF(reader, leaf,
                leaf_reader_read(&reader->readers[leaf], count, &reader->arena, &entries, error));
    out->vector = entries.values;
    out->meaning = logical_meaning(&reader->reading->schema->leaves[leaf]);
    if (entries.nanos)
        add_nanos(reader, field,
                  (RecordColumn){.vector = instants_nanos_vector(entries.nanos, count, &reader->arena)});
    if (out->vector.type != TYPE_BYTES)
        return STATUS_OK;
    out->vector.type = TYPE_STRING;
    for (size_t row = 0; row < count; row++) {
        Text *text = &out->vector.texts[row];
        if (text->size && !utf8_is_valid(text->data, text->size)) {
            add_fault(reader, row, out->name);
            text->size = 0;
        }
    }
    return STATUS_OK;
}

static Status read_batch(SpanReader *reader, int64_t first_row, size_t *count, Error *error) {
    const FileSchema *schema = reader->reading->schema;
    arena_reset(&reader->arena);
    reader->faults = NULL;
    reader->fault_count = 0;
    reader->columns =
        arena_array(&reader->arena, RecordColumn, 2 * schema->field_count + schema->variants.count);
    reader->column_count = schema->field_count;
    for (size_t i = 0; i < schema->field_count; i++)
        reader->columns[i] = (RecordColumn){schema->leaves[schema->fields[i].first_leaf].field};
    TRY(open_pages(reader, count, error));
    TRY(read_nested_fields(reader, count, error));
    for (size_t i = 0; i < schema->field_count; i++) {
        const SchemaNode *field = &schema->fields[i];
        if (field->kind == NODE_VALUE)
            TRY(read_flat_field(reader, field, *count, &reader->columns[i], error));
        else if (field->nanos_name)
            add_nested_nanos(reader, field, reader->columns[i].cells, *count);
    }
    if (schema->only_counts)
        reader->column_count = reader->fault_count = 0;
    for (size_t i = 0; i < schema->variants.count; i++)
        reader->columns[reader->column_count++] = (RecordColumn){
            schema->variants.items[i], .vector = vector_constant(&reader->arena, value_null(TYPE_STRING)),
            .obstacle = VARIANT_OBSTACLE};
    Records records = {*count,        reader->column_count, reader->columns,    NULL,
                       first_row + 1, reader->faults,       reader->fault_count};
    return reader->reading->sink->take(reader->reading->sink, &records, error);
}

static Status finish_leaf(SpanReader *reader, size_t leaf, bool ends_group, Error *error) {
    bool has_more;
    TRY(assembler_finish(reader->assembler, leaf, &has_more, error));
    return has_more && ends_group ? error_damaged(error, "the column has more rows than its row group")
                                  : STATUS_OK;
}

Status span_read(const SpanReading *reading, const Span *span, Error *error) {
    const FileSchema *schema = reading->schema;
    g_auto(Arena) arena = {.budget = &reading->room->budget};
    size_t batch_rows = reading->batch_bytes / ENTRY_COST_BYTES / schema->leaf_count;
    g_auto(SpanReader) reader = {reading, arena_zeroed(&arena, LeafReader, schema->leaf_count),
                                 .batch_rows = CLAMP(batch_rows, FEWEST_BATCH_ROWS, BATCH_ROWS),
                                 .arena.budget = arena.budget};
    TRY(start_leaves(&reader, span, error));
    reader.assembler = assembler_new(reader.readers, schema->leaf_count, reader.batch_rows, &arena);
    for (int64_t row = span->start_row; row < span->end_row;) {
        size_t count = MIN(reader.batch_rows, (size_t)(span->end_row - row));
        TRY(read_batch(&reader, span->group->first_row + row, &count, error));
        row += (int64_t)count;
    }
    for (size_t i = 0; i < schema->leaf_count; i++)
        if (schema->leaves[i].max_repetition)
            TRY_IN_LEAF(&reader, i, finish_leaf(&reader, i, span->end_row == span->group->row_count, error));
    return STATUS_OK;
}
