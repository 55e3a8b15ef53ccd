/* writer.h: writes a segment file, one whole column at a time, from any number of threads.
 *
 *     segment_writer_open(path, row_count, column_count, &writer, error);
 *     segment_writer_add(writer, position, &column, budget, error);      for each column, in any order
 *     segment_writer_finish(writer, arena, &summary, error);
 *
 * A column goes to the file as soon as it is encoded, so its data can be freed when the call returns. */
#pragma once

#include "common/base/time/interval.h"
#include "common/encoding/text/string_table.h"
#include "common/segment/options.h"
#include "common/segment/paths.h"
#include "common/vector/vector.h"

/* Past any of these, the writer returns STATUS_LIMIT. */
enum {
    SEGMENT_MAX_ROWS = 1 << 30,
    SEGMENT_MAX_STRING_BYTES = STRING_MAX_BYTES,
    SEGMENT_MAX_VALUES = 1 << 30,      /* of a multi-value column */
    SEGMENT_MAX_PAGE_VALUES = 1 << 26, /* of the same, in 65,536 consecutive rows */
};

typedef struct {
    const char *name;
    ValueType type; /* sketches, and the documents of a nested type, are its strings */
    ColumnOptions options;
    union {
        const int64_t *longs;
        const double *doubles; /* for a float column, rounded to floats already */
        const uint32_t *ids;   /* 0 is null, and i is strings[i - 1] */
    };
    const uint8_t *nulls; /* of numbers: 1 for a null row, or NULL if there is none */

    /* Distinct, in the order of text_compare. Those that no row uses are left out of the file, so several
     * segments may share one array. */
    const Text *strings;
    size_t string_count;
    /* If not NULL, row r holds ids[offsets[r], offsets[r + 1]), in that order. A row with no value is null.
     * The column is stored as multi-value only if some row has more than one, or with `keeps_lists`. */
    const uint32_t *offsets;
    bool keeps_lists;

    /* If not NULL, row r of the segment is row order[r] of the arrays above, which may have more rows. */
    const uint32_t *order;
} ColumnData;

/* Sorts `strings` in place, drops repeats, and renumbers `ids`, where 0 is null and i is strings[i - 1], to
 * match. After it, ids order rows as their strings do. Returns how many strings are left. */
size_t strings_sort(Text *strings, size_t string_count, uint32_t *ids, size_t id_count, Budget *budget);

typedef struct {
    size_t row_count;
    size_t size_bytes;
    Interval data_interval; /* from the earliest row to just after the latest */
    Schema schema;
} SegmentSummary;

typedef struct SegmentWriter SegmentWriter;

/* `path` appears, or is replaced, when the file is finished. There must be at least one row. */
MUST_USE Status segment_writer_open(const char *path, size_t row_count, size_t column_count,
                                    SegmentWriter **out, Error *error);

void segment_writer_destroy(SegmentWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SegmentWriter, segment_writer_destroy)

/* Thread-safe. Position 0 is TIME_COLUMN, a long without nulls; the rows need not be sorted by it.
 * While it runs it takes from `budget` about twice the column's encoded size; for strings, also 10 bytes for
 * each value, and for each distinct one 32 bytes and twice its text. */
MUST_USE Status segment_writer_add(SegmentWriter *writer, size_t position, const ColumnData *column,
                                   Budget *budget, Error *error);

/* After a nested column, on the same thread: adds the column of one of its paths. After STATUS_LIMIT the file
 * is as before. */
MUST_USE Status segment_writer_add_path(SegmentWriter *writer, size_t position, Text path, PathRole role,
                                        const ColumnData *column, Budget *budget, Error *error);

/* Says that no other path of the column leads to a scalar or an array of scalars, apart from the paths
 * through an array that has PATH_LENGTHS. */
void segment_writer_has_all_paths(SegmentWriter *writer, size_t position);

/* Stores how the rows were ingested, which must stay valid until the writer is finished. */
void segment_writer_set_origin(SegmentWriter *writer, Text json);

/* Once every column is added. It closes the file without syncing it. The schema lives in `arena`. */
MUST_USE Status segment_writer_finish(SegmentWriter *writer, Arena *arena, SegmentSummary *out, Error *error);
