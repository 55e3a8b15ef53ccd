/* header.h: finds the header of delimited text, below any title and with the delimiter that it really has. */
#pragma once

#include "overlord/format/format.h"
#include "overlord/format/text/fields.h"

typedef struct {
    Names columns;     /* a column without a name has "" */
    size_t size_bytes; /* of the header and all before it */
    Text record;       /* as it is written, without its line break; empty if it has fewer than two names */
} Header;

/* If `may_guess`, it changes the dialect to one in which a line names more of the request's fields. */
MUST_USE Status header_find(Text head, const char *file_name, const ReadRequest *request, bool may_guess,
                            Dialect *dialect, Arena *arena, Header *out, Error *error);

/* Files that were joined into one keep their headers, and any byte-order marks before them. */
bool header_is_repeated_by(const Header *header, Text record);

/* As in Druid, the second column is column_2 if it has no name. */
void header_name_blanks(Names names, Arena *arena);
