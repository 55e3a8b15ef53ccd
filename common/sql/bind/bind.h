/* bind.h: from a query's syntax to its plan, with the names and SQL types of its columns. */
#pragma once

#include "common/exec/execution.h"
#include "common/sql/relation.h"
#include "common/sql/syntax/syntax.h"

/* What a query's meaning depends on besides its text and the tables. */
typedef struct {
    Text source; /* for the places of errors */
    TimeZone *zone;
    int64_t now_ms;
} Session;

/* The binder's one way to the tables that are not lookups. A broker has them in a view, and a task in the
 * catalog. */
typedef struct {
    /* `schema` is NULL for the default one. An unknown name is STATUS_INVALID. */
    Status (*open)(void *context, const char *schema, const char *name, SqlRelation *out, Error *error);
    void *context;
} TableOpener;

/* The plan of `out` has exactly its columns. Binding stops when `execution` must. */
MUST_USE Status bind_query(const Table *syntax, const Session *session, TableOpener tables, Builder *builder,
                           Execution *execution, SqlRelation *out, Error *error);
