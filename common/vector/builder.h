/* builder.h: a flat vector of any length that grows by appending, and owns its values. */
#pragma once

#include "common/base/buffer.h"
#include "common/vector/vector.h"

typedef struct {
    ValueType type;
    size_t count;
    Buffer values;
    Buffer nulls; /* empty until the first null */
    Arena texts;
    Buffer offsets; /* empty until the first list; from then on the above are the elements */
    Vector elements;
} VectorBuilder;

VectorBuilder vector_builder_new(ValueType type, Budget *budget);
void vector_builder_clear(VectorBuilder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VectorBuilder, vector_builder_clear)

/* Copies the first `count` rows of a vector that has been flattened. Once one is a list, all rows are. */
void vector_builder_append(VectorBuilder *builder, const Vector *vector, size_t count);

/* Valid until the next append. */
Vector vector_builder_view(const VectorBuilder *builder);
