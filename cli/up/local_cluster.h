/* local_cluster.h: the processes of `henge up`, and the folder that they share.
 *
 *   DIR/run/NODE.pid, NODE.url   of each running child       DIR/NODE/   a node's own files
 *   DIR/run/lock                 held while a cluster runs   DIR/redis/  Redis's files and its socket
 *   DIR/logs/NODE.log                                        DIR/deep/   deep storage, by default
 */
#pragma once

#include "cli/up/child.h"
#include "common/node/settings/settings.h"

typedef struct {
    GPtrArray *children; /* all of them, Redis first */
    Child *redis;        /* NULL if the settings name one */
    Child *broker;
    char *redis_socket;
    Descriptor lock, redis_folder;
} LocalCluster;

/* Locks the folder and prepares the children, but starts none. */
MUST_USE Status local_cluster_open(const Settings *settings, LocalCluster **out, Error *error);

/* Kills the children that still run. */
void local_cluster_destroy(LocalCluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LocalCluster, local_cluster_destroy)

/* Fails, with the reason, unless the child is ready for work. If it is a node, stores its URL. */
MUST_USE Status local_cluster_probe(const LocalCluster *cluster, const Child *child, char **url,
                                    Error *error);

/* Makes a node take the port of `url` again whenever it restarts. */
void node_keep_port(Child *node, const char *url);
