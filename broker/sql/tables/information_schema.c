/* information_schema.c: the tables that describe schemas, tables, columns and functions. */
#include "broker/query/lookups.h"
#include "broker/sql/tables/tables.h"
#include "common/sql/bind/function.h"

#define CATALOG cell_string("druid")
#define NOTHING cell_string(NULL)

static Value yes_or_no(bool yes) { return cell_string(yes ? "YES" : "NO"); }

static const SqlColumn schemata_columns[] = {
    {"CATALOG_NAME", SQL_VARCHAR},
    {"SCHEMA_NAME", SQL_VARCHAR},
    {"SCHEMA_OWNER", SQL_VARCHAR},
    {"DEFAULT_CHARACTER_SET_CATALOG", SQL_VARCHAR},
    {"DEFAULT_CHARACTER_SET_SCHEMA", SQL_VARCHAR},
    {"DEFAULT_CHARACTER_SET_NAME", SQL_VARCHAR},
    {"SQL_PATH", SQL_VARCHAR},
};

static Status fill_schemata(Query *query G_GNUC_UNUSED, SqlRows *rows, Error *error G_GNUC_UNUSED) {
    rows_add(rows, CATALOG, cell_string(DRUID_SCHEMA));
    rows_add(rows, CATALOG, cell_string(LOOKUP_SCHEMA));
    for (const SystemSchema *schema = system_schemas; schema->name; schema++)
        rows_add(rows, CATALOG, cell_string(schema->name));
    return STATUS_OK;
}

static const SqlColumn tables_columns[] = {
    {"TABLE_CATALOG", SQL_VARCHAR}, {"TABLE_SCHEMA", SQL_VARCHAR}, {"TABLE_NAME", SQL_VARCHAR},
    {"TABLE_TYPE", SQL_VARCHAR},    {"IS_JOINABLE", SQL_VARCHAR},  {"IS_BROADCAST", SQL_VARCHAR},
};

static void add_table(SqlRows *rows, const char *schema, const char *name, const char *type) {
    bool is_lookup = g_str_equal(schema, LOOKUP_SCHEMA);
    rows_add(rows, CATALOG, cell_string(schema), cell_string(name), cell_string(type), yes_or_no(is_lookup),
             yes_or_no(is_lookup));
}

static Status fill_tables(Query *query, SqlRows *rows, Error *error) {
    const char **names;
    TRY(view_datasources(query->view, &names, error));
    for (; *names; names++)
        add_table(rows, DRUID_SCHEMA, *names, "TABLE");
    TRY(view_lookup_names(query->view, query->builder.arena, &names, error));
    for (; *names; names++)
        add_table(rows, LOOKUP_SCHEMA, *names, "TABLE");
    for (const SystemSchema *schema = system_schemas; schema->name; schema++)
        for (const SystemTable *table = schema->tables; table->name; table++)
            add_table(rows, schema->name, table->name, "SYSTEM_TABLE");
    return STATUS_OK;
}

static const SqlColumn columns_columns[] = {
    {"TABLE_CATALOG", SQL_VARCHAR},
    {"TABLE_SCHEMA", SQL_VARCHAR},
    {"TABLE_NAME", SQL_VARCHAR},
    {"COLUMN_NAME", SQL_VARCHAR},
    {"ORDINAL_POSITION", SQL_BIGINT},
    {"COLUMN_DEFAULT", SQL_VARCHAR},
    {"IS_NULLABLE", SQL_VARCHAR},
    {"DATA_TYPE", SQL_VARCHAR},
    {"CHARACTER_MAXIMUM_LENGTH", SQL_BIGINT},
    {"CHARACTER_OCTET_LENGTH", SQL_BIGINT},
    {"NUMERIC_PRECISION", SQL_BIGINT},
    {"NUMERIC_PRECISION_RADIX", SQL_BIGINT},
    {"NUMERIC_SCALE", SQL_BIGINT},
    {"DATETIME_PRECISION", SQL_BIGINT},
    {"CHARACTER_SET_NAME", SQL_VARCHAR},
    {"COLLATION_NAME", SQL_VARCHAR},
    {"JDBC_TYPE", SQL_BIGINT},
};

static void add_column(SqlRows *rows, const char *schema, const char *table, SqlColumn column,
                       const DeclaredColumn *declared, size_t index) {
    SqlType type = column.type;
    bool is_number = sql_is_number(type), is_whole = is_number && sql_types[type].runtime == TYPE_LONG;
    bool is_nullable = (declared ? !declared->not_null : !sql_is_time(type)) &&
                       (sql_is_string(type) || !rows->builder->default_for_null);
    rows_add(rows, CATALOG, cell_string(schema), cell_string(table), cell_string(column.name),
             value_long((int64_t)index + 1), cell_string(""), yes_or_no(is_nullable),
             cell_string(sql_types[type].name), NOTHING, NOTHING,
             is_number ? value_long(is_whole ? 19 : 15) : NOTHING, is_number ? value_long(10) : NOTHING,
             is_whole ? value_long(0) : NOTHING, sql_is_time(type) ? value_long(3) : NOTHING,
             cell_string(sql_is_string(type) ? "UTF-8" : NULL), NOTHING,
             value_long(sql_types[type].jdbc_code));
}

static Status fill_columns(Query *query, SqlRows *rows, Error *error) {
    const char **names;
    TRY(view_datasources(query->view, &names, error));
    for (; *names; names++) {
        Datasource table;
        TRY(datasource_find(query->view, *names, query->builder.arena, &table, error));
        SqlRelation relation = datasource_relation(&query->builder, *names, table.stored, table.declared);
        for (size_t i = 0, listed = 0; i < relation.count; i++)
            if (column_is_listed(relation.columns[i].name))
                add_column(rows, DRUID_SCHEMA, *names, relation.columns[i],
                           table.declared ? declaration_find(table.declared, relation.columns[i].name) : NULL,
                           listed++);
    }
    TRY(view_lookup_names(query->view, query->builder.arena, &names, error));
    for (; *names; names++)
        for (size_t i = 0; i < G_N_ELEMENTS(lookup_columns); i++)
            add_column(rows, LOOKUP_SCHEMA, *names, lookup_columns[i], NULL, i);
    for (const SystemSchema *schema = system_schemas; schema->name; schema++)
        for (const SystemTable *table = schema->tables; table->name; table++)
            for (size_t i = 0; i < table->column_count; i++)
                add_column(rows, schema->name, table->name, table->columns[i], NULL, i);
    return STATUS_OK;
}

static const SqlColumn routines_columns[] = {
    {"ROUTINE_CATALOG", SQL_VARCHAR}, {"ROUTINE_SCHEMA", SQL_VARCHAR}, {"ROUTINE_NAME", SQL_VARCHAR},
    {"ROUTINE_TYPE", SQL_VARCHAR},    {"IS_AGGREGATOR", SQL_VARCHAR},  {"SIGNATURES", SQL_VARCHAR},
};

static Status fill_routines(Query *query, SqlRows *rows, Error *error G_GNUC_UNUSED) {
    for (const SqlFunction *const *table = sql_function_tables; *table; table++)
        for (const SqlFunction *row = *table; row->name; row++)
            if (!row->is_syntax)
                rows_add(rows, CATALOG, cell_string("INFORMATION_SCHEMA"), cell_string(row->name),
                         cell_string("FUNCTION"), yes_or_no(row->aggregate != NULL),
                         cell_string(sql_function_usage(row, query->builder.arena)));
    return STATUS_OK;
}

const SystemTable information_tables[] = {
    SYSTEM_TABLE("COLUMNS", columns_columns, fill_columns),
    SYSTEM_TABLE("ROUTINES", routines_columns, fill_routines),
    SYSTEM_TABLE("SCHEMATA", schemata_columns, fill_schemata),
    SYSTEM_TABLE("TABLES", tables_columns, fill_tables),
    {0},
};
