#include "common/node/forward.h"

#include "common/base/time/timestamp.h"
#include "common/catalog/document.h"

/* A standby takes over well within this. */
enum { TAKEOVER_MS = 5000, RETRY_MS = 50 };

typedef struct {
    Catalog *catalog;
    const char *role, *url;
} Addressee;

static bool is_replaced(void *context) {
    const Addressee *addressee = context;
    g_auto(Arena) arena = {0};
    const char *url;
    Error error;
    return catalog_leader_url(addressee->catalog, addressee->role, &arena, &url, &error) == STATUS_OK &&
           !g_str_equal(url, addressee->url);
}

static Status forward_to(const char *role, Catalog *catalog, HttpRequest *request, Error *error) {
    for (int64_t give_up_ms = monotonic_ms() + TAKEOVER_MS;; g_usleep(RETRY_MS * 1000)) {
        g_auto(Arena) arena = {0};
        const char *url;
        bool sent = false;
        TRY(catalog_leader_url(catalog, role, &arena, &url, error));
        Status status =
            http_forward_to_leader(request, url, is_replaced, &(Addressee){catalog, role, url}, &sent, error);
        /* Whether to repeat a request that may have had its effect is for the client to say. */
        if (status != STATUS_UNAVAILABLE || sent || monotonic_ms() >= give_up_ms)
            return status;
    }
}

Status forward_to_overlord(void *catalog, HttpRequest *request, Error *error) {
    return forward_to(OVERLORD, catalog, request, error);
}

Status forward_to_coordinator(void *catalog, HttpRequest *request, Error *error) {
    return forward_to(COORDINATOR, catalog, request, error);
}

void forward_overlord_routes(Node *node, Catalog *catalog) {
    static const HttpRoute routes[] = {
        {"POST", "/druid/indexer/v1/uploads", PERMIT_LOADER, forward_to_overlord, HTTP_PART_BYTES,
         .take_part = forward_to_overlord},
        {"POST", "/druid/indexer/v1/suggest", PERMIT_LOADER, forward_to_overlord, TASK_BODY_LIMIT_BYTES,
         .patience_seconds = 3600, .is_forwarded = true},
        {NULL, "/druid/indexer/...", PERMIT_USER, forward_to_overlord, TASK_BODY_LIMIT_BYTES,
         .is_forwarded = true},
        {"POST", "/druid/v2/sql/task", PERMIT_LOADER, forward_to_overlord, TASK_BODY_LIMIT_BYTES,
         .is_forwarded = true},
    };
    node_add_routes(node, routes, G_N_ELEMENTS(routes), catalog);
}

void forward_coordinator_routes(Node *node, Catalog *catalog) {
    static const HttpRoute routes[] = {
        {"POST", "/druid/coordinator/v1/lookups/...", PERMIT_ADMIN, forward_to_coordinator,
         DOCUMENT_MOST_BYTES, .is_forwarded = true},
        {"POST", "/druid/coordinator/v1/verify", PERMIT_ADMIN, forward_to_coordinator,
         .patience_seconds = 3600},
        {"POST", "/druid/coordinator/v1/recover", PERMIT_ADMIN, forward_to_coordinator,
         .patience_seconds = 3600},
        {NULL, "/druid/coordinator/...", PERMIT_USER, forward_to_coordinator},
        {"GET", "/henge/v1/...", PERMIT_USER, forward_to_coordinator},
    };
    node_add_routes(node, routes, G_N_ELEMENTS(routes), catalog);
}

void forward_segment_routes(Node *node, Catalog *catalog) {
    static const HttpRoute routes[] = {
        {"POST", "/druid/indexer/v1/datasources/{datasource}", PERMIT_WRITE, forward_to_coordinator},
        {"DELETE", "/druid/indexer/v1/datasources/{datasource}", PERMIT_WRITE, forward_to_coordinator},
        {"POST", "/druid/indexer/v1/datasources/{datasource}/markUnused", PERMIT_WRITE,
         forward_to_coordinator},
        {"POST", "/druid/indexer/v1/datasources/{datasource}/markUsed", PERMIT_WRITE, forward_to_coordinator},
        {"POST", "/druid/indexer/v1/datasources/{datasource}/segments/{id}", PERMIT_WRITE,
         forward_to_coordinator},
        {"DELETE", "/druid/indexer/v1/datasources/{datasource}/segments/{id}", PERMIT_WRITE,
         forward_to_coordinator},
    };
    node_add_routes(node, routes, G_N_ELEMENTS(routes), catalog);
}
