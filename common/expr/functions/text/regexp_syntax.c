#include "common/expr/functions/text/regexp_syntax.h"

static bool starts(Text text, const char *prefix) {
    return text_equal((Text){text.data, MIN(text.size, strlen(prefix))}, text_of(prefix));
}

static bool has_one_of(Text text, size_t at, const char *bytes) {
    return at < text.size && text.data[at] && strchr(bytes, text.data[at]);
}

/* The code unit of \uXXXX, or -1. */
static int unit_escape(Text text) {
    int unit = starts(text, "\\u") && text.size >= 6 ? 0 : -1;
    for (size_t i = 2; unit >= 0 && i < 6; i++)
        unit = g_ascii_isxdigit(text.data[i]) ? unit * 16 + g_ascii_xdigit_value(text.data[i]) : -1;
    return unit;
}

static size_t respell_unit(Text text, Buffer *out) {
    int character = unit_escape(text), low = unit_escape(text_from(text, 6));
    bool is_pair = character >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10;
    char escape[16];
    g_snprintf(escape, sizeof escape, "\\x{%x}",
               is_pair ? 0x10000 + (character % 1024 << 10) + low % 1024 : character);
    buffer_append_string(out, escape);
    return is_pair ? 12 : 6;
}

/* \p{Alpha} and its like mean ASCII in Java, and \p{IsLatin} has a prefix that PCRE2 does not know. */
static void respell_property(Text name, bool negated, bool in_class, Buffer *out) {
    static const char *const posix[] = {"Lower", "Upper", "ASCII", "Alpha", "Digit",  "Alnum", "Punct",
                                        "Graph", "Print", "Blank", "Cntrl", "XDigit", "Space"};
    g_autofree char *spelled = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(posix) && !spelled; i++) {
        g_autofree char *small = text_equal(name, text_of(posix[i])) ? g_ascii_strdown(posix[i], -1) : NULL;
        if (small)
            spelled = g_strdup_printf(in_class ? "[:%s%s:]" : "[[:%s%s:]]", negated ? "^" : "", small);
    }
    name = text_from(name, starts(name, "Is") ? 2 : 0);
    if (!spelled)
        spelled = g_strdup_printf("\\%c{%.*s}", negated ? 'P' : 'p', TEXT_SHOWN(name));
    buffer_append_string(out, spelled);
}

/* Returns how many bytes the escape at the start of `text` has. */
static size_t respell_escape(Text text, bool in_class, Buffer *out) {
    if (unit_escape(text) >= 0)
        return respell_unit(text, out);
    size_t end =
        starts(text, "\\p{") || starts(text, "\\P{") ? MIN(text_find(text, 0, text_of("}")), text.size) : 0;
    if (end && end < text.size) {
        respell_property(text_between(text, 3, end), text.data[1] == 'P', in_class, out);
        return end + 1;
    }
    size_t size = end                   ? end
                  : starts(text, "\\Q") ? MIN(text_find(text, 2, text_of("\\E")), text.size)
                                        : MIN(2, text.size);
    buffer_append(out, text.data, size);
    return size;
}

/* PCRE2 always ignores case by Unicode's rules, which Java's u asks for. Its U means something else. */
static Status respell_flags(Text text, Buffer *out, size_t *size, Error *error) {
    buffer_append_string(out, "(?");
    for (*size = 2; has_one_of(text, *size, "imsuxU-"); ++*size) {
        if (text.data[*size] == 'U')
            return error_set(error, STATUS_UNSUPPORTED, "the flag U is not supported");
        if (text.data[*size] != 'u')
            buffer_append_byte(out, (uint8_t)text.data[*size]);
    }
    return STATUS_OK;
}

Status regexp_respell(Text java, Buffer *out, Error *error) {
    int depth = 0; /* of classes: [a[bc]] is their union */
    bool negated = false;
    for (size_t size; java.size; java = text_from(java, size)) {
        char byte = java.data[0];
        size = 1;
        if (byte == '\\') {
            size = respell_escape(java, depth > 0, out);
        } else if (depth && (starts(java, "&&") || starts(java, "[^") || (byte == '[' && negated))) {
            return error_set(error, STATUS_UNSUPPORTED,
                             "intersections and nested negations of character classes are not supported");
        } else if (starts(java, "(?") && !depth) {
            TRY(respell_flags(java, out, &size, error));
        } else if (byte == '[') {
            negated = starts(java, "[^");
            if (depth++ == 0)
                buffer_append_string(out, negated ? "[^" : "[");
            size += negated;
            if (has_one_of(java, size, "]:.=")) /* here they stand for themselves */
                buffer_append(out, (char[]){'\\', java.data[size++]}, 2);
        } else if (byte != ']' || depth == 0 || --depth == 0) {
            buffer_append_byte(out, (uint8_t)byte);
        }
    }
    return depth ? error_set(error, STATUS_INVALID, "a character class is not closed") : STATUS_OK;
}
