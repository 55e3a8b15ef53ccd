/* format.h: the frame of a segment file and its directory, as the writer and the reader share them.
 * Private to this folder. docs/storage-format.md has every byte.
 *
 *   size  field
 *   8     magic
 *   4     format version
 *         the columns, back to back, in any order. Each is its pages, its dictionary and its index
 *         the directory, in msgpack
 *   8     the directory's size
 *   8     its checksum
 *   8     magic
 */
#pragma once

#include "common/base/pack.h"
#include "common/encoding/integer/block.h"
#include "common/segment/column.h"
#include "common/segment/facts.h"
#include "common/segment/index.h"
#include "common/segment/paths.h"

#define SEGMENT_MAGIC "HENGESEG"

enum {
    SEGMENT_FORMAT_VERSION = 1,
    MAGIC_BYTES = 8,
    HEADER_BYTES = MAGIC_BYTES + 4,
    TRAILER_BYTES = 16 + MAGIC_BYTES
};

/* A run of bytes with a checksum of its own. */
typedef struct {
    Bytes bytes; /* the writer fills in only the size */
    uint64_t checksum;
} Part;

uint64_t checksum_of(Bytes bytes);

/* Before compression, a page holds:
 *
 *   numbers      the null rows as a row set, if some are; a block of integers, unless all are null
 *   strings      a block of ids
 *   multi-value  a block of how many ids each row has; then the ids, in blocks of PAGE_ROWS */
typedef struct {
    Part part;
    Compression compression;
    size_t expanded_bytes;
    size_t null_count;
    KeyRange bounds;    /* of the integers that stand for values other than null; min > max if none does */
    unsigned scale;     /* of floats and doubles */
    size_t value_count; /* of a multi-value page */
    KeyRange keys;      /* the bounds as keys; derived, not stored */
} Page;

struct Column {
    Dictionary dictionary; /* first, so that its lookup finds the column */
    SchemaColumn schema;
    ColumnOptions options;
    size_t row_count, page_count;
    size_t offset; /* in the file */
    Page *pages;
    size_t text_bytes; /* of all rows' strings */
    Part strings_part, index_part;
    IndexKind index_kind;
    Text origin; /* the first column holds the segment's */

    /* A nested column has columns for its paths, each of which has a path and a role. */
    Column *paths;
    size_t path_count;
    bool has_all_paths;
    Text path;
    PathRole role;

    /* Derived when the file is opened. */
    StringTable strings;
    Index index;
    KeyStatistics statistics;
    unsigned layouts; /* a bit for each that a page has */
};

static inline size_t page_count_of(size_t row_count) { return (row_count + PAGE_ROWS - 1) / PAGE_ROWS; }

static inline uint32_t page_rows(size_t row_count, size_t page) {
    return (uint32_t)MIN(row_count - page * PAGE_ROWS, PAGE_ROWS);
}

size_t column_size_bytes(const Column *column); /* with its paths */

/* Whether it may be a segment's first column, and if so, the span of its times. */
bool column_holds_times(const Column *column);
Interval column_interval(const Column *time);

void directory_put(const Column *columns, size_t column_count, Buffer *out);

/* `body` is the file up to the directory. The parts that come out lie within it and cover it, and their
 * numbers are in range; their bytes are unchecked. */
MUST_USE Status directory_parse(Bytes directory, Bytes body, Arena *arena, Column **columns,
                                size_t *column_count, Error *error);

/* Checks the checksums and the structure of a parsed column, and fills in what is derived. */
MUST_USE Status column_open(Column *column, Arena *scratch, Error *error);

/* How the options apply to the blocks of a column: those of its numbers, or of its ids. */
Layout encoding_layout(Encoding encoding, ValueType type);
