/* worker.h: the child process that runs one attempt of a task, up to publishing its commit.
 *
 *     henge-overlord run-task OVERLORD_PID TICKET ATTEMPT ID OVERLORD_COUNT
 *     henge-overlord run-subtasks OVERLORD_PID TICKET ATTEMPT ID OVERLORD_URL
 *
 * It takes the overlord's settings from its environment, logs to standard error, and dies with the overlord.
 * It exits with 0 once the catalog has its commit or its failure, or has no more use for it.
 * With the second command it is an assistant: a standby overlord's child that does subtasks of the attempt.
 */
#pragma once

#include "common/catalog/task.h"
#include "common/node/settings/settings.h"
#include "overlord/ingest/load.h"

#define OWN_SERVERS_VARIABLE "TASK_OWN_SERVERS" /* by which a worker learns Access.own_servers */
#define WORKER_COMMAND "run-task"
#define ASSISTANT_COMMAND "run-subtasks"
enum { WORKER_ARGUMENT_COUNT = 7 };

int worker_main(char **argv);

/* Where attempts keep their scratch files, and one of them its own. Free both with g_free. */
char *scratch_root(const Settings *settings);
char *scratch_folder(const Settings *settings, Attempt attempt);

Access access_of_settings(const Settings *settings, const char *own_servers, const User *user);

/* One slot's share of the overlord. */
LoadResources resources_of_settings(const Settings *settings, const char *scratch);
