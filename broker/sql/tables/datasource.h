/* datasource.h: a datasource as a table: the columns of its declaration, or without one those of its
 * segments. */
#pragma once

#include "broker/cluster/cluster.h"
#include "broker/sql/relation.h"
#include "common/catalog/model/declaration.h"

/* `stored` is the merged schema of its segments, and `declared` may be NULL. */
SqlRelation datasource_relation(Builder *builder, const char *name, Schema stored,
                                const Declaration *declared);

typedef struct {
    bool exists;
    Schema stored;
    Declaration *declared; /* or NULL */
    uint64_t version;      /* of the declaration's document */
} Datasource;

MUST_USE Status datasource_find(View *view, const char *name, Arena *arena, Datasource *out, Error *error);

/* STATUS_INVALID, with the nearest name as a hint. */
MUST_USE Status datasource_not_found(View *view, const char *name, Error *error);
