#include "common/node/status_routes.h"

#include <unistd.h>

#include "common/base/lasting.h"
#include "common/node/http/http_server.h"
#include "common/node/metrics.h"
#include "common/vector/isa.h"

/* Clients compare these numbers to learn what they may ask. */
#define DRUID_VERSION "37.0.0-henge"

static Status get_status(void *context, HttpRequest *request, Error *error G_GNUC_UNUSED) {
    const Node *node = ((NodeStatus *)context)->node;
    json_int_t limit = node->settings.memory_bytes, used = node->budget.used_bytes;
    json_t *memory = json_pack("{sI sI sI sI si}", "maxMemory", limit, "totalMemory", limit, "freeMemory",
                               MAX(limit - used, 0), "usedMemory", used, "directMemory", 0);
    json_t *henge = json_pack("{ss ss ss sI}", "version", HENGE_VERSION, "role", role_name(node->role), "isa",
                              isa_name(isa_current), "threads", (json_int_t)node->settings.threads);
    return http_reply_json(
        request, 200,
        json_pack("{ss s[] so so}", "version", DRUID_VERSION, "modules", "memory", memory, "henge", henge));
}

static Status get_health(void *context G_GNUC_UNUSED, HttpRequest *request, Error *error G_GNUC_UNUSED) {
    return http_reply_json(request, 200, json_true());
}

static Status get_readiness(void *context, HttpRequest *request, Error *error) {
    const NodeStatus *status = context;
    http_fail_as(request, 503, "Service unavailable");
    if (status->draining)
        return error_set(error, STATUS_UNAVAILABLE, "the node is stopping");
    if (status->hooks.ready)
        TRY(status->hooks.ready(status->hooks.context, error));
    return http_reply_json(request, 200, json_true());
}

static Status get_metrics(void *context G_GNUC_UNUSED, HttpRequest *request, Error *error G_GNUC_UNUSED) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(Buffer) body = {0};
    metrics_write(text);
    buffer_append(&body, text->str, text->len);
    return http_reply(request, 200, "text/plain; version=0.0.4; charset=utf-8", &body);
}

static Status get_routes(void *context, HttpRequest *request, Error *error G_GNUC_UNUSED) {
    return http_reply_json(request, 200, http_server_list_routes(((NodeStatus *)context)->node->server));
}

static int64_t read_lasting_bytes(void *context G_GNUC_UNUSED) { return (int64_t)lasting_budget.used_bytes; }

static int64_t read_used_bytes(void *budget) {
    int64_t passing_bytes = (int64_t)((Budget *)budget)->used_bytes - read_lasting_bytes(NULL);
    return MAX(passing_bytes, 0);
}

static int64_t read_resident_bytes(void *context G_GNUC_UNUSED) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/self/statm", &text, NULL, NULL))
        return 0;
    return g_ascii_strtoll(text + strcspn(text, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

void status_routes_add(NodeStatus *status) {
    static const HttpRoute routes[] = {
        {"GET", "/status", PERMIT_USER, get_status},
        {"GET", "/status/health", PERMIT_ANYONE, get_health},
        {"GET", "/status/ready", PERMIT_ANYONE, get_readiness},
        {"GET", "/status/routes", PERMIT_ADMIN, get_routes},
        {"GET", "/metrics", PERMIT_USER, get_metrics},
    };
    static const HttpRoute broker_route = {"GET", "/druid/broker/v1/readiness", PERMIT_ANYONE, get_readiness};
    static const HttpRoute historical_route = {"GET", "/druid/historical/v1/readiness", PERMIT_ANYONE,
                                               get_readiness};
    Node *node = status->node;
    node_add_routes(node, routes, G_N_ELEMENTS(routes), status);
    if (node->role == ROLE_BROKER || node->role == ROLE_HISTORICAL)
        node_add_routes(node, node->role == ROLE_BROKER ? &broker_route : &historical_route, 1, status);

    static Metric used = {"henge_memory_used_bytes", METRIC_GAUGE, "Memory held by queries and tasks.",
                          .read = read_used_bytes};
    static Metric lasting = {"henge_memory_lasting_bytes", METRIC_GAUGE,
                             "Memory held by the catalog, open segments and lookups.",
                             .read = read_lasting_bytes};
    static Metric limit = {"henge_memory_limit_bytes", METRIC_GAUGE, "The memory setting."};
    static Metric resident = {"process_resident_memory_bytes", METRIC_GAUGE,
                              "Resident memory, mapped files included.", .read = read_resident_bytes};
    static Metric start = {"process_start_time_seconds", METRIC_GAUGE, "When the node started."};
    used.context = &node->budget;
    metric_set(&limit, node->settings.memory_bytes);
    metric_set(&start, g_get_real_time() / G_USEC_PER_SEC);
    metrics_register(&used);
    metrics_register(&lasting);
    metrics_register(&limit);
    metrics_register(&resident);
    metrics_register(&start);
}
