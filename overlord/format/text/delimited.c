/* CSV and TSV input. As in Druid, TSV has no quotes, unless its header shows that it does. */
#include "overlord/format/json_shim.h"
#include "overlord/format/text/escapes.h"
#include "overlord/format/text/header.h"
#include "overlord/format/text/plain.h"
#include "overlord/format/text/sheet.h"
#include "overlord/format/text/text.h"

typedef struct {
    Dialect dialect;
    bool delimiter_given;
    Text list_delimiter;
    Names columns;
    bool has_header;
    int64_t skipped_lines;
    bool parses_numbers;
    Backslashes backslashes;
} Delimited;

static Status parse_delimiter(const Field *format, const char *key, const char *fallback, Text *out,
                              Error *error) {
    TRY(field_optional_string(format, key, &fallback, error));
    *out = text_of(fallback);
    if (out->size && out->size <= 16 && !strpbrk(fallback, "\r\n\""))
        return STATUS_OK;
    Field field = field_child(format, key);
    return field_mismatch(&field, "1 to 16 bytes without a line break or a quote", error);
}

static Status parse_delimited(SpecParser *parser, const Field *format, const char *delimiter, bool quotes,
                              const void **options, Error *error) {
    Delimited *delimited = arena_new(parser->arena, Delimited);
    *options = delimited;
    delimited->dialect.quotes = quotes;
    delimited->delimiter_given = field_has(format, "delimiter");
    TRY(parse_delimiter(format, "delimiter", delimiter, &delimited->dialect.delimiter, error));
    TRY(parse_delimiter(format, "listDelimiter", "\x01", &delimited->list_delimiter, error));
    TRY(spec_names(parser, format, "columns", &delimited->columns, error));
    header_name_blanks(delimited->columns, parser->arena);
    TRY(field_optional_bool(format, "hasHeaderRow", &delimited->has_header, error));
    TRY(field_optional_bool(format, "findColumnsFromHeader", &delimited->has_header, error));
    TRY(field_optional_long(format, "skipHeaderRows", 0, 1000, &delimited->skipped_lines, error));
    TRY(field_optional_bool(format, "tryParseNumbers", &delimited->parses_numbers, error));
    Field backslashes = field_child(format, "backslashes");
    size_t index = BACKSLASHES_LITERAL;
    if (field_present(&backslashes))
        TRY(field_choose(&backslashes, "reading of backslashes", backslashes_names, &index, error));
    delimited->backslashes = (Backslashes)index;
    if (text_equal(delimited->dialect.delimiter, delimited->list_delimiter))
        return field_error(format, error, STATUS_INVALID, "the delimiter and the listDelimiter are the same");
    if (!delimited->has_header && delimited->columns.count == 0)
        return field_error(format, error, STATUS_INVALID, "missing columns or findColumnsFromHeader");
    if (delimited->columns.count > INPUT_MAX_COLUMNS)
        return field_error(format, error, STATUS_LIMIT, "more columns than the limit of %d",
                           INPUT_MAX_COLUMNS);
    return STATUS_OK;
}

static Status parse_csv(SpecParser *parser, const Field *format, const void **options, Error *error) {
    return parse_delimited(parser, format, ",", true, options, error);
}

static Status parse_tsv(SpecParser *parser, const Field *format, const void **options, Error *error) {
    return parse_delimited(parser, format, "\t", false, options, error);
}

typedef struct {
    Delimited format; /* with this file's delimiter and columns */
    const ReadRequest *request;
    const char *name;
    TextFile *file;
    Header header;
} DelimitedReader;

static Status open_delimited(const void *options, InputFile *file, const ReadRequest *request, Arena *arena,
                             void **out, Error *error) {
    DelimitedReader *reader = *out = arena_new(arena, DelimitedReader);
    *reader = (DelimitedReader){*(const Delimited *)options, request, file->name};
    Delimited *format = &reader->format;
    TRY(text_file_open(file, request, arena, &reader->file, error));
    Text head = text_file_head(reader->file), rest = head;
    for (int64_t i = 0; i < format->skipped_lines; i++)
        text_take_line(&rest);
    Header header = {format->columns};
    if (format->has_header)
        TRY(header_find(rest, file->name, request, !format->delimiter_given, &format->dialect, arena, &header,
                        error));
    format->columns = header.columns;
    reader->header = header;
    return text_file_skip(reader->file, head.size - rest.size + header.size_bytes, error);
}

static Status next_delimited_split(void *context, Split *split, bool *found, Error *error) {
    DelimitedReader *reader = context;
    return text_file_next(reader->file, fields_cut, &reader->format.dialect, split, found, error);
}

/* Spreadsheets end rows with delimiters, and save empty rows as delimiters alone. */
static bool all_blank(const Cell *fields, size_t start, size_t end) {
    for (size_t i = start; i < end; i++)
        if (text_trim(cell_text(&fields[i])).size)
            return false;
    return true;
}

/* The delimiter must not be part of a number. */
static bool is_plain(const Dialect *dialect) {
    char delimiter = dialect->delimiter.data[0];
    return dialect->delimiter.size == 1 && !dialect->skips_spaces && !g_ascii_isalnum(delimiter) &&
           !strchr("+-.", delimiter);
}

static Status read_plain_lines(const Dialect *dialect, const PlainColumn *columns, size_t column_count,
                               FieldCursor *cursor, Patience *patience, Sheet *sheet, Error *error) {
    Text text = {cursor->at, (size_t)(cursor->end - cursor->at)};
    for (size_t end_row = SHEET_ROWS; end_row == SHEET_ROWS; cursor->at = text.data) {
        end_row = ISA_PICK(plain_kernels)
                      ->read_fields(columns, column_count, dialect->delimiter.data[0], dialect->quotes, &text,
                                    sheet->row, SHEET_ROWS);
        patience_note(patience, end_row - sheet->row);
        TRY(sheet_end_plain_rows(sheet, end_row, &cursor->line, error));
    }
    return STATUS_OK;
}

static Status read_delimited_split(void *context, const Split *split, RecordSink *sink, Error *error) {
    const DelimitedReader *reader = context;
    const Delimited *format = &reader->format;
    g_auto(Sheet) sheet;
    sheet_init(&sheet, reader->request, sink);
    size_t column_count = format->columns.count, room = column_count + INPUT_MAX_COLUMNS;
    PlainColumn *columns = arena_array(&sheet.arena, PlainColumn, column_count);
    for (size_t c = 0; c < column_count; c++) {
        columns[c].is_number = names_contain(reader->request->number_fields, format->columns.items[c]);
        TRY(sheet_column(&sheet, text_of(format->columns.items[c]), &columns[c].cells, error));
    }

    Text text = text_of_bytes(buffer_bytes(&split->content));
    bool all_valid = utf8_is_valid(text.data, text.size);
    bool refines = format->parses_numbers || memchr(text.data, format->list_delimiter.data[0], text.size);
    Cell *fields = arena_array(&sheet.arena, Cell, room);
    Text header = reader->header.record;
    bool has_header = header.size && memmem(text.data, text.size, header.data, header.size);
    bool unescapes = format->backslashes == BACKSLASHES_ESCAPES ||
                     (format->backslashes != BACKSLASHES_LITERAL && memchr(text.data, '\\', text.size));
    bool may_be_plain =
        all_valid && !refines && !unescapes && !has_header && column_count && is_plain(&format->dialect);
    Patience patience = {0};
    for (FieldCursor cursor = {text.data, text.data + text.size, split->first_line};
         cursor.at < cursor.end;) {
        if (may_be_plain && patience_tries(&patience))
            TRY(read_plain_lines(&format->dialect, columns, column_count, &cursor, &patience, &sheet, error));
        if (cursor.at == cursor.end)
            break;
        FieldCursor start = cursor;
        size_t count = fields_read(&format->dialect, &cursor, fields, room, &sheet.values);
        Text record = {start.at, (size_t)(cursor.at - start.at)};
        const char *problem = g_steal_pointer(&cursor.problem);
        if (!all_valid && !utf8_is_valid(record.data, record.size))
            problem = "the text is not UTF-8 (save the file in that encoding)";
        if (has_header && header_is_repeated_by(&reader->header, record)) {
            reader->request->note(reader->request->context, "A file repeats its header, which was skipped.");
        } else if (G_UNLIKELY(problem)) {
            TRY(sheet_reject_record(&sheet, reader->name, start.line, record, problem, error));
        } else if (count <= room && all_blank(fields, 0, count)) {
            continue;
        } else if (count < column_count || count > room || !all_blank(fields, column_count, count)) {
            problem = arena_printf(&sheet.values, "expected %zu fields but found %zu", column_count, count);
            TRY(sheet_reject_record(&sheet, reader->name, start.line, record, problem, error));
        } else {
            for (size_t c = 0; c < column_count && !problem; c++) {
                if (!columns[c].cells)
                    continue;
                if (refines)
                    field_refine(&fields[c], format->list_delimiter, format->parses_numbers, &sheet.values);
                if (unescapes)
                    problem = field_unescape(&fields[c], format->backslashes, &sheet.values);
                columns[c].cells[sheet.row] = fields[c];
            }
            TRY(problem ? sheet_reject_record(&sheet, reader->name, start.line, record, problem, error)
                        : sheet_end_row(&sheet, start.line, error));
        }
    }
    return sheet_flush(&sheet, error);
}

static const Key keys[] = {
    {"type"},         {"delimiter"},      {"listDelimiter"},   {"columns"},     {"findColumnsFromHeader"},
    {"hasHeaderRow"}, {"skipHeaderRows"}, {"tryParseNumbers"}, {"backslashes"}, {0},
};

const FormatType csv_format = {
    "csv", keys, parse_csv, NULL, open_delimited, next_delimited_split, read_delimited_split};
const FormatType tsv_format = {
    "tsv", keys, parse_tsv, NULL, open_delimited, next_delimited_split, read_delimited_split};
