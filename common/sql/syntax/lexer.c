/* lexer.c: cuts the text into the tokens of parser.h, one ahead of the parser. */
#include "common/base/shortage.h"
#include "common/sql/syntax/parser.h"

static char byte_at(const Parser *parser, size_t at) {
    return at < parser->source.size ? parser->source.data[at] : '\0';
}

static gunichar character_at(const Parser *parser, size_t at) {
    char byte = byte_at(parser, at);
    return byte & 0x80 ? g_utf8_get_char(parser->source.data + at) : (gunichar)byte;
}

static size_t after_character(const Parser *parser, size_t at) {
    return at + (size_t)g_utf8_skip[(uint8_t)parser->source.data[at]];
}

/* Editors leave byte order marks, and web pages no-break spaces. */
static bool is_blank(gunichar character) {
    return character < 0x80 ? g_ascii_isspace(character)
                            : character == 0xfeff || g_unichar_isspace(character);
}

static bool is_word_part(gunichar character) {
    return character < 0x80 ? g_ascii_isalnum(character) || character == '_' || character == '$'
                            : g_unichar_isalnum(character) || g_unichar_ismark(character);
}

static size_t skip_blanks_and_comments(Parser *parser, size_t at) {
    Text source = parser->source;
    while (at < source.size) {
        char first = source.data[at], second = byte_at(parser, at + 1);
        if (first == second && (first == '-' || first == '/')) {
            while (at < source.size && source.data[at] != '\n' && source.data[at] != '\r')
                at++;
        } else if (first == '/' && second == '*') {
            const char *end = memmem(source.data + at + 2, source.size - at - 2, "*/", 2);
            if (!end)
                parser_fail(parser, (Position)at, STATUS_INVALID, "a comment is not closed");
            at = end ? (size_t)(end - source.data) + 2 : source.size;
        } else if (is_blank(character_at(parser, at))) {
            at = after_character(parser, at);
        } else {
            break;
        }
    }
    return at;
}

static size_t skip_digits(const Parser *parser, size_t at) {
    while (g_ascii_isdigit(byte_at(parser, at)))
        at++;
    return at;
}

static size_t skip_word(const Parser *parser, size_t at) {
    while (is_word_part(character_at(parser, at)))
        at = after_character(parser, at);
    return at;
}

static void finish_token(const Parser *parser, Token *token, TokenKind kind, size_t end) {
    token->kind = kind;
    token->end = (Position)end;
    token->text = (Text){parser->source.data + token->position, end - token->position};
}

static void read_number(Parser *parser, Token *token) {
    size_t at = skip_digits(parser, token->position);
    if (byte_at(parser, at) == '.')
        at = skip_digits(parser, at + 1);
    if (g_ascii_toupper(byte_at(parser, at)) == 'E') {
        size_t digits = at + 1 + (byte_at(parser, at + 1) == '+' || byte_at(parser, at + 1) == '-');
        at = g_ascii_isdigit(byte_at(parser, digits)) ? skip_digits(parser, digits) : at;
    }
    finish_token(parser, token, TOKEN_NUMBER, skip_word(parser, at));
    /* Otherwise 0x1F would be 0 with an alias. */
    if (token->end != at)
        parser_fail(parser, token->position, STATUS_INVALID, "%.*s is not a number", TEXT_SHOWN(token->text));
}

static void read_word(Parser *parser, Token *token) {
    finish_token(parser, token, TOKEN_WORD, skip_word(parser, token->position));
    char *key = arena_string(parser->arena, token->text);
    for (char *letter = key; *letter; letter++)
        *letter = g_ascii_toupper(*letter);
    token->key = key;
}

static Text without_doubled(Arena *arena, Text text, char quote) {
    char *plain = arena_alloc(arena, text.size);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i += 1 + (text.data[i] == quote))
        plain[size++] = text.data[i];
    return (Text){plain, size};
}

static void read_quoted(Parser *parser, Token *token, size_t opening) {
    const char *start = parser->source.data + opening + 1, *limit = parser->source.data + parser->source.size;
    char quote = start[-1];
    const char *end = memchr(start, quote, (size_t)(limit - start));
    bool doubled = false;
    for (; end && end + 1 < limit && end[1] == quote; doubled = true)
        end = memchr(end + 2, quote, (size_t)(limit - end - 2));
    if (!end) {
        parser_fail(parser, token->position, STATUS_INVALID, "a %s is not closed",
                    quote == '"' ? "quoted name" : "string");
        return;
    }
    finish_token(parser, token, quote == '"' ? TOKEN_QUOTED_NAME : TOKEN_STRING,
                 (size_t)(end + 1 - parser->source.data));
    token->text = (Text){start, (size_t)(end - start)};
    if (doubled)
        token->text = without_doubled(parser->arena, token->text, quote);
}

/* Reads \XXXX or \+XXXXXX at *at. */
static bool read_escape(Text text, size_t *at, gunichar *out) {
    if (*at + 1 >= text.size || text.data[*at] != '\\')
        return false;
    bool wide = text.data[*at + 1] == '+';
    size_t end = *at + (wide ? 8 : 5);
    *out = 0;
    for (*at += 1 + wide; *at < end && *at < text.size && g_ascii_isxdigit(text.data[*at]); ++*at)
        *out = *out * 16 + (gunichar)g_ascii_xdigit_value(text.data[*at]);
    return *at == end;
}

static bool read_escaped_character(Text text, size_t *at, gunichar *out) {
    gunichar low;
    if (!read_escape(text, at, out))
        return false;
    if ((*out & ~0x3ffu) == 0xd800 && read_escape(text, at, &low) && (low & ~0x3ffu) == 0xdc00)
        *out = 0x10000 + ((*out & 0x3ff) << 10) + (low & 0x3ff);
    return g_unichar_validate(*out);
}

/* U&'fo\00F6'. No character is longer than its escape. */
static void read_unicode(Parser *parser, Token *token) {
    read_quoted(parser, token, token->position + 2);
    Text text = token->text;
    char *plain = arena_alloc(parser->arena, text.size);
    size_t size = 0;
    for (size_t at = 0; at < text.size;) {
        gunichar character;
        if (text.data[at] != '\\' || (at + 1 < text.size && text.data[at + 1] == '\\')) {
            plain[size++] = text.data[at];
            at += 1 + (text.data[at] == '\\');
        } else if (read_escaped_character(text, &at, &character)) {
            size += (size_t)g_unichar_to_utf8(character, plain + size);
        } else {
            parser_fail(parser, token->position, STATUS_INVALID, "a Unicode escape names no character");
            return;
        }
    }
    token->text = (Text){plain, size};
}

static void read_symbol(Parser *parser, Token *token) {
    static const char *const symbols[] = {",", "(", ")", "=>", "=", "<=", "<>", "<", ">=", ">", "!=", "||",
                                          "+", "-", "*", "/",  "%", ".",  "?",  ";", "[",  "]", ":"};
    char first = byte_at(parser, token->position), second = byte_at(parser, token->position + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        if (symbols[i][0] == first && (!symbols[i][1] || symbols[i][1] == second)) {
            finish_token(parser, token, TOKEN_SYMBOL, token->position + strlen(symbols[i]));
            token->key = symbols[i];
            return;
        }
    }
    gunichar character = character_at(parser, token->position);
    finish_token(parser, token, TOKEN_SYMBOL, after_character(parser, token->position));
    parser_fail(parser, token->position, STATUS_INVALID, "unexpected character %.*s (U+%04X)",
                TEXT_SHOWN(token->text), character);
    if (character == '`' || (character >= 0x2018 && character <= 0x201d))
        error_hint(&parser->error, "Strings take straight single quotes, and names straight double quotes.");
}

static Token read_token(Parser *parser, size_t at) {
    enum { TOKENS_PER_CHECK = 8192 };
    Error shortage;
    at = skip_blanks_and_comments(parser, at);
    Token token = {.position = (Position)at, .end = (Position)at, .key = ""};
    char first = byte_at(parser, at), second = byte_at(parser, at + 1), third = byte_at(parser, at + 2);
    if (at == parser->source.size)
        return token;
    if (++parser->token_count > SQL_TOKEN_LIMIT)
        parser_fail(parser, token.position, STATUS_LIMIT, "the query has more than the limit of %d tokens",
                    SQL_TOKEN_LIMIT);
    else if (parser->token_count % TOKENS_PER_CHECK == 0 &&
             budget_require_room(parser->arena->budget, 0, "the query's text", &shortage) != STATUS_OK)
        parser_fail(parser, token.position, shortage.status, "%s", shortage.message);
    else if (first == '\'' || first == '"')
        read_quoted(parser, &token, at);
    else if (g_ascii_toupper(first) == 'U' && second == '&' && (third == '\'' || third == '"'))
        read_unicode(parser, &token);
    else if (g_ascii_isdigit(first) || (first == '.' && g_ascii_isdigit(second)))
        read_number(parser, &token);
    else if (is_word_part(character_at(parser, at)))
        read_word(parser, &token);
    else
        read_symbol(parser, &token);
    return token;
}

Token parser_take(Parser *parser) {
    Token taken = parser->token;
    if (parser->error.status == STATUS_OK) {
        parser->token = parser->next;
        Token next = read_token(parser, parser->token.end);
        if (parser->error.status == STATUS_OK)
            parser->next = next;
    }
    return taken;
}

void parser_start(Parser *parser) {
    parser->token = parser->next = (Token){.key = ""};
    parser_take(parser);
    parser_take(parser);
}
