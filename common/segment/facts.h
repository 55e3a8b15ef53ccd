/* facts.h: how a segment's columns are stored, for people and for metadata queries. */
#pragma once

#include "common/segment/column.h"
#include "common/segment/options.h"

/* The numbers are stored in segments: add at the end. */
typedef enum {
    INDEX_NONE,
    INDEX_BITMAPS, /* for each string, the rows that have it */
    INDEX_PAGES,   /* for each string, the pages that have it */
    INDEX_COUNT,
} IndexKind;

typedef struct {
    ColumnOptions options; /* as the user chose them */
    /* What was used, joined by "+" where it varies: "bitpack+rle", "none+lz4". */
    const char *encodings, *compressions;
    const char *dictionary_form; /* of strings: "whole", "prefix", "prefix+symbols", "prefix+zstd", ... */
    IndexKind index;
    size_t page_bytes, dictionary_bytes, index_bytes;
    size_t total_bytes;
    size_t raw_bytes;   /* 8 for each long or double, 4 for each float, and the bytes of each row's strings */
    size_t cardinality; /* of strings, with null if a row is null; 0 for numbers */
    size_t null_count;
    Value min, max; /* of the values that are not null, or null if there are none */
    Text origin;    /* of TIME_COLUMN: as given to segment_writer_set_origin, or empty */
} ColumnFacts;

/* Reads no page. The texts live in `arena` or in the segment. */
ColumnFacts column_facts(const Column *column, Arena *arena);

/* The same for people to read, such as "auto (bitpack+rle)". */
typedef struct {
    const char *type, *encoding, *compression;
    const char *index; /* NULL for none */
} ColumnWords;

ColumnWords column_words(const SchemaColumn *schema, const ColumnFacts *facts, Arena *arena);

/* Whether it is a column of longs, or of arrays of them, of which a double would round some. */
bool column_has_wide_longs(const Column *column);

/* The rows of a string as a portable Roaring bitmap, or no bytes if the column has no bitmaps. */
Bytes column_bitmap(const Column *column, uint32_t id);
