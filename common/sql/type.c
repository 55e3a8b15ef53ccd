#include "common/sql/type.h"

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
    [SQL_BOOLEAN_ARRAY] = {"ARRAY", TYPE_LONG_ARRAY, 2003},
    [SQL_BIGINT_ARRAY] = {"ARRAY", TYPE_LONG_ARRAY, 2003},
    [SQL_DOUBLE_ARRAY] = {"ARRAY", TYPE_DOUBLE_ARRAY, 2003},
    [SQL_VARCHAR_ARRAY] = {"ARRAY", TYPE_STRING_ARRAY, 2003},
    [SQL_TIMESTAMP_ARRAY] = {"ARRAY", TYPE_LONG_ARRAY, 2003},
    [SQL_JSON_ARRAY] = {"ARRAY", TYPE_JSON_ARRAY, 2003},
    [SQL_JSON] = {"COMPLEX<json>", TYPE_JSON, 1111},
};

static const struct {
    SqlType element;
    const char *name;
} arrays[] = {{SQL_BOOLEAN, "BOOLEAN ARRAY"},     {SQL_BIGINT, "BIGINT ARRAY"},
              {SQL_DOUBLE, "DOUBLE ARRAY"},       {SQL_VARCHAR, "VARCHAR ARRAY"},
              {SQL_TIMESTAMP, "TIMESTAMP ARRAY"}, {SQL_JSON, "COMPLEX<json> ARRAY"}};

SqlType sql_array_of(SqlType element) {
    static const SqlType by_runtime[] = {SQL_BIGINT_ARRAY, SQL_DOUBLE_ARRAY, SQL_VARCHAR_ARRAY,
                                         SQL_JSON_ARRAY};
    return element == SQL_BOOLEAN ? SQL_BOOLEAN_ARRAY
           : sql_is_time(element) ? SQL_TIMESTAMP_ARRAY
                                  : by_runtime[type_array_of(sql_types[element].runtime) - TYPE_LONG_ARRAY];
}

SqlType sql_element_of(SqlType type) {
    return sql_is_array(type) ? arrays[type - SQL_BOOLEAN_ARRAY].element : type;
}

const char *sql_type_describe(SqlType type) {
    return sql_is_array(type) ? arrays[type - SQL_BOOLEAN_ARRAY].name : sql_types[type].name;
}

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
    case TYPE_JSON: return SQL_JSON;
    default: return type_is_array(type) ? sql_array_of(sql_type_of_runtime(type_element(type))) : SQL_OTHER;
    }
}

SqlType sql_type_of_column(const SchemaColumn *column) {
    return g_str_equal(column->name, TIME_COLUMN) ? SQL_TIMESTAMP : sql_type_of_runtime(column->type);
}

bool sql_type_unify(SqlType a, SqlType b, SqlType *out) {
    SqlType low = MIN(a, b), high = MAX(a, b);
    /* A float cannot hold a long. */
    *out = high == SQL_FLOAT && low != SQL_FLOAT && low != SQL_NULL ? SQL_DOUBLE : high;
    if (sql_is_array(low) && sql_is_array(high) && low != high && high != SQL_JSON_ARRAY)
        return high != SQL_TIMESTAMP_ARRAY;
    return low == high || (high >= SQL_JSON_ARRAY && sql_is_array(low)) || low == SQL_NULL ||
           high <= SQL_VARCHAR || (low >= SQL_CHAR && sql_is_time(high));
}
