#include "cli/output/row.h"

#include "common/base/text/lanes.h"

static LaneHits ends_plain_text(Lanes bytes) { return (bytes == '"') | (bytes == '\\'); }
static LaneHits ends_number(Lanes bytes) { return (bytes == ',') | (bytes == ']'); }

/* `at` is an opening quote. Returns the place after the closing one, or `end`. */
static inline const char *skip_string(const char *at, const char *end, bool *escaped) {
    for (at++;; at += MIN(2, end - at)) {
        at += text_find_any((Text){at, (size_t)(end - at)}, ends_plain_text);
        if (at == end || *at == '"')
            return at + (at < end);
        *escaped = true;
    }
}

static const char *skip_other(const char *at, const char *end) {
    bool escaped;
    for (size_t depth = 0; at < end && (depth || (*at != ',' && *at != ']'));) {
        depth += (*at == '[' || *at == '{') - (depth && (*at == ']' || *at == '}'));
        at = *at == '"' ? skip_string(at, end, &escaped) : at + 1;
    }
    return at;
}

bool row_cut(Text line, Buffer *tokens) {
    const char *at = line.data, *end = at + line.size;
    tokens->size = 0;
    if (line.size < 2 || *at != '[')
        return false;
    if (at[1] == ']')
        return line.size == 2;
    do {
        const char *start = ++at;
        if (start == end)
            return false;
        Token *token = buffer_extend(tokens, sizeof *token);
        if (*start == '"') {
            bool escaped = false;
            at = skip_string(start, end, &escaped);
            token->kind = escaped ? TOKEN_ESCAPED_STRING : TOKEN_STRING;
        } else if (*start == '-' || g_ascii_isdigit(*start)) {
            at += text_find_any((Text){at, (size_t)(end - at)}, ends_number);
            token->kind = TOKEN_NUMBER;
        } else {
            at = skip_other(start, end);
            token->kind = *start == 'n' ? TOKEN_NULL : TOKEN_OTHER;
        }
        token->json = (Text){start, (size_t)(at - start)};
    } while (at < end && *at == ',');
    return at + 1 == end && *at == ']';
}

static gunichar read_unit(const char *digits) {
    gunichar unit = 0;
    for (size_t i = 0; i < 4; i++)
        unit = unit << 4 | (g_ascii_xdigit_value(digits[i]) & 15);
    return unit;
}

/* `at` follows a backslash. Returns the place after the escape. */
static const char *unescape(const char *at, const char *end, Buffer *out) {
    static const char meanings[128] = {['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    if (*at != 'u' || end - at < 5) {
        buffer_append_byte(out, meanings[*at & 127] ? meanings[*at & 127] : *at);
        return at + 1;
    }
    gunichar character = read_unit(at + 1);
    at += 5;
    if (character >> 10 == 0xd800 >> 10 && end - at >= 6 && *at == '\\') {
        character = 0x10000 + ((character & 0x3ff) << 10 | (read_unit(at + 2) & 0x3ff));
        at += 6;
    }
    char *room = buffer_reserve(out, 6);
    out->size += (size_t)g_unichar_to_utf8(character, room);
    return at;
}

Text token_text(Token token, Buffer *room) {
    if (!token_is_string(token))
        return token.kind == TOKEN_NULL ? text_of("") : token.json;
    Text inside = {token.json.data + 1, token.json.size - 2};
    if (G_LIKELY(token.kind == TOKEN_STRING))
        return inside;
    room->size = 0;
    for (const char *at = inside.data, *end = at + inside.size; at < end;) {
        const char *backslash = memchr(at, '\\', (size_t)(end - at));
        buffer_append(room, at, (size_t)((backslash ? backslash : end) - at));
        at = backslash ? unescape(backslash + 1, end, room) : end;
    }
    return text_of_bytes(buffer_bytes(room));
}
