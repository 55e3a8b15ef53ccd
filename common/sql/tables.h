/* tables.h: datasources and lookups as SQL's tables. */
#pragma once

#include "common/catalog/model/declaration.h"
#include "common/sql/relation.h"

#define DRUID_SCHEMA "druid"
#define LOOKUP_SCHEMA "lookup"

/* `schema` is NULL where a query names none. */
static inline bool schema_has_datasources(const char *schema) {
    return !schema || g_str_equal(schema, DRUID_SCHEMA);
}

/* With the columns of `declared`, or if that is NULL with `stored`, the merged schema of its segments. */
SqlRelation datasource_relation(Builder *builder, const char *name, Schema stored,
                                const Declaration *declared);

extern const SqlColumn lookup_columns[2];

MUST_USE Status lookup_relation(Builder *builder, const char *name, SqlRelation *out, Error *error);
