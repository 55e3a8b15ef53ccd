/* coordinator.h: the coordinator's threads. Each one follows the catalog and the historicals, so that it can
 * answer questions and take over at once; the one with the lease also acts. */
#pragma once

#include "common/catalog/cluster/fleet.h"
#include "common/catalog/follower.h"
#include "common/catalog/leader.h"
#include "common/node/node.h"
#include "common/storage/store.h"

typedef struct {
    Node *node;
    Catalog *catalog;
    Store *store;
    Member *member;
    Follower *follower; /* lock it before the fleet */
    Fleet *fleet;

    struct Compactor *compactor;
    struct Duties *duties;
} Coordinator;

MUST_USE Status coordinator_start(Node *node, Coordinator **out, Error *error);
void coordinator_destroy(Coordinator *coordinator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coordinator, coordinator_destroy)

/* For NodeHooks.ready: fails with what keeps it from its work. */
MUST_USE Status coordinator_ready(void *coordinator, Error *error);
