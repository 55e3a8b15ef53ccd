#include "broker/sql/tables/tables.h"

#include "broker/query/lookups.h"
#include "broker/sql/tables/datasource.h"
#include "common/base/text/suggest.h"

const SystemSchema system_schemas[] = {{"INFORMATION_SCHEMA", information_tables}, {"sys", sys_tables}, {0}};

const SqlColumn lookup_columns[2] = {{"k", SQL_VARCHAR}, {"v", SQL_VARCHAR}};

static Status not_found(const char *what, const Suggestion *suggestion, Error *error) {
    error_format(error, STATUS_INVALID, "%s \"%.200s\" not found", what, suggestion->typed);
    suggestion_hint(suggestion, error);
    return STATUS_INVALID;
}

Status datasource_not_found(View *view, const char *name, Error *error) {
    const char **names;
    TRY(view_datasources(view, &names, error));
    Suggestion suggestion = {.typed = name};
    for (; *names; names++)
        suggestion_offer(&suggestion, *names);
    return not_found("table", &suggestion, error);
}

static Status open_datasource(Query *query, const char *name, SqlRelation *out, Error *error) {
    Datasource table;
    TRY(datasource_find(query->view, name, query->builder.arena, &table, error));
    if (!table.exists)
        return datasource_not_found(query->view, name, error);
    *out = datasource_relation(&query->builder, name, table.stored, table.declared);
    return STATUS_OK;
}

static Status open_system_table(Query *query, const SystemSchema *schema, const char *name, SqlRelation *out,
                                Error *error) {
    Suggestion suggestion = {.typed = name};
    for (const SystemTable *table = schema->tables; table->name; table++) {
        suggestion_offer(&suggestion, table->name);
        if (!g_str_equal(table->name, name))
            continue;
        Rows rows = {&query->builder, table->columns, table->column_count};
        TRY(table->fill(query, &rows, error));
        *out = rows_finish(&rows);
        return STATUS_OK;
    }
    return not_found("table", &suggestion, error);
}

Status relation_open(Query *query, const char *schema, const char *name, SqlRelation *out, Error *error) {
    if (!schema || g_str_equal(schema, DRUID_SCHEMA))
        return open_datasource(query, name, out, error);
    if (g_str_equal(schema, LOOKUP_SCHEMA)) {
        *out =
            (SqlRelation){.columns = lookup_columns, .count = G_N_ELEMENTS(lookup_columns), .in_order = true};
        return query_lookup_rows(query, name, &out->plan, error);
    }
    Suggestion suggestion = {.typed = schema};
    suggestion_offer(&suggestion, DRUID_SCHEMA);
    suggestion_offer(&suggestion, LOOKUP_SCHEMA);
    for (const SystemSchema *known = system_schemas; known->name; known++) {
        if (g_str_equal(known->name, schema))
            return open_system_table(query, known, name, out, error);
        suggestion_offer(&suggestion, known->name);
    }
    return not_found("schema", &suggestion, error);
}
