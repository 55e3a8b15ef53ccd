#include "common/dialect/field.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/text/bom.h"
#include "common/base/text/number.h"
#include "common/base/text/suggest.h"
#include "common/dialect/key_log.h"

static bool nests_within(json_t *json, size_t depth) {
    if (!json_is_object(json) && !json_is_array(json))
        return true;
    if (depth == 0)
        return false;
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!nests_within(json_array_get(json, i), depth - 1))
            return false;
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at))
        if (!nests_within(json_object_iter_value(at), depth - 1))
            return false;
    return true;
}

Status document_parse(Bytes body, const char *what, json_t **out, Error *error) {
    body = bytes_of_text(text_from(text_of_bytes(body), bom_size(body)));
    if (body.size == 0)
        return error_set(error, STATUS_INVALID, "the %s is empty", what);
    json_error_t problem;
    g_autoptr(json_t) root =
        json_loadb((const char *)body.data, body.size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &problem);
    if (!root)
        return error_set(error, STATUS_INVALID, "the %s is not valid JSON: %s at line %d, column %d", what,
                         problem.text, problem.line, problem.column);
    if (!json_is_object(root))
        return error_set(error, STATUS_INVALID, "the %s must be a JSON object", what);
    if (!nests_within(root, DOCUMENT_DEPTH_LIMIT))
        return error_set(error, STATUS_LIMIT, "the %s nests deeper than the limit of %d levels", what,
                         DOCUMENT_DEPTH_LIMIT);
    *out = g_steal_pointer(&root);
    return STATUS_OK;
}

Field field_child(const Field *object, const char *key) {
    if (object->log && json_is_object(object->json))
        key_log_add(object->log, object->json, key);
    return (Field){json_object_get(object->json, key), object, key, .log = object->log};
}

Field field_item(const Field *array, size_t index) {
    return (Field){json_array_get(array->json, index), array, .index = index, .log = array->log};
}

static void append_path(const Field *field, GString *path) {
    if (field->parent)
        append_path(field->parent, path);
    if (field->key)
        g_string_append_printf(path, "%s%s", path->len ? "." : "", field->key);
    else if (field->parent)
        g_string_append_printf(path, "[%zu]", field->index);
}

char *field_path(const Field *field) {
    GString *path = g_string_new(NULL);
    append_path(field, path);
    if (path->len == 0)
        g_string_append(path, "the top level");
    return g_string_free(path, false);
}

Status field_locate(const Field *field, Error *error) {
    Error inner = *error;
    g_autofree char *path = field_path(field);
    error_format(error, inner.status, "%.700s at %s", inner.message, path);
    return error_hint(error, "%s", inner.hint);
}

void field_format_error(const Field *field, Error *error, Status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_format(error, status, "%s", message);
    field_locate(field, error);
}

void field_format_mismatch(const Field *field, const char *wanted, Error *error) {
    g_autofree char *path = field_path(field);
    if (!field_present(field)) {
        error_format(error, STATUS_INVALID, "missing %s, which must be %s", path, wanted);
        return;
    }
    /* A container is not shown: it may be large, or hold a secret. */
    bool container = json_is_object(field->json) || json_is_array(field->json);
    g_autofree char *scalar =
        container ? NULL : json_dumps(field->json, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    const char *found = scalar ? scalar : json_is_array(field->json) ? "a list" : "an object";
    error_format(error, STATUS_INVALID, "expected %s at %s, but found %.100s", wanted, path, found);
}

Status field_as_object(const Field *field, Error *error) {
    return json_is_object(field->json) ? STATUS_OK : field_mismatch(field, "an object", error);
}

Status field_as_array(const Field *field, size_t *count, Error *error) {
    if (!json_is_array(field->json))
        return field_mismatch(field, "a list", error);
    *count = json_array_size(field->json);
    return STATUS_OK;
}

Status field_as_string(const Field *field, const char **out, Error *error) {
    if (!json_is_string(field->json))
        return field_mismatch(field, "a string", error);
    *out = json_string_value(field->json);
    return STATUS_OK;
}

static Text quoted_text(const Field *field) {
    return text_of(json_is_string(field->json) ? json_string_value(field->json) : "");
}

Status field_as_bool(const Field *field, bool *out, Error *error) {
    const char *quoted = quoted_text(field).data;
    bool is_true = json_is_true(field->json) || g_ascii_strcasecmp(quoted, "true") == 0;
    if (!is_true && !json_is_false(field->json) && g_ascii_strcasecmp(quoted, "false") != 0)
        return field_mismatch(field, "true or false", error);
    *out = is_true;
    return STATUS_OK;
}

Status field_as_long(const Field *field, int64_t min, int64_t max, int64_t *out, Error *error) {
    double real = json_real_value(field->json);
    int64_t value = json_is_integer(field->json) ? json_integer_value(field->json) : long_of_double(real);
    bool whole = json_is_integer(field->json) || (json_is_real(field->json) && (double)value == real);
    if (!whole && !long_parse(quoted_text(field), &value))
        return field_mismatch(field, "a whole number", error);
    if (value < min || value > max) {
        char wanted[64];
        g_snprintf(wanted, sizeof wanted, "a number of at %s %" PRId64, value < min ? "least" : "most",
                   value < min ? min : max);
        return field_mismatch(field, wanted, error);
    }
    *out = value;
    return STATUS_OK;
}

Status field_as_double(const Field *field, double *out, Error *error) {
    if (json_is_number(field->json))
        *out = json_number_value(field->json);
    else if (!double_parse(quoted_text(field), out))
        return field_mismatch(field, "a number", error);
    return STATUS_OK;
}

Status field_required_string(const Field *object, const char *key, const char **out, Error *error) {
    Field child = field_child(object, key);
    return field_as_string(&child, out, error);
}

Status field_optional_string(const Field *object, const char *key, const char **out, Error *error) {
    Field child = field_child(object, key);
    return field_present(&child) ? field_as_string(&child, out, error) : STATUS_OK;
}

Status field_optional_bool(const Field *object, const char *key, bool *out, Error *error) {
    Field child = field_child(object, key);
    return field_present(&child) ? field_as_bool(&child, out, error) : STATUS_OK;
}

Status field_optional_long(const Field *object, const char *key, int64_t min, int64_t max, int64_t *out,
                           Error *error) {
    Field child = field_child(object, key);
    return field_present(&child) ? field_as_long(&child, min, max, out, error) : STATUS_OK;
}

Status field_optional_array(const Field *object, const char *key, Field *array, size_t *count, Error *error) {
    *array = field_child(object, key);
    *count = 0;
    return field_present(array) ? field_as_array(array, count, error) : STATUS_OK;
}

static const char *row_name(const void *table, size_t row, size_t row_bytes) {
    return *(const char *const *)((const char *)table + row * row_bytes);
}

Status field_choose_row(const Field *field, const char *what, const void *table, size_t row_count,
                        size_t row_bytes, size_t *index, Error *error) {
    const char *name;
    TRY(field_as_string(field, &name, error));
    for (*index = 0; *index < row_count; ++*index)
        if (g_ascii_strcasecmp(name, row_name(table, *index, row_bytes)) == 0)
            return STATUS_OK;

    Suggestion suggestion = {.typed = name};
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t row = 0; row < row_count; row++) {
        suggestion_offer(&suggestion, row_name(table, row, row_bytes));
        g_string_append_printf(names, "%s%s", row ? ", " : "", row_name(table, row, row_bytes));
    }
    field_format_error(field, error, STATUS_INVALID, "unrecognized %s \"%.100s\"", what, name);
    if (names->len + 16 < sizeof error->hint)
        error_hint(error, "Use one of %s.", names->str);
    suggestion_hint(&suggestion, error);
    return STATUS_INVALID;
}
