#include "common/node/node.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/lasting.h"
#include "common/base/log.h"
#include "common/node/address.h"
#include "common/node/auth/gatekeeper.h"
#include "common/node/http/http_server.h"
#include "common/node/lacking.h"
#include "common/node/status_routes.h"
#include "common/vector/isa.h"

enum {
    TRIM_PERIOD_SECONDS = 5,
    KEPT_SHARE = 4, /* of the memory setting, at most, is kept for reuse */
    /* Of the memory setting stays outside the budget: for malloc's gaps, and each query's batch beyond it. */
    UNCOUNTED_SHARE = 8,
    PROGRAM_BYTES = 8 << 20,
};

static GMutex lock; /* guards the three below */
static bool serving, stopping;
static Error stop_failure;
static GCond stop_requested;

static NodeStatus node_status;

void node_keep_files_private(void) { umask(umask(0) | S_IRWXO); }

Status node_init(Role role, int argc, char **argv, Node *node, Error *error) {
    *node = (Node){.role = role};
    signal(SIGPIPE, SIG_IGN);
    node_keep_files_private();
    log_configure(role_name(role), LEVEL_INFO);
    TRY(settings_load(role, argc, argv, &node->settings, error));
    const Settings *settings = &node->settings;
    log_configure(role_name(role), settings->log_level);
    isa_current = MIN(isa_best(), (Isa)settings->isa);
    node->budget.limit_bytes = settings->memory_bytes - settings->memory_bytes / UNCOUNTED_SHARE -
                               MIN(PROGRAM_BYTES, settings->memory_bytes / 8);
    lasting_budget.parent = &node->budget;
    memory_keep_at_most(settings->memory_bytes / KEPT_SHARE);
    node->spill_area =
        (SpillArea){settings->dir, g_strdup(role_name(role)), {.limit_bytes = settings->spill_limit_bytes}};
    return tls_load(settings, &node->tls, error);
}

void node_clear(Node *node) {
    g_clear_pointer(&node->server, http_server_destroy);
    g_clear_pointer(&node->gatekeeper, gatekeeper_destroy);
    tls_files_clear(&node->tls);
    g_clear_pointer(&node->url, g_free);
    g_clear_pointer(&node->spill_area.node, g_free);
    settings_clear(&node->settings);
}

void node_stop(const Error *failure) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (failure && !stopping)
        stop_failure = *failure;
    stopping = true;
    g_cond_signal(&stop_requested);
}

static void *watch_signals(void *signals) {
    for (bool signalled = false;;) {
        if (sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = TRIM_PERIOD_SECONDS}) < 0) {
            memory_trim();
            continue;
        }
        /* A node may die at any moment, so one that is still starting, or is told twice, just does. */
        g_mutex_lock(&lock);
        if (!serving || signalled)
            _exit(EXIT_SUCCESS);
        g_mutex_unlock(&lock);
        signalled = true;
        node_stop(NULL);
    }
    return NULL;
}

static void start_watching_signals(void) {
    static sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    g_thread_unref(g_thread_new("signals", watch_signals, &signals));
}

/* The usual soft limit of 1,024 exists for select(), which nothing here calls. */
static void allow_many_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static Status bind_port(Node *node, Error *error) {
    const Settings *settings = &node->settings;
    TRY(address_check(settings, &node->loopback_only, error));
    TRY(gatekeeper_new(settings, node->loopback_only, &node->gatekeeper, error));
    node->port = settings->port;
    TRY(http_server_open(settings, &node->port, &node->budget, &node->server, error));
    node->url = address_url(settings, node->port);
    g_free(node->spill_area.node);
    node->spill_area.node = g_strdup_printf("%s %s", role_name(node->role), node->url);
    node_status.node = node;
    status_routes_add(&node_status);
    gatekeeper_add_routes(node->gatekeeper, node->server);
    return STATUS_OK;
}

int node_main(Role role, int argc, char **argv, Status (*run)(Node *node, Error *error)) {
    g_auto(Node) node = {0};
    Error error;
    Status status = node_init(role, argc, argv, &node, &error);
    if (status == STATUS_OK) {
        allow_many_descriptors();
        start_watching_signals();
        status = bind_port(&node, &error);
    }
    if (status == STATUS_OK) {
        lacking_routes_add(&node);
        status = run(&node, &error);
    }
    if (status == STATUS_OK) {
        log_info("stopped");
        return EXIT_SUCCESS;
    }
    g_autofree char *cause = error_describe(&error);
    log_error("cannot run", log_text("cause", cause));
    return status == STATUS_INVALID ? 2 : EXIT_FAILURE;
}

Status node_require_cluster_key(const Node *node, Error *error) {
    const Settings *settings = &node->settings;
    if (settings->cluster_key || (node->loopback_only && !settings->admin_password))
        return STATUS_OK;
    if (node->loopback_only)
        error_format(
            error, STATUS_INVALID,
            "admin-password needs a cluster-key, or any process of this machine could query the historicals");
    else
        error_format(error, STATUS_INVALID,
                     "listening on %s needs a cluster-key, to encrypt calls between nodes", settings->listen);
    return error_hint(error,
                      "Give every node the same random secret in HENGE_CLUSTER_KEY or --cluster-key-file.");
}

Status node_check_null_mode(const Node *node, bool cluster_default_for_null, Error *error) {
    bool own = node->settings.default_for_null;
    if (own == cluster_default_for_null || !settings_given(&node->settings, NULL_MODE_SETTING))
        return STATUS_OK;
    error_format(error, STATUS_UNAVAILABLE, "this %s has " NULL_MODE_SETTING "=%s, but the cluster has %s",
                 role_name(node->role), own ? "true" : "false", own ? "false" : "true");
    return error_hint(error, "The leading coordinator's value counts: set it there, and leave it out here.");
}

void node_add_routes(Node *node, const HttpRoute *routes, size_t count, void *context) {
    http_server_add_routes(node->server, routes, count, context);
}

Status node_serve(Node *node, const NodeHooks *hooks, Error *error) {
    const Settings *settings = &node->settings;
    node_status.hooks = hooks ? *hooks : (NodeHooks){0};
    gatekeeper_set_recall(node->gatekeeper, node_status.hooks.recall_user, node_status.hooks.context);
    g_mutex_lock(&lock);
    serving = true;
    g_mutex_unlock(&lock);
    if (settings->url_file) {
        g_autofree char *line = g_strconcat(node->url, "\n", NULL);
        TRY(file_write(settings->url_file, bytes_of_text(text_of(line)), FILE_CACHED, error));
    }
    TRY(http_server_start(node->server, (HttpGate){gatekeeper_admit, node->gatekeeper}, &node->tls, error));
    log_info("listening", log_text("url", node->url), log_text("version", HENGE_VERSION),
             log_number("pid", getpid()), log_number("memory_bytes", settings->memory_bytes),
             log_number("threads", settings->threads), log_text("isa", isa_name(isa_current)));

    g_mutex_lock(&lock);
    while (!stopping)
        g_cond_wait(&stop_requested, &lock);
    *error = stop_failure;
    g_mutex_unlock(&lock);

    log_info("stopping");
    node_status.draining = true;
    if (node_status.hooks.drain && error->status == STATUS_OK)
        node_status.hooks.drain(node_status.hooks.context);
    http_server_stop(node->server);
    return error->status;
}
