#include "common/vector/frame.h"

#include "common/base/text/lanes.h"
#include "common/vector/list.h"
#include "common/vector/narrow.h"

static void pack_texts(Buffer *out, const Text *texts, size_t count) {
    size_t total = 0, size_bits = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(texts[i].data);
        total += texts[i].size;
        size_bits |= texts[i].size;
    }
    bool are_short = size_bits <= UINT8_MAX;
    uint8_t *sizes = pack_room(out, are_short ? count : count * sizeof(uint32_t));
    for (size_t i = 0; are_short && i < count; i++)
        sizes[i] = (uint8_t)texts[i].size;
    for (size_t i = 0; !are_short && i < count; i++)
        store_u32(sizes + i * sizeof(uint32_t), (uint32_t)texts[i].size);
    char *next = pack_room(out, total);
    for (size_t i = 0; i < count; i++)
        next = put_short_text(next, texts[i]);
}

static void pack_numbers(Buffer *out, const uint64_t *words, size_t count) {
    size_t width = ISA_PICK(narrow_kernels)->width(words, count);
    ISA_PICK(narrow_kernels)->narrow(words, count, width, pack_room(out, count * width));
    pack_bytes(out, (Bytes){(const uint8_t *)words, count ? sizeof *words : 0});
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
    if (type_is_text(column->type))
        pack_texts(out, column->texts, count);
    else
        pack_numbers(out, column->values, count);
}

void batch_pack(Buffer *out, const Batch *batch) {
    pack_array(out, 1 + batch->column_count);
    pack_uint(out, batch->row_count);
    for (size_t c = 0; c < batch->column_count; c++)
        pack_column(out, &batch->columns[c], batch->row_count);
}

static bool unpack_texts(const uint8_t *sizes, size_t width, Bytes contents, size_t count, Text *out) {
    if (width != 1 && width != sizeof(uint32_t))
        return false;
    const char *start = contents.size ? (const char *)contents.data : "";
    for (size_t i = 0, at = 0; i < count; i++) {
        size_t size = width == 1 ? sizes[i] : load_u32(sizes + i * sizeof(uint32_t));
        if (size > contents.size - at)
            return false;
        out[i] = (Text){start + at, size};
        at += size;
    }
    return true;
}

static bool unpack_flat(Record *fields, ValueType type, size_t count, Arena *arena, Vector *out) {
    Bytes nulls = record_bytes(fields), values = record_bytes(fields), rest = record_bytes(fields);
    size_t width = count ? values.size / count : 1;
    if ((nulls.size && nulls.size != count) || values.size != count * width || width > sizeof(uint64_t) ||
        __builtin_popcountll(width) != 1)
        return false;
    *out = vector_new(arena, type, count);
    out->nulls = nulls.size ? arena_alloc(arena, count) : NULL;
    for (size_t i = 0; i < nulls.size; i++)
        out->nulls[i] = nulls.data[i] != 0;
    if (count == 0)
        return true;
    if (type_is_text(type))
        return unpack_texts(values.data, width, rest, count, out->texts);
    if (rest.size != sizeof(uint64_t))
        return false;
    ISA_PICK(narrow_kernels)->widen(values.data, count, width, load_u64(rest.data), out->values);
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
