/* tables.h: the tables that a broker offers: the datasources of a view, and those that describe the cluster.
 */
#pragma once

#include "broker/query/query.h"
#include "common/sql/tables.h"

typedef struct {
    bool exists;
    Schema stored;
    Declaration *declared; /* or NULL */
    uint64_t version;      /* of the declaration's document */
} Datasource;

MUST_USE Status datasource_find(View *view, const char *name, Arena *arena, Datasource *out, Error *error);

/* STATUS_INVALID, with the nearest name as a hint. */
MUST_USE Status datasource_not_found(View *view, const char *name, Error *error);

/* Fit for a TableOpener. */
MUST_USE Status relation_open(void *query, const char *schema, const char *name, SqlRelation *out,
                              Error *error);

/* Its rows are gathered afresh for each query that reads it. */
typedef struct {
    const char *name;
    const SqlColumn *columns;
    size_t column_count;
    Status (*fill)(Query *query, SqlRows *rows, Error *error);
} SystemTable;

#define SYSTEM_TABLE(name, columns, fill)                                                                    \
    { name, columns, G_N_ELEMENTS(columns), fill }

typedef struct {
    const char *name;
    const SystemTable *tables; /* ended by a zeroed row */
} SystemSchema;

extern const SystemTable information_tables[], sys_tables[];
extern const SystemSchema system_schemas[]; /* ended by a zeroed row */
