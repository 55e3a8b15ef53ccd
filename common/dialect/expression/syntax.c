#include "common/dialect/expression/syntax.h"

#include "common/base/buffer.h"
#include "common/base/text/number.h"
#include "common/expr/expr.h"

typedef struct {
    Text source;
    size_t at; /* never on white space */
    int nesting;
    Arena *arena;
    Error *error;
} Parser;

void syntax_locate(Text source, size_t offset, Error *error) {
    size_t position = 1;
    for (size_t at = 0; at < offset; at++)
        position += (source.data[at] & 0xc0) != 0x80;
    Error inner = *error;
    error_format(error, inner.status, "%s at position %zu of the expression \"%.*s\"", inner.message,
                 position, TEXT_SHOWN(source));
    error_hint(error, "%s", inner.hint);
}

#define fail(parser, status, ...)                                                                            \
    (error_format((parser)->error, status, __VA_ARGS__),                                                     \
     syntax_locate((parser)->source, (parser)->at, (parser)->error), (Status)(status))

static char peek(const Parser *parser, size_t ahead) {
    return parser->at + ahead < parser->source.size ? parser->source.data[parser->at + ahead] : '\0';
}

static void advance(Parser *parser, size_t size) {
    parser->at += size;
    while (g_ascii_isspace(peek(parser, 0)))
        parser->at++;
}

static bool skip(Parser *parser, const char *symbol) {
    size_t size = 0;
    for (; symbol[size]; size++)
        if (peek(parser, size) != symbol[size])
            return false;
    advance(parser, size);
    return true;
}

static Status expected(Parser *parser, const char *what) {
    Text rest = text_from(parser->source, parser->at);
    if (rest.size == 0)
        return fail(parser, STATUS_INVALID, "expected %s, but found the end", what);
    return fail(parser, STATUS_INVALID, "expected %s, but found \"%.*s\"", what, (int)MIN(rest.size, 20),
                rest.data);
}

static Syntax *syntax_new(Parser *parser, SyntaxKind kind, size_t offset, const char *name) {
    return arena_copy(parser->arena, &(Syntax){kind, offset, .name = name}, sizeof(Syntax));
}

static Syntax *literal_new(Parser *parser, size_t offset, Value value) {
    return arena_copy(parser->arena, &(Syntax){SYNTAX_LITERAL, offset, value}, sizeof(Syntax));
}

static Status add_part(Parser *parser, Syntax *whole, const Syntax *part) {
    arena_append(parser->arena, whole->parts, whole->part_count, part);
    whole->depth = MAX(whole->depth, part->depth + 1);
    if (whole->depth > EXPR_DEPTH_LIMIT)
        return fail(parser, STATUS_LIMIT, "operators nest deeper than the limit of %d levels",
                    EXPR_DEPTH_LIMIT);
    return STATUS_OK;
}

/* Reads \uXXXX. */
static bool read_unit(Parser *parser, gunichar *unit) {
    *unit = 0;
    for (size_t i = 2; i < 6; i++) {
        if (peek(parser, 0) != '\\' || peek(parser, 1) != 'u' || !g_ascii_isxdigit(peek(parser, i)))
            return false;
        *unit = *unit * 16 + (gunichar)g_ascii_xdigit_value(peek(parser, i));
    }
    parser->at += 6;
    return true;
}

static Status read_escape(Parser *parser, Buffer *text) {
    static const char letters[] = "'\"\\/bfnrt", meanings[] = "'\"\\/\b\f\n\r\t";
    const char *letter = peek(parser, 1) ? strchr(letters, peek(parser, 1)) : NULL;
    if (letter) {
        buffer_append_byte(text, (uint8_t)meanings[letter - letters]);
        parser->at += 2;
        return STATUS_OK;
    }
    gunichar character, low;
    if (!read_unit(parser, &character))
        return fail(parser, STATUS_INVALID, "a backslash that starts no escape must be doubled");
    if (character >> 10 == 0xd800 >> 10 && read_unit(parser, &low) && low >> 10 == 0xdc00 >> 10)
        character = 0x10000 + (character % 1024 << 10) + low % 1024;
    if (!g_unichar_validate(character))
        return fail(parser, STATUS_INVALID, "an escape gives half of a character");
    text->size += (size_t)g_unichar_to_utf8(character, buffer_reserve(text, 6));
    return STATUS_OK;
}

static Status read_quoted(Parser *parser, Text *out) {
    size_t start = parser->at++;
    g_auto(Buffer) text = {0};
    while (peek(parser, 0) != parser->source.data[start]) {
        if (parser->at == parser->source.size) {
            parser->at = start;
            return fail(parser, STATUS_INVALID, "a quote is not closed");
        }
        if (peek(parser, 0) == '\\')
            TRY(read_escape(parser, &text));
        else
            buffer_append_byte(&text, (uint8_t)parser->source.data[parser->at++]);
    }
    advance(parser, 1);
    *out = (Text){arena_string(parser->arena, text_of_bytes(buffer_bytes(&text))), text.size};
    return STATUS_OK;
}

static bool starts_word(char byte) { return g_ascii_isalpha(byte) || byte == '_' || byte == '$'; }

/* Empty if no word is there. */
static Text read_word(Parser *parser) {
    Text word = {text_from(parser->source, parser->at).data, 0};
    while (starts_word(peek(parser, word.size)) || (word.size && g_ascii_isdigit(peek(parser, word.size))))
        word.size++;
    advance(parser, word.size);
    return word;
}

static size_t digits_end(const Parser *parser, size_t ahead) {
    while (g_ascii_isdigit(peek(parser, ahead)))
        ahead++;
    return ahead;
}

static Status parse_number(Parser *parser, Syntax **out) {
    size_t whole = digits_end(parser, 1),
           size = peek(parser, whole) == '.' ? digits_end(parser, whole + 1) : whole;
    if (g_ascii_tolower(peek(parser, size)) == 'e')
        size =
            digits_end(parser, size + 1 + (peek(parser, size + 1) == '-' || peek(parser, size + 1) == '+'));
    Text text = {parser->source.data + parser->at, size};
    Value value = {size == whole ? TYPE_LONG : TYPE_DOUBLE};
    if (size == whole ? !long_parse(text, &value.as_long) : !double_parse(text, &value.as_double))
        return fail(parser, STATUS_INVALID, "%.*s is not a %s", TEXT_SHOWN(text),
                    size == whole ? "64-bit integer" : "number");
    *out = literal_new(parser, parser->at, value);
    advance(parser, size);
    return STATUS_OK;
}

static Status parse_level(Parser *parser, int level, Syntax **out);
static Status parse_operand(Parser *parser, Syntax **out);

/* Reads `x ->` or `(x, y) ->`. If neither is there, returns NULL and moves nothing. */
static Syntax *read_lambda_head(Parser *parser) {
    size_t start = parser->at;
    Syntax lambda = {SYNTAX_LAMBDA, start};
    bool enclosed = skip(parser, "(");
    do {
        size_t offset = parser->at;
        Text word = read_word(parser);
        if (word.size == 0)
            break;
        arena_append(parser->arena, lambda.parts, lambda.part_count,
                     syntax_new(parser, SYNTAX_NAME, offset, arena_string(parser->arena, word)));
    } while (enclosed && skip(parser, ","));
    if ((!enclosed || skip(parser, ")")) && skip(parser, "->"))
        return arena_copy(parser->arena, &lambda, sizeof lambda);
    parser->at = start;
    return NULL;
}

static Status parse_arguments(Parser *parser, Syntax *call) {
    if (skip(parser, ")"))
        return STATUS_OK;
    do {
        Syntax *lambda = read_lambda_head(parser), *part;
        TRY(parse_level(parser, 0, &part));
        if (lambda)
            TRY(add_part(parser, lambda, part));
        TRY(add_part(parser, call, lambda ? lambda : part));
    } while (skip(parser, ","));
    return skip(parser, ")") ? STATUS_OK : expected(parser, "a comma or )");
}

/* Commas are optional. */
static Status parse_array(Parser *parser, size_t offset, Syntax **out) {
    *out = syntax_new(parser, SYNTAX_CALL, offset, "array");
    while (!skip(parser, "]")) {
        if ((*out)->part_count)
            skip(parser, ",");
        Syntax *item;
        TRY(parse_operand(parser, &item));
        TRY(add_part(parser, *out, item));
    }
    return STATUS_OK;
}

/* Reads `<LONG>[` or `ARRAY<LONG>[` and returns the array's type. If neither is there, moves nothing. */
static const char *read_array_type(Parser *parser) {
    size_t start = parser->at;
    skip(parser, "ARRAY");
    Text type = skip(parser, "<") ? read_word(parser) : (Text){0};
    if (type.size && skip(parser, ">") && skip(parser, "["))
        return arena_printf(parser->arena, "ARRAY<%.*s>", TEXT_SHOWN(type));
    parser->at = start;
    return NULL;
}

static Status parse_word(Parser *parser, Syntax **out) {
    size_t offset = parser->at;
    Text word = read_word(parser);
    double named;
    if (word.size == 0)
        return expected(parser, "a value");
    if (text_equal(word, text_of("null"))) {
        *out = literal_new(parser, offset, value_null(TYPE_STRING));
    } else if (double_parse(word, &named)) {
        *out = literal_new(parser, offset, value_double(named));
    } else {
        bool is_call = skip(parser, "(");
        *out = syntax_new(parser, is_call ? SYNTAX_CALL : SYNTAX_NAME, offset,
                          arena_string(parser->arena, word));
        return is_call ? parse_arguments(parser, *out) : STATUS_OK;
    }
    return STATUS_OK;
}

static Status parse_nested_operand(Parser *parser, Syntax **out) {
    size_t offset = parser->at;
    char first = peek(parser, 0);
    Syntax *inner;
    if (g_ascii_isdigit(peek(parser, first == '-')))
        return parse_number(parser, out);
    if (first == '\'' || first == '"') {
        Text text;
        TRY(read_quoted(parser, &text));
        *out = first == '"' ? syntax_new(parser, SYNTAX_NAME, offset, text.data)
                            : literal_new(parser, offset, value_string(text));
        return STATUS_OK;
    }
    if (skip(parser, "-") || skip(parser, "!")) {
        TRY(parse_operand(parser, &inner));
        *out = syntax_new(parser, SYNTAX_CALL, offset, first == '-' ? "-" : "!");
        return add_part(parser, *out, inner);
    }
    if (skip(parser, "(")) {
        TRY(parse_level(parser, 0, out));
        return skip(parser, ")") ? STATUS_OK : expected(parser, "an operator or )");
    }
    const char *array_type = read_array_type(parser);
    if (!array_type)
        return skip(parser, "[") ? parse_array(parser, offset, out) : parse_word(parser, out);
    TRY(parse_array(parser, offset, &inner));
    *out = syntax_new(parser, SYNTAX_CALL, offset, "cast");
    TRY(add_part(parser, *out, inner));
    return add_part(parser, *out, literal_new(parser, offset, value_string(text_of(array_type))));
}

static Status enter(Parser *parser) {
    if (++parser->nesting > EXPRESSION_NESTING_LIMIT)
        return fail(parser, STATUS_LIMIT, "nesting goes deeper than the limit of %d levels",
                    EXPRESSION_NESTING_LIMIT);
    return STATUS_OK;
}

static Status parse_operand(Parser *parser, Syntax **out) {
    TRY(enter(parser));
    TRY(parse_nested_operand(parser, out));
    parser->nesting--;
    return STATUS_OK;
}

/* In Druid, && binds no tighter than ||. Only ^ groups from the right. */
enum { JUNCTION_LEVEL = 0, POWER_LEVEL = 4 };

static const struct {
    const char *symbol;
    int level;
} operators[] = {{"&&", JUNCTION_LEVEL},
                 {"||", JUNCTION_LEVEL},
                 {"<=", 1},
                 {">=", 1},
                 {"==", 1},
                 {"!=", 1},
                 {"<", 1},
                 {">", 1},
                 {"+", 2},
                 {"-", 2},
                 {"*", 3},
                 {"/", 3},
                 {"%", 3},
                 {"^", POWER_LEVEL}};

/* Reads operands joined by operators of `level` or above. */
static Status parse_level(Parser *parser, int level, Syntax **out) {
    TRY(parse_operand(parser, out));
    for (;;) {
        size_t offset = parser->at, row = 0;
        while (row < G_N_ELEMENTS(operators) &&
               !(operators[row].level >= level && skip(parser, operators[row].symbol)))
            row++;
        if (row == G_N_ELEMENTS(operators))
            return STATUS_OK;
        Syntax *left = *out, *right;
        TRY(enter(parser));
        TRY(parse_level(parser, MIN(operators[row].level + 1, POWER_LEVEL), &right));
        parser->nesting--;
        if (operators[row].level != JUNCTION_LEVEL ||
            left->name != operators[row].symbol) { /* long chains stay flat */
            *out = syntax_new(parser, SYNTAX_CALL, offset, operators[row].symbol);
            TRY(add_part(parser, *out, left));
        }
        TRY(add_part(parser, *out, right));
    }
}

Status syntax_parse(Text source, Arena *arena, const Syntax **out, Error *error) {
    Parser parser = {source, .arena = arena, .error = error};
    advance(&parser, 0);
    Syntax *syntax;
    TRY(parse_level(&parser, 0, &syntax));
    if (parser.at < source.size)
        return expected(&parser, "an operator");
    *out = syntax;
    return STATUS_OK;
}
