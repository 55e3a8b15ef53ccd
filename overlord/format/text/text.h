/* text.h: cuts a text file into splits of whole records, and counts its lines. */
#pragma once

#include "overlord/format/format.h"

enum { RECORD_MAX_BYTES = 16 << 20 };

typedef struct TextFile TextFile;

/* Decompresses, drops a byte-order mark, and refuses what is plainly not UTF-8 text. Lives in `arena`. */
MUST_USE Status text_file_open(InputFile *file, const ReadRequest *request, Arena *arena, TextFile **out,
                               Error *error);

/* Before the first split: the start of the file, at least its first line. It may end within a line, and
 * JSON_PADDING_BYTES after it are readable. */
Text text_file_head(const TextFile *file);

/* Before the first split: drops the whole lines in the first `size_bytes` of the head. */
MUST_USE Status text_file_skip(TextFile *file, size_t size_bytes, Error *error);

/* The size of the whole records with which `text`, which starts with a record, begins; 0 if there are none.
 */
typedef size_t (*RecordCutter)(const void *grammar, Text text);

/* For formats with a record on each line. */
size_t cut_at_last_line(const void *grammar, Text text);

/* JSON_PADDING_BYTES of zeros follow the split's content. */
MUST_USE Status text_file_next(TextFile *file, RecordCutter cut, const void *grammar, Split *split,
                               bool *found, Error *error);

int64_t text_count_lines(Text text);

/* Takes the first line off `text`, and returns it without its LF or CRLF. */
Text text_take_line(Text *text);

static inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

static inline Text text_trim(Text text) {
    while (text.size && is_blank(text.data[0]))
        text = (Text){text.data + 1, text.size - 1};
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}
