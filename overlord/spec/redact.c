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

/* The @ that ends the user and the password at `authority`, or NULL. A password may have slashes, so one
 * reaches to the last @ of all. */
static const char *end_of_login(const char *authority, const char *last_at) {
    size_t size = strcspn(authority, "/");
    const char *colon = memchr(authority, ':', size);
    const char *after = colon ? colon + 1 + strspn(colon + 1, G_CSET_DIGITS) : NULL;
    bool is_port = colon && after > colon + 1 && *after == '/';
    return colon && !is_port && colon < last_at ? last_at : memrchr(authority, '@', size);
}

/* A URL can carry a password before its host, or a signature in its query. */
static json_t *redact_urls(const char *text) {
    g_autoptr(GString) clean = g_string_new(NULL);
    const char *rest = text, *last_at = strrchr(text, '@');
    for (const char *slashes; last_at && (slashes = strstr(rest, "://"));) {
        const char *authority = slashes + 3, *at = end_of_login(authority, last_at);
        g_string_append_len(clean, rest, authority - rest);
        g_string_append(clean, at ? REDACTED : "");
        rest = at ? at : authority;
    }
    g_string_append(clean, rest);
    const char *query = strchr(clean->str, '?');
    if (query && g_regex_match_simple("^\\s*+https?://", clean->str, G_REGEX_CASELESS, 0))
        g_string_append(g_string_truncate(clean, (size_t)(query + 1 - clean->str)), REDACTED);
    return json_string(clean->str);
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
