/* footer.h: what the end of a Parquet file says about the columns that a task wants.
 *
 *     "PAR1"   row groups   footer   the footer's size, in 4 bytes   "PAR1"
 *
 * A row group has a *strip* of pages for each leaf. (Parquet says "column chunk"; in Henge a chunk is a span
 * of time.) The statistics are not read: a load takes every row. */
#pragma once

#include "overlord/format/parquet/schema.h"

typedef struct {
    uint64_t offset, size_bytes; /* within the file */
    int64_t entry_count;         /* values, nulls and empty lists */
    int64_t codec;
    uint64_t expanded_bytes; /* what it claims to decompress to */
} Strip;

typedef struct {
    int64_t first_row, row_count; /* in the file, from 0. It has at least one */
    Strip *strips;                /* for each of the schema's leaves */
    uint64_t size_bytes;          /* of those strips */
    uint64_t expanded_bytes;      /* likewise */
} RowGroup;

typedef struct {
    FileSchema schema;
    RowGroup *groups;
    size_t group_count;
    int64_t row_count;
} Footer;

/* Whether the file starts or ends as Parquet does. */
MUST_USE Status file_has_parquet_mark(InputFile *file, bool *marked, Error *error);

MUST_USE Status footer_read(InputFile *file, const ReadRequest *request, bool binary_as_string, Arena *arena,
                            Footer *out, Error *error);
