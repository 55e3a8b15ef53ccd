/* main.c: the broker, which plans queries, scatters and merges them, and forwards the other nodes' APIs. */
#include "broker/cluster/cluster.h"
#include "broker/native/datasources_api.h"
#include "broker/native/native.h"
#include "broker/query/lookups.h"
#include "broker/sql/sql.h"
#include "common/console/console.h"
#include "common/node/forward.h"

static Status get_load_status(void *cluster, HttpRequest *request, Error *error) {
    bool ready = cluster_ready(cluster, error) == STATUS_OK;
    return http_reply_json(request, 200, json_pack("{s:b}", "inventoryInitialized", ready));
}

static Status get_readiness(void *cluster, HttpRequest *request, Error *error) {
    TRY(cluster_ready(cluster, error));
    return http_reply(request, 200, HTTP_TEXT, &(Buffer){0});
}

static const HttpRoute routes[] = {
    {"GET", "/druid/broker/v1/loadstatus", PERMIT_USER, get_load_status},
    {"GET", "/druid/broker/v1/readiness", PERMIT_ANYONE, get_readiness},
    {"GET", "/druid/v2/datasources", PERMIT_USER, datasources_list},
    {"GET", "/druid/v2/datasources/{name}", PERMIT_USER, datasources_describe},
};

static const HttpRoute query_routes[] = {
    {"POST", "/druid/v2", PERMIT_USER, native_post},
    {"DELETE", "/druid/v2/{id}", PERMIT_USER, native_delete},
    {"POST", "/druid/v2/sql", PERMIT_USER, sql_post},
    {"DELETE", "/druid/v2/sql/{id}", PERMIT_USER, sql_delete},
    {"POST", "/druid/v2/sql/{api}", PERMIT_USER, sql_refuse},
};

static Status run(Node *node, Error *error) {
    g_autoptr(Catalog) catalog = NULL;
    g_autoptr(Cluster) cluster = NULL;
    TRY(catalog_open(node->settings.redis, &catalog, error));
    TRY(cluster_start(node, catalog, &cluster, error));
    const Settings *settings = &node->settings;
    g_autoptr(QueryService) queries = query_service_new(
        cluster, (QueryOptions){&node->budget, &node->spill_area, settings->threads, settings->query_slots,
                                settings->queue_wait_ms, settings->client_timeout_ms});
    forward_overlord_routes(node, catalog); /* first, because one of them is below /druid/v2/sql */
    node_add_routes(node, query_routes, G_N_ELEMENTS(query_routes), queries);
    node_add_routes(node, routes, G_N_ELEMENTS(routes), cluster);
    lookups_add_routes(node, cluster);
    forward_coordinator_routes(node, catalog);
    console_add_routes(node);
    return node_serve(node, &(NodeHooks){cluster, cluster_ready, .recall_user = cluster_recall_user}, error);
}

int main(int argc, char **argv) { return node_main(ROLE_BROKER, argc, argv, run); }
