#include "common/vector/frame.h"

#include "common/vector/list.h"

static void pack_texts(Buffer *out, const Text *texts, size_t count) {
    uint8_t *sizes = pack_room(out, count * sizeof(uint32_t));
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        store_u32(sizes + i * sizeof(uint32_t), (uint32_t)texts[i].size);
        total += texts[i].size;
    }
    uint8_t *next = pack_room(out, total);
    for (size_t i = 0; i < count; i++)
        if (texts[i].size)
            next = mempcpy(next, texts[i].data, texts[i].size);
}

static void pack_column(Buffer *out, const Vector *column, size_t count) {
    bool is_list = column->shape == SHAPE_LIST;
    pack_array(out, 4);
    pack_bytes(out, (Bytes){column->values, is_list ? (count + 1) * sizeof(uint32_t) : 0});
    if (is_list) {
        count = column->offsets[count];
        column = column->elements;
    }
    pack_bytes(out, (Bytes){column->nulls, column->nulls ? count : 0});
    if (type_is_text(column->type)) {
        pack_texts(out, column->texts, count);
    } else {
        pack_bytes(out, (Bytes){column->values, count * sizeof(int64_t)});
        pack_bytes(out, (Bytes){0});
    }
}

void batch_pack(Buffer *out, const Batch *batch) {
    pack_array(out, 1 + batch->column_count);
    pack_uint(out, batch->row_count);
    for (size_t c = 0; c < batch->column_count; c++)
        pack_column(out, &batch->columns[c], batch->row_count);
}

static bool unpack_flat(Record *fields, ValueType type, size_t count, Arena *arena, Vector *out) {
    Bytes nulls = record_bytes(fields), values = record_bytes(fields), rest = record_bytes(fields);
    if ((nulls.size && nulls.size != count) ||
        values.size != count * (type_is_text(type) ? sizeof(uint32_t) : sizeof(int64_t)))
        return false;
    *out = vector_new(arena, type, count);
    out->nulls = nulls.size ? arena_alloc(arena, count) : NULL;
    for (size_t i = 0; i < nulls.size; i++)
        out->nulls[i] = nulls.data[i] != 0;
    if (!type_is_text(type) && count)
        memcpy(out->values, values.data, values.size);
    for (size_t i = 0, at = 0; type_is_text(type) && i < count; i++) {
        size_t size = load_u32(values.data + i * sizeof(uint32_t));
        if (size > rest.size - at)
            return false;
        out->texts[i] = (Text){size ? (const char *)rest.data + at : "", size};
        at += size;
    }
    return true;
}

static bool unpack_column(Record fields, const SchemaColumn *column, size_t count, Arena *arena,
                          Vector *out) {
    Bytes packed = record_bytes(&fields);
    if (packed.size == 0)
        return unpack_flat(&fields, column->type, count, arena, out);
    if (!column->multi_value || packed.size != (count + 1) * sizeof(uint32_t))
        return false;
    uint32_t *offsets = arena_copy(arena, packed.data, packed.size);
    for (size_t i = 0; i < count; i++)
        if (offsets[i] > offsets[i + 1])
            return false;
    Vector elements;
    if (!unpack_flat(&fields, column->type, offsets[count], arena, &elements))
        return false;
    *out = list_new(arena, offsets, elements);
    return true;
}

Batch batch_unpack(Record fields, Schema schema, Arena *arena) {
    Batch batch = {record_index(&fields, UINT32_MAX), schema.count, arena_array(arena, Vector, schema.count)};
    for (size_t c = 0; c < schema.count && !fields.unpacker->damaged; c++)
        record_require(&fields, unpack_column(record_array(&fields), &schema.columns[c], batch.row_count,
                                              arena, &batch.columns[c]));
    return fields.unpacker->damaged ? (Batch){0} : batch;
}
