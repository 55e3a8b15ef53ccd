/* leaf_reader.h: reads the entries of one leaf in one row group, as vectors that never span two pages.
 *
 * That way plain strings stay where the page has them, and strings from a dictionary stay ids. */
#pragma once

#include "overlord/format/parquet/values.h"

/* A place in a strip at which reading can start. */
typedef struct {
    uint64_t offset, end; /* of a page */
    int64_t entry_count;  /* before that page */
    int64_t row_count;    /* that start before it */
} PageMark;

/* The caller sets the first three fields. */
typedef struct {
    Pages pages;
    Arena *lasting;       /* for the dictionary */
    int64_t entries_left; /* in the pages to come */

    size_t left; /* entries in the open page */
    PageContent content;
    Values values;
    const struct PageDictionary *dictionary;
} LeafReader;

void leaf_reader_clear(LeafReader *reader);

/* How many entries the next read may take, which is 0 only at the strip's end. This opens the next page if
 * need be, and then the vectors of the last one are no longer valid. */
MUST_USE Status leaf_reader_available(LeafReader *reader, size_t *count, Error *error);

typedef struct {
    Vector values; /* one an entry: flat, or coded strings. See logical.h for the types */
    /* NULL if all repetitions are 0, and if all definitions are the highest. */
    const uint32_t *repetitions, *definitions;
    const uint32_t *nanos; /* of timestamps, past their milliseconds; NULL if all are 0 */
} Entries;

MUST_USE Status leaf_reader_read(LeafReader *reader, size_t count, Arena *arena, Entries *out, Error *error);

/* Moves to the start of the row after the next `row_count` that start. Resets `scratch`. */
MUST_USE Status leaf_reader_pass(LeafReader *reader, int64_t row_count, Arena *scratch, Error *error);

/* Moves `mark` on to the page in which `row` starts. Only for a leaf in a list does that take more than
 * the pages' headers, but small pages are fetched whole, `stride_bytes` at a time. */
MUST_USE Status page_mark_advance(Pages *pages, int64_t row, size_t stride_bytes, PageMark *mark,
                                  Error *error);
