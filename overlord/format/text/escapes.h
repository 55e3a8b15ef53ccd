/* escapes.h: backslashes in delimited text, as `henge sql`, PostgreSQL and MySQL write them.
 *
 * A field that is \N is null. Within any other, \\ is a backslash; \t \n \r \b \f \v and \0 are as in C; and
 * \x1b or \u202e is the character of that number. Other text has backslashes that stand for themselves, as in
 * C:\temp, so a format has to say which it is. */
#pragma once

#include "overlord/format/records.h"

typedef enum {
    BACKSLASHES_LITERAL, /* as in Druid */
    BACKSLASHES_NULLS,   /* only \N means anything */
    BACKSLASHES_ESCAPES, /* and an empty field is the empty string */
    BACKSLASHES_UNKNOWN, /* a field whose value depends on the answer is rejected */
    BACKSLASHES_COUNT
} Backslashes;

extern const char *const backslashes_names[BACKSLASHES_COUNT];

typedef enum {
    ESCAPING_NONE, /* it has no backslash */
    ESCAPING_NULL,
    ESCAPING_POSSIBLE, /* every backslash starts an escape */
    ESCAPING_IMPOSSIBLE,
    ESCAPING_COUNT
} Escaping;

Escaping escaping_of(Text field);

/* Gives a field from fields_read its value. Returns what is wrong with it, or NULL. */
const char *field_unescape(Cell *field, Backslashes backslashes, Arena *arena);
