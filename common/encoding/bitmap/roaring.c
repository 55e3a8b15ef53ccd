#include "common/encoding/bitmap/roaring.h"

enum { COOKIE_PLAIN = 12346, COOKIE_RUNS = 12347, FEWEST_WITH_OFFSETS = 4 };

void roaring_put(const PageRows *pages, size_t page_count, Buffer *out) {
    /* The form with runs may have none, and has the shorter header. It cannot be empty. */
    if (!page_count) {
        put_uint(out, COOKIE_PLAIN, 8);
        return;
    }
    bool has_offsets = page_count >= FEWEST_WITH_OFFSETS;
    size_t start = out->size, flags = start + 4, keys = flags + (page_count + 7) / 8;
    size_t offsets = keys + 4 * page_count,
           header_bytes = offsets + (has_offsets ? 4 * page_count : 0) - start;
    memset(buffer_extend(out, header_bytes), 0, header_bytes);
    store_u32(out->data + start, (uint32_t)(COOKIE_RUNS | (page_count - 1) << 16));
    for (size_t i = 0; i < page_count; i++) {
        store_u32(out->data + keys + 4 * i, pages[i].page | (pages[i].count - 1) << 16);
        if (has_offsets)
            store_u32(out->data + offsets + 4 * i, (uint32_t)(out->size - start));
        bool is_runs = container_put(pages[i].rows, pages[i].count, out);
        out->data[flags + i / 8] |= is_runs << i % 8;
    }
}

typedef struct {
    size_t count;
    const uint8_t *flags, *keys, *offsets; /* the first and the last may be NULL */
} Header;

static Header header_parse(Cursor *cursor) {
    Header header = {0};
    uint64_t cookie = cursor_uint(cursor, 4);
    if ((cookie & 0xffff) == COOKIE_RUNS) {
        header.count = (cookie >> 16) + 1;
        header.flags = cursor_take(cursor, (header.count + 7) / 8);
    } else if (cursor_require(cursor, cookie == COOKIE_PLAIN)) {
        header.count = cursor_uint(cursor, 4);
    }
    header.keys = cursor_take(cursor, 4 * header.count);
    if (!header.flags || header.count >= FEWEST_WITH_OFFSETS)
        header.offsets = cursor_take(cursor, 4 * header.count);
    return header;
}

static size_t page_at(const Header *header, size_t i) { return load_u16(header->keys + 4 * i); }
static uint32_t row_count_at(const Header *header, size_t i) {
    return load_u16(header->keys + 4 * i + 2) + 1u;
}

static Container next_container(const Header *header, size_t i, Cursor *cursor) {
    return container_parse(cursor, row_count_at(header, i),
                           header->flags && header->flags[i / 8] >> i % 8 & 1);
}

bool roaring_check(Bytes bitmap) {
    Cursor cursor = cursor_of(bitmap);
    Header header = header_parse(&cursor);
    for (size_t i = 0; i < header.count && !cursor.damaged; i++) {
        cursor_require(&cursor,
                       !header.offsets || load_u32(header.offsets + 4 * i) == cursor.at - bitmap.data);
        cursor_require(&cursor, i == 0 || page_at(&header, i - 1) < page_at(&header, i));
        next_container(&header, i, &cursor);
    }
    return cursor_finished(&cursor);
}

size_t roaring_row_count(Bytes bitmap) {
    Cursor cursor = cursor_of(bitmap);
    Header header = header_parse(&cursor);
    size_t total = 0;
    for (size_t i = 0; i < header.count; i++)
        total += row_count_at(&header, i);
    return total;
}

void roaring_add_page_to(Bytes bitmap, size_t page, uint64_t *words) {
    Cursor cursor = cursor_of(bitmap);
    Header header = header_parse(&cursor);
    if (!header.count)
        return;
    /* Pages ascend, so this one is no further in than its number, and exactly there if none is missing. */
    size_t i = MIN(page, header.count - 1);
    while (i > 0 && page_at(&header, i) > page)
        i--;
    if (page_at(&header, i) != page)
        return;
    if (header.offsets)
        cursor_take(&cursor, load_u32(header.offsets + 4 * i) - (size_t)(cursor.at - bitmap.data));
    else
        for (size_t before = 0; before < i; before++)
            next_container(&header, before, &cursor);
    container_add_to(next_container(&header, i, &cursor), words);
}
