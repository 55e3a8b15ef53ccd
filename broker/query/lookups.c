#include "broker/query/lookups.h"

#include "broker/query/cells.h"

Status view_lookup(void *view, const char *name, Arena *arena, const Lookup **out, Error *error) {
    TRY(user_require(view_user(view), RIGHT_LOOKUP, name, error));
    /* One query copies a new version, and the others find it there. */
    static GMutex installing;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&installing);
    g_auto(Arena) pin = {0};
    const Lookup *cached = lookup_cached(name, &pin);
    Document document;
    TRY(view_document(view, KIND_LOOKUP, arena_printf(arena, SERVED_LOOKUPS "%s", name),
                      cached ? cached->version : 0, &document, error));
    if (cached && cached->version != document.version)
        arena_clear(&pin); /* so that it can make room for the new one */
    return document.version ? lookup_install(name, document.version, document.value, arena, out, error)
                            : lookup_not_found(name, error);
}

Status view_lookup_names(View *view, Arena *arena, const char ***out, Error *error) {
    const char **documents, **names = NULL;
    size_t count = 0;
    TRY(view_document_names(view, KIND_LOOKUP, &documents, error));
    for (; *documents; documents++)
        if (g_str_has_prefix(*documents, SERVED_LOOKUPS))
            arena_append(arena, names, count, *documents + strlen(SERVED_LOOKUPS));
    arena_append(arena, names, count, NULL);
    *out = user_filter(view_user(view), RIGHT_LOOKUP, names);
    return STATUS_OK;
}

/* Writes the columns [first, end): both as an object, or one as a list. */
static Status introspect(Cluster *cluster, HttpRequest *request, size_t first, size_t end, Error *error) {
    Execution execution = {.abandoned = http_client_left, .client = request};
    g_autoptr(View) view = NULL;
    g_auto(Arena) arena = {0};
    const Lookup *lookup = NULL;
    TRY(view_open(cluster, http_user(request), (ReadOptions){0}, &execution, &view, error));
    Status status = view_lookup(view, http_parameter(request, "name"), &arena, &lookup, error);
    if (!lookup)
        return error->status = status == STATUS_INVALID ? STATUS_NOT_FOUND : status;
    const char *brackets = end - first == 2 ? "{}" : "[]";
    g_auto(Buffer) body = {0};
    buffer_append(&body, brackets, 1);
    for (size_t row = 0; row < lookup->rows.row_count; row++) {
        for (size_t c = first; c < end; c++) {
            buffer_append(&body, c == first ? "," : ":", row || c > first);
            cell_write_json(&body, &lookup->rows.columns[c], row);
        }
    }
    buffer_append(&body, brackets + 1, 1);
    return http_reply(request, 200, HTTP_JSON, &body);
}

static Status get_map(void *cluster, HttpRequest *request, Error *error) {
    return introspect(cluster, request, 0, 2, error);
}
static Status get_keys(void *cluster, HttpRequest *request, Error *error) {
    return introspect(cluster, request, 0, 1, error);
}
static Status get_values(void *cluster, HttpRequest *request, Error *error) {
    return introspect(cluster, request, 1, 2, error);
}

void lookups_add_routes(Node *node, Cluster *cluster) {
    static const HttpRoute routes[] = {
        {"GET", "/druid/v1/lookups/introspect/{name}", PERMIT_USER, get_map},
        {"GET", "/druid/v1/lookups/introspect/{name}/keys", PERMIT_USER, get_keys},
        {"GET", "/druid/v1/lookups/introspect/{name}/values", PERMIT_USER, get_values},
    };
    node_add_routes(node, routes, G_N_ELEMENTS(routes), cluster);
}
