#include "coordinator/keys.h"

#include "common/base/text/suggest.h"

Status require_known_keys(const Field *object, const char *const *names, Error *error) {
    TRY(field_as_object(object, error));
    const char *key;
    json_t *value;
    json_object_foreach(object->json, key, value) {
        if (json_is_null(value) || g_strv_contains(names, key))
            continue;
        Suggestion suggestion = {.typed = key};
        for (const char *const *name = names; *name; name++)
            suggestion_offer(&suggestion, *name);
        field_format_error(object, error, STATUS_INVALID, "unrecognized key \"%.100s\"", key);
        return suggestion_hint(&suggestion, error);
    }
    return STATUS_OK;
}

Status period_from_json(const Field *field, Period *out, Error *error) {
    const char *text;
    TRY(field_as_string(field, &text, error));
    if (!period_parse(text_of(text), out) || out->months < 0 || out->days < 0 || out->millis < 0)
        return field_mismatch(field, "an ISO 8601 period such as P30D", error);
    return STATUS_OK;
}
