#include "broker/sql/type.h"

const SqlTypeFacts sql_types[SQL_TYPE_COUNT] = {
    [SQL_NULL] = {"NULL", TYPE_STRING, 0},
    [SQL_BOOLEAN] = {"BOOLEAN", TYPE_LONG, 16},
    [SQL_TINYINT] = {"TINYINT", TYPE_LONG, -6},
    [SQL_SMALLINT] = {"SMALLINT", TYPE_LONG, 5},
    [SQL_INTEGER] = {"INTEGER", TYPE_LONG, 4},
    [SQL_BIGINT] = {"BIGINT", TYPE_LONG, -5},
    [SQL_FLOAT] = {"FLOAT", TYPE_FLOAT, 6},
    [SQL_DECIMAL] = {"DECIMAL", TYPE_DOUBLE, 3},
    [SQL_REAL] = {"REAL", TYPE_DOUBLE, 7},
    [SQL_DOUBLE] = {"DOUBLE", TYPE_DOUBLE, 8},
    [SQL_CHAR] = {"CHAR", TYPE_STRING, 1},
    [SQL_VARCHAR] = {"VARCHAR", TYPE_STRING, 12},
    [SQL_DATE] = {"DATE", TYPE_LONG, 91},
    [SQL_TIMESTAMP] = {"TIMESTAMP", TYPE_LONG, 93},
    [SQL_INTERVAL_MONTHS] = {"INTERVAL YEAR TO MONTH", TYPE_LONG, 1111},
    [SQL_INTERVAL_MILLIS] = {"INTERVAL DAY TO SECOND", TYPE_LONG, 1111},
    [SQL_OTHER] = {"OTHER", TYPE_BYTES, 1111},
};

bool sql_type_parse(const char *name, SqlType *out) {
    /* pydruid's SQLAlchemy dialect writes LONG and STRING. */
    static const SqlColumn synonyms[] = {{"INT", SQL_INTEGER},    {"LONG", SQL_BIGINT},
                                         {"DEC", SQL_DECIMAL},    {"NUMERIC", SQL_DECIMAL},
                                         {"CHARACTER", SQL_CHAR}, {"STRING", SQL_VARCHAR}};
    for (SqlType type = SQL_BOOLEAN; type <= SQL_TIMESTAMP; type++)
        if (g_ascii_strcasecmp(name, sql_types[type].name) == 0)
            return *out = type, true;
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
        if (g_ascii_strcasecmp(name, synonyms[i].name) == 0)
            return *out = synonyms[i].type, true;
    return false;
}

SqlType sql_type_of_runtime(ValueType type) {
    switch (type) {
    case TYPE_LONG: return SQL_BIGINT;
    case TYPE_FLOAT: return SQL_FLOAT;
    case TYPE_DOUBLE: return SQL_DOUBLE;
    case TYPE_STRING: return SQL_VARCHAR;
    default: return SQL_OTHER;
    }
}

SqlType sql_type_of_column(const SchemaColumn *column) {
    return g_str_equal(column->name, TIME_COLUMN) ? SQL_TIMESTAMP : sql_type_of_runtime(column->type);
}

bool sql_type_unify(SqlType a, SqlType b, SqlType *out) {
    SqlType low = MIN(a, b), high = MAX(a, b);
    /* A float cannot hold a long. */
    *out = high == SQL_FLOAT && low != SQL_FLOAT && low != SQL_NULL ? SQL_DOUBLE : high;
    return low == high || low == SQL_NULL || high <= SQL_VARCHAR || (low >= SQL_CHAR && sql_is_time(high));
}
