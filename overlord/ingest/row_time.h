/* row_time.h: reads each row's time as a timestampSpec says. */
#pragma once

#include "overlord/ingest/sieve.h"
#include "overlord/spec/data_schema.h"

/* `input` is NULL if the records lack the column. Rows without a usable time are rejected, and get 0. */
MUST_USE Status row_times_read(const TimestampSpec *spec, const RecordColumn *input, Sieve *sieve,
                               Arena *arena, int64_t **out, Error *error);
