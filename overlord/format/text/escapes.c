#include "overlord/format/text/escapes.h"

const char *const backslashes_names[] = {[BACKSLASHES_LITERAL] = "literal",
                                         [BACKSLASHES_NULLS] = "nulls",
                                         [BACKSLASHES_ESCAPES] = "escapes",
                                         [BACKSLASHES_UNKNOWN] = "unknown"};

/* `text` starts with a backslash. Returns the size of the escape, or 0 if it is none. */
static size_t read_escape(Text text, gunichar *out) {
    static const char letters[] = "\\tnrbfv0", meanings[] = "\\\t\n\r\b\f\v\0";
    if (text.size < 2)
        return 0;
    const char *letter = memchr(letters, text.data[1], sizeof letters - 1);
    if (letter) {
        *out = (gunichar)meanings[letter - letters];
        return 2;
    }
    size_t size = text.data[1] == 'x' ? 4 : text.data[1] == 'u' ? 6 : 0;
    if (size == 0 || size > text.size)
        return 0;
    *out = 0;
    for (size_t at = 2; at < size; at++) {
        if (!g_ascii_isxdigit(text.data[at]))
            return 0;
        *out = *out * 16 + (gunichar)g_ascii_xdigit_value(text.data[at]);
    }
    return (size == 4 ? *out < 0x80 : g_unichar_validate(*out)) ? size : 0;
}

Escaping escaping_of(Text field) {
    if (field.size == 0 || !memchr(field.data, '\\', field.size))
        return ESCAPING_NONE;
    if (text_equal(field, text_of("\\N")))
        return ESCAPING_NULL;
    for (size_t at = 0, size; at < field.size; at += size) {
        size = field.data[at] == '\\' ? read_escape(text_from(field, at), &(gunichar){0}) : 1;
        if (size == 0)
            return ESCAPING_IMPOSSIBLE;
    }
    return ESCAPING_POSSIBLE;
}

/* Of text with ESCAPING_POSSIBLE. No character is longer than its escape. */
static Text unescape(Text text, Arena *arena) {
    char *out = arena_alloc_aligned(arena, text.size, 1);
    size_t size = 0;
    for (size_t at = 0; at < text.size;) {
        gunichar character = 0;
        if (text.data[at] != '\\') {
            out[size++] = text.data[at++];
            continue;
        }
        at += read_escape(text_from(text, at), &character);
        size += (size_t)g_unichar_to_utf8(character, out + size);
    }
    return (Text){out, size};
}

const char *field_unescape(Cell *field, Backslashes backslashes, Arena *arena) {
    if (field->kind == CELL_NULL && backslashes == BACKSLASHES_ESCAPES)
        *field = cell_of_text(text_of(""));
    if (field->kind != CELL_STRING || backslashes == BACKSLASHES_LITERAL)
        return NULL;
    Escaping escaping = escaping_of(cell_text(field));
    if (backslashes == BACKSLASHES_UNKNOWN && (escaping == ESCAPING_NULL || escaping == ESCAPING_POSSIBLE))
        return "a backslash may be an escape or stand for itself, and the sample had none to tell by";
    if (backslashes == BACKSLASHES_ESCAPES && escaping == ESCAPING_IMPOSSIBLE)
        return "backslashes are read as escapes, and one starts none that is known";
    if (escaping == ESCAPING_NULL)
        *field = (Cell){0};
    else if (backslashes == BACKSLASHES_ESCAPES && escaping == ESCAPING_POSSIBLE)
        *field = cell_of_text(unescape(cell_text(field), arena));
    return NULL;
}
