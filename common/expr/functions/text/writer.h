/* writer.h: the loop behind kernels that compose a new string for each row. */
#pragma once

#include "common/base/buffer.h"
#include "common/expr/functions/text/units.h"
#include "common/expr/map.h"

enum {
    COMPOSED_TEXT_LIMIT_BYTES = 16 << 20,
    WRITER_PIECE_BYTES = 64 << 10, /* so that the buffer stays in the cache, and stops growing */
};

typedef struct {
    const Call *call;
    size_t row;
    bool is_null; /* set it to make the row's result null */
    Buffer bytes; /* of the rows from moved_rows on */
    size_t moved_rows, moved_bytes;
    size_t row_start;
    Error *error;
    Status status; /* the first failure, which ends the kernel after this row */
    void *scratch; /* the kernel's own */
} TextWriter;

static inline Text writer_text(const TextWriter *writer, size_t arg) {
    return writer->call->args[arg].texts[writer->row];
}
static inline int64_t writer_long(const TextWriter *writer, size_t arg) {
    return writer->call->args[arg].longs[writer->row];
}

#define writer_fail(writer, failure, ...)                                                                    \
    ((writer)->status =                                                                                      \
         (writer)->status ? (writer)->status : error_set((writer)->error, failure, __VA_ARGS__))

/* Whether the row may grow by `size_bytes`. If not, the writer has failed. */
bool writer_allows(TextWriter *writer, size_t size_bytes);

/* Adds uninitialised bytes to the row and returns them, or NULL on failure. */
static inline char *writer_extend(TextWriter *writer, size_t size_bytes) {
    bool is_small = size_bytes < 4096 &&
                    writer->bytes.size - writer->row_start < COMPOSED_TEXT_LIMIT_BYTES - 4096 &&
                    size_bytes <= writer->bytes.capacity - writer->bytes.size;
    return is_small || writer_allows(writer, size_bytes) ? buffer_extend(&writer->bytes, size_bytes) : NULL;
}

static inline void writer_append(TextWriter *writer, Text text) {
    char *room = text.data && text.size ? writer_extend(writer, text.size) : NULL;
    if (room)
        memcpy(room, text.data, text.size);
}

static inline void writer_repeat(TextWriter *writer, char byte, size_t count) {
    char *room = count ? writer_extend(writer, count) : NULL;
    if (room)
        memset(room, byte, count);
}

/* Appends the code units [start, end) of `text`. Half of a pair becomes "?", as it does when Java encodes it.
 */
void writer_append_units(TextWriter *writer, Text text, size_t start, size_t end);

/* Appends `text` in capitals or in small letters, by Unicode's rules for no particular language. */
void writer_append_in_case(TextWriter *writer, Text text, bool upper);

/* Moves the bytes of the rows before `row` to the call's arena, and points their texts, which have their
 * sizes, into them. */
void writer_move_rows(TextWriter *writer, Vector *out);
Status writer_finish(TextWriter *writer, Vector *out);

/* Calls `write` for each row that is not null. */
static ALWAYS_INLINE Status map_writing_with(const Call *call, Vector *out, void (*write)(TextWriter *writer),
                                             void *scratch, Error *error) {
    TextWriter writer = {call, .bytes.budget = call->arena->budget, .error = error, .scratch = scratch};
    for (; writer.row < call->count && writer.status == STATUS_OK; writer.row++) {
        if (writer.bytes.size >= WRITER_PIECE_BYTES)
            writer_move_rows(&writer, out);
        writer.row_start = writer.bytes.size;
        if (!row_is_null(out, writer.row))
            write(&writer);
        if (writer.is_null) {
            call_nulls(call, out)[writer.row] = 1;
            writer.is_null = false;
        }
        out->texts[writer.row].size = writer.bytes.size - writer.row_start;
    }
    return writer_finish(&writer, out);
}

/* Defines a kernel, by the body that writes one row. */
#define WRITING_KERNEL(name)                                                                                 \
    static ALWAYS_INLINE void name##_row(TextWriter *writer);                                                \
    KERNEL(name) { return map_writing_with(call, out, name##_row, NULL, error); }                            \
    static ALWAYS_INLINE void name##_row(TextWriter *writer)
