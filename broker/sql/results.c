#include "broker/sql/results.h"

#include "common/base/text/json_text.h"
#include "common/base/text/lanes.h"
#include "common/base/text/number.h"
#include "common/expr/map.h"
#include "common/vector/nested/document.h"

typedef enum { ROW_OBJECT, ROW_ARRAY, ROW_CSV } RowStyle;

typedef struct {
    const char *name, *content_type;
    RowStyle style;
    bool in_lines; /* a row on each line and then an empty line, or else one JSON array of rows */
} Format;

static const Format formats[] = {
    {"object", HTTP_JSON, ROW_OBJECT},
    {"array", HTTP_JSON, ROW_ARRAY},
    {"objectLines", HTTP_TEXT, ROW_OBJECT, true},
    {"arrayLines", HTTP_TEXT, ROW_ARRAY, true},
    {"csv", "text/csv; charset=utf-8", ROW_CSV, true},
};

typedef struct {
    const Format *format;
    bool header, types_header, sql_types_header, stringifies_arrays;
    const SqlColumn *columns;
    size_t count;
    TimeZone *zone;
    Text *prefixes; /* what goes before each column's value */
    bool has_rows;
    Buffer scratch;
} Writer;

static LaneHits needs_quotes(Lanes bytes) {
    return (bytes == ',') | (bytes == '"') | (bytes == '\n') | (bytes == '\r');
}

static LaneHits is_quote(Lanes bytes) { return bytes == '"'; }

/* The empty string is quoted, since a null is nothing. */
static void write_csv_text(Buffer *out, Text text) {
    if (text.size && text_find_any(text, needs_quotes) == text.size) {
        buffer_append_short(out, text);
        return;
    }
    buffer_append_byte(out, '"');
    for (size_t size; text.size && (size = text_find_any(text, is_quote)) < text.size;
         text = text_from(text, size + 1)) {
        buffer_append_short(out, (Text){text.data, size + 1});
        buffer_append_byte(out, '"');
    }
    buffer_append_short(out, text);
    buffer_append_byte(out, '"');
}

static void write_text(const Writer *writer, Buffer *out, Text text) {
    (writer->format->style == ROW_CSV ? write_csv_text : json_write_text)(out, text);
}

static ALWAYS_INLINE void write_scalar(const Writer *writer, Buffer *out, SqlType type, const Vector *column,
                                       size_t row) {
    bool is_csv = writer->format->style == ROW_CSV;
    if (!column || (column->nulls && column->nulls[row])) {
        if (!is_csv)
            buffer_append_string(out, "null");
    } else if (column->type == TYPE_BYTES) {
        g_auto(Arena) arena = {0};
        write_text(writer, out, text_base64(column->texts[row], &arena));
    } else if (type_is_nested(column->type)) {
        document_print(out, column->texts[row]);
    } else if (type_is_text(column->type)) {
        write_text(writer, out, column->texts[row]);
    } else if (sql_is_time(type)) {
        TimestampText time = timestamp_format(column->longs[row], writer->zone);
        if (!is_csv)
            buffer_append_byte(out, '"');
        buffer_append_short(out, (Text){time.text, time.size});
        if (!is_csv)
            buffer_append_byte(out, '"');
    } else if (type == SQL_BOOLEAN) {
        buffer_append_string(out, column->longs[row] ? "true" : "false");
    } else if (column->type == TYPE_LONG) {
        json_write_long(out, column->longs[row]);
    } else if (is_csv) {
        char *room = buffer_reserve(out, NUMBER_TEXT_BYTES);
        double value = column->doubles[row];
        out->size +=
            column->type == TYPE_FLOAT ? float_format((float)value, room) : double_format(value, room);
    } else {
        json_write_double(out, column->doubles[row], column->type == TYPE_FLOAT);
    }
}

/* A column is of one type in SQL, so several values go out as the text of a JSON array. */
static void write_list(Writer *writer, Buffer *out, SqlType type, const Vector *column, size_t row) {
    uint32_t first = column->offsets[row], count = column->offsets[row + 1] - first;
    if (count == 0 || (count == 1 && !type_is_nested(column->type))) {
        write_scalar(writer, out, type, count ? column->elements : NULL, first);
        return;
    }
    writer->scratch.size = 0;
    for (uint32_t i = 0; i < count; i++) {
        buffer_append_byte(&writer->scratch, i ? ',' : '[');
        write_scalar(&(Writer){formats, .zone = writer->zone}, &writer->scratch, type, column->elements,
                     first + i);
    }
    buffer_append_byte(&writer->scratch, ']');
    write_text(writer, out, text_of_bytes(buffer_bytes(&writer->scratch)));
}

static void write_document(const Writer *writer, Buffer *out, SqlType type, Text document) {
    if (type != SQL_BOOLEAN_ARRAY && type != SQL_TIMESTAMP_ARRAY) {
        document_print(out, document);
        return;
    }
    buffer_append_byte(out, '[');
    Text items = document_items(document), item;
    for (size_t place = 0; document_next(&items, &item); place++) {
        buffer_append(out, ",", place > 0);
        Vector element = {TYPE_LONG, .longs = &(int64_t){document_long(item)}};
        write_scalar(&(Writer){formats, .zone = writer->zone}, out, sql_element_of(type),
                     document_kind(item) == DOCUMENT_NULL ? NULL : &element, 0);
    }
    buffer_append_byte(out, ']');
}

/* JSON always goes out as its text, and so does an array unless sqlStringifyArrays is false. */
static void write_nested(Writer *writer, Buffer *out, SqlType type, Text document) {
    if (sql_is_array(type) && !writer->stringifies_arrays && writer->format->style != ROW_CSV) {
        write_document(writer, out, type, document);
        return;
    }
    writer->scratch.size = 0;
    write_document(writer, &writer->scratch, type, document);
    write_text(writer, out, text_of_bytes(buffer_bytes(&writer->scratch)));
}

static void begin_row(Writer *writer, Buffer *out) {
    if (writer->has_rows && !writer->format->in_lines)
        buffer_append_byte(out, ',');
    writer->has_rows = true;
}

static void end_row(const Writer *writer, Buffer *out) {
    if (writer->format->style != ROW_CSV)
        buffer_append_byte(out, writer->format->style == ROW_OBJECT ? '}' : ']');
    if (writer->format->in_lines)
        buffer_append_byte(out, '\n');
}

static void write_rows(void *state, const Batch *rows, Buffer *out) {
    Writer *writer = state;
    for (size_t row = 0; row < rows->row_count; row++) {
        begin_row(writer, out);
        for (size_t c = 0; c < writer->count; c++) {
            if (writer->prefixes[c].size == 1)
                buffer_append_byte(out, (uint8_t)*writer->prefixes[c].data);
            else
                buffer_append_short(out, writer->prefixes[c]);
            if (rows->columns[c].shape == SHAPE_LIST)
                write_list(writer, out, writer->columns[c].type, &rows->columns[c], row);
            else if (type_is_nested(rows->columns[c].type) && !row_is_null(&rows->columns[c], row))
                write_nested(writer, out, writer->columns[c].type, rows->columns[c].texts[row]);
            else
                write_scalar(writer, out, writer->columns[c].type, &rows->columns[c], row);
        }
        end_row(writer, out);
    }
}

static const char *name_of(SqlColumn column) { return column.name; }
static const char *runtime_type_of(SqlColumn column) { return type_name(sql_types[column.type].runtime); }
static const char *sql_type_of(SqlColumn column) {
    return sql_types[column.type == SQL_JSON ? SQL_OTHER : column.type].name;
}

static void write_header_row(Writer *writer, Buffer *out, const char *(*describe)(SqlColumn column)) {
    begin_row(writer, out);
    for (size_t c = 0; c < writer->count; c++) {
        buffer_append_text(out, writer->prefixes[c]);
        write_text(writer, out, text_of(describe(writer->columns[c])));
    }
    end_row(writer, out);
}

static void write_header_object(Writer *writer, Buffer *out) {
    begin_row(writer, out);
    for (size_t c = 0; c < writer->count; c++) {
        buffer_append_text(out, writer->prefixes[c]);
        if (writer->types_header) {
            buffer_append_string(out, "{\"type\":");
            json_write_text(out, text_of(runtime_type_of(writer->columns[c])));
        }
        if (writer->sql_types_header) {
            buffer_append_string(out, writer->types_header ? ",\"sqlType\":" : "{\"sqlType\":");
            json_write_text(out, text_of(sql_type_of(writer->columns[c])));
        }
        buffer_append_string(out, writer->types_header || writer->sql_types_header ? "}" : "null");
    }
    end_row(writer, out);
}

static void write_start(void *state, Buffer *out) {
    Writer *writer = state;
    if (!writer->format->in_lines)
        buffer_append_byte(out, '[');
    if (!writer->header)
        return;
    if (writer->format->style == ROW_OBJECT) {
        write_header_object(writer, out);
        return;
    }
    write_header_row(writer, out, name_of);
    if (writer->types_header)
        write_header_row(writer, out, runtime_type_of);
    if (writer->sql_types_header)
        write_header_row(writer, out, sql_type_of);
}

static void write_end(void *state, Buffer *out) {
    buffer_append_string(out, ((Writer *)state)->format->in_lines ? "\n" : "]\n");
}

static Text prefix_of(Writer *writer, size_t column, Arena *arena) {
    RowStyle style = writer->format->style;
    if (style != ROW_OBJECT)
        return text_of(column ? "," : style == ROW_ARRAY ? "[" : "");
    writer->scratch.size = 0;
    buffer_append_byte(&writer->scratch, column ? ',' : '{');
    json_write_text(&writer->scratch, text_of(writer->columns[column].name));
    buffer_append_byte(&writer->scratch, ':');
    return arena_text(arena, text_of_bytes(buffer_bytes(&writer->scratch)));
}

static Status read_options(const Field *request, Writer *writer, Error *error) {
    Field format = field_child(request, "resultFormat");
    size_t index = 0;
    if (field_present(&format))
        TRY(field_choose(&format, "result format", formats, &index, error));
    writer->format = &formats[index];
    TRY(field_optional_bool(request, "header", &writer->header, error));
    TRY(field_optional_bool(request, "typesHeader", &writer->types_header, error));
    TRY(field_optional_bool(request, "sqlTypesHeader", &writer->sql_types_header, error));
    if (!writer->header && (writer->types_header || writer->sql_types_header))
        return error_set(error, STATUS_INVALID, "typesHeader and sqlTypesHeader need header to be true");
    return STATUS_OK;
}

Status results_prepare(Query *query, const SqlRelation *result, TimeZone *zone, QueryOutput *out,
                       Error *error) {
    Arena *arena = query->builder.arena;
    Writer *writer = arena_new(arena, Writer);
    *writer = (Writer){.columns = result->columns,
                       .count = result->count,
                       .zone = zone,
                       .stringifies_arrays = true,
                       .prefixes = arena_array(arena, Text, result->count),
                       .scratch.budget = arena->budget};
    arena_defer(arena, (GDestroyNotify)buffer_clear, &writer->scratch);
    TRY(read_options(&query->root, writer, error));
    TRY(field_optional_bool(&query->context, "sqlStringifyArrays", &writer->stringifies_arrays, error));
    for (size_t c = 0; c < writer->count; c++)
        writer->prefixes[c] = prefix_of(writer, c, arena);
    *out =
        (QueryOutput){result->plan, writer->format->content_type, writer, write_start, write_rows, write_end};
    return STATUS_OK;
}
