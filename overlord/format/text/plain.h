/* plain.h: reads the plain lines that most text input consists of, straight into a sheet.
 *
 * Each reader stops before the first line that is not plain, well-formed or not, and leaves it to its
 * format's full parser, which would give the same cells for a plain one. The text is valid UTF-8, and
 * JSON_PADDING_BYTES of zeros follow it. */
#pragma once

#include "common/vector/isa.h"
#include "overlord/format/records.h"

enum { LEAD_BYTES = 32 };

/* A member of JSON objects. Rows nearly always list their members in the same order, so the member that
 * followed this one last time is tried before the table. */
typedef struct Member {
    Text name;
    Cell *cells; /* NULL if the task has no use for it */
    struct Member *next;
    size_t lead_size;      /* 0 if it has none */
    char lead[LEAD_BYTES]; /* what last stood between the comma before it and its value */
} Member;

typedef struct {
    Cell *cells;
    bool is_number; /* a number that is spelled as in JSON may then come as one, and not as a string */
} PlainColumn;

/* Each takes lines off `text` for the rows from `row` to at most `end_row`, and returns the row after them.
 * It may have written some cells of that one. */
typedef struct {
    /* Plain is an object of scalars without escapes, whose members are all in `members`, by name. */
    size_t (*read_objects)(Member *start, GHashTable *members, Text *text, size_t row, size_t end_row);
    /* Plain is a field for each column, not all blank, and no quote or line break within a quoted one. */
    size_t (*read_fields)(const PlainColumn *columns, size_t column_count, char delimiter, bool quotes,
                          Text *text, size_t row, size_t end_row);
    int64_t (*count_lines)(Text text); /* of any text, without padding */
} PlainKernels;

ISA_DECLARE(PlainKernels, plain_kernels);

/* Keeps input that is seldom plain from being read twice. Zeroed, it is ready. */
typedef struct {
    size_t pause, lines_left;
} Patience;

static inline bool patience_tries(Patience *patience) {
    return patience->lines_left == 0 || patience->lines_left-- == 0;
}

static inline void patience_note(Patience *patience, size_t plain_count) {
    patience->pause = plain_count ? 0 : MIN(2 * patience->pause + 1, 256);
    patience->lines_left = patience->pause / 4;
}
