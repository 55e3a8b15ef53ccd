/* reader.h: one worker's way from a scan's reads to the columns of the segment that it is in. */
#pragma once

#include "common/exec/scan/conversion.h"
#include "common/segment/column.h"
#include "common/vector/memo.h"

typedef struct {
    uint64_t visit;       /* the reader's for which the rest holds */
    size_t place;         /* of the column in the last segment that had it */
    const Column *column; /* NULL if the segment has none */
    ColumnReader *reader;
    Memos memos;
    const Dictionary *memo;               /* of the column's strings, from its first read on */
    Conversion *conversion, *conversions; /* for this segment or NULL, and for all so far */
} Source;

typedef struct {
    const ScanPlan *scan;
    Arena *home;
    const Segment *segment;
    Arena *segment_arena;
    uint64_t visit;  /* counts the segments entered */
    Source *sources; /* one for each read */
    const Column *time;
    ColumnReader *time_reader;
    int64_t first_position;
    const char *misfit; /* a column that was not as the plan says, and has been read as absent */
} SegmentReader;

SegmentReader segment_reader_new(Arena *home, const ScanPlan *scan);

static inline int64_t row_position(uint32_t label, size_t row) {
    return (int64_t)((uint64_t)label << 32 | row);
}

/* What it needs for the segment comes from `arena`. `label` becomes the high half of its positions. */
void segment_reader_enter(SegmentReader *reader, const Segment *segment, uint32_t label, Arena *arena);

/* For segments that it is about to enter, the columns that it needed in the last one. */
void segment_reader_prefetch(const SegmentReader *reader, const Segment *const *segments, size_t count);

/* A column is looked for when it is first needed, which in a segment without a matching row is never. */
Source *segment_reader_source(SegmentReader *reader, size_t index);

/* Fails if there was a misfit. Due before any outcome of the reading is used. */
MUST_USE Status segment_reader_check(const SegmentReader *reader, Error *error);

/* Whether the read is a stored column of just the plan's type, so that its keys mean what the plan's do. */
bool segment_reader_has_keys(SegmentReader *reader, size_t read);

MUST_USE Status segment_reader_read(SegmentReader *reader, size_t read, size_t page, Rows rows, Arena *arena,
                                    Vector *out, Error *error);

static inline uint32_t rows_at(Rows rows, size_t index) {
    return rows.list ? rows.list[index] : rows.start + (uint32_t)index;
}

static inline Rows rows_part(Rows rows, uint32_t first, uint32_t count) {
    return rows.list ? (Rows){rows.list + first, 0, count} : (Rows){NULL, rows.start + first, count};
}
