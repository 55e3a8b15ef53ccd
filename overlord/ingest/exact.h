/* exact.h: tells a number from text that only looks like one. 02134 is a zip code, +4930123 a telephone
 * number, and an id of 20 digits is neither a long nor a double. */
#pragma once

#include "overlord/ingest/sieve.h"
#include "overlord/spec/data_schema.h"

/* As bits. */
typedef enum { FITS_LONG = 1, FITS_DOUBLE = 2 } Fit;

/* The types that would keep all that `text` says. "1.50" fits a double, and "1.0" no long. */
Fit text_fit(Text text);
Fit cell_fit(const Cell *cell);

/* Rejects the rows with a value of which `column`, which is `exact`, has lost something. */
MUST_USE Status exact_check(const RecordColumn *input, const ColumnSpec *column, Sieve *sieve, Arena *arena,
                            Error *error);

/* Rejects the rows with a value that may be a number, with points or commas for marks. */
MUST_USE Status exact_refuse_numbers(const RecordColumn *input, const ColumnSpec *column, Sieve *sieve,
                                     Arena *arena, Error *error);

/* Whether a time has a part finer than a millisecond. It is a number in a unit with `ticks_per_ms`, or if
 * that is 0 a date and a time of day. */
bool time_is_finer_than_ms(Text text, double ticks_per_ms);
