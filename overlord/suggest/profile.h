/* profile.h: what the values of one column have shown, and the dimension that loses none of them. */
#pragma once

#include "common/catalog/model/declaration.h"
#include "overlord/suggest/time_guess.h"
#include "overlord/suggest/wishes.h"

/* The ways to read text as numbers: 1234.5, 1,234.5, 1234,5 and 1.234,5. */
typedef enum {
    NOTATION_PLAIN,
    NOTATION_GROUPED,
    NOTATION_COMMA,
    NOTATION_COMMA_GROUPED,
    NOTATION_COUNT
} Notation;

/* Zeroed, with a name, it is ready. */
typedef struct {
    const char *name;
    bool is_untyped; /* its format or its folder has only text, which may therefore be numbers */
    RecordMeaning meaning;
    const char *refined, *unreadable; /* a RecordColumn's `refined` and `obstacle` */
    int64_t value_count, number_count;
    const char *example;
    bool has_nested;
    bool has_stray_value;             /* in a row without a time, so that it had no say in the type */
    bool has_comma;                   /* in what may be a number */
    unsigned misfits[NOTATION_COUNT]; /* the Fit bits that some value lacks */
    const char *obstacle;             /* the first value that is no plain number */
    const char *null_word;            /* such as NA, if it stands among numbers */
    TimeGuesses times;
} Profile;

/* Takes what the format says about the column, before each batch of it. */
void profile_describe(Profile *profile, const RecordColumn *column, Arena *arena);

/* A batch passes both. The first sets has_time[row] where the column has what may be the row's time. A row
 * without any, such as a line of totals, will be rejected, so the second passes over it unless that is NULL.
 */
void profile_add_times(Profile *profile, const Cell *cells, size_t row_count, Arena *arena, bool *has_time);
void profile_add_types(Profile *profile, const Cell *cells, size_t row_count, const bool *has_time,
                       Arena *arena);

typedef struct {
    const Wishes *wishes;
    Remarks *remarks;
    bool saw_all;          /* rows */
    const char *delimiter; /* NULL unless the format has one */
    bool is_parquet;
    const Declaration *table; /* NULL unless the datasource has one */
    Schema stored;            /* the columns that the datasource has so far */
    /* What some column leaves no doubt about. */
    bool shows_decimal_comma, shows_decimal_point, shows_grouping_comma;
} Typing;

/* For every column, before the first dimension is made. */
void typing_learn(Typing *typing, const Profile *profile);

/* Returns a new entry of a dimensionsSpec, and adds to `transforms` what that needs. */
json_t *profile_dimension(const Profile *profile, const Typing *typing, json_t *transforms);

/* As Druid's expressions quote a field, or with `quote` ' a string. Free it with g_free. */
char *expression_quote(const char *text, char quote);
