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

#define OWN_SERVERS_VARIABLE "TASK_OWN_SERVERS" /* by which a worker learns Access.own_servers */
#define WORKER_COMMAND "run-task"
#define ASSISTANT_COMMAND "run-subtasks"
enum { WORKER_ARGUMENT_COUNT = 7 };

int worker_main(char **argv);
