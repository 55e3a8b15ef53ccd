#include "overlord/format/text/header.h"

#include "common/base/text/bom.h"
#include "overlord/format/json_shim.h"
#include "overlord/format/text/text.h"

enum { TITLE_MAX_RECORDS = 20 };

typedef struct {
    Header header;
    Dialect dialect;
    size_t start, records_above;
    size_t known_count; /* how many of the request's fields it names */
} Candidate;

void header_name_blanks(Names names, Arena *arena) {
    for (size_t i = 0; i < names.count; i++)
        if (!*names.items[i])
            names.items[i] = arena_printf(arena, "column_%zu", i + 1);
}

bool header_is_repeated_by(const Header *header, Text record) {
    Text unmarked = text_from(record, bom_size(bytes_of_text(record)));
    return header->record.size && text_equal(text_trim(unmarked), header->record);
}

static Names read_names(const Dialect *dialect, FieldCursor *cursor, Cell *fields, Arena *arena) {
    size_t count = fields_read(dialect, cursor, fields, INPUT_MAX_COLUMNS + 1, arena);
    Names names = {0};
    for (size_t i = 0; i < MIN(count, INPUT_MAX_COLUMNS + 1); i++)
        arena_append(arena, names.items, names.count, arena_string(arena, text_trim(cell_text(&fields[i]))));
    while (names.count && !*names.items[names.count - 1])
        names.count--;
    header_name_blanks(names, arena);
    return names;
}

/* A name that differs from one of the request's only in case stands for it. Druid would load nulls. */
static size_t match_fields(Names names, const ReadRequest *request) {
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal),
                          missing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                          NULL); /* in small letters */
    for (size_t i = 0; i < names.count; i++)
        g_hash_table_add(present, (char *)names.items[i]);
    for (size_t f = request->fields.count; f-- > 0;)
        if (!g_hash_table_contains(present, request->fields.items[f]))
            g_hash_table_insert(missing, g_ascii_strdown(request->fields.items[f], -1),
                                (char *)request->fields.items[f]);
    for (size_t i = 0; g_hash_table_size(missing) && i < names.count; i++) {
        g_autofree char *small = g_ascii_strdown(names.items[i], -1);
        char *field = g_hash_table_lookup(missing, small);
        if (field && !names_contain(request->fields, names.items[i])) {
            names.items[i] = field;
            g_hash_table_add(present, field);
        }
    }
    size_t known_count = 0;
    for (size_t f = 0; f < request->fields.count; f++)
        known_count += g_hash_table_contains(present, request->fields.items[f]);
    return known_count;
}

/* Whether the header has a space after every delimiter. The rows' are then no part of their values. */
static bool is_spaced(Text head, const Candidate *found, Arena *arena) {
    Dialect spaced = {text_of(arena_printf(arena, "%s ", found->dialect.delimiter.data)),
                      found->dialect.quotes};
    FieldCursor cursor = {head.data + found->start, head.data + head.size};
    size_t count = fields_read(&spaced, &cursor, NULL, 0, arena);
    return count > 1 && count >= found->header.columns.count;
}

/* The first record that is not blank is the header, unless a later one names more of the fields. */
static void consider(Text head, Dialect dialect, const ReadRequest *request, Arena *arena, Candidate *best) {
    g_autofree Cell *fields = g_new(Cell, INPUT_MAX_COLUMNS + 1);
    FieldCursor cursor = {head.data, head.data + head.size};
    for (size_t above = 0; above <= TITLE_MAX_RECORDS && cursor.at < cursor.end;) {
        size_t start = (size_t)(cursor.at - head.data);
        Names names = read_names(&dialect, &cursor, fields, arena);
        if (names.count == 0)
            continue;
        size_t known_count = match_fields(names, request);
        bool convincing =
            known_count >= 2 || (request->time_field && names_contain(names, request->time_field));
        if (best->header.columns.count == 0 || (convincing && known_count > best->known_count))
            *best = (Candidate){{names, (size_t)(cursor.at - head.data)}, dialect, start, above, known_count};
        if (known_count == request->fields.count)
            return;
        above++;
    }
}

static Status check_names(Names names, const char *file_name, const ReadRequest *request, Error *error) {
    if (names.count > INPUT_MAX_COLUMNS)
        return error_set(error, STATUS_LIMIT, "%s has more columns than the limit of %d", file_name,
                         INPUT_MAX_COLUMNS);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!utf8_is_valid(name, strlen(name)))
            return error_set(error, STATUS_INVALID, "the header of %s is not UTF-8", file_name);
        bool used = request->discovers || names_contain(request->fields, name);
        if (used && !g_hash_table_add(seen, (char *)name))
            return error_set(error, STATUS_INVALID, "the header of %s names the column \"%.100s\" twice",
                             file_name, name);
    }
    return STATUS_OK;
}

Status header_find(Text head, const char *file_name, const ReadRequest *request, bool may_guess,
                   Dialect *dialect, Arena *arena, Header *out, Error *error) {
    static const char *const delimiters[] = {",", ";", "\t", "|"};
    Candidate best = {.header.size_bytes = head.size, .dialect = *dialect};
    consider(head, *dialect, request, arena, &best);
    for (size_t i = 0; may_guess && i < G_N_ELEMENTS(delimiters); i++)
        if (best.known_count < request->fields.count)
            consider(head, (Dialect){text_of(delimiters[i]), true}, request, arena, &best);
    Names names = best.header.columns;
    bool lacks_time = !request->time_is_optional && !names_contain(names, request->time_field);
    if (names.count && (lacks_time || (best.known_count == 0 && !request->discovers &&
                                       request->fields.count > (request->time_field != NULL)))) {
        error_format(error, STATUS_INVALID,
                     "the header of %s, which starts with \"%.100s\", does not name %s \"%.100s\"", file_name,
                     names.items[0], lacks_time ? "the time column" : "any field of the spec, such as",
                     lacks_time ? request->time_field : request->fields.items[request->fields.count - 1]);
        return error_hint(error, "If the file has no header, list its columns in the inputFormat.");
    }
    best.dialect.skips_spaces = is_spaced(head, &best, arena);
    if (best.records_above)
        request->note(request->context,
                      arena_printf(arena, "%s has a title above its header, which was skipped.", file_name));
    if (!text_equal(best.dialect.delimiter, dialect->delimiter))
        request->note(request->context, arena_printf(arena, "%s was read with the delimiter '%s'.", file_name,
                                                     best.dialect.delimiter.data));
    *dialect = best.dialect;
    *out = best.header;
    if (names.count > 1)
        out->record =
            arena_text(arena, text_trim((Text){head.data + best.start, out->size_bytes - best.start}));
    return check_names(out->columns, file_name, request, error);
}
