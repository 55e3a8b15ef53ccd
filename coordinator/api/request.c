#include "coordinator/api/request.h"

#include "common/base/text/number.h"
#include "coordinator/keys.h"

Status parse_url_interval(const char *text, Interval *out, Error *error) {
    if (!text)
        return STATUS_OK;
    g_autofree char *slashed = g_strdelimit(g_strdup(text), "_", '/');
    return interval_parse(text_of(slashed), out, error);
}

Status count_argument(const HttpRequest *request, const char *name, int64_t *out, Error *error) {
    const char *text = http_argument(request, name);
    if (text && (!long_parse(text_of(text), out) || *out < 1))
        return error_set(error, STATUS_INVALID, "%s must be a whole number above 0", name);
    return STATUS_OK;
}

Status number_argument(const HttpRequest *request, const char *name, int64_t most, int64_t *out,
                       Error *error) {
    const char *text = http_argument(request, name);
    if (text && (!long_parse(text_of(text), out) || *out < 0 || *out > most))
        return error_set(error, STATUS_INVALID, "%s must be a whole number from 0 to %" G_GINT64_FORMAT, name,
                         most);
    return STATUS_OK;
}

Status optional_body(const HttpRequest *request, const char *const *keys, json_t **out, Error *error) {
    Bytes text = http_body(request).size ? http_body(request) : bytes_of_text(text_of("{}"));
    g_autoptr(json_t) body = NULL;
    TRY(document_parse(text, "request", &body, error));
    TRY(require_known_keys(&(Field){body}, keys, error));
    *out = g_steal_pointer(&body);
    return STATUS_OK;
}
