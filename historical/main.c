/* main.c: the historical, which keeps a disk cache of segments and runs plan fragments over them. */
#include "common/base/log.h"
#include "common/catalog/cluster/member.h"
#include "common/catalog/document.h"
#include "common/expr/lookup.h"
#include "common/node/metrics.h"
#include "historical/columns.h"
#include "historical/service.h"

enum { DEFAULT_CACHE_PERCENT = 80 };

static Metric capacity_metric = {"henge_historical_capacity_bytes", METRIC_GAUGE, "The size of the cache."};

typedef struct {
    Service service;
    const CacheFolder *folder;
    uint64_t capacity_bytes;
    Member *member;
} Historical;

static void on_event(void *context G_GNUC_UNUSED, const Event *event) {
    if (event->kind == EVENT_FATAL)
        node_stop(event->failure);
}

static uint64_t default_capacity(uint64_t room_bytes) { return room_bytes / 100 * DEFAULT_CACHE_PERCENT; }

/* A disk that was full at start-up must not limit the cache for good. The default grows only in large steps,
 * and never shrinks, because every change makes the coordinator rebalance. */
static void describe(void *context, Presence *presence) {
    Historical *historical = context;
    if (!historical->service.node->settings.cache_size_bytes) {
        uint64_t possible_bytes = default_capacity(cache_folder_free_bytes(historical->folder));
        if (possible_bytes > historical->capacity_bytes + historical->capacity_bytes / 4)
            historical->capacity_bytes = possible_bytes;
    }
    metric_set(&capacity_metric, historical->capacity_bytes);
    presence->capacity_bytes = historical->capacity_bytes;
    presence->draining = historical->service.draining;
}

static Status ready(void *context, Error *error) {
    const Service *service = &((Historical *)context)->service;
    if (service->draining)
        return error_set(error, STATUS_UNAVAILABLE, "the historical is stopping");
    if (!service->commanded)
        return error_set(error, STATUS_UNAVAILABLE, "no coordinator has reached the historical yet");
    return STATUS_OK;
}

static void drain(void *context) {
    Historical *historical = context;
    historical->service.draining = true;
    member_announce(historical->member);
    service_drain(&historical->service);
}

static Status run(Node *node, Error *error) {
    const Settings *settings = &node->settings;
    TRY(node_require_cluster_key(node, error));
    g_autoptr(Catalog) catalog = NULL;
    g_autoptr(Store) store = NULL;
    g_autoptr(CacheFolder) folder = NULL;
    g_autoptr(Cache) cache = NULL;
    TRY(catalog_open(settings->redis, &catalog, error));
    lookups_set_source((LookupSource){document_read_lookup, catalog});
    TRY(store_open(settings->deep_storage, &store, error));
    TRY(cache_folder_claim(settings->dir, &folder, error));
    TRY(cache_start(folder, store, MINUTE_MS, &cache, error));

    uint64_t capacity_bytes = settings->cache_size_bytes
                                  ? (uint64_t)settings->cache_size_bytes
                                  : default_capacity(cache_folder_free_bytes(folder) + folder->found_bytes);
    Historical historical = {{node, cache}, folder, capacity_bytes};
    ListenerOptions options = {settings->listen,      (int)settings->data_port, epoch_new(),
                               settings->cluster_key, service_handle,           &historical.service};
    g_autoptr(Listener) listener = NULL;
    TRY(listener_start(&options, &listener, error));

    g_autofree char *endpoint = endpoint_format(settings->advertise, listener_port(listener));
    Presence presence = {HISTORICAL,       node->url, options.epoch,
                         folder->identity, endpoint,  .tier = settings->tier};
    log_info("opened the cache", log_text("folder", folder->path), log_text("identity", folder->identity),
             log_number("capacity_bytes", capacity_bytes));
    presence.budget_bytes = node->budget.limit_bytes;
    g_autoptr(Member) member = historical.member =
        member_start(catalog, &(MemberOptions){presence, .oblivious = true, .context = &historical,
                                               .on_event = on_event, .describe = describe});
    columns_add_route(node, cache);
    service_register_metrics();
    metrics_register(&capacity_metric);
    return node_serve(node, &(NodeHooks){&historical, ready, drain}, error);
}

int main(int argc, char **argv) { return node_main(ROLE_HISTORICAL, argc, argv, run); }
