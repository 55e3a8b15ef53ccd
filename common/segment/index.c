#include "common/segment/index.h"

#include "common/encoding/bitmap/roaring.h"
#include "common/segment/format.h"

enum { IDS_PER_START = 64 };

/* Each id's rows, ascending, one id after the other. A row comes as often as it has the id. */
static uint32_t *rows_by_id(const IdList *list, Arena *arena) {
    uint32_t *next = arena_array(arena, uint32_t, list->id_count), total = 0;
    for (size_t id = 0; id < list->id_count; total += list->uses[id++])
        next[id] = total;
    uint32_t *rows = arena_array(arena, uint32_t, total);
    const uint32_t *ids = list->ids, *offsets = list->offsets;
    for (uint32_t row = 0, count = (uint32_t)list->row_count; row < count; row++) {
        if (!offsets)
            rows[next[ids[row]]++] = row;
        else if (offsets[row] == offsets[row + 1])
            rows[next[NULL_ID]++] = row;
        else
            for (size_t i = offsets[row]; i < offsets[row + 1]; i++)
                rows[next[ids[i]]++] = row;
    }
    return rows;
}

/* Cuts ascending rows into pages, dropping repeats, and returns how many pages. */
static size_t cut_into_pages(const uint32_t *rows, size_t count, uint16_t *room, PageRows *pages) {
    size_t page_count = 0;
    for (size_t i = 0; i < count;) {
        uint32_t page = rows[i] / PAGE_ROWS, kept = 0, previous = UINT32_MAX;
        for (; i < count && rows[i] / PAGE_ROWS == page; previous = rows[i++]) {
            room[kept] = (uint16_t)rows[i];
            kept += rows[i] != previous;
        }
        pages[page_count++] = (PageRows){room, kept, page};
        room += kept;
    }
    return page_count;
}

static void bitmaps_put(const IdList *list, Arena *arena, Buffer *out) {
    const uint32_t *rows = rows_by_id(list, arena);
    int64_t *starts = arena_array(arena, int64_t, list->id_count + 1);
    PageRows *pages = arena_array(arena, PageRows, page_count_of(list->row_count));
    uint16_t *room = arena_array(arena, uint16_t, list->row_count + 1);
    g_auto(Buffer) bitmaps = {arena->budget};
    buffer_reserve(&bitmaps, 3 * list->row_count);
    for (size_t id = 0; id < list->id_count; rows += list->uses[id++]) {
        starts[id] = (int64_t)bitmaps.size;
        roaring_put(pages, cut_into_pages(rows, list->uses[id], room, pages), &bitmaps);
    }
    starts[list->id_count] = (int64_t)bitmaps.size;
    packed_put(starts, list->id_count + 1, out);
    buffer_append(out, bitmaps.data, bitmaps.size);
}

static size_t start_count(size_t id_count) { return (id_count - 1 + IDS_PER_START - 1) / IDS_PER_START; }

/* The entries overwrite the rows that they are made from, which are never fewer. */
static void pages_put(const IdList *list, Arena *arena, Buffer *out) {
    uint32_t *entries = rows_by_id(list, arena) + list->uses[NULL_ID], count = 0;
    uint32_t *starts = arena_array(arena, uint32_t, start_count(list->id_count));
    const uint32_t *rows = entries;
    for (size_t id = 1; id < list->id_count; id++) {
        if ((id - 1) % IDS_PER_START == 0)
            starts[(id - 1) / IDS_PER_START] = count;
        uint32_t previous = UINT32_MAX;
        for (const uint32_t *end = rows + list->uses[id]; rows < end; rows++) {
            uint32_t page = *rows / PAGE_ROWS;
            entries[count] = 2 * page;
            count += page != previous;
            previous = page;
        }
        entries[count - 1]++;
    }
    put_uint(out, count, 4);
    packed_put_narrow(starts, start_count(list->id_count), out);
    packed_put_narrow(entries, count, out);
}

void index_put(IndexKind kind, const IdList *list, Arena *arena, Buffer *out) {
    if (kind == INDEX_BITMAPS)
        bitmaps_put(list, arena, out);
    else if (kind == INDEX_PAGES)
        pages_put(list, arena, out);
}

static bool bitmaps_open(Cursor cursor, size_t id_count, Index *out) {
    out->starts = packed_parse(&cursor, id_count + 1);
    out->bitmaps = cursor.at;
    for (size_t id = 0; id < id_count && !cursor.damaged; id++) {
        uint64_t start = (uint64_t)packed_get(&out->starts, id);
        Bytes bitmap = {cursor.at, (uint64_t)packed_get(&out->starts, id + 1) - start};
        cursor_require(&cursor, start == (uint64_t)(cursor.at - out->bitmaps));
        cursor_take(&cursor, bitmap.size);
        cursor_require(&cursor, !cursor.damaged && roaring_check(bitmap));
    }
    return cursor_finished(&cursor);
}

bool index_open(IndexKind kind, Bytes bytes, size_t id_count, Index *out) {
    Cursor cursor = cursor_of(bytes);
    if (kind == INDEX_BITMAPS)
        return bitmaps_open(cursor, id_count, out);
    if (kind == INDEX_PAGES) {
        size_t count = cursor_uint(&cursor, 4);
        out->starts = packed_parse(&cursor, start_count(id_count));
        out->entries = packed_parse(&cursor, count);
        cursor_require(&cursor, count <= 8 * bytes.size + id_count);
    }
    return cursor_finished(&cursor);
}

void index_add_pages(const Index *index, KeyRange ids, size_t page_count, uint64_t *pages) {
    size_t sampled = (size_t)(ids.min - 1) / IDS_PER_START, at = (size_t)packed_get(&index->starts, sampled);
    for (int64_t id = (int64_t)(sampled * IDS_PER_START + 1); id <= ids.max && at < index->entries.count;
         at++) {
        uint64_t entry = (uint64_t)packed_get(&index->entries, at);
        if (id >= ids.min && entry / 2 < page_count)
            bit_set(pages, entry / 2);
        id += (int64_t)(entry % 2);
    }
}
