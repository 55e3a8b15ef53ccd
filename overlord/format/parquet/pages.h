/* pages.h: fetches a strip's pages in turn, checks them and decompresses them.
 *
 *     version 1   header   compressed: repetition levels, definition levels, values
 *     version 2   header   repetition levels, definition levels   compressed: values
 *
 * A dictionary page, if there is one, comes first. READ_SLACK_BYTES follow all bytes that are handed out. */
#pragma once

#include "overlord/format/parquet/footer.h"
#include "overlord/format/parquet/runs.h"
#include "overlord/input/room.h"

/* Parquet's numbers. */
typedef enum {
    CODING_PLAIN,
    CODING_OLD_DICTIONARY = 2,
    CODING_RUNS,
    CODING_BIT_PACKED,
    CODING_DELTA,
    CODING_DELTA_LENGTHS,
    CODING_DELTA_PREFIXES,
    CODING_DICTIONARY,
    CODING_BYTE_STREAMS,
    CODING_ALP,
} Coding;

typedef struct {
    enum { PAGE_DATA, PAGE_INDEX, PAGE_DICTIONARY, PAGE_DATA_2 } kind;
    uint64_t offset, end; /* in the file, with the header */
    size_t stored_bytes, expanded_bytes;
    int64_t checksum; /* negative for none */
    size_t entry_count;
    int64_t coding;
    bool compressed;
    int64_t level_codings[2]; /* version 1: for repetition and definition */
    size_t level_bytes[2];    /* version 2 */
} PageHeader;

static inline bool page_has_rows(const PageHeader *page) {
    return page->kind == PAGE_DATA || page->kind == PAGE_DATA_2;
}

/* Valid until the next call on its Pages. */
typedef struct {
    Runs repetitions, definitions; /* where the leaf has them */
    Bytes values;
} PageContent;

/* The caller sets the first group of fields. */
typedef struct {
    InputFile *file;
    const Leaf *leaf;
    const Strip *strip;
    Room *room;
    uint64_t next, end; /* the pages to read */
    size_t ahead_bytes; /* the least that one read fetches */

    Bytes held; /* a stretch of the file, in `fetched` or set by the caller */
    uint64_t held_offset;
    Buffer fetched, expanded;
    uint64_t expanded_bytes; /* of all pages so far */
} Pages;

void pages_clear(Pages *pages);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pages, pages_clear)

/* Gives up the memory that only the last page needed. */
void pages_shrink(Pages *pages);

/* Reads the header of the next page, which must exist, and moves past that page. */
MUST_USE Status pages_next(Pages *pages, PageHeader *out, Error *error);

MUST_USE Status pages_open(Pages *pages, const PageHeader *page, PageContent *out, Error *error);
