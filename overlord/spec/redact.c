/* Secrets are known by the names of their keys, so that those in parts which Henge does not read, such as
 * jobProperties and context, are hidden too. */
#include "overlord/spec/spec.h"

#define REDACTED "<redacted>"

static bool names_secret(const char *key) {
    static const char *const words[] = {"secret",        "password",    "token",
                                        "accesskey",     "access.key",  "credential",
                                        "authorization", "account.key", "requestheaders"};
    g_autofree char *lower = g_ascii_strdown(key, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strstr(lower, words[i]))
            return true;
    return false;
}

/* A URL can carry a password, even one with slashes, before its host, or a signature in its query. */
static json_t *redact_urls(const char *text) {
    g_autoptr(GRegex) user = g_regex_new("(?<=://)(?:[^/]*:(?![0-9]+/).*|[^/]*)@", 0, 0, NULL);
    g_autoptr(GRegex) query =
        g_regex_new("^(\\s*https?://[^?]*\\?).*", G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);
    g_autofree char *without_user = g_regex_replace_literal(user, text, -1, 0, REDACTED "@", 0, NULL);
    g_autofree char *clean = g_regex_replace(query, without_user, -1, 0, "\\1" REDACTED, 0, NULL);
    return json_string(clean);
}

/* The payload stays in Redis long after its task. */
static json_t *shorten_data(json_t *data) {
    enum { KEPT_BYTES = 4096 };
    const char *text = json_string_value(data);
    size_t size = json_string_length(data);
    if (size <= KEPT_BYTES)
        return json_incref(data);
    int kept = (int)(g_utf8_find_prev_char(text, text + KEPT_BYTES + 1) - text);
    return json_sprintf("%.*s<%zu more bytes>", kept, text, size - (size_t)kept);
}

json_t *spec_redact(json_t *document) {
    const char *text = json_string_value(document);
    if (text && strstr(text, "://") && strpbrk(text, "@?"))
        return redact_urls(text);
    if (!json_is_array(document) && !json_is_object(document))
        return json_incref(document);
    json_t *copy = json_is_array(document) ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(document); i++)
        json_array_append_new(copy, spec_redact(json_array_get(document, i)));
    for (void *at = json_object_iter(document); at; at = json_object_iter_next(document, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        json_object_set_new(copy, key,
                            names_secret(key)                                   ? json_string(REDACTED)
                            : strcmp(key, "data") == 0 && json_is_string(value) ? shorten_data(value)
                                                                                : spec_redact(value));
    }
    return copy;
}
