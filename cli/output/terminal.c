#include "cli/output/terminal.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/base/text/lanes.h"
#include "common/base/time/timestamp.h"

size_t control_size(Text text, size_t at) {
    const uint8_t *bytes = (const uint8_t *)text.data + at;
    size_t left = text.size - at;
    if (bytes[0] < 0x20 || bytes[0] == 0x7f)
        return 1;
    if (bytes[0] == 0xc2 && left >= 2 && bytes[1] < 0xa0)
        return 2;
    if (bytes[0] != 0xe2 || left < 3)
        return 0;
    gunichar character = g_utf8_get_char(text.data + at);
    return (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069) ? 3
                                                                                                        : 0;
}

static LaneHits may_start_control(Lanes bytes) {
    return (bytes < 0x20) | (bytes == 0x7f) | (bytes == 0xc2) | (bytes == 0xe2);
}

void append_visibly(Buffer *out, Text text) {
    size_t start = 0;
    for (size_t at = 0; (at += text_find_any(text_from(text, at), may_start_control)) < text.size; at++) {
        uint8_t byte = (uint8_t)text.data[at];
        size_t size = control_size(text, at);
        if (size == 0)
            continue;
        buffer_append_text(out, text_between(text, start, at));
        const char *named = byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : byte == '\r' ? "\\r" : NULL;
        char number[8];
        g_snprintf(number, sizeof number, size == 1 ? "\\x%02x" : "\\u%04x", g_utf8_get_char(text.data + at));
        buffer_append_string(out, named ? named : number);
        start = at + size;
        at = start - 1;
    }
    buffer_append_short(out, text_from(text, start));
}

size_t text_width(Text text) {
    size_t width = text_find_any(text, lanes_not_ascii);
    for (size_t at = width; at < text.size;) {
        if (G_LIKELY((uint8_t)text.data[at] < 0x80)) {
            width++;
            at++;
            continue;
        }
        gunichar character = g_utf8_get_char_validated(text.data + at, (gssize)(text.size - at));
        bool valid = g_unichar_validate(character);
        width += !valid ? 1 : g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
        at += valid ? (size_t)g_unichar_to_utf8(character, NULL) : 1;
    }
    return width;
}

void print_line(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_auto(Buffer) line = {0};
    append_visibly(&line, text_of(valid));
    buffer_append_byte(&line, '\n');
    if (stream == stderr)
        fflush(stdout);
    fwrite(line.data, 1, line.size, stream);
}

void print_json(const json_t *json) {
    json_dumpf(json, stdout,
               JSON_INDENT(2) | JSON_ENCODE_ANY | (isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0));
    putchar('\n');
}

const char *shell_word(Arena *arena, const char *text) {
    if (*text && !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-./,:@")])
        return text;
    g_autofree char *quoted = g_shell_quote(text);
    return arena_string(arena, text_of(quoted));
}

void print_failure(const Error *error) {
    g_autofree char *message = error_describe(error);
    print_line(stderr, "henge: %s", message);
}

Status output_flush(Error *error) {
    bool is_written = fflush(stdout) == 0 && !ferror(stdout);
    clearerr(stdout); /* the shell goes on after Ctrl-C has cut a write short */
    return is_written ? STATUS_OK : error_errno(error, "cannot write the output");
}

const char *spell_count(Arena *arena, int64_t count, const char *noun) {
    g_autoptr(GString) digits = g_string_new(NULL);
    g_string_printf(digits, "%" PRId64, count);
    for (gssize at = (gssize)digits->len - 3; at > (count < 0); at -= 3)
        g_string_insert_c(digits, at, ',');
    return arena_printf(arena, "%s %s%s", digits->str, noun, count == 1 ? "" : "s");
}

const char *spell_size(Arena *arena, int64_t size_bytes) {
    g_autofree char *text = g_format_size((guint64)size_bytes);
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\xc2\xa0", " ", 0); /* a space that does not break */
    return arena_string(arena, text_of(plain->str));
}

const char *spell_duration(Arena *arena, int64_t duration_ms) {
    if (duration_ms < SECOND_MS)
        return arena_printf(arena, "%" PRId64 " ms", duration_ms);
    if (duration_ms < MINUTE_MS)
        return arena_printf(arena, "%.1f s", (double)duration_ms / 1000);
    return arena_printf(arena, "%" PRId64 " min %" PRId64 " s", duration_ms / MINUTE_MS,
                        duration_ms % MINUTE_MS / SECOND_MS);
}
