#include "overlord/suggest/layout.h"

#include "overlord/format/text/escapes.h"
#include "overlord/format/text/fields.h"
#include "overlord/format/text/text.h"
#include "overlord/ingest/exact.h"
#include "overlord/suggest/time_guess.h"

enum { MOST_RECORDS = 200, MOST_TITLE_RECORDS = 20 };

typedef struct {
    Cell *fields;
    size_t count;
    size_t filled_count; /* up to the last that is not blank */
    int64_t line;        /* from 0 */
    bool is_malformed, has_quotes;
} Line;

/* The start of a file as one dialect reads it, from its header on. */
typedef struct {
    Dialect dialect;
    Line *records;
    size_t count;
    const Line *title; /* the first record that was skipped, or NULL */
    double agreement;  /* the share of records that are as wide as the first; 0 if that is one field */
} Reading;

static Text field_of(const Line *record, size_t index) {
    return index < record->count ? text_trim(cell_text(&record->fields[index])) : (Text){0};
}

static void read_records(Text head, Arena *arena, Reading *reading) {
    g_autofree Cell *room = g_new(Cell, INPUT_MAX_COLUMNS + 1);
    FieldCursor cursor = {head.data, head.data + head.size};
    while (cursor.at < cursor.end && reading->count < MOST_RECORDS) {
        FieldCursor start = cursor;
        Line record = {.line = cursor.line};
        record.count = fields_read(&reading->dialect, &cursor, room, INPUT_MAX_COLUMNS + 1, arena);
        record.count = MIN(record.count, INPUT_MAX_COLUMNS + 1);
        record.fields = arena_copy(arena, room, record.count * sizeof *room);
        record.is_malformed = g_steal_pointer(&cursor.problem) != NULL;
        record.has_quotes = memchr(start.at, '"', (size_t)(cursor.at - start.at));
        for (size_t i = 0; i < record.count; i++)
            record.filled_count = field_of(&record, i).size ? i + 1 : record.filled_count;
        /* The head may end within a record. */
        bool is_whole = cursor.at < cursor.end || !record.is_malformed || reading->count == 0;
        if (record.filled_count && is_whole)
            arena_append(arena, reading->records, reading->count, record);
    }
}

/* A lone field that is no value, or a comment that is not as wide as the rows. Anything else may be data. */
static bool may_be_title(const Line *record, size_t usual_count) {
    Text first = field_of(record, 0);
    if (record->filled_count > 1)
        return first.size && first.data[0] == '#' && record->count != usual_count;
    return !text_is_time(first) && !double_parse(first, &(double){0});
}

static Reading read_as(Text head, Dialect dialect, Arena *arena) {
    Reading reading = {dialect};
    read_records(head, arena, &reading);
    size_t title_count = 0;
    while (title_count < MIN(reading.count, MOST_TITLE_RECORDS) &&
           may_be_title(&reading.records[title_count], reading.records[reading.count / 2].count))
        title_count++;
    size_t wide_count = 0;
    for (size_t i = title_count; i < reading.count; i++)
        wide_count += reading.records[i].count > 1;
    if (title_count && title_count < MOST_TITLE_RECORDS && wide_count >= 2 &&
        wide_count * 10 >= (reading.count - title_count) * 9) {
        reading.title = reading.records;
        reading.records += title_count;
        reading.count -= title_count;
    }
    size_t agreeing = 0, width = reading.count ? reading.records[0].filled_count : 0;
    for (const Line *at = reading.records; width > 1 && at < reading.records + reading.count; at++)
        agreeing += !at->is_malformed && at->count >= width && at->filled_count <= reading.records[0].count;
    reading.agreement = agreeing ? (double)agreeing / (double)reading.count : 0;
    return reading;
}

/* Text with tabs has quotes only if some fields are quoted, and all of those properly. */
static Reading read_with(Text head, const char *delimiter, const Wishes *wishes, Arena *arena) {
    Reading reading = read_as(head, (Dialect){text_of(delimiter), true}, arena);
    bool has_quotes = false, is_malformed = false;
    for (size_t i = 0; i < reading.count; i++) {
        has_quotes |= reading.records[i].has_quotes;
        is_malformed |= reading.records[i].is_malformed;
    }
    bool is_tsv = wishes->format ? g_str_equal(wishes->format, "tsv")
                                 : g_str_equal(delimiter, "\t") && (!has_quotes || is_malformed);
    return is_tsv ? read_as(head, (Dialect){text_of(delimiter), false}, arena) : reading;
}

static Reading choose_delimiter(Text head, const char *name, const Wishes *wishes, Remarks *remarks,
                                Arena *arena) {
    static const char *const delimiters[] = {"\t", ";", "|", ","};
    if (wishes->delimiter || g_strcmp0(wishes->format, "tsv") == 0)
        return read_with(head, wishes->delimiter ? wishes->delimiter : "\t", wishes, arena);
    Reading best = {0};
    const char *rival = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(delimiters); i++) {
        Reading reading = read_with(head, delimiters[i], wishes, arena);
        bool is_last = i + 1 == G_N_ELEMENTS(delimiters);
        /* Of two that fit, one that takes the other's header for a title is mistaken. */
        bool ties = reading.agreement > 0 && reading.agreement == best.agreement;
        if (reading.agreement > best.agreement || (is_last && best.agreement == 0) ||
            (ties && reading.count > best.count)) {
            best = reading;
            rival = NULL;
        } else if (ties && reading.count == best.count && best.dialect.delimiter.data[0] != '\t') {
            rival = delimiters[i];
        }
    }
    if (rival)
        remarks_ask(remarks, "delimiter", json_pack("[ss]", best.dialect.delimiter.data, rival),
                    "the fields of %s may be separated by '%s' or by '%s'", name, best.dialect.delimiter.data,
                    rival);
    return best;
}

/* No name is a time, unless the columns are days. A name may be a number, such as a year. */
static bool has_header(const Reading *reading, const char *name, const Wishes *wishes, Remarks *remarks) {
    if (wishes->header != CHOICE_OPEN)
        return wishes->header == CHOICE_YES;
    const Line *first = reading->records, *second = first + (reading->count > 1);
    bool repeats_columns = wishes->columns.count == first->filled_count;
    Text doubtful = {0};
    for (size_t i = 0; i < first->count; i++) {
        Text field = field_of(first, i);
        bool is_time = text_is_time(field);
        if (is_time && text_is_time(field_of(second, i)))
            return false;
        if (!doubtful.size && (is_time || double_parse(field, &(double){0})))
            doubtful = field;
        repeats_columns &= i >= wishes->columns.count || text_equal(field, text_of(wishes->columns.items[i]));
    }
    if (wishes->columns.count)
        return repeats_columns;
    if (doubtful.size)
        remarks_ask(remarks, "header", json_pack("[bb]", false, true),
                    "the first line of %s has the value \"%.*s\", so it may be a header or a row", name,
                    TEXT_SHOWN(doubtful));
    return !doubtful.size;
}

/* A column that has no name, or that of another, gets one. Returns NULL if the header needs no such help. */
static json_t *name_columns(const Reading *reading, bool from_header, const Wishes *wishes, Arena *arena) {
    const Line *first = reading->records;
    size_t width = from_header ? first->filled_count : first->count;
    for (size_t i = 1; i < reading->count; i++)
        width = MAX(width, MIN(reading->records[i].filled_count, first->count));
    g_autoptr(json_t) names = json_array();
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    bool helped = wishes->columns.count > 0;
    for (size_t i = 0; i < (wishes->columns.count ? wishes->columns.count : width); i++) {
        const char *given = wishes->columns.count ? wishes->columns.items[i]
                            : from_header         ? arena_string(arena, field_of(first, i))
                                                  : "";
        const char *name = *given ? given : arena_printf(arena, "column%zu", i + 1), *base = name;
        for (size_t number = 2; !g_hash_table_add(taken, (void *)name); number++)
            name = arena_printf(arena, "%s_%zu", base, number);
        helped |= name != given;
        g_autofree char *valid = g_utf8_make_valid(name, -1);
        json_array_append_new(names, json_string(valid));
    }
    return helped ? g_steal_pointer(&names) : NULL;
}

/* A dump never quotes a field, so quotes around one would belong to its value. */
static void doubt_quotes(Text head, const Reading *reading, const char *name, Remarks *remarks,
                         Arena *arena) {
    Reading bare = read_as(head, (Dialect){reading->dialect.delimiter, false}, arena);
    Text quoted = {0};
    bool has_null = false;
    for (const Line *record = bare.records; record < bare.records + bare.count; record++) {
        for (size_t i = 0; i < record->count; i++) {
            Text field = cell_text(&record->fields[i]);
            has_null |= escaping_of(field) == ESCAPING_NULL;
            quoted = !quoted.size && field.size && field.data[0] == '"' ? field : quoted;
        }
    }
    if (has_null && quoted.size)
        remarks_ask(remarks, "format", json_pack("[ss]", "csv", "tsv"),
                    "%s has \\N like a database's dump, so the quotes of %.*s may enclose the value (csv) or "
                    "belong to it (tsv)",
                    name, TEXT_SHOWN(quoted));
}

static json_t *find_delimited(Text head, const char *name, const Wishes *wishes, Remarks *remarks,
                              Arena *arena) {
    Reading reading = choose_delimiter(head, name, wishes, remarks, arena);
    if (reading.count == 0)
        return NULL;
    if (!wishes->format && reading.dialect.quotes && reading.dialect.delimiter.data[0] == '\t')
        doubt_quotes(head, &reading, name, remarks, arena);
    bool from_header = has_header(&reading, name, wishes, remarks);
    json_t *format = json_pack("{s:s, s:s}", "type", reading.dialect.quotes ? "csv" : "tsv", "delimiter",
                               reading.dialect.delimiter.data);
    json_t *columns = name_columns(&reading, from_header, wishes, arena);
    int64_t skipped_lines = reading.title ? reading.records[0].line : 0;
    if (reading.title)
        remarks_note(remarks,
                     "The lines of %s above line %" G_GINT64_FORMAT " are a title, and are skipped: %.*s",
                     name, skipped_lines + 1, TEXT_SHOWN(field_of(reading.title, 0)));
    if (columns && !wishes->columns.count)
        remarks_note(remarks, "%s %s, so names were made up.", name,
                     from_header ? "has columns without a name of their own" : "has no header");
    if (columns && from_header)
        skipped_lines = reading.records[reading.count > 1].line + (reading.count == 1);
    json_object_set_new(format, columns ? "columns" : "findColumnsFromHeader",
                        columns ? columns : json_true());
    if (skipped_lines)
        json_object_set_new(format, "skipHeaderRows", json_integer(skipped_lines));
    return format;
}

/* Also below a stray line, which the task will then name. */
static bool is_json(Text head) {
    Text rest = text_trim(text_from(head, 1)), later = head;
    text_take_line(&later);
    later = text_trim(later);
    Text second = later.size ? text_trim(text_take_line(&later)) : later;
    return head.data[0] == '{' ||
           (head.data[0] == '[' && rest.size && (rest.data[0] == '{' || rest.data[0] == ']')) ||
           (second.size > 2 && memcmp(second.data, "{\"", 2) == 0 && second.data[second.size - 1] == '}' &&
            !memchr(head.data, '\t', (size_t)(second.data - head.data)));
}

static Status is_parquet(InputFile *file, bool *out, Error *error) {
    char mark[4] = "";
    TRY(file->read(file, 0, MIN(sizeof mark, file->size_bytes), mark, error));
    /* A header may start with those letters too, but no text has a NUL in its last bytes. */
    uint8_t tail[8] = {1, 1, 1, 1};
    if (memcmp(mark, "PAR", 3) == 0 && file->size_bytes >= sizeof tail)
        TRY(file->read(file, file->size_bytes - sizeof tail, sizeof tail, tail, error));
    *out = tail[3] == 0 || (file->size_bytes && g_str_has_suffix(file->name, ".parquet"));
    return STATUS_OK;
}

Status layout_find(InputFile *file, const Wishes *wishes, Remarks *remarks, json_t **out, Error *error) {
    *out = NULL;
    bool parquet = g_strcmp0(wishes->format, "parquet") == 0;
    if (!wishes->format)
        TRY(is_parquet(file, &parquet, error));
    if (parquet) {
        *out = json_pack("{s:s}", "type", "parquet");
        return STATUS_OK;
    }
    g_auto(Arena) arena = {0};
    TextFile *text;
    TRY(text_file_open(file, &(ReadRequest){0}, &arena, &text, error));
    Text head = text_file_head(text), content = text_trim(head);
    if (content.size == 0)
        return STATUS_OK;
    if (wishes->format ? g_str_equal(wishes->format, "json") : is_json(content))
        *out = json_pack("{s:s}", "type", "json");
    else
        *out = find_delimited(head, file->name, wishes, remarks, &arena);
    return STATUS_OK;
}
