#include "overlord/format/text/text.h"

#include <inttypes.h>

#include "common/base/text/bom.h"
#include "overlord/format/json_shim.h"
#include "overlord/format/text/plain.h"
#include "overlord/input/stream.h"

enum { HEAD_BYTES = 256 << 10, LEAST_RECORD_LIMIT_BYTES = 1 << 20 };

struct TextFile {
    const char *name;
    Stream *stream;
    size_t split_bytes, record_limit_bytes;
    bool ended;
    bool ends_lines_with_cr; /* as old Macs did */
    Buffer pending;          /* read, and not yet in a split */
    int64_t line;            /* on which `pending` starts */
    uint64_t counted_bytes;
};

int64_t text_count_lines(Text text) { return ISA_PICK(plain_kernels)->count_lines(text); }

Text text_take_line(Text *text) {
    const char *newline = memchr(text->data, '\n', text->size);
    Text line = {text->data, newline ? (size_t)(newline - text->data) : text->size};
    size_t taken = line.size + (newline != NULL);
    *text = (Text){text->data + taken, text->size - taken};
    line.size -= line.size && line.data[line.size - 1] == '\r';
    return line;
}

size_t cut_at_last_line(const void *grammar G_GNUC_UNUSED, Text text) {
    const char *newline = memrchr(text.data, '\n', text.size);
    return newline ? (size_t)(newline - text.data) + 1 : 0;
}

static void turn_cr_to_lf(uint8_t *bytes, size_t size_bytes) {
    for (size_t i = 0; i < size_bytes; i++)
        bytes[i] = bytes[i] == '\r' ? '\n' : bytes[i];
}

static Status read_more(TextFile *file, Buffer *buffer, size_t size_bytes, Error *error) {
    uint8_t *room = buffer_reserve(buffer, size_bytes + JSON_PADDING_BYTES);
    size_t read_bytes;
    TRY(stream_read(file->stream, room, size_bytes, &read_bytes, error));
    if (file->ends_lines_with_cr)
        turn_cr_to_lf(room, read_bytes);
    buffer->size += read_bytes;
    file->ended = read_bytes < size_bytes;
    return STATUS_OK;
}

static Status check_record_size(const TextFile *file, size_t size_bytes, Error *error) {
    if (size_bytes < file->record_limit_bytes)
        return STATUS_OK;
    if (file->record_limit_bytes < RECORD_MAX_BYTES) {
        error_format(error, STATUS_LIMIT,
                     "%s, line %" PRId64 ": the record is longer than the limit of %zu KiB that the "
                     "overlord's memory setting leaves for one",
                     file->name, file->line, file->record_limit_bytes >> 10);
        return error_hint(error,
                          "Look there for a quote or a bracket that is not closed, or raise --memory.");
    }
    error_format(error, STATUS_LIMIT, "%s, line %" PRId64 ": the record is longer than the limit of %d MiB",
                 file->name, file->line, RECORD_MAX_BYTES >> 20);
    return error_hint(error, "Look there for a quote or a bracket that is not closed.");
}

static Status check_is_text(const TextFile *file, Error *error) {
    Text head = text_file_head(file);
    Text first_line = text_take_line(&(Text){head.data, MIN(head.size, 512)});
    if (!memchr(first_line.data, '\0', first_line.size))
        return STATUS_OK;
    error_format(error, STATUS_INVALID, "%s is not UTF-8 text", file->name);
    return error_hint(error, head.size >= 4 && memcmp(head.data, "PAR1", 4) == 0
                                 ? "It is Parquet: set inputFormat.type to \"parquet\"."
                                 : "If it is UTF-16, a spreadsheet or an archive, save it as UTF-8 text.");
}

static bool has_line_end(Text text) {
    return memchr(text.data, '\n', text.size) || (text.size && memchr(text.data, '\r', text.size - 1));
}

static void close_text(void *file) { buffer_clear(&((TextFile *)file)->pending); }

Status text_file_open(InputFile *input, const ReadRequest *request, Arena *arena, TextFile **out,
                      Error *error) {
    TextFile *file = *out = arena_new(arena, TextFile);
    *file = (TextFile){.name = input->name,
                       .split_bytes = request->split_bytes,
                       .record_limit_bytes =
                           CLAMP(request->memory_bytes / 2, LEAST_RECORD_LIMIT_BYTES, RECORD_MAX_BYTES),
                       .pending.budget = request->budget,
                       .line = 1};
    arena_defer(arena, close_text, file);
    TRY(stream_open(input, request->pool, request->memory_bytes, arena, &file->stream, error));
    TRY(read_more(file, &file->pending, HEAD_BYTES, error));
    TRY(check_is_text(file, error));
    while (!file->ended && !has_line_end(text_file_head(file)) &&
           file->pending.size < file->record_limit_bytes)
        TRY(read_more(file, &file->pending, file->pending.size, error));
    Text head = text_file_head(file);
    file->ends_lines_with_cr = !memchr(head.data, '\n', head.size) && has_line_end(head);
    if (file->ends_lines_with_cr)
        turn_cr_to_lf(file->pending.data, head.size);
    size_t mark_size = bom_size(bytes_of_text(head));
    return mark_size ? text_file_skip(file, mark_size, error) : STATUS_OK;
}

Text text_file_head(const TextFile *file) { return text_of_bytes(buffer_bytes(&file->pending)); }

Status text_file_skip(TextFile *file, size_t size_bytes, Error *error) {
    if (size_bytes == file->pending.size && !file->ended)
        return error_set(error, STATUS_LIMIT, "the header of %s does not end within the limit of %d KiB",
                         file->name, HEAD_BYTES >> 10);
    file->line += text_count_lines((Text){(const char *)file->pending.data, size_bytes});
    file->pending.size -= size_bytes;
    memmove(file->pending.data, file->pending.data + size_bytes, file->pending.size);
    return STATUS_OK;
}

Status text_file_next(TextFile *file, RecordCutter cut, const void *grammar, Split *split, bool *found,
                      Error *error) {
    Buffer *content = &split->content;
    content->size = 0;
    buffer_append(content, file->pending.data, file->pending.size);
    file->pending.size = 0;
    size_t whole_bytes = 0;
    for (size_t wanted = file->split_bytes; !file->ended;
         wanted = MIN(2 * content->size, file->record_limit_bytes)) {
        if (content->size < wanted)
            TRY(read_more(file, content, wanted - content->size, error));
        if (file->ended || (whole_bytes = cut(grammar, text_of_bytes(buffer_bytes(content)))))
            break;
        TRY(check_record_size(file, content->size, error));
    }
    if (!file->ended) {
        buffer_append(&file->pending, content->data + whole_bytes, content->size - whole_bytes);
        content->size = whole_bytes;
    }
    memset(buffer_reserve(content, JSON_PADDING_BYTES), 0, JSON_PADDING_BYTES);
    split->first_line = file->line;
    split->size_bytes = stream_position(file->stream) - file->counted_bytes;
    file->counted_bytes += split->size_bytes;
    file->line += text_count_lines(text_of_bytes(buffer_bytes(content)));
    *found = content->size > 0 || split->size_bytes > 0;
    return STATUS_OK;
}
