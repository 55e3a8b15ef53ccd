/* field.h: reads a user's JSON document, and names the place of whatever is wrong in it:
 *
 *     expected a string at spec.dataSchema.dimensionsSpec.dimensions[2].name, but found 7
 *
 * A key that is absent and one that is null are the same, as in Druid. Numbers and booleans may be quoted. */
#pragma once

#include "common/base/json.h"
#include "common/base/status.h"

/* A place in a document. It points to its parent, which must outlive it. The root is `{.json = root}`. */
typedef struct Field {
    json_t *json; /* NULL if nothing is there */
    const struct Field *parent;
    const char *key; /* NULL for an item of an array */
    size_t index;
    struct KeyLog *log; /* optional: learns which keys are read here and below */
} Field;

enum { DOCUMENT_DEPTH_LIMIT = 200 };

/* Parses a request's body, which must be a JSON object that repeats no key. `what` names it in errors. */
MUST_USE Status document_parse(Bytes body, const char *what, json_t **out, Error *error);

Field field_child(const Field *object, const char *key);
Field field_item(const Field *array, size_t index);
static inline bool field_present(const Field *field) { return field->json && !json_is_null(field->json); }
static inline bool field_has(const Field *object, const char *key) {
    Field child = field_child(object, key);
    return field_present(&child);
}

/* Such as spec.dataSchema.metricsSpec[1]. Free it with g_free. */
char *field_path(const Field *field);

/* Sets "MESSAGE at PATH". */
#define field_error(field, error, status, ...)                                                               \
    (field_format_error((field), (error), (status), __VA_ARGS__), (Status)(status))
void field_format_error(const Field *field, Error *error, Status status, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Adds " at PATH" to an error that is already set, and returns its status. */
Status field_locate(const Field *field, Error *error);

/* STATUS_INVALID: the field is missing, or is not `wanted`, such as "a list of strings". */
#define field_mismatch(field, wanted, error)                                                                 \
    (field_format_mismatch((field), (wanted), (error)), STATUS_INVALID)
void field_format_mismatch(const Field *field, const char *wanted, Error *error);

/* Each of these fails if the field is absent or of another type. Strings belong to the document. */
MUST_USE Status field_as_object(const Field *field, Error *error);
MUST_USE Status field_as_array(const Field *field, size_t *count, Error *error);
MUST_USE Status field_as_string(const Field *field, const char **out, Error *error);
MUST_USE Status field_as_bool(const Field *field, bool *out, Error *error);
MUST_USE Status field_as_long(const Field *field, int64_t min, int64_t max, int64_t *out, Error *error);
MUST_USE Status field_as_double(const Field *field, double *out, Error *error);

MUST_USE Status field_required_string(const Field *object, const char *key, const char **out, Error *error);

/* These leave *out as it is if the key is absent. */
MUST_USE Status field_optional_string(const Field *object, const char *key, const char **out, Error *error);
MUST_USE Status field_optional_bool(const Field *object, const char *key, bool *out, Error *error);
MUST_USE Status field_optional_long(const Field *object, const char *key, int64_t min, int64_t max,
                                    int64_t *out, Error *error);

/* The child, which must be absent, and then has no items, or an array. */
MUST_USE Status field_optional_array(const Field *object, const char *key, Field *array, size_t *count,
                                     Error *error);

/* Finds the row of a table that a string names, in any case. Each row starts with its `const char *name`.
 * Fails with `unrecognized WHAT "NAME" at PATH`, and suggests a near name or lists them all. */
#define field_choose(field, what, table, index, error)                                                       \
    field_choose_row((field), (what), (table), G_N_ELEMENTS(table), sizeof *(table), (index), (error))
MUST_USE Status field_choose_row(const Field *field, const char *what, const void *table, size_t row_count,
                                 size_t row_bytes, size_t *index, Error *error);
