#include "cli/up/local_cluster.h"

#include <fcntl.h>
#include <hiredis/hiredis.h>
#include <jansson.h>
#include <sys/random.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/time/timestamp.h"
#include "common/node/address.h"
#include "common/node/http/tls.h"
#include "common/node/node.h"
#include "common/node/settings/settings_table.h"
#include "common/storage/store.h"
#include "common/storage/transfer.h"

enum { LOCK_WAIT_MS = 1000, PROBE_LIMIT_SECONDS = 1 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisContext, redisFree)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReply, freeReplyObject)

static void set(char ***environment, const char *setting, const char *value) {
    g_autofree char *variable = setting_variable(setting);
    *environment = g_environ_setenv(*environment, variable, value, true);
}

static void set_port(Child *node, int port) {
    g_autofree char *text = g_strdup_printf("%d", port);
    set(&node->environment, "port", text);
}

void node_keep_port(Child *node, const char *url) { set(&node->environment, "port", strrchr(url, ':') + 1); }

/* The Redis of a killed cluster holds the lock too, and takes a moment to die. */
static Status lock_folder(const char *dir, Descriptor *lock, Error *error) {
    g_autofree char *path = g_build_filename(dir, "run", "lock", NULL);
    for (int64_t end_ms = monotonic_ms() + LOCK_WAIT_MS; monotonic_ms() < end_ms; g_usleep(5000)) {
        Status status = file_lock(path, lock, error);
        if (status != STATUS_CONFLICT)
            return status;
    }
    error_format(error, STATUS_CONFLICT, "a cluster is already running in %s", dir);
    return error_hint(error, "Stop it, or choose another folder with --dir.");
}

/* Redis listens on a socket in its folder alone, so other users and web pages cannot reach it. */
static Status add_redis(LocalCluster *cluster, const char *dir, Error *error) {
    g_autofree char *folder = g_build_filename(dir, "redis", NULL);
    TRY(folder_create(folder, error));
    cluster->redis_socket = g_build_filename(folder, "redis.sock", NULL);
    if (strlen(cluster->redis_socket) >= sizeof((struct sockaddr_un){0}).sun_path) {
        cluster->redis_folder = open(folder, O_PATH | O_CLOEXEC);
        g_free(cluster->redis_socket);
        cluster->redis_socket = g_strdup_printf("/proc/%d/fd/%d/redis.sock", getpid(), cluster->redis_folder);
    }
    Child *redis = cluster->redis = child_new(dir, "redis");
    // clang-format off
    redis->arguments = g_strdupv((char *[]){"redis-server",
        "--dir", folder, "--port", "0", "--unixsocket", "redis.sock", "--unixsocketperm", "600",
        "--appendonly", "yes", "--appendfsync", "always", "--save", "", "--maxmemory-policy", "noeviction",
        NULL});
    // clang-format on
    redis->held = cluster->lock;
    g_ptr_array_add(cluster->children, redis);
    return STATUS_OK;
}

static Status share_new_cluster_key(char ***environment, Error *error) {
    uint8_t secret[32];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return error_errno(error, "cannot make a cluster key");
    g_autofree char *key = g_base64_encode(secret, sizeof secret);
    *environment = g_environ_setenv(*environment, "HENGE_CLUSTER_KEY", key, false);
    return STATUS_OK;
}

/* What every node has in common. */
typedef struct {
    const Settings *settings;
    const char *programs; /* their folder */
    char **environment;
} NodeTemplate;

static Child *add_node(LocalCluster *cluster, const NodeTemplate *template, Role role, const char *name) {
    const Settings *settings = template->settings;
    g_autofree char *program = g_strdup_printf("%s/henge-%s", template->programs, role_name(role));
    g_autofree char *folder = g_build_filename(settings->dir, name, NULL);
    Child *node = child_new(settings->dir, name);
    node->arguments = g_strdupv((char *[]){program, "--dir", folder, NULL});
    node->url_path = g_strdup_printf("%s/run/%s.url", settings->dir, name);
    node->environment = g_strdupv(template->environment);
    set(&node->environment, "url-file", node->url_path);
    set_port(node, settings_given(settings, "port") ? 0 : role_default_port(role));
    g_ptr_array_add(cluster->children, node);
    return node;
}

static void add_nodes(LocalCluster *cluster, const NodeTemplate *template) {
    add_node(cluster, template, ROLE_COORDINATOR, "coordinator");
    add_node(cluster, template, ROLE_OVERLORD, "overlord");
    for (int number = 1; number <= template->settings->historicals; number++) {
        g_autofree char *name = g_strdup_printf("historical-%d", number);
        Child *historical = add_node(cluster, template, ROLE_HISTORICAL, name);
        if (number > 1) {
            set_port(historical, 0);
            set(&historical->environment, "data-port", "0");
        }
    }
    cluster->broker = add_node(cluster, template, ROLE_BROKER, "broker");
    set_port(cluster->broker, template->settings->port);
}

Status local_cluster_open(const Settings *settings, LocalCluster **out, Error *error) {
    node_keep_files_private();
    bool loopback_only;
    g_autoptr(Store) deep_storage = NULL;
    TRY(address_check(settings, &loopback_only, error));
    g_auto(TlsFiles) tls = {0};
    TRY(tls_load(settings, &tls, error)); /* for the probes */
    TRY(store_open(settings->deep_storage, &deep_storage, error));
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    if (!self)
        return error_errno(error, "cannot find the nodes' programs through /proc/self/exe");

    g_autoptr(LocalCluster) cluster = g_new(LocalCluster, 1);
    *cluster = (LocalCluster){.children = g_ptr_array_new_with_free_func((GDestroyNotify)child_destroy),
                              .lock = -1,
                              .redis_folder = -1};
    g_autofree char *logs = g_build_filename(settings->dir, "logs", NULL);
    TRY(lock_folder(settings->dir, &cluster->lock, error));
    TRY(folder_create(logs, error));

    g_auto(GStrv) environment = settings_environment(settings);
    g_autofree char *private_paths = g_strjoin("\n", settings->private_paths, logs, NULL);
    environment = g_environ_setenv(environment, PRIVATE_PATHS_VARIABLE, private_paths, true);
    set(&environment, "deep-storage", settings->deep_storage);
    if (!loopback_only || settings->admin_password)
        TRY(share_new_cluster_key(&environment, error));
    if (!settings_given(settings, "redis")) {
        TRY(add_redis(cluster, settings->dir, error));
        g_autofree char *url =
            g_uri_join(G_URI_FLAGS_NONE, "unix", NULL, "", -1, cluster->redis_socket, NULL, NULL);
        set(&environment, "redis", url);
    }
    g_autofree char *programs = g_path_get_dirname(self);
    add_nodes(cluster, &(NodeTemplate){settings, programs, environment});
    *out = g_steal_pointer(&cluster);
    return STATUS_OK;
}

void local_cluster_destroy(LocalCluster *cluster) {
    g_ptr_array_unref(cluster->children);
    g_free(cluster->redis_socket);
    if (cluster->redis_folder >= 0)
        descriptor_close(cluster->redis_folder);
    if (cluster->lock >= 0)
        descriptor_close(cluster->lock);
    g_free(cluster);
}

static Status probe_redis(const char *socket, Error *error) {
    struct timeval limit = {.tv_sec = PROBE_LIMIT_SECONDS};
    g_autoptr(redisContext) redis = redisConnectUnixWithTimeout(socket, limit);
    g_autoptr(redisReply) reply =
        !redis->err && redisSetTimeout(redis, limit) == REDIS_OK ? redisCommand(redis, "PING") : NULL;
    if (reply && reply->type == REDIS_REPLY_STATUS)
        return STATUS_OK;
    return error_set(error, STATUS_UNAVAILABLE, "%s", reply ? reply->str : redis->errstr);
}

Status local_cluster_probe(const LocalCluster *cluster, const Child *child, char **url, Error *error) {
    if (child == cluster->redis)
        return probe_redis(cluster->redis_socket, error);
    if (!g_file_get_contents(child->url_path, url, NULL, NULL))
        return error_set(error, STATUS_UNAVAILABLE, "it does not listen yet");
    g_autofree char *readiness = g_strconcat(g_strchomp(*url), "/status/ready", NULL);
    g_auto(TransferReply) reply = {0};
    TRY(transfer_run(
        &(Transfer){"GET", readiness, .direct = true, .stall_limit_seconds = PROBE_LIMIT_SECONDS}, &reply,
        error));
    if (reply.code == 200)
        return STATUS_OK;
    json_t *failure = json_loadb((char *)reply.body.data, reply.body.size, 0, NULL);
    const char *reason = json_string_value(json_object_get(failure, "errorMessage"));
    error_format(error, STATUS_UNAVAILABLE, "%s", reason ? reason : "it gave no reason");
    json_decref(failure);
    return STATUS_UNAVAILABLE;
}
