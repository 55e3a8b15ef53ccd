/* values.h: decodes the values of one page, in any of Parquet's encodings, to their physical type. */
#pragma once

#include "overlord/format/parquet/alp.h"
#include "overlord/format/parquet/pages.h"

/* Values without nulls. They may point into the page. */
typedef union {
    const uint8_t *numbers; /* unaligned, `width` bytes each */
    uint32_t *codes;        /* booleans, or the ids of a dictionary */
    Text *texts;            /* where leaf_stores_bytes. They ascend in one stretch of memory */
} Stored;

typedef struct {
    const Leaf *leaf;
    const struct Decoder *decoder;
    size_t most_at_once;   /* for each read, so that shared prefixes expand to a bounded size */
    uint64_t shared_bytes; /* what those add to the page's size */
    Cursor input;
    Runs runs;
    Deltas deltas, prefixes;
    Alp alp;
    size_t at, count; /* where the encoding tells how many there are */
    Buffer previous;
} Values;

static inline void values_clear(Values *values) { buffer_clear(&values->previous); }

/* `values` is zeroed, or has read an earlier page. */
MUST_USE Status values_open(Values *values, const Leaf *leaf, const PageHeader *page, Bytes bytes, Room *room,
                            Error *error);

bool values_are_ids(const Values *values);

MUST_USE Status values_read(Values *values, size_t count, Arena *arena, Stored *out, Error *error);

/* Resets `scratch`. */
MUST_USE Status values_pass(Values *values, size_t count, Arena *scratch, Error *error);

/* After the page's last entry: fails if the encoding shows that there were more values. */
MUST_USE Status values_finish(const Values *values, Error *error);
