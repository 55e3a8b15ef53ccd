/* batch_builder.h: a flattened batch of any length that grows by appending, and owns its values. */
#pragma once

#include "common/vector/builder.h"

typedef struct {
    VectorBuilder *columns;
    Batch rows; /* valid until the next append */
} BatchBuilder;

/* It lives in `home`, and lets go of its rows when that is cleared. They count against `budget`. */
BatchBuilder *batch_builder_new(Arena *home, Schema schema, Budget *budget);

/* Leaves it empty and ready. */
void batch_builder_clear(BatchBuilder *builder);

/* Spares the next `row_count` rows the growing. */
void batch_builder_reserve(BatchBuilder *builder, size_t row_count);

/* Copies a batch that has been flattened. */
void batch_builder_append(BatchBuilder *builder, const Batch *batch);

size_t batch_builder_size_bytes(const BatchBuilder *builder);
