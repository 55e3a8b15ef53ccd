#include "common/vector/builder.h"

#include <assert.h>

VectorBuilder vector_builder_new(ValueType type, Budget *budget) {
    return (VectorBuilder){
        .type = type, .values.budget = budget, .nulls.budget = budget, .texts.budget = budget};
}

void vector_builder_clear(VectorBuilder *builder) {
    buffer_clear(&builder->values);
    buffer_clear(&builder->nulls);
    arena_clear(&builder->texts);
    builder->count = 0;
}

static void append_nulls(VectorBuilder *builder, const uint8_t *nulls, size_t count) {
    if (builder->nulls.size == 0 && !(nulls && memchr(nulls, 1, count)))
        return;
    size_t missing = builder->count + (nulls ? 0 : count) - builder->nulls.size;
    memset(buffer_extend(&builder->nulls, missing), 0, missing);
    if (nulls)
        buffer_append(&builder->nulls, nulls, count);
}

void vector_builder_append(VectorBuilder *builder, const Vector *vector, size_t count) {
    assert(vector->shape == SHAPE_FLAT);
    append_nulls(builder, vector->nulls, count);
    if (type_is_text(builder->type)) {
        Text *texts = buffer_extend(&builder->values, count * sizeof(Text));
        for (size_t i = 0; i < count; i++)
            texts[i] = arena_text(&builder->texts, vector->texts[i]);
    } else {
        buffer_append(&builder->values, vector->values, count * sizeof(int64_t));
    }
    builder->count += count;
}

Vector vector_builder_view(const VectorBuilder *builder) {
    return (Vector){.type = builder->type,
                    .values = builder->values.data,
                    .nulls = builder->nulls.size ? builder->nulls.data : NULL};
}
