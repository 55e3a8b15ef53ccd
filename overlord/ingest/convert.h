/* convert.h: gives input values the type of their column, and rejects the rows for which that would change
 * what a value means. */
#pragma once

#include "common/base/number.h"
#include "overlord/ingest/sieve.h"
#include "overlord/spec/data_schema.h"

/* A scalar as a string. A number is written in `room`. */
Text cell_spelling(const Cell *cell, char room[NUMBER_TEXT_BYTES]);

/* The value of a rejected row is null. A column with no value at all may come out as a constant null. */
MUST_USE Status convert_column(const RecordColumn *input, const ColumnSpec *column, Sieve *sieve,
                               Arena *arena, Vector *out, Error *error);
