#include "overlord/format/folders.h"

#define HIVE_NULL "__HIVE_DEFAULT_PARTITION__"

typedef struct {
    const FormatType *type;
    void *inner;
    RecordColumn *columns; /* constants */
    size_t column_count;
    Budget *budget;
} FolderReader;

typedef struct {
    RecordSink sink;
    RecordSink *next;
    const FolderReader *reader;
} FolderSink;

/* A % that is no escape of UTF-8 stands for itself. */
static const char *unescape(const char *text, Arena *arena) {
    g_autofree char *plain = g_uri_unescape_string(text, NULL);
    return arena_string(arena, text_of(plain && g_utf8_validate(plain, -1, NULL) ? plain : text));
}

/* `count` if there is none. */
static size_t find_column(const RecordColumn *columns, size_t count, const char *name) {
    size_t index = 0;
    while (index < count && !g_str_equal(columns[index].name, name))
        index++;
    return index;
}

/* Of folders with the same key, the innermost counts. */
static void read_folders(FolderReader *reader, const char *path, Arena *arena) {
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (char **part = parts; part[0] && part[1]; part++) {
        char *sign = strchr(*part, '=');
        if (!sign || sign == *part)
            continue;
        *sign = '\0';
        const char *text = unescape(sign + 1, arena);
        Value value = g_str_equal(text, HIVE_NULL) ? value_null(TYPE_STRING) : value_string(text_of(text));
        RecordColumn column = {unescape(*part, arena), .vector = vector_constant(arena, value),
                               .meaning = MEANING_FOLDER};
        size_t index = find_column(reader->columns, reader->column_count, column.name);
        if (index < reader->column_count)
            reader->columns[index] = column;
        else
            arena_append(arena, reader->columns, reader->column_count, column);
    }
}

static Status open_file(const void *options, InputFile *file, const ReadRequest *outer, Arena *arena,
                        void **out, Error *error) {
    const InputFormat *format = options;
    FolderReader *reader = *out = arena_new(arena, FolderReader);
    *reader = (FolderReader){format->type, .budget = outer->budget};
    read_folders(reader, file->name, arena);
    ReadRequest *request = arena_copy(arena, outer, sizeof *outer);
    request->time_is_optional |= outer->time_field && find_column(reader->columns, reader->column_count,
                                                                  outer->time_field) < reader->column_count;
    return format->type->open(format->options, file, request, arena, &reader->inner, error);
}

static Status next_split(void *context, Split *split, bool *found, Error *error) {
    const FolderReader *reader = context;
    return reader->type->next_split(reader->inner, split, found, error);
}

/* A format may give a column of nulls for a field that its file lacks. */
static Status fill_nulls(RecordColumn *own, const RecordColumn *folder, size_t count, Arena *arena,
                         Error *error) {
    const Cell *given, *constant;
    TRY(record_column_cells(own, count, arena, &given, error));
    TRY(record_column_cells(folder, 1, arena, &constant, error));
    Cell *cells = arena_array(arena, Cell, count);
    for (size_t row = 0; row < count; row++)
        cells[row] = given[row].kind == CELL_NULL ? *constant : given[row];
    own->cells = cells;
    return STATUS_OK;
}

static Status take_records(RecordSink *base, const Records *given, Error *error) {
    const FolderSink *sink = (FolderSink *)base;
    const FolderReader *reader = sink->reader;
    g_auto(Arena) arena = {.budget = reader->budget};
    RecordColumn *columns = arena_array(&arena, RecordColumn, given->column_count + reader->column_count);
    Records records = *given;
    records.columns = columns;
    for (size_t c = 0; c < given->column_count; c++)
        columns[c] = given->columns[c];
    for (size_t i = 0; i < reader->column_count; i++) {
        const RecordColumn *folder = &reader->columns[i];
        size_t index = find_column(columns, given->column_count, folder->name);
        if (index == given->column_count)
            columns[records.column_count++] = *folder;
        else if (columns[index].meaning == MEANING_PLAIN)
            TRY(fill_nulls(&columns[index], folder, records.row_count, &arena, error));
    }
    return sink->next->take(sink->next, &records, error);
}

static void reject_record(RecordSink *base, int64_t line, const char *cause) {
    RecordSink *next = ((FolderSink *)base)->next;
    next->reject(next, line, cause);
}

static Status read_split(void *context, const Split *split, RecordSink *next, Error *error) {
    const FolderReader *reader = context;
    FolderSink sink = {{take_records, reject_record}, next, reader};
    return reader->type->read_split(reader->inner, split, reader->column_count ? &sink.sink : next, error);
}

void folders_wrap_format(InputFormat *format, Arena *arena) {
    FormatType *type = arena_copy(arena, format->type, sizeof *type);
    type->open = open_file;
    type->next_split = next_split;
    type->read_split = read_split;
    format->options = arena_copy(arena, format, sizeof *format);
    format->type = type;
}
