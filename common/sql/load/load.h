/* load.h: an INSERT or a REPLACE as its task sees it: a plan, and what to do with its rows.
 *
 * The task binds the statement itself, to the tables as the lower tickets left them. So it may read a table
 * that an earlier statement is still loading, and can run whatever a query can. */
#pragma once

#include <jansson.h>

#include "common/catalog/model/declaration.h"
#include "common/exec/execution.h"
#include "common/plan/plan.h"

/* Files that a statement reads. In its plan they are a scan of the datasource "/N", for the Nth of them,
 * whose columns are named by their places in the signature. No real datasource has a slash in its name. */
typedef struct {
    json_t *source, *format;
    Schema signature;           /* no column is multi-value until the task makes it so, before it binds */
    const DeclaredType **types; /* of its columns; NULL where the signature's type says all */
} External;

typedef struct {
    const char *datasource;
    bool replaces;
    Names tables; /* the datasources that it may read */
    External *externals;
    size_t external_count;
    const struct SqlRequest *request;
} LoadStatement;

/* The statement lives in `arena` and points into `request`. */
MUST_USE Status load_parse(json_t *request, Arena *arena, LoadStatement *out, Error *error);

/* Its text, in which each argument of a table function has been through `redact`. Free it with g_free. */
char *load_text_redacted(const LoadStatement *statement, json_t *(*redact)(json_t *document));

typedef struct {
    /* The merged schema of a datasource's segments, which is empty without any, and its declaration or NULL.
     */
    Status (*find)(void *context, const char *datasource, Schema *stored, Declaration **declared,
                   Error *error);
    void *context;
} TableFinder;

typedef struct {
    const Plan *plan; /* optimised. Its first column is the time, which may be null or a constant */
    bool has_time;    /* or else it is 0 */
    const char **names;
    const bool *is_boolean;
    Granularity granularity;
    Names clustered;
    Intervals overwritten; /* by a REPLACE */
} BoundLoad;

/* `target` is the declaration of the statement's datasource, or NULL. */
MUST_USE Status load_bind(const LoadStatement *statement, const Declaration *target, TableFinder tables,
                          Builder builder, Execution *execution, BoundLoad *out, Error *error);
