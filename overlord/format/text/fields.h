/* fields.h: the grammar of delimited text. With quotes it is RFC 4180, and a quote that does not start a
 * field is an ordinary character. */
#pragma once

#include "overlord/format/records.h"

typedef struct {
    Text delimiter;
    bool quotes;
    bool skips_spaces; /* at the start of a field */
} Dialect;

/* A place in text, after which 64 more bytes are readable. */
typedef struct {
    const char *at, *end;
    int64_t line;
    const char *problem; /* set if the record is malformed; the caller resets it */
} FieldCursor;

/* Reads a record, and returns how many fields it has. The first `room` go to `fields`: an empty one as null,
 * unless it was quoted. */
size_t fields_read(const Dialect *grammar, FieldCursor *cursor, Cell *fields, size_t room, Arena *arena);

/* A RecordCutter, whose grammar is a Dialect. */
size_t fields_cut(const void *grammar, Text text);

/* Makes a string that holds `delimiter` a list of its parts. With `numbers`, those that are become so. */
void field_refine(Cell *field, Text delimiter, bool numbers, Arena *arena);
