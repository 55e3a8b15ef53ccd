/* roaring.h: Roaring bitmaps in the portable format, read in place one container at a time.
 *
 *   without runs                        with runs
 *   4  12346                            2  12347
 *   4  n: how many containers           2  n - 1
 *                                       ceil(n / 8)  a bit for each container that is runs
 *   4n  page, row count - 1             4n  the same
 *   4n  offset of each container        4n  the same, if n is at least 4
 *       the containers                      the containers
 *
 * A library would first copy them to the heap; a filter wants one page's container OR-ed into its mask. */
#pragma once

#include "common/encoding/bitmap/container.h"

/* The rows of one page. */
typedef struct {
    const uint16_t *rows; /* at least one, ascending and distinct */
    uint32_t count;
    uint32_t page;
} PageRows;

/* The pages ascend. There may be none. */
void roaring_put(const PageRows *pages, size_t page_count, Buffer *out);

/* Whether the functions below may be given these bytes. */
bool roaring_check(Bytes bitmap);

size_t roaring_row_count(Bytes bitmap);

/* Sets the bitmap's rows of one page among MASK_WORDS words. */
void roaring_add_page_to(Bytes bitmap, size_t page, uint64_t *words);
