/* Regex input: each line must match a pattern, whose groups are the fields. "lines" is one such pattern. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "overlord/format/text/fields.h"
#include "overlord/format/text/sheet.h"
#include "overlord/format/text/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_data, pcre2_match_data_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_context, pcre2_match_context_free)

enum { MATCH_MAX_STEPS = 1000000 };

typedef struct {
    pcre2_code *code;
    Names columns;
    const char *list_delimiter; /* NULL for none */
} Regex;

static void free_code(void *code) { pcre2_code_free(code); }

static Status compile(SpecParser *parser, const Field *format, const char *pattern, Regex *regex,
                      Error *error) {
    int code;
    PCRE2_SIZE offset;
    regex->code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_NEVER_BACKSLASH_C,
                                &code, &offset, NULL);
    if (!regex->code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(code, message, sizeof message);
        return field_error(format, error, STATUS_INVALID, "the pattern is wrong at character %zu: %s",
                           offset + 1, (const char *)message);
    }
    arena_defer(parser->arena, free_code, regex->code);
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
    uint32_t group_count;
    pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &group_count);
    if (regex->columns.count > group_count)
        return field_error(format, error, STATUS_INVALID,
                           "there are %zu columns but the pattern has %u groups", regex->columns.count,
                           group_count);
    Names named = regex->columns;
    regex->columns = (Names){arena_array(parser->arena, const char *, group_count), group_count};
    for (size_t i = 0; i < group_count; i++)
        regex->columns.items[i] = i < named.count ? named.items[i]
                                  : named.count   ? ""
                                                  : arena_printf(parser->arena, "column_%zu", i + 1);
    return STATUS_OK;
}

static Status parse_regex(SpecParser *parser, const Field *format, const void **options, Error *error) {
    Regex *regex = arena_new(parser->arena, Regex);
    *options = regex;
    const char *pattern;
    TRY(field_required_string(format, "pattern", &pattern, error));
    TRY(spec_names(parser, format, "columns", &regex->columns, error));
    regex->list_delimiter = "\x01";
    TRY(field_optional_string(format, "listDelimiter", &regex->list_delimiter, error));
    if (!*regex->list_delimiter)
        return field_error(format, error, STATUS_INVALID, "the listDelimiter is empty");
    return compile(parser, format, pattern, regex, error);
}

static Status parse_lines(SpecParser *parser, const Field *format, const void **options, Error *error) {
    Regex *regex = arena_new(parser->arena, Regex);
    *options = regex;
    regex->columns = (Names){(const char *[]){"line"}, 1};
    return compile(parser, format, "(?s)(.*)", regex, error);
}

typedef struct {
    const Regex *regex;
    const ReadRequest *request;
    TextFile *file;
} RegexReader;

static Status open_regex(const void *options, InputFile *file, const ReadRequest *request, Arena *arena,
                         void **out, Error *error) {
    RegexReader *reader = *out = arena_new(arena, RegexReader);
    *reader = (RegexReader){options, request};
    return text_file_open(file, request, arena, &reader->file, error);
}

static Status next_regex_split(void *context, Split *split, bool *found, Error *error) {
    return text_file_next(((RegexReader *)context)->file, cut_at_last_line, NULL, split, found, error);
}

static const char *match_problem(int result) {
    if (result == PCRE2_ERROR_NOMATCH)
        return "the line does not match the pattern";
    return result <= PCRE2_ERROR_UTF8_ERR1 && result >= PCRE2_ERROR_UTF8_ERR21
               ? "the text is not UTF-8"
               : "matching the pattern takes more steps than the limit";
}

static Status read_regex_split(void *context, const Split *split, RecordSink *sink, Error *error) {
    const RegexReader *reader = context;
    const Regex *regex = reader->regex;
    g_auto(Sheet) sheet;
    sheet_init(&sheet, reader->request, sink);
    Cell **columns = arena_array(&sheet.arena, Cell *, regex->columns.count);
    for (size_t c = 0; c < regex->columns.count; c++)
        TRY(sheet_column(&sheet, text_of(regex->columns.items[c]), &columns[c], error));
    g_autoptr(pcre2_match_data) match = pcre2_match_data_create_from_pattern(regex->code, NULL);
    g_autoptr(pcre2_match_context) limits = pcre2_match_context_create(NULL);
    pcre2_set_match_limit(limits, MATCH_MAX_STEPS);
    const PCRE2_SIZE *groups = pcre2_get_ovector_pointer(match) + 2;

    Text text = text_of_bytes(buffer_bytes(&split->content));
    for (int64_t number = split->first_line; text.size; number++) {
        Text line = text_take_line(&text);
        if (text_trim(line).size == 0)
            continue;
        int result = pcre2_match(regex->code, (PCRE2_SPTR)line.data, line.size, 0, 0, match, limits);
        if (result < 0) {
            TRY(sheet_reject_row(&sheet, number, error, "%s: %.*s", match_problem(result), TEXT_SHOWN(line)));
            continue;
        }
        for (size_t c = 0; c < regex->columns.count; c++) {
            if (!columns[c] || groups[2 * c] == PCRE2_UNSET)
                continue;
            Cell *cell = &columns[c][sheet.row];
            *cell = cell_of_text((Text){line.data + groups[2 * c], groups[2 * c + 1] - groups[2 * c]});
            if (regex->list_delimiter)
                field_refine(cell, text_of(regex->list_delimiter), false, &sheet.values);
        }
        TRY(sheet_end_row(&sheet, number, error));
    }
    return sheet_flush(&sheet, error);
}

static const Key regex_keys[] = {{"type"}, {"pattern"}, {"listDelimiter"}, {"columns"}, {0}};
static const Key lines_keys[] = {{"type"}, {0}};

const FormatType regex_format = {"regex",    regex_keys,       parse_regex,     NULL,
                                 open_regex, next_regex_split, read_regex_split};
const FormatType lines_format = {"lines",    lines_keys,       parse_lines,     NULL,
                                 open_regex, next_regex_split, read_regex_split};
