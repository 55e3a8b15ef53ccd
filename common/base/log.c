#include "common/base/log.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/time/timestamp.h"

static const char *node_name;
static LogLevel lowest_level = LEVEL_INFO;

void log_configure(const char *node, LogLevel lowest) {
    node_name = node;
    lowest_level = lowest;
}

static bool needs_quotes(const char *text) {
    for (const char *at = text; *at; at++)
        if (!g_ascii_isgraph(*at) || strchr("\"=\\", *at))
            return true;
    return !*text;
}

/* Quotes as JSON does. */
static void append_text(GString *line, const char *key, const char *text) {
    g_string_append_printf(line, " %s=", key);
    if (!needs_quotes(text)) {
        g_string_append(line, text);
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_c(line, '"');
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '"' || character == '\\')
            g_string_append_printf(line, "\\%c", *at);
        else if (character == '\n')
            g_string_append(line, "\\n");
        else if (g_unichar_iscntrl(character))
            g_string_append_printf(line, "\\u%04x", character);
        else
            g_string_append_unichar(line, character);
    }
    g_string_append_c(line, '"');
}

void log_write(LogLevel level, const char *message, const LogField *fields) {
    static const char *const level_names[] = {"debug", "info", "warning", "error"};
    if (level < lowest_level)
        return;
    g_autoptr(GString) line = g_string_new("time=");
    TimestampText now = timestamp_format(wall_clock_ms(), NULL);
    g_string_append(line, now.text);
    append_text(line, "level", level_names[level]);
    if (node_name)
        append_text(line, "node", node_name);
    append_text(line, "message", message);
    for (const LogField *field = fields; field->key; field++) {
        if (field->text)
            append_text(line, field->key, field->text);
        else
            g_string_append_printf(line, " %s=%" PRId64, field->key, field->number);
    }
    g_string_append_c(line, '\n');

    /* One write, so that lines of several threads and processes do not mix. A failure has no audience. */
    Error ignored;
    Status written G_GNUC_UNUSED =
        file_write_small(STDERR_FILENO, (Bytes){(uint8_t *)line->str, line->len}, "the log", &ignored);
}
