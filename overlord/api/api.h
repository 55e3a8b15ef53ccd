/* api.h: Druid's task API. All state is in the catalog, so a standby answers as well as the leader. */
#pragma once

#include "overlord/spec/spec.h"
#include "overlord/tasks/scheduler.h"

#define INDEXER "/druid/indexer/v1"
#define SHUTDOWN_CAUSE "the task was shut down on request"

/* Large enough for inline data. The broker forwards as much. */
enum { SPEC_MAX_BYTES = 64 << 20 };

/* hiredis copies an argument into a command, and that into its output. A statement is also its own payload.
 */
enum { SPEC_COPY_COUNT = 2, STATEMENT_COPY_COUNT = 7 };

/* The context of every route. */
typedef struct {
    Node *node;
    Catalog *catalog;
    Store *store;
    Scheduler *scheduler;
    Shares *shares;
} Overlord;

/* For the work that is done while the request waits. */
Access access_of_request(const Overlord *overlord, HttpRequest *request, Arena *arena);

/* For one task: submit, status, payload, reports, log and shutdown. */
void task_routes_add(Overlord *overlord);

/* Queues a task whose spec has been parsed from `document`, which is `text`, if `user` may write its
 * datasource. */
MUST_USE Status task_accept(const Overlord *overlord, const User *user, const char *id, const TaskSpec *spec,
                            json_t *document, Bytes text, Error *error);

/* For INSERT and REPLACE. */
void sql_routes_add(Overlord *overlord);

/* For several tasks at once, and for the overlords themselves. */
void list_routes_add(Overlord *overlord);

/* For previewing a spec. */
void sampler_routes_add(Overlord *overlord);

/* For files that a client sends, and for working out a spec for any input. */
void upload_routes_add(Overlord *overlord);
void suggest_routes_add(Overlord *overlord);
