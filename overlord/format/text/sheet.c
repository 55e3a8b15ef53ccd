#include "overlord/format/text/sheet.h"

#include <inttypes.h>

#include "overlord/format/text/text.h"

static Cell *add_column(Sheet *sheet, const char *name) {
    Cell *cells = arena_zeroed(&sheet->arena, Cell, SHEET_ROWS);
    arena_append(&sheet->arena, sheet->columns, sheet->column_count, (RecordColumn){name, cells});
    g_hash_table_insert(sheet->cells_by_name, (void *)name, cells);
    return cells;
}

void sheet_init(Sheet *sheet, const ReadRequest *request, RecordSink *sink) {
    *sheet = (Sheet){.request = request,
                     .sink = sink,
                     .arena.budget = request->budget,
                     .values.budget = request->budget,
                     .cells_by_name = g_hash_table_new(g_str_hash, g_str_equal)};
    for (size_t i = 0; i < request->fields.count; i++)
        add_column(sheet, request->fields.items[i]);
}

void sheet_clear(Sheet *sheet) {
    g_clear_pointer(&sheet->cells_by_name, g_hash_table_destroy);
    arena_clear(&sheet->values);
    arena_clear(&sheet->arena);
}

Status sheet_column(Sheet *sheet, Text name, Cell **out, Error *error) {
    *out = NULL;
    if (name.size && memchr(name.data, '\0', name.size))
        return sheet->request->discovers
                   ? error_set(error, STATUS_INVALID, "the name of a field has a NUL after \"%.100s\"",
                               name.data)
                   : STATUS_OK;
    *out = g_hash_table_lookup(sheet->cells_by_name, arena_string(&sheet->values, name));
    if (*out || !sheet->request->discovers)
        return STATUS_OK;
    if (sheet->column_count >= INPUT_MAX_COLUMNS)
        return error_set(error, STATUS_LIMIT, "the input has more fields than the limit of %d",
                         INPUT_MAX_COLUMNS);
    *out = add_column(sheet, arena_string(&sheet->arena, name));
    return STATUS_OK;
}

static void erase_rows(Sheet *sheet, size_t start, size_t count) {
    for (size_t c = 0; c < sheet->column_count; c++)
        memset((Cell *)sheet->columns[c].cells + start, 0, count * sizeof(Cell));
}

Status sheet_flush(Sheet *sheet, Error *error) {
    Records records = {sheet->row, sheet->column_count, sheet->columns, sheet->lines};
    TRY(sheet->sink->take(sheet->sink, &records, error));
    erase_rows(sheet, 0, sheet->row);
    sheet->row = sheet->rejected_count = 0;
    arena_reset(&sheet->values);
    return STATUS_OK;
}

Status sheet_end_plain_rows(Sheet *sheet, size_t end_row, int64_t *line, Error *error) {
    for (; sheet->row < end_row; sheet->row++)
        sheet->lines[sheet->row] = (*line)++;
    if (end_row == SHEET_ROWS)
        return sheet_flush(sheet, error);
    erase_rows(sheet, end_row, 1);
    return STATUS_OK;
}

Status sheet_reject_row(Sheet *sheet, int64_t line, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    sheet->sink->reject(sheet->sink, line, cause);
    erase_rows(sheet, sheet->row, 1);
    return ++sheet->rejected_count == SHEET_ROWS ? sheet_flush(sheet, error) : STATUS_OK;
}

Status sheet_reject_record(Sheet *sheet, const char *file, int64_t line, Text record, const char *problem,
                           Error *error) {
    record = text_trim(record);
    int64_t more_lines = text_count_lines(record);
    if (more_lines == 0)
        return sheet_reject_row(sheet, line, error, "%s: %.*s", problem, TEXT_SHOWN(record));
    /* An earlier row may be at fault too. Flushing them frees the sheet's values, where `problem` may lie. */
    g_autofree char *cause = g_strdup_printf("%s: %.*s", problem, TEXT_SHOWN(record));
    TRY(sheet_flush(sheet, error));
    error_format(error, STATUS_INVALID, "%s, line %" PRId64 ": %s", file, line, cause);
    return error_hint(
        error, "The record runs on to line %" PRId64 " and may hold other rows, so it cannot be left out.",
        line + more_lines);
}
