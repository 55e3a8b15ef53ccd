/* node.h: what the four nodes share: start-up, the status routes, and shutdown.
 *
 *     static Status run(Node *node, Error *error) {
 *         g_autoptr(Broker) broker = NULL;
 *         TRY(broker_start(node, &broker, error));
 *         node_add_routes(node, routes, G_N_ELEMENTS(routes), broker);
 *         return node_serve(node, &(NodeHooks){.context = broker, .ready = broker_ready}, error);
 *     }
 *     int main(int argc, char **argv) { return node_main(ROLE_BROKER, argc, argv, run); }
 */
#pragma once

#include "common/exec/execution.h"
#include "common/node/http/http.h"
#include "common/node/http/tls.h"
#include "common/node/settings/settings.h"

/* Read-only for the role, apart from the budget's count. */
typedef struct {
    Role role;
    Settings settings;
    Budget budget;        /* the parent of every query's and task's */
    SpillArea spill_area; /* for whatever spills; its count changes too */
    bool loopback_only;   /* whether only this machine can reach `settings.listen` */
    int port;             /* the HTTP port that it got */
    char *url;            /* http://HOST:PORT or https://HOST:PORT, for other nodes */
    HttpServer *server;
    struct Gatekeeper *gatekeeper;
    TlsFiles tls;
} Node;

/* Starts a node, binds its HTTP port, calls `run`, logs its failure and returns the exit status.
 * SIGPIPE is ignored. SIGTERM and SIGINT are blocked, so they interrupt no thread: reset the mask for a child
 * process. */
int node_main(Role role, int argc, char **argv, Status (*run)(Node *node, Error *error));

/* The first part of node_main alone, for a child process: settings, log, memory and instruction set. */
MUST_USE Status node_init(Role role, int argc, char **argv, Node *node, Error *error);
void node_clear(Node *node);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Node, node_clear)

/* For the roles that call historicals or are one: STATUS_INVALID if it has no key, but listens beyond
 * loopback or has authentication. */
MUST_USE Status node_require_cluster_key(const Node *node, Error *error);

#define NULL_MODE_SETTING "use-default-value-for-null"

/* STATUS_UNAVAILABLE if the node was told to use another null mode than the cluster's. */
MUST_USE Status node_check_null_mode(const Node *node, bool cluster_default_for_null, Error *error);

/* Before node_serve. The rows must outlive it, and the first that matches wins. */
void node_add_routes(Node *node, const HttpRoute *routes, size_t count, void *context);

/* Each may be NULL. */
typedef struct {
    void *context;
    /* For /status/ready: fails, with the reason, while the node cannot do its job. Thread-safe. */
    Status (*ready)(void *context, Error *error);
    /* Called once when the node is told to stop, while it still serves: time to hand work over. */
    void (*drain)(void *context);
    UserRecall recall_user; /* for a node that can answer without Redis */
} NodeHooks;

/* Serves HTTP until SIGTERM, SIGINT or node_stop. When it returns no handler runs any more: those that were
 * running got a few seconds, and then saw their clients leave. */
MUST_USE Status node_serve(Node *node, const NodeHooks *hooks, Error *error);

/* Makes node_serve return, from any thread. With a `failure`, which may be NULL, it returns that. */
void node_stop(const Error *failure);

/* From now on, the files of this process and its children are closed to the machine's other users. The group
 * keeps what the umask gave it, so that nodes under several users can share a directory. */
void node_keep_files_private(void);
