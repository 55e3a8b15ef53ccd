#include "common/expr/functions/text/writer.h"

#include "common/base/shortage.h"

/* Ordinary batches may overshoot the budget, so that an operator that can spill gets to do so. */
enum { ORDINARY_BATCH_BYTES = 1 << 20 };

static void require_room(TextWriter *writer, size_t extra_bytes) {
    if (writer->status == STATUS_OK && writer->moved_bytes + extra_bytes > ORDINARY_BATCH_BYTES)
        writer->status =
            budget_require_room(writer->bytes.budget, extra_bytes, "a function's result", writer->error);
}

bool writer_allows(TextWriter *writer, size_t size_bytes) {
    if (size_bytes > COMPOSED_TEXT_LIMIT_BYTES - (writer->bytes.size - writer->row_start))
        writer_fail(writer, STATUS_LIMIT, "a function's result is longer than the limit of %d bytes",
                    COMPOSED_TEXT_LIMIT_BYTES);
    else if (size_bytes > writer->bytes.capacity - writer->bytes.size)
        require_room(writer, MAX(writer->bytes.size + size_bytes, writer->bytes.capacity));
    return writer->status == STATUS_OK;
}

void writer_move_rows(TextWriter *writer, Vector *out) {
    require_room(writer, writer->bytes.size);
    if (writer->status != STATUS_OK)
        return;
    const char *next = arena_copy(writer->call->arena, writer->bytes.data, writer->bytes.size);
    for (; writer->moved_rows < writer->row; writer->moved_rows++) {
        out->texts[writer->moved_rows].data = next;
        next += out->texts[writer->moved_rows].size;
    }
    writer->moved_bytes += writer->bytes.size;
    writer->bytes.size = 0;
}

Status writer_finish(TextWriter *writer, Vector *out) {
    writer_move_rows(writer, out);
    buffer_clear(&writer->bytes);
    return writer->status;
}

void writer_append_units(TextWriter *writer, Text text, size_t start, size_t end) {
    if (start >= end)
        return;
    Text head = {text.data, MIN(text.size, end)};
    if (text_is_ascii(head)) {
        writer_append(writer, text_from(head, start));
        return;
    }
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
