#include "common/vector/batch_builder.h"

void batch_builder_clear(BatchBuilder *builder) {
    for (size_t c = 0; c < builder->rows.column_count; c++) {
        vector_builder_clear(&builder->columns[c]);
        builder->rows.columns[c] = vector_builder_view(&builder->columns[c]);
    }
    builder->rows.row_count = 0;
}

BatchBuilder *batch_builder_new(Arena *home, Schema schema, Budget *budget) {
    BatchBuilder *builder = arena_new(home, BatchBuilder);
    *builder = (BatchBuilder){arena_array(home, VectorBuilder, schema.count), batch_new(home, schema, 0)};
    for (size_t c = 0; c < schema.count; c++)
        builder->columns[c] = vector_builder_new(schema.columns[c].type, budget);
    arena_defer(home, (GDestroyNotify)batch_builder_clear, builder);
    return builder;
}

void batch_builder_reserve(BatchBuilder *builder, size_t row_count) {
    for (size_t c = 0; row_count && c < builder->rows.column_count; c++)
        buffer_reserve(&builder->columns[c].values, row_count * type_width(builder->columns[c].type));
}

void batch_builder_append(BatchBuilder *builder, const Batch *batch) {
    for (size_t c = 0; batch->row_count && c < builder->rows.column_count; c++) {
        vector_builder_append(&builder->columns[c], &batch->columns[c], batch->row_count);
        builder->rows.columns[c] = vector_builder_view(&builder->columns[c]);
    }
    builder->rows.row_count += batch->row_count;
}

size_t batch_builder_size_bytes(const BatchBuilder *builder) {
    size_t size_bytes = 0;
    for (const VectorBuilder *column = builder->columns;
         column < builder->columns + builder->rows.column_count; column++)
        size_bytes += column->values.size + column->nulls.size + column->offsets.size +
                      arena_size_bytes(&column->texts);
    return size_bytes;
}
