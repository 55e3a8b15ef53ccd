/* declaration.h: what CREATE TABLE said of a datasource. It governs every later load, and how SQL sees the
 * columns.
 *
 * It is the catalog's document KIND_TABLE, as JSON:
 *
 *     {"columns": [{"name": "id", "type": "BIGINT", "notNull": true, "maxLength": 0,
 *                   "encoding": "auto", "compression": "lz4"}, ...],
 *      "primaryKey": ["id"], "hashColumns": ["id"], "hashPartitions": 2,
 *      "partitionedBy": "P1D", "clusteredBy": []}
 *
 * Every segment has TIME_COLUMN. In a table that does not declare it, it is 0, and SQL does not show it. */
#pragma once

#include "common/base/names.h"
#include "common/base/time/period.h"
#include "common/segment/options.h"

typedef struct {
    const char *name; /* SQL's */
    ValueType stored;
    int64_t min, max; /* of one that is stored as a long */
    enum { SPELLED_PLAINLY, SPELLED_AS_BOOLEAN, SPELLED_AS_TIME } spelling; /* when it is loaded from text */
} DeclaredType;

/* NULL if no column can have that type. */
const DeclaredType *declared_type_find(const char *name);

typedef struct DeclaredColumn {
    const char *name;
    const DeclaredType *type;
    bool not_null;
    int64_t max_chars; /* 0 for no limit */
    ColumnOptions options;
} DeclaredColumn;

enum { DECLARED_MOST_COLUMNS = 4000 };

#define PERIOD_ALL "ALL"

typedef struct {
    DeclaredColumn *columns;
    size_t column_count;
    Names key; /* none if rows may repeat */
    Names hashed;
    int64_t bucket_count;
    const char *period; /* of its chunks, in ISO 8601 or PERIOD_ALL; NULL to leave that to each load */
    Names clustered;
} Declaration;

/* NULL if there is none. */
DeclaredColumn *declaration_find(const Declaration *declaration, const char *name);

/* Of a valid period, or PERIOD_ALL. */
Granularity granularity_of_text(const char *period);

static inline bool granularity_same(Granularity a, Granularity b) { return memcmp(&a, &b, sizeof a) == 0; }

/* The document's value, in `arena`. */
Bytes declaration_encode(const Declaration *declaration, Arena *arena);

/* An empty value yields NULL. */
MUST_USE Status declaration_decode(Bytes value, Arena *arena, Declaration **out, Error *error);
