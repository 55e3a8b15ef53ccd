/* locale.h: what ICU knows of languages. The library is loaded on first use, so that a node which never meets
 * a locale pays neither start-up time nor memory for it. A locale is a language tag such as "pt-BR". */
#pragma once

#include "common/base/arena.h"
#include "common/base/status.h"

/* Each list has the short names first and then the long ones. Weeks start on Monday. */
typedef struct {
    const char *eras[2][2], *months[2][12], *days[2][7], *half_days[2][2];
} CalendarNames;

MUST_USE Status locale_calendar_names(const char *locale, Arena *arena, const CalendarNames **out,
                                      Error *error);

/* Threads may share it. */
typedef struct LetterCase LetterCase;

MUST_USE Status locale_letter_case(const char *locale, Arena *arena, const LetterCase **out, Error *error);

enum { LETTER_CASE_GROWTH = 3 };

/* `out` has room for LETTER_CASE_GROWTH times the text. Returns how many bytes it got. */
size_t letter_case_change(const LetterCase *rules, Text text, bool upper, char *out);
