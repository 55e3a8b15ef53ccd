#include "broker/sql/tables/tables.h"

#include "common/base/text/suggest.h"

const SystemSchema system_schemas[] = {{"INFORMATION_SCHEMA", information_tables}, {"sys", sys_tables}, {0}};

static Status not_found(const char *what, const Suggestion *suggestion, Error *error) {
    error_format(error, STATUS_INVALID, "%s \"%.200s\" not found", what, suggestion->typed);
    suggestion_hint(suggestion, error);
    return STATUS_INVALID;
}

Status datasource_find(View *view, const char *name, Arena *arena, Datasource *out, Error *error) {
    Document document;
    TRY(view_schema(view, name, &out->stored, &out->exists, error));
    TRY(view_document(view, KIND_TABLE, name, 0, &document, error));
    TRY(declaration_decode(document.value, arena, &out->declared, error));
    out->version = document.version;
    out->exists |= out->declared != NULL;
    return STATUS_OK;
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
        SqlRows rows = {&query->builder, table->columns, table->column_count};
        TRY(table->fill(query, &rows, error));
        *out = rows_finish(&rows);
        return STATUS_OK;
    }
    return not_found("table", &suggestion, error);
}

Status relation_open(void *query, const char *schema, const char *name, SqlRelation *out, Error *error) {
    if (schema_has_datasources(schema))
        return open_datasource(query, name, out, error);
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
