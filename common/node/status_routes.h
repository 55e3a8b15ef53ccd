/* status_routes.h: the routes by which every node tells how it is: /status and /metrics. */
#pragma once

#include "common/node/node.h"

/* It must outlive the server. */
typedef struct {
    Node *node;
    NodeHooks hooks;
    atomic_bool draining;
} NodeStatus;

void status_routes_add(NodeStatus *status);
