/* settings.h: everything that an operator can set.
 *
 * A setting is a field here and a row of the table in settings_table.c. The row's name gives its flag
 * (--deep-storage), its variable (HENGE_DEEP_STORAGE) and its key in the config file (deep-storage), which
 * take precedence in that order. */
#pragma once

#include <stdint.h>

#include "common/base/status.h"

/* The programs that read settings, as bits. */
typedef enum {
    ROLE_COORDINATOR = 1,
    ROLE_OVERLORD = 2,
    ROLE_HISTORICAL = 4,
    ROLE_BROKER = 8,
    ROLE_UP = 16, /* `henge up`, which also takes the nodes' settings and hands them on */
    ROLE_NODES = ROLE_COORDINATOR | ROLE_OVERLORD | ROLE_HISTORICAL | ROLE_BROKER,
} Role;

const char *role_name(Role role);
int role_default_port(Role role);

/* Read-only once loaded. A text without a default is NULL. Defaults that depend on the role or the machine
 * are filled in. */
typedef struct {
    const char *config;
    const char *dir; /* absolute; the node's own files */
    const char *listen;
    int64_t port;
    const char *advertise; /* the host by which other nodes reach this one */
    const char *url_file;
    const char *admin_password; /* NULL without authentication */
    bool allow_unauthenticated, allow_plain_http;
    const char *server_names;
    const char *tls_certificate, *tls_key, *tls_ca;
    const char *redis;
    const char *deep_storage; /* for store_open */
    int64_t memory_bytes;
    int64_t spill_limit_bytes;
    int64_t threads;
    int isa;               /* an Isa */
    int log_level;         /* a LogLevel */
    bool default_for_null; /* the cluster's mode is the one in the catalog */
    const char *cluster_key;
    int64_t replicas;
    int64_t load_timeout_ms;
    int64_t segment_retention_ms, task_retention_ms;
    int64_t checkpoint_every;
    int64_t compaction_rest_ms;
    int64_t cache_size_bytes; /* 0 to work it out from the disk */
    const char *tier;
    int64_t data_port;
    int64_t stop_grace_ms;
    int64_t segment_wait_ms;
    int64_t query_slots;
    int64_t queue_wait_ms, client_timeout_ms;
    int64_t task_slots;
    int64_t subtask_size_bytes;
    char **allow_local; /* absolute; ends with NULL */
    const char *allow_hosts;
    int64_t historicals;

    /* What no task may read, a path on each line: the config file and those with secrets, also a parent's. */
    const char *private_paths;

    struct GivenSettings *given; /* private */
} Settings;

#define PRIVATE_PATHS_VARIABLE "TASK_PRIVATE_PATHS" /* by which a child learns Settings.private_paths */

/* Reads flags, variables and the config file. With --help or --version it prints and exits. */
MUST_USE Status settings_load(Role role, int argc, char **argv, Settings *settings, Error *error);
void settings_clear(Settings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, settings_clear)

/* Whether the operator set it, or it has its default. */
bool settings_given(const Settings *settings, const char *name);

/* This process's environment, with a variable for each setting that it was given in any way, so that a child
 * process sees the same settings and no secret shows in a command line. Free it with g_strfreev. */
char **settings_environment(const Settings *settings);
