/* shaper.h: turns the records of one split into rows of the load's columns, each with its chunk.
 *
 * In order: the flattenSpec, the time, the transforms and their filter, the intervals, and the columns'
 * types. So a row that is filtered or lies outside the intervals is never rejected for a value that is not
 * needed. */
#pragma once

#include "overlord/format/flatten.h"
#include "overlord/ingest/load.h"

typedef struct {
    /* The batch has the roster's columns, as far as they are known. `chunks` has the start of each row's. */
    Status (*take)(void *context, const Batch *batch, const int64_t *chunks, Error *error);
    void *context;
} RowSink;

/* The sink lives in `arena`. `input_index` and `split_number` place the split among all of the load's. */
RecordSink *shaper_new(Load *load, const char *file, const InputFormat *format, size_t input_index,
                       size_t split_number, RowSink rows, Arena *arena);

/* What a format must read for a shaper, before flattening. */
ReadRequest shaper_request(Load *load, const InputFormat *format, Arena *arena);
