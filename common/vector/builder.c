#include "common/vector/builder.h"

#include <assert.h>

VectorBuilder vector_builder_new(ValueType type, Budget *budget) {
    return (VectorBuilder){.type = type,
                           .values.budget = budget,
                           .nulls.budget = budget,
                           .texts.budget = budget,
                           .offsets.budget = budget,
                           .elements.type = type};
}

void vector_builder_clear(VectorBuilder *builder) {
    buffer_clear(&builder->values);
    buffer_clear(&builder->nulls);
    buffer_clear(&builder->offsets);
    arena_clear(&builder->texts);
    *builder = vector_builder_new(builder->type, builder->values.budget);
}

static size_t element_count(const VectorBuilder *builder) {
    return builder->values.size / type_width(builder->type);
}

static void append_nulls(VectorBuilder *builder, const uint8_t *nulls, size_t count) {
    if (builder->nulls.size == 0 && !(nulls && memchr(nulls, 1, count)))
        return;
    size_t missing = element_count(builder) + (nulls ? 0 : count) - builder->nulls.size;
    memset(buffer_extend(&builder->nulls, missing), 0, missing);
    if (nulls)
        buffer_append(&builder->nulls, nulls, count);
}

static void append_elements(VectorBuilder *builder, const Vector *flat, size_t count) {
    assert(flat->shape == SHAPE_FLAT);
    append_nulls(builder, flat->nulls, count);
    if (type_is_text(builder->type)) {
        Text *texts = buffer_extend(&builder->values, count * sizeof(Text));
        for (size_t i = 0; i < count; i++)
            texts[i] = arena_text(&builder->texts, flat->texts[i]);
    } else {
        buffer_append(&builder->values, flat->values, count * sizeof(int64_t));
    }
    builder->elements.values = builder->values.data;
    builder->elements.nulls = builder->nulls.size ? builder->nulls.data : NULL;
}

static void append_offsets(VectorBuilder *builder, const uint32_t *offsets, size_t count) {
    for (size_t row = builder->offsets.size / sizeof(uint32_t); row <= builder->count; row++)
        *(uint32_t *)buffer_extend(&builder->offsets, sizeof(uint32_t)) = (uint32_t)row;
    uint32_t *ends = buffer_extend(&builder->offsets, count * sizeof *ends),
             base = (uint32_t)element_count(builder);
    for (size_t i = 0; i < count; i++)
        ends[i] = base + (offsets ? offsets[i + 1] - offsets[0] : (uint32_t)i + 1);
}

void vector_builder_append(VectorBuilder *builder, const Vector *vector, size_t count) {
    if (vector->shape == SHAPE_LIST) {
        append_offsets(builder, vector->offsets, count);
        Vector elements = vector_skip(vector->elements, vector->offsets[0]);
        append_elements(builder, &elements, vector->offsets[count] - vector->offsets[0]);
    } else {
        if (builder->offsets.size)
            append_offsets(builder, NULL, count);
        append_elements(builder, vector, count);
    }
    builder->count += count;
}

Vector vector_builder_view(const VectorBuilder *builder) {
    if (builder->offsets.size == 0)
        return builder->elements;
    return (Vector){.type = builder->type,
                    .shape = SHAPE_LIST,
                    .values = builder->offsets.data,
                    .elements = &builder->elements};
}
