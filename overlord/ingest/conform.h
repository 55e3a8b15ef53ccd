/* conform.h: gives input values the declared type of their column, and rejects the rows that it cannot hold.
 */
#pragma once

#include "overlord/ingest/convert.h"

/* Like convert_column, for a column that is `declared`. `input` is NULL if the records lack it. */
MUST_USE Status conform_column(const RecordColumn *input, const ColumnSpec *column, Sieve *sieve,
                               Arena *arena, Vector *out, Error *error);
