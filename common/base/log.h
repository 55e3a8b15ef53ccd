/* log.h: structured logs, one logfmt line on standard error for each event. Thread-safe.
 *
 *     log_info("loaded a segment", log_text("segment", id), log_number("bytes", size));
 *     time=2024-03-01T00:00:00.000Z level=info node=historical message="loaded a segment" segment=a bytes=9
 *
 * Keep the message constant and put what varies in fields: values are escaped, so no user's text can forge
 * a line or a field. */
#pragma once

#include <stdint.h>

#include "common/base/status.h"

typedef enum { LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR } LogLevel;

typedef struct {
    const char *key;
    const char *text; /* NULL for a number */
    int64_t number;
} LogField;

static inline LogField log_text(const char *key, const char *text) {
    return (LogField){.key = key, .text = text ? text : ""};
}
static inline LogField log_number(const char *key, int64_t number) {
    return (LogField){.key = key, .number = number};
}
static inline LogField log_cause(const Error *error) { return log_text("cause", error->message); }

/* Each takes a message, then any number of fields. */
#define log_debug(...) LOG_AT(LEVEL_DEBUG, __VA_ARGS__, {0})
#define log_info(...) LOG_AT(LEVEL_INFO, __VA_ARGS__, {0})
#define log_warning(...) LOG_AT(LEVEL_WARNING, __VA_ARGS__, {0})
#define log_error(...) LOG_AT(LEVEL_ERROR, __VA_ARGS__, {0})
#define LOG_AT(level, message, ...) log_write((level), (message), (const LogField[]){__VA_ARGS__})

/* `fields` ends with one that has no key. */
void log_write(LogLevel level, const char *message, const LogField *fields);

/* Call it before other threads start. `node` must last as long as the process. */
void log_configure(const char *node, LogLevel lowest);
