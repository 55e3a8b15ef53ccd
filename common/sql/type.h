/* type.h: SQL's types, each of which is one way to read a runtime type. */
#pragma once

#include "common/vector/type.h"

/* Among numbers, and among strings, a later type holds the values of an earlier one. */
typedef enum {
    SQL_NULL, /* of the bare literal, which fits anywhere */
    SQL_BOOLEAN,
    SQL_TINYINT,
    SQL_SMALLINT,
    SQL_INTEGER,
    SQL_BIGINT,
    SQL_FLOAT,
    SQL_DECIMAL,
    SQL_REAL,
    SQL_DOUBLE,
    SQL_CHAR,
    SQL_VARCHAR,
    SQL_DATE, /* the instant at which the day starts in the query's time zone */
    SQL_TIMESTAMP,
    SQL_INTERVAL_MONTHS,
    SQL_INTERVAL_MILLIS,
    SQL_OTHER,
    SQL_BOOLEAN_ARRAY,
    SQL_BIGINT_ARRAY,
    SQL_DOUBLE_ARRAY,
    SQL_VARCHAR_ARRAY,
    SQL_TIMESTAMP_ARRAY,
    SQL_JSON_ARRAY,
    SQL_JSON,
    SQL_TYPE_COUNT,
} SqlType;

typedef struct {
    const char *name;
    ValueType runtime;
    int jdbc_code; /* from java.sql.Types */
} SqlTypeFacts;

extern const SqlTypeFacts sql_types[SQL_TYPE_COUNT];

static inline bool sql_is_number(SqlType type) { return type >= SQL_TINYINT && type <= SQL_DOUBLE; }
static inline bool sql_is_string(SqlType type) { return type == SQL_CHAR || type == SQL_VARCHAR; }
static inline bool sql_is_time(SqlType type) { return type == SQL_DATE || type == SQL_TIMESTAMP; }
static inline bool sql_is_interval(SqlType type) {
    return type == SQL_INTERVAL_MONTHS || type == SQL_INTERVAL_MILLIS;
}

static inline bool sql_is_array(SqlType type) { return type >= SQL_BOOLEAN_ARRAY && type <= SQL_JSON_ARRAY; }
static inline bool sql_is_nested(SqlType type) { return sql_is_array(type) || type == SQL_JSON; }

SqlType sql_array_of(SqlType element);
SqlType sql_element_of(SqlType type); /* a type that is not an array is its own */

/* For messages: "BIGINT ARRAY", where results say "ARRAY". */
const char *sql_type_describe(SqlType type);

/* As CREATE TABLE spells it. */
static inline const char *declared_type_name(SqlType type) {
    return type == SQL_JSON ? "JSON" : sql_type_describe(type);
}

/* A type that a value can be cast to, by its name in any case. */
bool sql_type_parse(const char *name, SqlType *out);

SqlType sql_type_of_runtime(ValueType type);
SqlType sql_type_of_column(const SchemaColumn *column);

/* The type that holds the values of both. False if there is none. */
bool sql_type_unify(SqlType a, SqlType b, SqlType *out);

typedef struct {
    const char *name;
    SqlType type;
    const char *table; /* in a join: the name of the table that it is from, if that has one */
    bool merged;       /* USING has put another in its place, so only a qualified name finds it */
} SqlColumn;
