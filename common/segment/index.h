/* index.h: where each id of a string column occurs. Private to this folder. P is packed.h.
 *
 *   bitmaps  P where each id's bitmap starts, and where the last ends; then the Roaring bitmaps
 *   pages    4: how many entries; P the first entry of ids 1, 65, 129, ...; P the entries
 *
 * An entry is twice the number of a page that has the id, plus 1 if it is the id's last. A nearly unique
 * string thus costs about five bits, where its bitmap would take eleven bytes. */
#pragma once

#include "common/encoding/text/string_table.h"
#include "common/segment/facts.h"

/* A string column's ids, in row order. */
typedef struct {
    size_t row_count;
    const uint32_t *ids;
    const uint32_t *offsets; /* as in ColumnData, from 0; NULL if each row has one id */
    size_t id_count;         /* with NULL_ID */
    const uint32_t *uses;    /* how often each id occurs; an empty row counts as NULL_ID */
} IdList;

/* `arena` is for working memory. */
void index_put(IndexKind kind, const IdList *list, Arena *arena, Buffer *out);

typedef struct {
    Packed starts;
    Packed entries;
    const uint8_t *bitmaps;
} Index;

bool index_open(IndexKind kind, Bytes bytes, size_t id_count, Index *out);

/* The bitmaps of some ids, back to back. */
static inline Bytes index_bitmaps(const Index *index, KeyRange ids) {
    size_t start = (size_t)packed_get(&index->starts, (size_t)ids.min);
    return (Bytes){index->bitmaps + start, (size_t)packed_get(&index->starts, (size_t)ids.max + 1) - start};
}

static inline Bytes index_bitmap(const Index *index, int64_t id) {
    return index_bitmaps(index, (KeyRange){id, id});
}

/* Sets the bit of each page that has one of the ids, which are above NULL_ID. */
void index_add_pages(const Index *index, KeyRange ids, size_t page_count, uint64_t *pages);
