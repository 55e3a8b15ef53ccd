/* JSON input: an object on each line or, as people also save them, objects laid out freely or in one array.
 * With lines a bad record spoils only itself and a split is found at once, so the other layouts are assumed
 * only if the file starts like one. */
#include "common/base/hash.h"
#include "overlord/format/json_shim.h"
#include "overlord/format/text/plain.h"
#include "overlord/format/text/sheet.h"
#include "overlord/format/text/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonParser, json_parser_destroy)

typedef struct {
    const char *name;
    const ReadRequest *request;
    TextFile *file;
    bool by_lines;
    bool array_is_open; /* the file starts with [, and no split so far has ended with ] */
} JsonReader;

static Status parse_json(SpecParser *parser, const Field *format, const void **options, Error *error) {
    bool *by_lines = arena_new(parser->arena, bool);
    *options = by_lines;
    return field_optional_bool(format, "assumeNewlineDelimited", by_lines, error);
}

static bool is_between_objects(char c) { return is_blank(c) || c == ',' || c == '[' || c == ']'; }

static size_t gap_size(Text text) {
    size_t size = 0;
    while (size < text.size && is_between_objects(text.data[size]))
        size++;
    return size;
}

/* Of the object that `text` starts with, or of the line if it starts with something else. 0 if unfinished. */
static size_t record_size(Text text) {
    if (text.size && text.data[0] != '{') {
        const char *newline = memchr(text.data, '\n', text.size);
        return newline ? (size_t)(newline - text.data) : 0;
    }
    size_t depth = 0;
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] == '"')
            for (at++; at < text.size && text.data[at] != '"'; at++)
                at += text.data[at] == '\\';
        else if (text.data[at] == '{')
            depth++;
        else if (text.data[at] == '}' && --depth == 0)
            return at + 1;
    }
    return 0;
}

static Text after(Text text, size_t size) { return (Text){text.data + size, text.size - size}; }

static size_t cut_after_last_object(const void *grammar G_GNUC_UNUSED, Text text) {
    for (size_t whole = 0;;) {
        whole += gap_size(after(text, whole));
        size_t size = record_size(after(text, whole));
        if (size == 0)
            return whole;
        whole += size;
    }
}

static bool starts_with_lines(Text head) {
    head = text_trim(head);
    if (head.size == 0 || head.data[0] != '{')
        return head.size == 0 || head.data[0] != '[';
    Text first = text_trim(text_take_line(&head)), rest = text_trim(head);
    size_t size = record_size(first);
    if (size)
        return size == first.size;
    return rest.size == 0 || rest.data[0] == '{'; /* the first line is only damaged */
}

static Status open_json(const void *options, InputFile *file, const ReadRequest *request, Arena *arena,
                        void **out, Error *error) {
    JsonReader *reader = *out = arena_new(arena, JsonReader);
    *reader = (JsonReader){file->name, request};
    TRY(text_file_open(file, request, arena, &reader->file, error));
    Text head = text_trim(text_file_head(reader->file));
    reader->by_lines = *(const bool *)options || starts_with_lines(head);
    reader->array_is_open = !reader->by_lines && head.data[0] == '[';
    return STATUS_OK;
}

static Status next_json_split(void *context, Split *split, bool *found, Error *error) {
    JsonReader *reader = context;
    TRY(text_file_next(reader->file, reader->by_lines ? cut_at_last_line : cut_after_last_object, NULL, split,
                       found, error));
    Text content = text_trim(text_of_bytes(buffer_bytes(&split->content)));
    if (content.size && content.data[content.size - 1] == ']')
        reader->array_is_open = false;
    if (!*found && reader->array_is_open)
        return error_set(error, STATUS_INVALID, "%s is cut off: it starts with [ but does not end with ]",
                         reader->name);
    return STATUS_OK;
}

typedef struct {
    const char *file;
    Sheet sheet;
    JsonParser *parser;
    GHashTable *members;
    Member start;
} JsonSplit;

static guint hash_name(const void *name) { return (guint)hash_text(*(const Text *)name); }

static gboolean names_equal(const void *a, const void *b) {
    return text_equal(*(const Text *)a, *(const Text *)b);
}

static Status find_member(JsonSplit *split, Text name, Member **out, Error *error) {
    *out = g_hash_table_lookup(split->members, &name);
    if (*out)
        return STATUS_OK;
    Member *member = *out = arena_new(&split->sheet.arena, Member);
    member->name = arena_text(&split->sheet.arena, name);
    g_hash_table_add(split->members, member);
    return sheet_column(&split->sheet, name, &member->cells, error);
}

static Status read_record(JsonSplit *split, Text text, int64_t line, Error *error) {
    Cell object;
    const char *problem = json_parse_object(split->parser, text.data, text.size, &object);
    if (G_UNLIKELY(problem))
        return sheet_reject_record(
            &split->sheet, split->file, line, text,
            arena_printf(&split->sheet.values, "not a JSON object, because %s", problem), error);
    Member *member = &split->start;
    for (size_t i = 0; i < object.size; i++) {
        Text name = cell_text(&object.items[2 * i]);
        if (G_UNLIKELY(!member->next || !text_equal(member->next->name, name)))
            TRY(find_member(split, name, &member->next, error));
        member = member->next;
        if (member->cells)
            member->cells[split->sheet.row] = object.items[2 * i + 1];
    }
    return sheet_end_row(&split->sheet, line, error);
}

static Status read_lines(JsonSplit *split, Text text, int64_t line, Error *error) {
    bool is_utf8 = utf8_is_valid(text.data, text.size);
    for (Patience patience = {0}; text.size; line++) {
        for (size_t end_row = SHEET_ROWS; is_utf8 && end_row == SHEET_ROWS && patience_tries(&patience);) {
            Sheet *sheet = &split->sheet;
            end_row = ISA_PICK(plain_kernels)
                          ->read_objects(&split->start, split->members, &text, sheet->row, SHEET_ROWS);
            patience_note(&patience, end_row - sheet->row);
            TRY(sheet_end_plain_rows(sheet, end_row, &line, error));
        }
        Text record = text_trim(text_take_line(&text));
        if (record.size)
            TRY(read_record(split, record, line, error));
    }
    return sheet_flush(&split->sheet, error);
}

static Status read_objects(JsonSplit *split, Text text, int64_t line, Error *error) {
    for (;;) {
        size_t gap = gap_size(text);
        line += text_count_lines((Text){text.data, gap});
        text = after(text, gap);
        if (text.size == 0)
            return sheet_flush(&split->sheet, error);
        size_t size = record_size(text);
        Text record = {text.data, size ? size : text.size};
        TRY(read_record(split, record, line, error));
        line += text_count_lines(record);
        text = after(text, record.size);
    }
}

static void *allocate(void *arena, size_t size_bytes) { return arena_alloc(arena, size_bytes); }

static Status read_json_split(void *context, const Split *input, RecordSink *sink, Error *error) {
    const JsonReader *reader = context;
    JsonSplit split = {reader->name};
    sheet_init(&split.sheet, reader->request, sink);
    g_autoptr(JsonParser) parser = split.parser = json_parser_new(allocate, &split.sheet.values);
    g_autoptr(GHashTable) members = split.members = g_hash_table_new(hash_name, names_equal);
    Text text = text_of_bytes(buffer_bytes(&input->content));
    Status status = (reader->by_lines ? read_lines : read_objects)(&split, text, input->first_line, error);
    sheet_clear(&split.sheet);
    return status;
}

static const Key keys[] = {
    {"type"},
    {"flattenSpec"},
    {"assumeNewlineDelimited"},
    {"featureSpec", KEY_REFUSED},
    {"keepNullColumns", KEY_NO_EFFECT},
    {"useJsonNodeReader", KEY_NO_EFFECT},
    {0},
};

const FormatType json_format = {"json", keys, parse_json, NULL, open_json, next_json_split, read_json_split};
