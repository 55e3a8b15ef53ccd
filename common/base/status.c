#include "common/base/status.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Messages quote users' bytes and may be cut mid-character, yet they end up in JSON. */
G_GNUC_PRINTF(3, 0)
static void format_utf8(char *text, size_t capacity, const char *format, va_list arguments) {
    g_vsnprintf(text, capacity, format, arguments);
    for (const char *bad = text; !g_utf8_validate(bad, -1, &bad);)
        text[bad - text] = '?';
}

void error_format(Error *error, Status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_utf8(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
    error->hint[0] = '\0';
}

void error_format_errno(Error *error, const char *format, ...) {
    const char *cause = g_strerror(errno);
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    format_utf8(message, sizeof message, format, arguments);
    va_end(arguments);
    error_format(error, STATUS_IO, "%s: %s", message, cause);
}

Status error_hint(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_utf8(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
    return error->status;
}

Status error_prefix(Error *error, const char *format, ...) {
    Error inner = *error;
    char prefix[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    format_utf8(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    error_format(error, inner.status, "%s: %s", prefix, inner.message);
    return error_hint(error, "%s", inner.hint);
}

char *error_describe(const Error *error) {
    return error->hint[0] ? g_strdup_printf("%s. %s", error->message, error->hint) : g_strdup(error->message);
}
