/* sheet.h: where a text format, which finds its values row by row, writes them to hand them on by column. */
#pragma once

#include "overlord/format/format.h"

/* Few enough that the rows' text is still in cache when their cells are converted, and not a power of two,
 * which would put all the cells of a row in one set of the cache. */
enum { SHEET_ROWS = 500 };

typedef struct {
    const ReadRequest *request;
    RecordSink *sink;
    Arena arena;
    Arena values; /* for what cells point to; reset with each batch */
    GHashTable *cells_by_name;
    RecordColumn *columns;
    size_t column_count;
    size_t row; /* the one being written */
    size_t rejected_count;
    int64_t lines[SHEET_ROWS];
} Sheet;

void sheet_init(Sheet *sheet, const ReadRequest *request, RecordSink *sink);
void sheet_clear(Sheet *sheet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sheet, sheet_clear)

/* The cells of a field, all null to begin with, or NULL if the task has no use for it. They stay in place. */
MUST_USE Status sheet_column(Sheet *sheet, Text name, Cell **out, Error *error);

MUST_USE Status sheet_flush(Sheet *sheet, Error *error);

static inline Status sheet_end_row(Sheet *sheet, int64_t line, Error *error) {
    sheet->lines[sheet->row++] = line;
    return sheet->row == SHEET_ROWS ? sheet_flush(sheet, error) : STATUS_OK;
}

/* Ends the rows up to `end_row`, which have one line each from *line on, and erases what a plain reader may
 * have left in the next. */
MUST_USE Status sheet_end_plain_rows(Sheet *sheet, size_t end_row, int64_t *line, Error *error);

/* Instead of sheet_end_row: forgets the row's cells, and counts it as rejected. */
MUST_USE Status sheet_reject_row(Sheet *sheet, int64_t line, Error *error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* For a malformed `record` that may have swallowed others: if it has several lines, this fails whatever
 * maxParseExceptions allows. Otherwise it is sheet_reject_row. */
MUST_USE Status sheet_reject_record(Sheet *sheet, const char *file, int64_t line, Text record,
                                    const char *problem, Error *error);
