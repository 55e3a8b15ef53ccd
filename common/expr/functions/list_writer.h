/* list_writer.h: the loop behind kernels that make a new list for each row. */
#pragma once

#include "common/base/buffer.h"
#include "common/expr/map.h"
#include "common/vector/list.h"

typedef struct {
    const Call *call;
    Buffer values, nulls; /* of all rows so far. Texts are not copied */
    Error *error;
    Status status; /* a failure ends the kernel after this row */
    void *scratch; /* the kernel's own */
} ListWriter;

/* `value` has the type of the kernel's result. */
static ALWAYS_INLINE void list_writer_add(ListWriter *writer, Value value) {
    if (writer->nulls.size == EXPLODED_ROW_LIMIT) {
        writer->status =
            error_set(writer->error, STATUS_LIMIT,
                      "a function makes more than the limit of %d values in one batch", EXPLODED_ROW_LIMIT);
        return;
    }
    if (type_is_text(value.type))
        *(Text *)buffer_extend(&writer->values, sizeof(Text)) =
            (Text){value.as_text.data, value.as_text.size};
    else
        store_u64(buffer_extend(&writer->values, sizeof(int64_t)), (uint64_t)value.as_long);
    buffer_append_byte(&writer->nulls, value.is_null);
}

/* Calls `write` for each row. A row with a null argument gets an empty list. */
static ALWAYS_INLINE Status map_listing(const Call *call, Vector *out,
                                        void (*write)(ListWriter *writer, size_t row), void *scratch,
                                        Error *error) {
    Arena *arena = call->arena;
    ListWriter writer = {call, {arena->budget}, {arena->budget}, error, .scratch = scratch};
    uint32_t *offsets = arena_zeroed(arena, uint32_t, call->count + 1);
    for (size_t row = 0; row < call->count && writer.status == STATUS_OK; row++) {
        if (!row_is_null(out, row))
            write(&writer, row);
        offsets[row + 1] = (uint32_t)writer.nulls.size;
    }
    if (writer.status == STATUS_OK) {
        Vector elements = {out->type, .values = arena_copy(arena, writer.values.data, writer.values.size)};
        if (writer.nulls.size && memchr(writer.nulls.data, 1, writer.nulls.size))
            elements.nulls = arena_copy(arena, writer.nulls.data, writer.nulls.size);
        *out = list_new(arena, offsets, elements);
    }
    buffer_clear(&writer.values);
    buffer_clear(&writer.nulls);
    return writer.status;
}

/* Defines a kernel, by the body that writes one row. */
#define LISTING_KERNEL(name)                                                                                 \
    static ALWAYS_INLINE void name##_row(ListWriter *writer, size_t row);                                    \
    KERNEL(name) { return map_listing(call, out, name##_row, NULL, error); }                                 \
    static ALWAYS_INLINE void name##_row(ListWriter *writer, size_t row)
