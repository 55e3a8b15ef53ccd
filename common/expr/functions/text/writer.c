#include "common/expr/functions/text/writer.h"

/* Ordinary batches may overshoot the budget, so that an operator that can spill gets to do so. */
enum { LARGE_PIECE_BYTES = 1 << 20 };

bool writer_allows(TextWriter *writer, size_t size_bytes) {
    if (size_bytes > COMPOSED_TEXT_LIMIT_BYTES - (writer->bytes.size - writer->row_start))
        writer_fail(writer, STATUS_LIMIT, "a function's result is longer than the limit of %d bytes",
                    COMPOSED_TEXT_LIMIT_BYTES);
    else if ((size_bytes > LARGE_PIECE_BYTES || writer->bytes.size > COMPOSED_TEXT_LIMIT_BYTES) &&
             budget_exceeded(writer->bytes.budget))
        writer_fail(writer, STATUS_LIMIT, "a function's results need more than the memory setting allows");
    return writer->status == STATUS_OK;
}

Status writer_finish(TextWriter *writer, Vector *out) {
    if (writer->status == STATUS_OK) {
        const char *next = arena_copy(writer->call->arena, writer->bytes.data, writer->bytes.size);
        for (size_t row = 0; row < writer->call->count; row++) {
            out->texts[row].data = next;
            next += out->texts[row].size;
        }
    }
    buffer_clear(&writer->bytes);
    return writer->status;
}

void writer_append_units(TextWriter *writer, Text text, size_t start, size_t end) {
    if (start >= end)
        return;
    bool halved;
    text = text_from(text, units_to_bytes(text, start, &halved));
    writer_repeat(writer, '?', halved);
    if (end - start < text.size + halved) {
        text.size = units_to_bytes(text, end - start - halved, &halved);
        writer_append(writer, (Text){text.data, text.size - (halved ? MIN(text.size, 4) : 0)});
        writer_repeat(writer, '?', halved);
    } else {
        writer_append(writer, text);
    }
}
