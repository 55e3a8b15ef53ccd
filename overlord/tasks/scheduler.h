/* scheduler.h: starts the catalog's open tasks, in the order of their tickets, while this overlord leads.
 *
 * It keeps no queue of its own. On each event it compares the open tasks with its children: a task that has
 * not published and has no child here gets a new attempt, which fences any earlier one. So a new leader and a
 * crashed worker need no further code. While it stands by, it helps with the leader's tasks. */
#pragma once

#include "common/catalog/task.h"
#include "common/node/node.h"
#include "common/storage/store.h"
#include "overlord/tasks/shares.h"

typedef struct Scheduler Scheduler;

/* It joins the cluster, and contends for the overlords' lease. */
Scheduler *scheduler_start(Node *node, Catalog *catalog, Store *store, Shares *shares);

/* Kills the children. The next leader runs their tasks again. */
void scheduler_destroy(Scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_destroy)

/* For Access.own_servers. */
const char *scheduler_own_servers(void *context, Arena *arena);

void scheduler_wake(Scheduler *scheduler);
