/* service.h: answers the calls of brokers and coordinators, and winds them down when the node is to stop. */
#pragma once

#include "common/base/wakeup.h"
#include "common/net/listener.h"
#include "common/node/node.h"
#include "historical/cache.h"

/* Set `node` and `cache`, and zero the rest. */
typedef struct {
    Node *node;
    Cache *cache;

    Wakeup changes; /* of what follows, once it is draining */
    atomic_size_t coordinator_count, fragment_count;
    atomic_bool commanded; /* a leading coordinator has reached it */
    atomic_bool draining, released, closing;
} Service;

void service_register_metrics(void);

/* A CallHandler. */
MUST_USE Status service_handle(void *service, Exchange *exchange, Bytes request, Error *error);

/* Once `draining` is set and announced: waits, within stop-grace, for the coordinator to move what no other
 * historical has, and then for the fragments that still run. */
void service_drain(Service *service);
