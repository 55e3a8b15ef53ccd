#include "common/vector/vector.h"

#include <assert.h>

#include "common/vector/mask.h"

Vector vector_new(Arena *arena, ValueType type, size_t count) {
    return (Vector){.type = type, .values = arena_alloc(arena, count * type_width(type))};
}

Vector vector_constant(Arena *arena, Value value) {
    Vector vector = vector_new(arena, value.type, 1);
    vector.shape = SHAPE_CONSTANT;
    if (value.is_null) {
        memset(vector.values, 0, type_width(value.type));
        vector.nulls = arena_copy(arena, &(uint8_t){1}, 1);
    } else {
        memcpy(vector.values, &value.as_text, type_width(value.type));
    }
    if (value.type == TYPE_LONG)
        vector_bound(&vector, vector.longs[0], vector.longs[0]);
    return vector;
}

Vector vector_new_nullable(Arena *arena, ValueType type, size_t count) {
    Vector vector = vector_new(arena, type, count);
    vector.nulls = arena_zeroed(arena, uint8_t, count);
    return vector;
}

Batch batch_new(Arena *arena, Schema schema, size_t row_count) {
    Batch batch = {row_count, schema.count, arena_array(arena, Vector, schema.count)};
    for (size_t c = 0; c < schema.count; c++)
        batch.columns[c] = vector_new_nullable(arena, schema.columns[c].type, row_count);
    return batch;
}

void vector_set(Vector *vector, size_t row, Value value) {
    size_t width = type_width(vector->type);
    vector->nulls[row] = value.is_null;
    memcpy((char *)vector->values + row * width, value.is_null ? &(Text){0} : &value.as_text, width);
}

typedef struct {
    Dictionary dictionary;
    Vector entries;
} FlatDictionary;

static Status flat_lookup(const Dictionary *self, const uint32_t *ids, size_t count, Arena *arena,
                          Vector *out, Error *error G_GNUC_UNUSED) {
    *out = vector_take(&((const FlatDictionary *)self)->entries, ids, count, arena);
    return STATUS_OK;
}

const Dictionary *dictionary_of_vector(Arena *arena, Vector entries, size_t size) {
    return arena_copy(arena, &(FlatDictionary){{entries.type, (uint32_t)size, flat_lookup}, entries},
                      sizeof(FlatDictionary));
}

Value vector_value(const Vector *vector, size_t row) {
    assert(vector->shape == SHAPE_FLAT || vector->shape == SHAPE_CONSTANT);
    row = vector->shape == SHAPE_CONSTANT ? 0 : row;
    Value value = {.type = vector->type, .is_null = vector->nulls && vector->nulls[row]};
    if (type_is_text(vector->type))
        value.as_text = vector->texts[row];
    else
        memcpy(&value.as_long, &vector->longs[row], sizeof value.as_long);
    return value;
}

static Vector repeat(const Vector *constant, size_t count, Arena *arena) {
    Vector out = vector_new(arena, constant->type, count);
    if (constant->bounded)
        vector_bound(&out, constant->min, constant->max);
    if (type_is_text(out.type)) {
        for (size_t i = 0; i < count; i++)
            out.texts[i] = constant->texts[0];
    } else {
        uint64_t word = load_u64(constant->values);
        for (size_t i = 0; i < count; i++)
            store_u64(&out.longs[i], word);
    }
    if (constant->nulls && constant->nulls[0])
        out.nulls = memset(arena_alloc(arena, count), 1, count);
    return out;
}

static Status flatten_elements(Vector *lists, size_t count, Arena *arena, Error *error) {
    uint32_t first = lists->offsets[0], *offsets = arena_array(arena, uint32_t, count + 1);
    for (size_t i = 0; i <= count; i++)
        offsets[i] = lists->offsets[i] - first;
    Vector elements = vector_skip(lists->elements, first);
    TRY(vector_flatten(&elements, offsets[count], arena, error));
    lists->offsets = offsets;
    lists->elements = arena_copy(arena, &elements, sizeof elements);
    return STATUS_OK;
}

Status vector_flatten(Vector *vector, size_t count, Arena *arena, Error *error) {
    if (vector->shape == SHAPE_LIST)
        return flatten_elements(vector, count, arena, error);
    if (vector->shape == SHAPE_CODED)
        return vector->dictionary->lookup(vector->dictionary, vector->ids, count, arena, vector, error);
    if (vector->shape == SHAPE_CONSTANT)
        *vector = repeat(vector, count, arena);
    return STATUS_OK;
}

static ALWAYS_INLINE void *gather(const void *values, size_t width, const uint32_t *rows, size_t count,
                                  Arena *arena) {
    uint8_t *restrict out = arena_alloc(arena, count * width);
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * width, (const uint8_t *)values + rows[i] * width, width);
    return out;
}

static void take_lists(const Vector *lists, const uint32_t *rows, size_t count, Arena *arena, Vector *out) {
    out->offsets = arena_array(arena, uint32_t, count + 1);
    out->offsets[0] = 0;
    for (size_t i = 0; i < count; i++)
        out->offsets[i + 1] = out->offsets[i] + lists->offsets[rows[i] + 1] - lists->offsets[rows[i]];
    uint32_t *picked = arena_array(arena, uint32_t, out->offsets[count]), *next = picked;
    for (size_t i = 0; i < count; i++)
        for (uint32_t element = lists->offsets[rows[i]]; element < lists->offsets[rows[i] + 1]; element++)
            *next++ = element;
    Vector elements = vector_take(lists->elements, picked, out->offsets[count], arena);
    out->elements = arena_copy(arena, &elements, sizeof elements);
}

Vector vector_take(const Vector *vector, const uint32_t *rows, size_t count, Arena *arena) {
    Vector out = *vector;
    if (vector->shape == SHAPE_CONSTANT)
        return out;
    if (vector->shape == SHAPE_LIST)
        take_lists(vector, rows, count, arena, &out);
    else if (vector->shape == SHAPE_CODED)
        out.values = gather(vector->values, sizeof(uint32_t), rows, count, arena);
    else if (type_is_text(vector->type))
        out.values = gather(vector->values, sizeof(Text), rows, count, arena);
    else
        out.values = gather(vector->values, sizeof(int64_t), rows, count, arena);
    if (vector->nulls)
        out.nulls = gather(vector->nulls, 1, rows, count, arena);
    return out;
}

Vector vector_skip(const Vector *vector, size_t start) {
    Vector out = *vector;
    if (vector->shape == SHAPE_CONSTANT)
        return out;
    size_t width = vector->shape == SHAPE_FLAT ? type_width(vector->type) : sizeof(uint32_t);
    out.values = (uint8_t *)out.values + start * width;
    out.nulls = out.nulls ? out.nulls + start : NULL;
    return out;
}

Status batch_flatten(Batch *batch, Arena *arena, Error *error) {
    batch->columns = arena_copy(arena, batch->columns, batch->column_count * sizeof(Vector));
    for (size_t c = 0; c < batch->column_count; c++)
        TRY(vector_flatten(&batch->columns[c], batch->row_count, arena, error));
    return STATUS_OK;
}

Batch batch_slice(const Batch *batch, size_t start, size_t count, Arena *arena) {
    Batch out = {count, batch->column_count, arena_array(arena, Vector, batch->column_count)};
    for (size_t c = 0; c < out.column_count; c++)
        out.columns[c] = vector_skip(&batch->columns[c], start);
    return out;
}

static size_t size_of_rows(const Batch *batch, size_t count) {
    size_t size_bytes = 0;
    for (size_t c = 0; c < batch->column_count; c++) {
        const Vector *column = &batch->columns[c];
        bool is_list = column->shape == SHAPE_LIST;
        size_t first = is_list ? column->offsets[0] : 0, end = is_list ? column->offsets[count] : count;
        const Text *texts = is_list ? column->elements->texts : column->texts;
        size_bytes += (end - first) * sizeof(int64_t);
        for (size_t i = first; type_is_text(column->type) && i < end; i++)
            size_bytes += texts[i].size;
    }
    return size_bytes;
}

Batch batch_split_off(Batch *batch, size_t size_bytes, Arena *arena) {
    /* Each part costs something for each column, so those of a wide table are larger. */
    enum { FEWEST_ROWS_OF_NUMBERS = 32 };
    size_t least_row_bytes = MAX(batch->column_count, 1) * sizeof(int64_t);
    size_bytes = MAX(size_bytes, FEWEST_ROWS_OF_NUMBERS * least_row_bytes);
    size_t count = MIN(batch->row_count, BATCH_ROWS);
    if (count * least_row_bytes > 2 * size_bytes)
        count = size_bytes / least_row_bytes;
    for (size_t found; count > 1 && (found = size_of_rows(batch, count)) > 2 * size_bytes;)
        count = MAX(count * size_bytes / found, 1);
    Batch first = {count, batch->column_count, batch->columns};
    *batch =
        count < batch->row_count ? batch_slice(batch, count, batch->row_count - count, arena) : (Batch){0};
    return first;
}

Batch batch_take(const Batch *batch, const uint32_t *rows, size_t count, Arena *arena) {
    Batch out = {count, batch->column_count, arena_array(arena, Vector, batch->column_count)};
    for (size_t c = 0; c < out.column_count; c++)
        out.columns[c] = vector_take(&batch->columns[c], rows, count, arena);
    return out;
}

uint32_t *rows_ascending(Arena *arena, size_t start, size_t count) {
    uint32_t *rows = arena_array(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)(start + i);
    return rows;
}

size_t rows_where_true(const Vector *truth, size_t count, uint32_t *rows) {
    return ISA_PICK(mask_kernels)->list_at_least(truth->longs, truth->nulls, count, 1, rows);
}
