/* records.h: a batch of input rows, by column, as a format reads them. */
#pragma once

#include "common/base/text/number.h"
#include "common/vector/vector.h"
#include "overlord/format/cell.h"

static inline Text cell_text(const Cell *cell) { return (Text){cell->chars, cell->size}; }
static inline Cell cell_of_text(Text text) {
    return (Cell){.kind = CELL_STRING, .size = (uint32_t)text.size, .chars = text.data};
}

/* Of a cell that is not a list or an object. Null is empty. */
Text cell_spelling(const Cell *cell, char room[NUMBER_TEXT_BYTES]);

typedef enum {
    MEANING_PLAIN,
    MEANING_FOLDER,  /* text from the name of a folder, which may stand for any type */
    MEANING_BOOL,    /* longs, which as strings are "true" and "false" */
    MEANING_INSTANT, /* longs, which are milliseconds since 1970 whatever the timestampSpec says */
    MEANING_FLOAT,   /* these three come as their digits if text is wanted */
    MEANING_DECIMAL, /* with a fraction, and no more digits than a double holds */
    MEANING_WIDE_DECIMAL,
} RecordMeaning;

/* A format that knows a field's type gives `vector`, which is much the faster. Any shape will do: strings
 * should stay coded if the file has a dictionary, and a list of strings is SHAPE_LIST. Strings are valid
 * UTF-8. A dictionary must last, at an address that no other has, until read_split returns; everything else
 * only during the call that hands it over. Anything nested or of mixed types goes in `cells`. */
typedef struct {
    const char *name;
    const Cell *cells; /* one a row, or NULL */
    Vector vector;
    RecordMeaning meaning;
    const char *refined;  /* if set, the timestamp field whose nanoseconds past the millisecond it has */
    const char *obstacle; /* if set, why the format cannot read the field, which is null here */
} RecordColumn;

/* A value that the format could not read. Its row is rejected. */
typedef struct {
    size_t row;
    const char *column, *problem; /* "is not UTF-8" */
} RecordFault;

/* A field that has no column is null in every row. */
typedef struct {
    size_t row_count; /* at most BATCH_ROWS; may be 0 */
    size_t column_count;
    const RecordColumn *columns;
    const int64_t *lines; /* the line on which each row starts; NULL if the format is not text */
    int64_t first_row;    /* otherwise, the number of the first row in its file, from 1 */
    const RecordFault *faults;
    size_t fault_count;
} Records;

/* False only if it is known to be null in all rows. */
bool record_column_has_value(const RecordColumn *input, size_t count);

/* The column's values as cells, however it holds them. */
MUST_USE Status record_column_cells(const RecordColumn *column, size_t row_count, Arena *arena,
                                    const Cell **out, Error *error);

/* Where one thread's rows go. */
typedef struct RecordSink {
    /* Fails if the task must stop, as when too many rows were rejected. */
    Status (*take)(struct RecordSink *sink, const Records *records, Error *error);
    /* Counts a row that cannot be read. A call of `take`, even with no rows, must follow. */
    void (*reject)(struct RecordSink *sink, int64_t line, const char *cause);
} RecordSink;
