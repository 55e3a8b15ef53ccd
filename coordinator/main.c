/* main.c: the coordinator, which decides which historical holds which segment, and turns commits live. */
#include "common/console/console.h"
#include "common/node/forward.h"
#include "coordinator/api/api.h"
#include "coordinator/overview/overview.h"

static Status run(Node *node, Error *error) {
    g_autoptr(Coordinator) coordinator = NULL;
    TRY(coordinator_start(node, &coordinator, error));
    datasources_add_routes(coordinator);
    servers_add_routes(coordinator);
    edits_add_routes(coordinator);
    rules_add_routes(coordinator);
    compaction_add_routes(coordinator);
    repair_add_routes(coordinator);
    lookup_config_add_routes(coordinator);
    overview_datasources_add_routes(coordinator);
    overview_servers_add_routes(coordinator);
    overview_queries_add_routes(coordinator);
    forward_overlord_routes(node, coordinator->catalog);
    console_add_routes(node);
    return node_serve(node, &(NodeHooks){coordinator, coordinator_ready}, error);
}

int main(int argc, char **argv) { return node_main(ROLE_COORDINATOR, argc, argv, run); }
