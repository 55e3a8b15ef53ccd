/* query.h: the life of one query at the broker, whatever its language.
 *
 * A front end only turns the request into a plan and says how rows are written. The rest is here: the
 * context's common keys, the snapshot, optimising and scattering, starting again after a lost replica,
 * cancellation, and streaming the reply. */
#pragma once

#include "broker/cluster/cluster.h"
#include "common/dialect/field.h"
#include "common/node/http/http.h"
#include "common/plan/plan.h"

/* One for each broker. Thread-safe. */
typedef struct QueryService QueryService;

typedef struct {
    Budget *budget;
    SpillArea *spill_area;
    size_t thread_count;
    size_t slot_count;
    int64_t queue_wait_ms, client_timeout_ms;
} QueryOptions;

QueryService *query_service_new(Cluster *cluster, QueryOptions options);
void query_service_destroy(QueryService *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueryService, query_service_destroy)

/* What a front end may use. All of it lasts until the reply has been sent. */
typedef struct {
    Builder builder; /* in the cluster's null mode; its arena is the front end's too */
    Field root;      /* the request's body */
    Field context;   /* its "context": an object, or absent */
    const char *id;
    int64_t start_ms; /* by the wall clock */
    Cluster *cluster;
    View *view;
    Execution *execution;
    HttpRequest *request;
    struct Operator **first_passes; /* of the latest plan, for its profile */
    size_t first_pass_count;
} Query;

/* A plan, and how its rows become the body of the reply. `state` lives in the builder's arena. */
typedef struct {
    const Plan *plan; /* as built: not yet optimised */
    const char *content_type;
    void *state;
    void (*begin)(void *state, Buffer *out);
    void (*write)(void *state, const Batch *rows, Buffer *out); /* flattened: flat vectors and lists */
    void (*end)(void *state, Buffer *out);
} QueryOutput;

typedef struct {
    const char *id_key;    /* the context key that gives a query its id: "queryId" */
    const char *id_header; /* the reply header that tells it */
    /* Optional, for a language whose requests are not always JSON. Called once, before the context is read.
     */
    Status (*read_request)(HttpRequest *request, json_t **root, Error *error);
    /* Called again, with a fresh arena, if the query has to start again. The builder is checked afterwards.
     */
    Status (*plan)(Query *query, QueryOutput *out, Error *error);
    const char *lacking_key; /* of the context: one that only this language has, and Henge lacks */
} QueryLanguage;

/* For a POST route's handler. */
MUST_USE Status query_serve(QueryService *service, const QueryLanguage *language, HttpRequest *request,
                            Error *error);

/* A query that found no slot or memory free runs on trial, and is planned again if it turns out long. Call
 * this in QueryLanguage.plan before doing what must not be done twice. */
MUST_USE Status query_end_trial(Query *query, Error *error);

/* Cancels the user's running queries with this id, or for an admin anyone's, and tells whether there were
 * any. */
bool query_cancel(QueryService *service, const User *user, const char *id);

/* Describes the optimised, distributed plan as a tree of operators. With `run`, it also runs the plan, drops
 * the rows, and adds each operator's time, rows and pages skipped, for each node. */
MUST_USE Status query_explain(Query *query, const Plan *plan, bool run, json_t **out, Error *error);
