/* time_guess.h: the ways to spell a time, and how many of a column's values each of them reads. */
#pragma once

#include "overlord/format/records.h"
#include "overlord/parsing/time_patterns.h"

typedef struct {
    const char *format; /* for a timestampSpec */
    TimePatterns patterns;
    double ticks_per_ms; /* of a number since 1970; otherwise 0 */
    bool is_weak; /* much that is no time reads as one: any id of ten digits, or a version such as 1.2.10 */
} TimeSpelling;

typedef struct {
    const TimeSpelling *spelling;
    int64_t hit_count;
    int64_t first, last, earliest, latest;
    uint64_t digest; /* of the times; two spellings that agree on them all are as good as one */
    bool is_finer_than_ms;
} TimeGuess;

/* Zeroed, it is ready for all known spellings. */
typedef struct {
    TimeGuess *items; /* those that still have a chance */
    size_t count;
    int64_t value_count;
    const TimeSpelling *only; /* if set, the one to try, and any number is within its range */
} TimeGuesses;

/* `cell` is not null. Returns whether a task would read it with a spelling that has a chance. */
bool time_guesses_add(TimeGuesses *guesses, const Cell *cell, Arena *arena);

/* Whether it takes both ISO 8601 and milliseconds. */
bool time_spelling_is_mixed(const TimeSpelling *spelling);

/* `format` is that of a timestampSpec. */
MUST_USE Status time_spelling_of(const char *format, Arena *arena, const TimeSpelling **out, Error *error);

/* Whether a spelling that is not weak reads it. */
bool text_is_time(Text text);
