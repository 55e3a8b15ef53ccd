#include "overlord/format/segment.h"

#include "common/expr/evaluate.h"
#include "common/segment/column.h"

typedef struct {
    const SegmentInput *input;
    const ReadRequest *request;
} SegmentReader;

static Status open_segment(const void *options G_GNUC_UNUSED, InputFile *file, const ReadRequest *request,
                           Arena *arena, void **out, Error *error G_GNUC_UNUSED) {
    *out = arena_copy(arena, &(SegmentReader){(const SegmentInput *)file, request}, sizeof(SegmentReader));
    return STATUS_OK;
}

/* A split is a page. */
static Status next_page(void *context, Split *split, bool *found, Error *error G_GNUC_UNUSED) {
    const SegmentInput *input = ((const SegmentReader *)context)->input;
    uint64_t size_bytes = input->file.size_bytes, count = segment_page_count(input->segment);
    *found = split->number < count;
    split->size_bytes = size_bytes * (split->number + 1) / count - size_bytes * split->number / count;
    return STATUS_OK;
}

static Rows visible_rows(Intervals visible, const Vector *times, Rows all, Arena *arena) {
    uint16_t *list = arena_array(arena, uint16_t, all.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < all.count; i++) {
        list[count] = (uint16_t)(all.start + i);
        count += intervals_touching(visible, (Interval){times->longs[i], times->longs[i] + 1}).count > 0;
    }
    return count == all.count ? all : (Rows){list, 0, count};
}

/* A float that becomes a string must have the digits that a query gives it, and not those of a double. */
static Evaluator *float_speller(const SchemaColumn *column, const ReadRequest *request, Arena *home) {
    if (column->type != TYPE_FLOAT || !request_wants_text(request, column->name))
        return NULL;
    Builder builder = {home};
    return evaluator_new(home,
                         expr_cast_as_is(&builder, expr_column(&builder, 0, TYPE_FLOAT, false), TYPE_STRING));
}

static Status read_page(void *context, const Split *split, RecordSink *sink, Error *error) {
    const SegmentReader *reader = context;
    const Segment *segment = reader->input->segment;
    const ReadRequest *request = reader->request;
    g_auto(Arena) home = {.budget = request->budget};
    Schema schema = segment_schema(segment);
    RecordColumn *columns = arena_zeroed(&home, RecordColumn, schema.count + 1);
    ColumnReader **readers = arena_array(&home, ColumnReader *, schema.count);
    Evaluator **spellers = arena_array(&home, Evaluator *, schema.count);
    size_t count = 0, page = split->number;
    for (size_t c = 0; c < schema.count; c++) {
        const char *name = schema.columns[c].name;
        if (c > 0 && !(request->discovers && column_is_listed(name)) && !names_contain(request->fields, name))
            continue;
        columns[count] = (RecordColumn){name, .meaning = c == 0 ? MEANING_INSTANT : MEANING_PLAIN};
        spellers[count] = float_speller(&schema.columns[c], request, &home);
        readers[count++] = column_reader_new(&home, segment_column(segment, name));
    }
    /* The time also goes by the name that the spec expects, so one timestampSpec suits segments and files. */
    bool renames_time = request->time_field && !schema_find(schema, request->time_field);

    g_auto(Arena) arena = {.budget = request->budget};
    uint32_t page_rows = segment_page_rows(segment, page);
    for (uint32_t start = 0; start < page_rows; start += BATCH_ROWS) {
        arena_reset(&arena);
        Rows rows = {NULL, start, MIN(BATCH_ROWS, page_rows - start)};
        column_read(readers[0], page, rows, &arena, &columns[0].vector);
        rows = visible_rows(reader->input->visible, &columns[0].vector, rows, &arena);
        if (rows.count == 0)
            continue;
        for (size_t c = rows.list ? 0 : 1; c < count; c++)
            column_read(readers[c], page, rows, &arena, &columns[c].vector);
        for (size_t c = 1; c < count; c++) {
            Vector floats = columns[c].vector;
            if (spellers[c])
                TRY(evaluator_run(spellers[c], &(Batch){rows.count, 1, &floats}, &arena, &columns[c].vector,
                                  error));
        }
        columns[count] = columns[0];
        columns[count].name = request->time_field;
        Records records = {rows.count, count + renames_time, columns,
                           .first_row = (int64_t)page * PAGE_ROWS + start + 1};
        TRY(sink->take(sink, &records, error));
    }
    return STATUS_OK;
}

const FormatType segment_format = {"segment", .open = open_segment, .next_split = next_page,
                                   .read_split = read_page};
