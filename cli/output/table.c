#include "cli/output/table.h"

#include <unistd.h>

#include "cli/output/row.h"
#include "cli/output/terminal.h"
#include "common/base/text/bom.h"
#include "common/base/text/lanes.h"
#include "common/base/text/number.h"

/* An aligned table is held back this long to find its widths. A wider value that comes later juts out. */
enum { MEASURED_ROWS = 1000, MEASURED_BYTES = 8 << 20, PADDED_WIDTH_LIMIT = 120, COLUMN_GAP = 2 };

const char *const table_format_names[] = {
    [FORMAT_TABLE] = "table",
    [FORMAT_TSV] = "tsv",
    [FORMAT_CSV] = "csv",
    [FORMAT_EXCEL] = "excel",
    [FORMAT_JSON] = "json",
    [FORMAT_JSONL] = "jsonl",
    NULL,
};

typedef struct {
    Text key; /* its name in JSON */
    size_t width;
    bool has_numbers;
} Column;

struct Table {
    TableFormat format;
    bool on_terminal;
    Arena arena;
    Column *columns;
    size_t column_count;
    int64_t line_count; /* with the header */
    bool ended;
    bool measured;
    Buffer held;    /* the lines of a table that is not measured yet */
    Buffer partial; /* the start of a line */
    Buffer tokens, decoded, shown, out;
};

TableFormat table_format(const char *name) {
    for (TableFormat format = 0; name && table_format_names[format]; format++)
        if (g_str_equal(name, table_format_names[format]))
            return format;
    return isatty(STDOUT_FILENO) ? FORMAT_TABLE : FORMAT_TSV;
}

Table *table_new(TableFormat format) {
    Table *table = g_new(Table, 1);
    *table = (Table){format, isatty(STDOUT_FILENO)};
    return table;
}

void table_destroy(Table *table) {
    Buffer *buffers[] = {&table->held,    &table->partial, &table->tokens,
                         &table->decoded, &table->shown,   &table->out};
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
        buffer_clear(buffers[i]);
    arena_clear(&table->arena);
    g_free(table);
}

int64_t table_row_count(const Table *table) { return MAX(table->line_count - 1, 0); }

static const Token *tokens_of(const Table *table) { return (const Token *)table->tokens.data; }

static Text visible(Table *table, Text text) {
    table->shown.size = 0;
    append_visibly(&table->shown, text);
    return text_of_bytes(buffer_bytes(&table->shown));
}

static LaneHits is_exponent_mark(Lanes bytes) { return bytes == 'E'; }

/* The broker writes 12345678.9 as Java does, 1.23456789E7. This keeps the digits and drops the exponent. */
static Text plain_number(Table *table, Text number) {
    enum { LEAST_EXPONENT = -7, MOST_EXPONENT = 14 };
    size_t mark = text_find_any(number, is_exponent_mark);
    if (mark == number.size)
        return number;
    size_t point = text_find(number, 0, text_of("."));
    int64_t exponent;
    double value;
    if (point > mark || !long_parse(text_from(number, mark + 1), &exponent) || exponent < LEAST_EXPONENT ||
        exponent > MOST_EXPONENT || !double_parse(number, &value))
        return number;
    int fraction_digits = (int)(mark - point - 1) - (number.data[mark - 1] == '0');
    table->shown.size = 0;
    char *room = buffer_reserve(&table->shown, NUMBER_TEXT_BYTES);
    g_snprintf(room, NUMBER_TEXT_BYTES, "%.*f", MAX(fraction_digits - (int)exponent, 1), value);
    return text_of(room);
}

static Text cell_of(Table *table, Token token) {
    if (token.kind == TOKEN_NUMBER)
        return plain_number(table, token.json);
    return token.kind == TOKEN_NULL ? text_of("NULL") : visible(table, token_text(token, &table->decoded));
}

static void append_repeated(Buffer *out, char character, size_t count) {
    memset(buffer_extend(out, count), character, count);
}

static void write_aligned(Table *table) {
    size_t owed = 0; /* spaces that only something after them needs */
    for (size_t c = 0; c < table->column_count; c++) {
        const Column *column = &table->columns[c];
        Text cell = cell_of(table, tokens_of(table)[c]);
        size_t padding = column->width - MIN(text_width(cell), column->width);
        owed += column->has_numbers ? padding : 0;
        if (cell.size) {
            append_repeated(&table->out, ' ', owed);
            owed = 0;
        }
        buffer_append_short(&table->out, cell);
        owed += COLUMN_GAP + (column->has_numbers ? 0 : padding);
    }
    buffer_append_byte(&table->out, '\n');
}

/* A result that is one text, such as a CREATE TABLE, reads better as its own lines. */
static bool write_lone_text(Table *table) {
    if (table->line_count != 2 || table->column_count != 1)
        return false;
    Text held = text_of_bytes(buffer_bytes(&table->held));
    row_cut(text_between(held, text_find(held, 0, text_of("\n")) + 1, held.size - 1), &table->tokens);
    Text text = token_text(*tokens_of(table), &table->decoded);
    if (text_find(text, 0, text_of("\n")) == NOT_IN_TEXT)
        return false;
    for (size_t start = 0, end; start < text.size; start = end + 1) {
        end = MIN(text_find(text, start, text_of("\n")), text.size);
        append_visibly(&table->out, text_between(text, start, end));
        buffer_append_byte(&table->out, '\n');
    }
    return true;
}

static void release_held(Table *table) {
    table->measured = true;
    Text held = text_of_bytes(buffer_bytes(&table->held));
    for (size_t start = 0, end; start < held.size; start = end + 1) {
        end = text_find(held, start, text_of("\n"));
        row_cut(text_between(held, start, end), &table->tokens);
        write_aligned(table);
        for (size_t c = 0; start == 0 && c < table->column_count; c++) {
            append_repeated(&table->out, '-', table->columns[c].width);
            bool is_last = c + 1 == table->column_count;
            append_repeated(&table->out, is_last ? '\n' : ' ', is_last ? 1 : COLUMN_GAP);
        }
    }
}

static void hold_and_measure(Table *table, Text line) {
    buffer_append_text(&table->held, line);
    buffer_append_byte(&table->held, '\n');
    for (size_t c = 0; c < table->column_count; c++) {
        Column *column = &table->columns[c];
        size_t width = text_width(cell_of(table, tokens_of(table)[c]));
        column->width = MAX(column->width, MIN(width, PADDED_WIDTH_LIMIT));
        column->has_numbers |= tokens_of(table)[c].kind == TOKEN_NUMBER;
    }
    if (table->line_count == MEASURED_ROWS || table->held.size >= MEASURED_BYTES)
        release_held(table);
}

/* Appends the pieces of `text` through `append`, with each `special` byte doubled. */
static void append_doubling(Buffer *out, Text text, char special, void (*append)(Buffer *out, Text text)) {
    for (const char *found; text.size && (found = memchr(text.data, special, text.size));) {
        append(out, (Text){text.data, (size_t)(found - text.data)});
        append_repeated(out, special, 2);
        text = text_from(text, (size_t)(found - text.data) + 1);
    }
    append(out, text);
}

/* Null is \N, as for PostgreSQL and MySQL. No string looks so, since its backslashes are doubled. */
static void write_tsv_value(Table *table, Token token) {
    Text text = token_text(token, &table->decoded);
    if (token.kind == TOKEN_NULL)
        buffer_append_string(&table->out, "\\N");
    else if (token.kind == TOKEN_NUMBER)
        buffer_append_short(&table->out, text);
    else if (token.kind == TOKEN_STRING)
        append_visibly(&table->out, text);
    else
        append_doubling(&table->out, text, '\\', append_visibly);
}

static LaneHits is_comma(Lanes bytes) { return bytes == ','; }

/* Null is nothing and the empty string is "", as a load reads them. */
static void write_csv_value(Table *table, Token token) {
    Text text = token_text(token, &table->decoded);
    if (token.kind == TOKEN_NUMBER || token.kind == TOKEN_NULL) {
        buffer_append_short(&table->out, text);
        return;
    }
    bool guards = table->format == FORMAT_EXCEL;
    bool is_formula = guards && text.size && text.data[0] && strchr("=+-@\t\r", text.data[0]);
    /* Some spreadsheets cut at semicolons or tabs. */
    bool quoted =
        text.size == 0 || token.kind != TOKEN_STRING || guards || text_find_any(text, is_comma) < text.size;
    buffer_append_short(&table->out, (Text){"\"'", quoted + is_formula});
    if (token.kind != TOKEN_STRING || table->on_terminal)
        append_doubling(&table->out, text, '"', table->on_terminal ? append_visibly : buffer_append_text);
    else
        buffer_append_short(&table->out, text);
    if (quoted)
        buffer_append_byte(&table->out, '"');
}

static void write_delimited(Table *table) {
    if (table->format == FORMAT_EXCEL && table->line_count == 0)
        buffer_append_string(&table->out, UTF8_BOM); /* without which it is not read as UTF-8 */
    for (size_t c = 0; c < table->column_count; c++) {
        (table->format == FORMAT_TSV ? write_tsv_value : write_csv_value)(table, tokens_of(table)[c]);
        bool is_last = c + 1 == table->column_count;
        buffer_append_byte(&table->out, is_last ? '\n' : table->format == FORMAT_TSV ? '\t' : ',');
    }
}

/* JSON leaves some controls as they are. They can only be inside strings, where an escape means the same. */
static inline void append_json(Table *table, Text json) {
    size_t start = 0;
    for (size_t at = 0; table->on_terminal && at < json.size; at++) {
        size_t size = control_size(json, at);
        if (size == 0)
            continue;
        char escape[8];
        g_snprintf(escape, sizeof escape, "\\u%04x", g_utf8_get_char(json.data + at));
        buffer_append_text(&table->out, text_between(json, start, at));
        buffer_append_string(&table->out, escape);
        start = at + size;
    }
    buffer_append_short(&table->out, text_from(json, start));
}

static void write_object(Table *table) {
    if (table->format == FORMAT_JSON)
        buffer_append(&table->out, table->line_count == 1 ? "[\n" : ",\n", 2);
    for (size_t c = 0; c < table->column_count; c++) {
        buffer_append_byte(&table->out, c ? ',' : '{');
        append_json(table, table->columns[c].key);
        buffer_append_byte(&table->out, ':');
        append_json(table, tokens_of(table)[c].json);
    }
    buffer_append(&table->out, "}\n", table->format == FORMAT_JSON ? 1 : 2);
}

static void take_header(Table *table) {
    table->column_count = table->tokens.size / sizeof(Token);
    table->columns = arena_zeroed(&table->arena, Column, table->column_count);
    for (size_t c = 0; c < table->column_count; c++)
        table->columns[c].key = arena_text(&table->arena, tokens_of(table)[c].json);
}

static Status take_line(Table *table, Text line, Error *error) {
    if (line.size == 0) {
        table->ended = true;
        return STATUS_OK;
    }
    bool is_row = row_cut(line, &table->tokens);
    if (is_row && table->line_count == 0)
        take_header(table);
    if (!is_row || table->ended || table->tokens.size != table->column_count * sizeof(Token))
        return error_set(error, STATUS_CORRUPT, "the answer is not a table: it has the line %.*s",
                         TEXT_SHOWN(line));
    if (table->format == FORMAT_TABLE && !table->measured)
        hold_and_measure(table, line);
    else if (table->format == FORMAT_TABLE)
        write_aligned(table);
    else if (table->format < FORMAT_JSON)
        write_delimited(table);
    else if (table->line_count)
        write_object(table);
    table->line_count++;
    return STATUS_OK;
}

static Status write_out(Table *table, Error *error) {
    if (table->out.size)
        fwrite(table->out.data, 1, table->out.size, stdout);
    table->out.size = 0;
    return output_flush(error);
}

Status table_feed(void *context, Bytes piece, Error *error) {
    Table *table = context;
    Text rest = text_of_bytes(piece);
    for (const char *newline; rest.size && (newline = memchr(rest.data, '\n', rest.size));) {
        Text line = {rest.data, (size_t)(newline - rest.data)};
        rest = text_from(rest, line.size + 1);
        if (G_UNLIKELY(table->partial.size)) {
            buffer_append_text(&table->partial, line);
            line = text_of_bytes(buffer_bytes(&table->partial));
            table->partial.size = 0;
        }
        TRY(take_line(table, line, error));
    }
    buffer_append_text(&table->partial, rest);
    return write_out(table, error);
}

Status table_finish(Table *table, Error *error) {
    if (!table->ended || table->partial.size)
        return error_set(error, STATUS_IO, "the answer broke off, so it is not complete");
    if (table->format == FORMAT_TABLE && !table->measured && !write_lone_text(table))
        release_held(table);
    if (table->format == FORMAT_JSON)
        buffer_append_string(&table->out, table_row_count(table) ? "\n]\n" : "[]\n");
    return write_out(table, error);
}

static void append_line(GString *lines, json_t *values) {
    g_autofree char *line = json_dumps(values, JSON_COMPACT | JSON_REAL_PRECISION(15));
    g_string_append_printf(lines, "%s\n", line);
    json_array_clear(values);
}

Status table_print(const Invocation *call, const json_t *rows, Error *error) {
    return table_print_as(table_format(option_value(call, "format")), rows, error);
}

Status table_print_as(TableFormat format, const json_t *rows, Error *error) {
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(json_t) values = json_array();
    json_t *first = json_array_get(rows, 0), *value;
    const char *key;
    json_object_foreach(first, key, value) json_array_append_new(values, json_string(key));
    if (first)
        append_line(lines, values);
    for (size_t row = 0; row < json_array_size(rows); row++) {
        json_object_foreach(first, key, value) {
            json_t *own = json_object_get(json_array_get(rows, row), key);
            json_array_append(values, own ? own : json_null());
        }
        append_line(lines, values);
    }
    g_string_append_c(lines, '\n');
    g_autoptr(Table) table = table_new(format);
    TRY(table_feed(table, (Bytes){(const uint8_t *)lines->str, lines->len}, error));
    return table_finish(table, error);
}
