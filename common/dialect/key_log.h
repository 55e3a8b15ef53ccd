/* key_log.h: finds the misspelt keys of a document that may also have keys of no meaning.
 *
 * Clients add keys of their own to queries, so an unknown one is no mistake in itself. But "filtre" is, in an
 * object that was asked for "filter" and had none. Give the root Field a log, read the document, and check.
 */
#pragma once

#include "common/dialect/field.h"

/* Zeroed, it is ready. */
typedef struct KeyLog {
    Arena arena;
    GHashTable *asked; /* for each object, the keys that it was asked for */
} KeyLog;

void key_log_clear(KeyLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeyLog, key_log_clear)

void key_log_add(KeyLog *log, const json_t *object, const char *key);

/* Fails at the first key, in `field` or below, that nothing has read and that was meant to be read. */
MUST_USE Status key_log_check(const Field *field, Error *error);
