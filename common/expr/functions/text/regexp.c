/* regexp.c: regular expressions, compiled once for a query to machine code, with a limit on backtracking. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <inttypes.h>
#include <pcre2.h>

#include "common/expr/expr.h"
#include "common/expr/functions/list_writer.h"
#include "common/expr/functions/text/regexp_syntax.h"
#include "common/expr/functions/text/writer.h"

enum {
    STEP_LIMIT = 5000000,
    FIRST_STACK_BYTES = 32 << 10,
    STACK_LIMIT_BYTES = 4 << 20,
    PATTERN_LIMIT_BYTES = 64 << 10
};

typedef struct {
    Text source;
    pcre2_code *code;
    pcre2_match_context *limits;
    bool is_compiled; /* to machine code, which some systems forbid */
    uint32_t group_count;
    uint32_t group; /* the one to extract */
} Regexp;

static void regexp_release(void *resource) {
    Regexp *regexp = resource;
    pcre2_code_free(regexp->code);
    pcre2_match_context_free(regexp->limits);
}

static void release_stack(void *stack) { pcre2_jit_stack_free(stack); }

static pcre2_jit_stack *stack_of_thread(void *unused G_GNUC_UNUSED) {
    static GPrivate stack = G_PRIVATE_INIT(release_stack);
    pcre2_jit_stack *own = g_private_get(&stack);
    if (!own)
        g_private_set(&stack, own = pcre2_jit_stack_create(FIRST_STACK_BYTES, STACK_LIMIT_BYTES, NULL));
    return own;
}

static Status describe_failure(int code, Status status, Error *error) {
    PCRE2_UCHAR message[200];
    pcre2_get_error_message(code, message, sizeof message);
    return error_set(error, status, "%s", (const char *)message);
}

static Status name_regexp(const Regexp *regexp, Error *error) {
    return error_prefix(error, "regular expression \"%.*s\"", TEXT_SHOWN(regexp->source));
}

static Status compile(Regexp *regexp, uint32_t options, Error *error) {
    if (regexp->source.size > PATTERN_LIMIT_BYTES)
        return error_set(error, STATUS_LIMIT, "it is longer than the limit of %d bytes", PATTERN_LIMIT_BYTES);
    g_auto(Buffer) spelled = {0};
    buffer_append_string(&spelled, "(*ANYCRLF)");
    TRY(regexp_respell(regexp->source, &spelled, error));
    int code;
    PCRE2_SIZE offset;
    regexp->code = pcre2_compile(spelled.data, spelled.size,
                                 options | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C,
                                 &code, &offset, NULL);
    if (!regexp->code)
        return describe_failure(code, STATUS_INVALID, error);
    regexp->is_compiled = pcre2_jit_compile(regexp->code, PCRE2_JIT_COMPLETE) == 0;
    pcre2_pattern_info(regexp->code, PCRE2_INFO_CAPTURECOUNT, &regexp->group_count);
    regexp->limits = pcre2_match_context_create(NULL);
    pcre2_set_match_limit(regexp->limits, STEP_LIMIT);
    pcre2_set_heap_limit(regexp->limits, STACK_LIMIT_BYTES >> 10);
    pcre2_jit_stack_assign(regexp->limits, stack_of_thread, NULL);
    return STATUS_OK;
}

static Status prepare_with(const Expr *call, uint32_t options, int64_t group, Arena *arena, const void **out,
                           Error *error) {
    Regexp *regexp = arena_new(arena, Regexp);
    *regexp = (Regexp){call->args[1]->value.as_text, .group = (uint32_t)group};
    arena_defer(arena, regexp_release, regexp);
    *out = regexp;
    if (call->args[1]->value.is_null)
        return error_set(error, STATUS_INVALID, "a regular expression cannot be null");
    Status status = compile(regexp, options, error);
    if (status == STATUS_OK && (group < 0 || group > regexp->group_count))
        status = error_set(error, STATUS_INVALID, "there is no group %" PRId64, group);
    return status == STATUS_OK ? STATUS_OK : name_regexp(regexp, error);
}

static Status prepare_search(const Expr *call, Arena *arena, const void **out, Error *error) {
    return prepare_with(call, 0, 0, arena, out, error);
}
static Status prepare_whole(const Expr *call, Arena *arena, const void **out, Error *error) {
    return prepare_with(call, PCRE2_ANCHORED | PCRE2_ENDANCHORED, 0, arena, out, error);
}
static Status prepare_extraction(const Expr *call, Arena *arena, const void **out, Error *error) {
    return prepare_with(call, 0, call->arg_count > 2 ? call->args[2]->value.as_long : 0, arena, out, error);
}

/* Walks over the matches in one text after another. */
typedef struct {
    const Regexp *regexp;
    pcre2_match_data *data;
    const PCRE2_SIZE *groups; /* a start and an end for each */
    Text text;
    size_t next;
    Error *error;
    Status status;
} Matcher;

static void matcher_clear(Matcher *matcher) { pcre2_match_data_free(matcher->data); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Matcher, matcher_clear)

static Matcher matcher_new(const Regexp *regexp, Error *error) {
    pcre2_match_data *data = pcre2_match_data_create_from_pattern(regexp->code, NULL);
    return (Matcher){regexp, data, pcre2_get_ovector_pointer(data), .error = error};
}

static void matcher_start(Matcher *matcher, Text text) {
    matcher->text = text.size ? text : text_of("");
    matcher->next = 0;
}

static bool matcher_find(Matcher *matcher) {
    Text text = matcher->text;
    if (matcher->next > text.size || matcher->status)
        return false;
    int code = (matcher->regexp->is_compiled ? pcre2_jit_match : pcre2_match)(
        matcher->regexp->code, (PCRE2_SPTR)text.data, text.size, matcher->next, 0, matcher->data,
        matcher->regexp->limits);
    if (code >= 0) {
        size_t end = matcher->groups[1];
        matcher->next = end > matcher->groups[0] ? end : character_end(text, end);
    } else if (code != PCRE2_ERROR_NOMATCH) {
        if (code == PCRE2_ERROR_MATCHLIMIT)
            error_format(matcher->error, STATUS_LIMIT, "a match takes more than the limit of %d steps",
                         STEP_LIMIT);
        else
            describe_failure(code, STATUS_LIMIT, matcher->error);
        name_regexp(matcher->regexp, matcher->error);
        matcher->status =
            error_hint(matcher->error, "Avoid repeating a group that repeats something itself.");
    }
    return code >= 0;
}

static Text matcher_group(const Matcher *matcher, size_t group) {
    return text_between(matcher->text, matcher->groups[2 * group], matcher->groups[2 * group + 1]);
}

KERNEL(test) {
    g_auto(Matcher) matcher = matcher_new(call->prepared, error);
    for (size_t i = 0; i < call->count; i++) {
        matcher_start(&matcher, call->args[0].texts[i]);
        out->longs[i] = !row_is_null(out, i) && matcher_find(&matcher);
    }
    return matcher.status;
}

KERNEL(extract) {
    g_auto(Matcher) matcher = matcher_new(call->prepared, error);
    uint8_t *nulls = call_nulls(call, out);
    size_t group = matcher.regexp->group;
    for (size_t i = 0; i < call->count; i++) {
        matcher_start(&matcher, call->args[0].texts[i]);
        nulls[i] = nulls[i] || !matcher_find(&matcher) || matcher.groups[2 * group] == PCRE2_UNSET;
        out->texts[i] = nulls[i] ? (Text){0} : matcher_group(&matcher, group);
    }
    return matcher.status;
}

/* Reads what follows a $: a name in braces, or as many digits as make a group's number. Negative on failure.
 */
static int read_group(const Regexp *regexp, Text text, size_t *at) {
    if (*at < text.size && text.data[*at] == '{') {
        char name[64] = "";
        size_t start = *at + 1, end = text_find(text, start, text_of("}"));
        if (end == NOT_IN_TEXT || end - start >= sizeof name)
            return -1;
        *at = end + 1;
        return pcre2_substring_number_from_name(regexp->code, memcpy(name, text.data + start, end - start));
    }
    int group = -1;
    for (; *at < text.size && g_ascii_isdigit(text.data[*at]); ++*at) {
        int longer = MAX(group, 0) * 10 + text.data[*at] - '0';
        if (longer > (int)regexp->group_count)
            break;
        group = longer;
    }
    return group;
}

static void write_replacement(TextWriter *writer, const Matcher *matcher, Text replacement) {
    size_t plain = 0;
    for (size_t at = 0; at < replacement.size && !writer->status;) {
        char byte = replacement.data[at++];
        if (byte != '$' && byte != '\\')
            continue;
        writer_append(writer, text_between(replacement, plain, at - 1));
        int group = byte == '$' ? read_group(matcher->regexp, replacement, &at) : 0;
        if (group < 0 || (byte == '\\' && at == replacement.size))
            writer_fail(writer, STATUS_INVALID, "the replacement \"%.*s\" has a %s", TEXT_SHOWN(replacement),
                        group < 0 ? "$ that names no group" : "backslash at its end");
        else if (byte == '$')
            writer_append(writer, matcher_group(matcher, (size_t)group));
        plain = at;
        at += byte == '\\';
    }
    writer_append(writer, text_from(replacement, plain));
}

static void replace_row(TextWriter *writer) {
    Matcher *matcher = writer->scratch;
    matcher_start(matcher, writer_text(writer, 0));
    size_t at = 0;
    for (; !writer->status && matcher_find(matcher); at = matcher->groups[1]) {
        writer_append(writer, text_between(matcher->text, at, matcher->groups[0]));
        write_replacement(writer, matcher, writer_text(writer, 2));
    }
    writer->status = writer->status ? writer->status : matcher->status;
    writer_append(writer, text_from(matcher->text, at));
}

KERNEL(replace) {
    g_auto(Matcher) matcher = matcher_new(call->prepared, error);
    return map_writing_with(call, out, replace_row, &matcher, error);
}

/* As Java splits: an empty match at the start cuts nothing off, and empty pieces at the end are dropped. */
static void split_row(ListWriter *writer, size_t row) {
    Matcher *matcher = writer->scratch;
    matcher_start(matcher, writer->call->args[0].texts[row]);
    size_t at = 0, empty_count = 0;
    for (bool more = true; more && !writer->status;) {
        more = matcher_find(matcher);
        if (more && matcher->groups[1] == 0)
            continue;
        Text piece = text_between(matcher->text, at, more ? matcher->groups[0] : matcher->text.size);
        at = matcher->groups[1];
        empty_count += piece.size == 0;
        for (; empty_count && (piece.size || matcher->text.size == 0); empty_count--)
            list_writer_add(writer, value_string((Text){0}));
        if (piece.size)
            list_writer_add(writer, value_string(piece));
    }
    writer->status = writer->status ? writer->status : matcher->status;
}

KERNEL(split) {
    g_auto(Matcher) matcher = matcher_new(call->prepared, error);
    return map_listing(call, out, split_row, &matcher, error);
}

#define TEXT_AND_PATTERN ARG_STRING, ARG_STRING | ARG_LITERAL

const ScalarFunction regexp_functions[] = {
    {{"regexp_like", {TEXT_AND_PATTERN}}, .run = test, .prepare = prepare_search, .predicate = true},
    {{"regexp_matches", {TEXT_AND_PATTERN}}, .run = test, .prepare = prepare_whole, .predicate = true},
    {{"regexp_extract", {TEXT_AND_PATTERN, ARG_LONG | ARG_LITERAL}, .optional = 1, .result = TYPE_STRING},
     .run = extract,
     .prepare = prepare_extraction},
    {{"regexp_replace", {TEXT_AND_PATTERN, ARG_STRING}, .result = TYPE_STRING},
     .run = replace,
     .prepare = prepare_search},
    {{"regexp_split", {TEXT_AND_PATTERN}, .result = TYPE_STRING},
     .run = split,
     .prepare = prepare_search,
     .returns_list = true},
    {{0}},
};
