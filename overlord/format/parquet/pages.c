#include "overlord/format/parquet/pages.h"

#include <inttypes.h>
#include <libdeflate.h>

#include "common/encoding/compression.h"
#include "overlord/format/parquet/codec.h"
#include "overlord/format/parquet/damage.h"
#include "overlord/input/expansion.h"

/* A header does not tell its size, which statistics can make large. */
enum { USUAL_HEADER_BYTES = 256, MAX_HEADER_BYTES = 16 << 20 };

void pages_clear(Pages *pages) {
    buffer_clear(&pages->fetched);
    buffer_clear(&pages->expanded);
}

void pages_shrink(Pages *pages) {
    buffer_clear(&pages->expanded);
    if (pages->held.data == pages->fetched.data && pages->held.size > pages->ahead_bytes) {
        buffer_clear(&pages->fetched);
        pages->held = (Bytes){0};
    }
}

/* The file from `offset` on: at least `size_bytes`, which lie before the end. What is held is not fetched
 * again. */
static Status fetch(Pages *pages, uint64_t offset, size_t size_bytes, Bytes *out, Error *error) {
    uint64_t passed = offset - pages->held_offset;
    *out = pages->held.data && passed <= pages->held.size
               ? (Bytes){pages->held.data + passed, pages->held.size - passed}
               : (Bytes){0};
    if (out->data && out->size >= size_bytes)
        return STATUS_OK;
    Buffer *buffer = &pages->fetched;
    size_t kept = out->size;
    size_t total = MIN(MAX(size_bytes + USUAL_HEADER_BYTES, pages->ahead_bytes), pages->end - offset);
    buffer->size = pages->held.data == buffer->data ? kept : 0;
    if (buffer->size)
        memmove(buffer->data, out->data, kept);
    kept = buffer->size;
    pages->held = (Bytes){0};
    TRY(room_fit(pages->room, buffer, total, error));
    if (total > kept)
        TRY(pages->file->read(pages->file, offset + kept, total - kept, buffer->data + kept, error));
    *out = pages->held = (Bytes){buffer->data, total};
    pages->held_offset = offset;
    return STATUS_OK;
}

static size_t take_size(const ThriftStruct *parent, int id, bool *valid) {
    int64_t size = thrift_int(parent, id, -1);
    *valid &= size >= 0 && size <= INT32_MAX;
    return *valid ? (size_t)size : 0;
}

static bool parse_header(const ThriftStruct *header, PageHeader *out) {
    enum { KIND = 1, EXPANDED_SIZE, STORED_SIZE, CHECKSUM, FIRST_DETAILS };
    bool valid = true;
    size_t kind = take_size(header, KIND, &valid);
    *out = (PageHeader){.kind = kind <= PAGE_DATA_2 ? kind : PAGE_INDEX, .checksum = -1, .compressed = true};
    out->expanded_bytes = take_size(header, EXPANDED_SIZE, &valid);
    out->stored_bytes = take_size(header, STORED_SIZE, &valid);
    if (thrift_has(header, CHECKSUM))
        out->checksum = (uint32_t)thrift_int(header, CHECKSUM, 0);
    if (out->kind == PAGE_INDEX) /* which readers pass over, like kinds to come */
        return valid;
    ThriftStruct details = thrift_child(header, FIRST_DETAILS + (int)out->kind);
    out->entry_count = take_size(&details, 1, &valid);
    if (out->kind != PAGE_DATA_2) {
        enum { CODING = 2, DEFINITION_CODING, REPETITION_CODING };
        out->coding = thrift_int(&details, CODING, -1);
        out->level_codings[0] = thrift_int(&details, REPETITION_CODING, -1);
        out->level_codings[1] = thrift_int(&details, DEFINITION_CODING, -1);
        return valid;
    }
    enum { CODING = 4, DEFINITION_SIZE, REPETITION_SIZE, COMPRESSED };
    out->coding = thrift_int(&details, CODING, -1);
    out->level_bytes[0] = take_size(&details, REPETITION_SIZE, &valid);
    out->level_bytes[1] = take_size(&details, DEFINITION_SIZE, &valid);
    out->compressed = thrift_int(&details, COMPRESSED, true);
    return valid && out->level_bytes[0] + out->level_bytes[1] <= MIN(out->stored_bytes, out->expanded_bytes);
}

Status pages_next(Pages *pages, PageHeader *out, Error *error) {
    uint64_t offset = pages->next, left = pages->end - offset;
    if (left == 0)
        return error_damaged(error, "the column has fewer values than its footer says");
    Cursor cursor = {.damaged = true};
    ThriftStruct header = {0};
    Bytes bytes = {0};
    for (size_t wanted = 1; cursor.damaged && bytes.size < MIN(left, MAX_HEADER_BYTES);
         wanted = 4 * bytes.size) {
        TRY(fetch(pages, offset, MIN(wanted, left), &bytes, error));
        bytes.size = MIN(bytes.size, left);
        cursor = cursor_of(bytes);
        header = thrift_struct(&cursor);
    }
    size_t header_bytes = bytes.size - cursor.remaining;
    if (!parse_header(&header, out))
        return error_damaged(error, "the page header at byte %" PRIu64 " cannot be read", offset);
    if (out->stored_bytes > left - header_bytes)
        return error_damaged(error, "the page at byte %" PRIu64 " is longer than its column", offset);
    out->offset = offset;
    pages->next = out->end = offset + header_bytes + out->stored_bytes;
    return STATUS_OK;
}

static Runs take_levels(const PageHeader *page, size_t which, uint32_t max_level, Cursor *content) {
    unsigned width = bit_width(max_level);
    size_t size = page->level_bytes[which];
    bool reversed = page->kind == PAGE_DATA && page->level_codings[which] == CODING_BIT_PACKED;
    if (page->kind == PAGE_DATA && max_level) {
        cursor_require(content, reversed || page->level_codings[which] == CODING_RUNS);
        size = reversed ? (page->entry_count * width + 7) / 8 : cursor_uint(content, 4);
    }
    Bytes bytes = {cursor_take(content, size), size};
    return reversed ? runs_of_reversed_bits(bytes, width) : runs_of(bytes, width);
}

static Status split_levels(const Leaf *leaf, const PageHeader *page, PageContent *out, Error *error) {
    Cursor content = cursor_of(out->values);
    out->repetitions = take_levels(page, 0, leaf->max_repetition, &content);
    out->definitions = take_levels(page, 1, leaf->max_definition, &content);
    out->values = (Bytes){content.at, content.remaining};
    return content.damaged ? error_damaged(error, "a page's levels cannot be read") : STATUS_OK;
}

/* The footer's claims have passed the limit on decompressed size. Not every writer gets them right, so a
 * strip may exceed its claim as far as the limit's ratio goes. */
static Status expand(Pages *pages, size_t size_bytes, Bytes *values, Error *error) {
    const Strip *strip = pages->strip;
    if (size_bytes > COMPRESSION_MAX_BYTES)
        return error_set(error, STATUS_LIMIT, "a page decompresses to more than the limit of %d MiB",
                         COMPRESSION_MAX_BYTES >> 20);
    pages->expanded_bytes += size_bytes;
    if (pages->expanded_bytes > MAX(strip->expanded_bytes, expansion_by_ratio(strip->size_bytes)))
        return error_damaged(error, "the column decompresses to far more than its footer says");
    TRY(room_fit(pages->room, &pages->expanded, size_bytes, error));
    TRY(codec_expand(strip->codec, *values, pages->expanded.data, size_bytes, error));
    *values = (Bytes){pages->expanded.data, size_bytes};
    return STATUS_OK;
}

Status pages_open(Pages *pages, const PageHeader *page, PageContent *out, Error *error) {
    *out = (PageContent){0};
    TRY(fetch(pages, page->end - page->stored_bytes, page->stored_bytes, &out->values, error));
    out->values.size = page->stored_bytes;
    if (page->checksum >= 0 && libdeflate_crc32(0, out->values.data, out->values.size) != page->checksum)
        return error_damaged(error, "the page at byte %" PRIu64 " fails its checksum", page->offset);
    if (page->kind == PAGE_DATA_2)
        TRY(split_levels(pages->leaf, page, out, error));
    size_t size = page->expanded_bytes - page->level_bytes[0] - page->level_bytes[1];
    if (page->compressed && pages->strip->codec != CODEC_NONE) {
        TRY(expand(pages, size, &out->values, error));
    } else if (size != out->values.size) {
        return error_damaged(error, "the page at byte %" PRIu64 " is not compressed, but has two sizes",
                             page->offset);
    }
    return page->kind == PAGE_DATA ? split_levels(pages->leaf, page, out, error) : STATUS_OK;
}
