/* facts.c: the operator that describes segments' columns, from their directories alone. */
#include "common/segment/facts.h"

#include "common/exec/scan/scan.h"

typedef struct {
    Operator base;
    const SegmentSlice *next, *end;
} Facts;

static Status facts_next(Operator *self, size_t worker, Batch *out, Error *error) {
    Facts *facts = (Facts *)self;
    if (facts->next == facts->end)
        return STATUS_OK;
    const SegmentSlice *slice = facts->next++;
    Arena *arena = &self->workers[worker].scratch;
    Schema schema = segment_schema(slice->segment);
    *out = batch_new(arena, self->plan->schema, schema.count);
    for (size_t row = 0; row < schema.count; row++) {
        ColumnFacts column = column_facts(
            segment_column_near(slice->segment, schema.columns[row].name, &(size_t){row}), arena);
        bool has_strings = schema.columns[row].type == TYPE_STRING;
        const Value cells[FACT_COUNT] = {
            [FACT_SEGMENT] = value_string(text_of(slice->key)),
            [FACT_COLUMN] = value_string(text_of(schema.columns[row].name)),
            [FACT_NULL_COUNT] = value_long((int64_t)column.null_count),
            [FACT_RAW_BYTES] = value_long((int64_t)column.raw_bytes),
            [FACT_CARDINALITY] =
                has_strings ? value_long((int64_t)column.cardinality) : value_null(TYPE_LONG),
            [FACT_MIN] = has_strings ? column.min : value_null(TYPE_STRING),
            [FACT_MAX] = has_strings ? column.max : value_null(TYPE_STRING),
            [FACT_ORIGIN] = column.origin.size ? value_string(column.origin) : value_null(TYPE_STRING),
        };
        for (size_t c = 0; c < FACT_COUNT; c++)
            vector_set(&out->columns[c], row, cells[c]);
    }
    return execution_check(self->execution, error);
}

Operator *facts_new(Arena *arena, const Plan *plan, Execution *execution, const SegmentSlice *slices,
                    size_t slice_count) {
    static const OperatorKind kind = {.next = facts_next};
    Facts *facts = operator_new(arena, sizeof *facts, &kind, plan, execution);
    facts->next = slices;
    facts->end = slice_count ? slices + slice_count : slices;
    return &facts->base;
}
