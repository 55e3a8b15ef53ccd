/* span.h: reads consecutive rows of one row group, and hands them on in batches. */
#pragma once

#include "overlord/format/parquet/leaf_reader.h"

/* The pages of one strip that hold a span's rows, and the start of the next row. */
typedef struct {
    PageMark start;
    uint64_t end;
    Bytes fetched; /* all of them, if they are at hand already */
} SpanPages;

typedef struct {
    const RowGroup *group;
    int64_t start_row, end_row; /* within the group */
    SpanPages *pages;           /* for each leaf */
} Span;

/* What the spans of one split share. */
typedef struct {
    InputFile *file;
    const FileSchema *schema;
    size_t fetch_bytes; /* how much of the file to hold at once, for all leaves together */
    size_t batch_bytes; /* about how large a batch may be */
    Room *room;
    Arena *lasting; /* for dictionaries */
    RecordSink *sink;
} SpanReading;

MUST_USE Status span_read(const SpanReading *reading, const Span *span, Error *error);

/* Says where in the file an error about a leaf arose. */
Status error_in_leaf(Error *error, const InputFile *file, const Leaf *leaf);
