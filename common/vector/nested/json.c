/* json.c: documents to and from JSON text. A library's tree would cost allocations for each row. */
#include <math.h>

#include "common/base/text/json_text.h"
#include "common/vector/nested/document.h"

/* Functions can wrap a document of the greatest depth in further ones. */
enum { PRINTED_DEPTH_LIMIT = 4 * JSON_DEPTH_LIMIT };

static void print_scalar(Buffer *out, Text value, Arena *arena) {
    switch (document_kind(value)) {
    case DOCUMENT_STRING: json_write_text(out, document_string(value, arena)); break;
    case DOCUMENT_LONG: json_write_long(out, document_long(value)); break;
    case DOCUMENT_DOUBLE: json_write_double(out, document_double(value), false); break;
    case DOCUMENT_BOOL: buffer_append_string(out, document_long(value) ? "true" : "false"); break;
    default: buffer_append_string(out, "null");
    }
}

/* Prints the value at the start of `rest`, and takes it off. */
static void print_next(Buffer *out, Text *rest, size_t depth, Arena *arena) {
    DocumentKind kind = document_kind(*rest);
    if (kind < DOCUMENT_ARRAY || depth == PRINTED_DEPTH_LIMIT) {
        Text value = {0};
        document_next(rest, &value);
        print_scalar(out, value, arena);
        return;
    }
    buffer_append_byte(out, kind == DOCUMENT_ARRAY ? '[' : '{');
    *rest = document_items(*rest);
    for (size_t i = 0; document_tag(*rest) != TAG_END; i++) {
        if (i)
            buffer_append_byte(out, kind == DOCUMENT_OBJECT && i % 2 ? ':' : ',');
        print_next(out, rest, depth + 1, arena);
    }
    *rest = text_from(*rest, 1);
    buffer_append_byte(out, kind == DOCUMENT_ARRAY ? ']' : '}');
}

void document_print(Buffer *out, Text document) {
    Arena arena = {out->budget};
    print_next(out, &document, 0, &arena);
    if (arena.blocks)
        arena_clear(&arena);
}

typedef struct {
    const char *at, *end;
    Buffer *out;
} Parser;

static bool take(Parser *parser, char wanted) {
    return parser->at < parser->end && *parser->at == wanted && (parser->at++, true);
}

static void skip_space(Parser *parser) {
    while (take(parser, ' ') || take(parser, '\n') || take(parser, '\t') || take(parser, '\r'))
        continue;
}

static bool take_symbol(Parser *parser, char wanted) {
    skip_space(parser);
    return take(parser, wanted);
}

static bool take_word(Parser *parser, const char *word, uint8_t tag) {
    size_t size = strlen(word);
    if ((size_t)(parser->end - parser->at) < size || memcmp(parser->at, word, size) != 0)
        return false;
    parser->at += size;
    buffer_append_byte(parser->out, tag);
    return true;
}

static bool take_digits(Parser *parser) {
    const char *start = parser->at;
    while (parser->at < parser->end && g_ascii_isdigit(*parser->at))
        parser->at++;
    return parser->at > start;
}

static const char *parse_number(Parser *parser) {
    const char *start = parser->at;
    take(parser, '-');
    bool valid = take(parser, '0') || take_digits(parser);
    if (take(parser, '.'))
        valid &= take_digits(parser);
    if (take(parser, 'e') || take(parser, 'E')) {
        if (!take(parser, '+'))
            take(parser, '-');
        valid &= take_digits(parser);
    }
    Text text = {start, (size_t)(parser->at - start)};
    int64_t whole;
    double real;
    if (valid && long_parse(text, &whole))
        document_put_long(parser->out, whole);
    else if (valid && double_parse(text, &real) && isfinite(real))
        document_put_double(parser->out, real);
    else
        return valid ? "a number is out of range" : "a value was expected";
    return NULL;
}

static bool take_code_unit(Parser *parser, gunichar *out) {
    *out = 0;
    for (int i = 0; i < 4; i++) {
        if (parser->at == parser->end || !g_ascii_isxdigit(*parser->at))
            return false;
        *out = *out << 4 | (gunichar)g_ascii_xdigit_value(*parser->at++);
    }
    return true;
}

static bool parse_escape(Parser *parser) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    for (size_t i = 0; letters[i]; i++) {
        if (take(parser, letters[i])) {
            buffer_append_byte(parser->out, (uint8_t)meanings[i]);
            return true;
        }
    }
    gunichar code, low;
    if (!take(parser, 'u') || !take_code_unit(parser, &code) || (code & 0xfc00) == 0xdc00)
        return false;
    if ((code & 0xfc00) == 0xd800) {
        if (!take(parser, '\\') || !take(parser, 'u') || !take_code_unit(parser, &low) ||
            (low & 0xfc00) != 0xdc00)
            return false;
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    }
    parser->out->size += (size_t)g_unichar_to_utf8(code, buffer_reserve(parser->out, 6));
    if (code == 0)
        buffer_append_byte(parser->out, ESCAPED_NUL);
    return true;
}

/* After the opening quote. */
static const char *parse_string(Parser *parser) {
    buffer_append_byte(parser->out, TAG_STRING);
    for (;;) {
        const char *start = parser->at;
        while (parser->at < parser->end && *parser->at != '"' && *parser->at != '\\' &&
               (uint8_t)*parser->at >= ' ')
            parser->at++;
        buffer_append(parser->out, start, (size_t)(parser->at - start));
        if (take(parser, '"')) {
            buffer_append_byte(parser->out, TAG_END);
            return NULL;
        }
        if (!take(parser, '\\'))
            return "a string is not closed";
        if (!parse_escape(parser))
            return "a string has an invalid escape";
    }
}

static const char *parse_value(Parser *parser, size_t depth);

static const char *parse_name(Parser *parser) {
    const char *problem = take_symbol(parser, '"') ? parse_string(parser) : "a member's name was expected";
    return problem || take_symbol(parser, ':') ? problem : "a colon was expected";
}

/* After the opening bracket. */
static const char *parse_items(Parser *parser, bool is_object, size_t depth) {
    if (depth == JSON_DEPTH_LIMIT)
        return "it nests too deeply";
    size_t start = parser->out->size;
    char closing = is_object ? '}' : ']';
    buffer_append_byte(parser->out, is_object ? TAG_OBJECT : TAG_ARRAY);
    for (bool is_first = true; !take_symbol(parser, closing); is_first = false) {
        if (!is_first && !take(parser, ','))
            return "a comma or a closing bracket was expected";
        const char *problem = is_object ? parse_name(parser) : NULL;
        problem = problem ? problem : parse_value(parser, depth + 1);
        if (problem)
            return problem;
    }
    if (is_object)
        document_end_object(parser->out, start);
    else
        buffer_append_byte(parser->out, TAG_END);
    return NULL;
}

static const char *parse_value(Parser *parser, size_t depth) {
    if (take_symbol(parser, '"'))
        return parse_string(parser);
    if (take(parser, '{') || take(parser, '['))
        return parse_items(parser, parser->at[-1] == '{', depth);
    if (take_word(parser, "null", TAG_NULL) || take_word(parser, "true", TAG_TRUE) ||
        take_word(parser, "false", TAG_FALSE))
        return NULL;
    return parse_number(parser);
}

const char *document_put_json(Text json, Buffer *out) {
    if (json.size == 0)
        return "it is empty";
    Parser parser = {json.data, json.data + json.size, out};
    size_t start = out->size;
    const char *problem = parse_value(&parser, 0);
    skip_space(&parser);
    if (!problem && parser.at < parser.end)
        problem = "more follows its value";
    if (problem)
        out->size = start;
    return problem;
}
