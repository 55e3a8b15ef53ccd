/* wishes.h: what a request for a spec has settled, and what the answer has to say besides the spec. */
#pragma once

#include "overlord/parsing/keys.h"

typedef enum { CHOICE_OPEN, CHOICE_NO, CHOICE_YES } Choice;

/* A text is NULL where the request leaves it open. They point into the request. */
typedef struct {
    json_t *source;
    const char *datasource;
    const char *format, *delimiter;
    const char *backslashes;
    Choice header;
    Names columns; /* for a file without a header, or in place of the header's names */
    const char *time_column, *time_format, *time_zone;
    bool no_time;
    json_t *types; /* by column */
    Names excluded;
    Choice decimal_comma;
    const char *granularity;
    bool whole_input;
    const char *replace_by;
    json_t *intervals_by; /* a granularity */
} Wishes;

MUST_USE Status wishes_parse(json_t *request, Arena *arena, Wishes *out, Error *error);

typedef struct {
    json_t *questions, *notes;
} Remarks;

/* Something that only the user can tell, by setting `key` of the request, perhaps to one of `choices`. This
 * takes the reference to those, which may be NULL. The spec holds the first choice meanwhile. */
void remarks_ask(Remarks *remarks, const char *key, json_t *choices, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* A decision that may surprise. */
void remarks_note(Remarks *remarks, const char *format, ...) G_GNUC_PRINTF(2, 3);
