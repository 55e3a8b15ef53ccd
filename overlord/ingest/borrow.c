#include "overlord/ingest/borrow.h"

#include "common/catalog/model/declaration.h"
#include "common/segment/column.h"
#include "overlord/format/segment.h"
#include "overlord/rows/slice.h"

static bool keeps_rows(const DataSchema *schema, const SegmentInput *input) {
    Interval times = segment_data_interval(input->segment);
    Intervals visible = intervals_touching(input->visible, times);
    return !schema->filter && !schema->transform_count && !schema->discovery && !schema->rollup &&
           !schema->has_intervals && g_strcmp0(schema->timestamp.column, TIME_COLUMN) == 0 &&
           granularity_fixed_ms(&schema->query_granularity) == 1 && visible.count == 1 &&
           interval_covers(visible.items[0], times) &&
           interval_covers(data_schema_chunk(schema, times.start), times);
}

/* `stored` is NULL if the segment lacks the column. Its values have been checked against any declaration. */
static bool keeps_values(const ColumnSpec *spec, const Column *stored) {
    if (g_strcmp0(spec->field, spec->name) != 0 || spec->kind == COLUMN_PICK_TIME || spec->expression ||
        spec->filter || spec->sketch.form.kind || spec->max_chars || spec->exact || spec->refuses_numbers ||
        spec->typed_by_data)
        return false;
    if (!stored)
        return !spec->declared || !spec->declared->not_null;
    const SchemaColumn *schema = column_schema(stored);
    return schema->type == spec->type && !schema->multi_value && !type_is_nested(schema->type);
}

Status borrow_input(Load *load, const Input *input, size_t index, Shuffle *chunks, bool *borrowed,
                    Error *error) {
    const DataSchema *schema = &load->spec->schema;
    const SegmentInput *lasting = input->lasting_segment;
    *borrowed = false;
    if (!lasting || segment_page_count(lasting->segment) != 1 || !keeps_rows(schema, lasting))
        return STATUS_OK;
    const Segment *segment = lasting->segment;
    g_autofree const Column **columns = g_new(const Column *, schema->column_count);
    for (size_t c = 0; c < schema->column_count; c++) {
        columns[c] = segment_column(segment, schema->columns[c].name);
        if (c > 0 && !keeps_values(&schema->columns[c], columns[c]))
            return STATUS_OK;
    }
    *borrowed = shuffle_claim_room(chunks, segment_size_bytes(segment));
    if (!*borrowed)
        return STATUS_OK;
    size_t row_count = segment_row_count(segment);
    for (size_t c = 1; c < schema->column_count; c++)
        if (columns[c] && column_statistics(columns[c]).null_count < row_count)
            load->roster.columns[c].has_values = true;
    load->account.read += (int64_t)row_count;
    load->account.read_bytes += (int64_t)input->size_bytes;
    g_auto(Buffer) slice = {0};
    SliceLabel label = {data_schema_chunk(schema, segment_data_interval(segment).start).start,
                        slice_borrow(columns, schema->column_count, row_count, &slice),
                        {(uint32_t)index},
                        .row_count = (uint32_t)row_count};
    return shuffle_add_slice(chunks, label, buffer_bytes(&slice), error);
}
