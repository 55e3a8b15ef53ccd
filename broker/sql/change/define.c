/* define.c: checks a declaration, and commits it. */
#include "broker/sql/change/run.h"
#include "broker/sql/change/spell.h"
#include "common/catalog/task.h"
#include "common/dialect/name.h"

static Status check_column(const DeclaredColumn *column, Error *error) {
    if (!*column->name || !column_is_listed(column->name))
        return error_set(error, STATUS_INVALID, "\"%.200s\" cannot be a column's name", column->name);
    if (g_str_equal(column->name, TIME_COLUMN) && column->type->spelling != SPELLED_AS_TIME)
        return error_set(error, STATUS_INVALID, "the column %s must be a TIMESTAMP", TIME_COLUMN);
    if (column_options_check(column->options, column->type->stored, error) != STATUS_OK)
        return error_prefix(error, "the column \"%.200s\"", column->name);
    return STATUS_OK;
}

static Status check_names(const Declaration *declared, const char *clause, Names names, Error *error) {
    for (size_t i = 0; i < names.count; i++) {
        if (!declaration_find(declared, names.items[i]))
            return error_set(error, STATUS_INVALID, "%s names \"%.200s\", which is not a column of the table",
                             clause, names.items[i]);
        if (names_contain((Names){names.items, i}, names.items[i]))
            return error_set(error, STATUS_INVALID, "%s names \"%.200s\" twice", clause, names.items[i]);
        if (type_is_nested(declaration_find(declared, names.items[i])->type->stored))
            return error_set(error, STATUS_INVALID, "%s names \"%.200s\", which holds arrays or JSON", clause,
                             names.items[i]);
    }
    return STATUS_OK;
}

static Status check_layout(const Declaration *declared, Error *error) {
    TRY(check_names(declared, "PRIMARY KEY", declared->key, error));
    TRY(check_names(declared, "PARTITION BY HASH", declared->hashed, error));
    TRY(check_names(declared, "CLUSTERED BY", declared->clustered, error));
    if (declared->bucket_count && !declared->hashed.count)
        return error_set(error, STATUS_INVALID,
                         "PARTITION BY HASH needs its columns, or a PRIMARY KEY before it");
    if (declared->key.count && declared->clustered.count)
        return error_set(error, STATUS_INVALID,
                         "a table with a PRIMARY KEY is sorted by that, and takes no CLUSTERED BY");
    for (size_t i = 0; i < declared->key.count; i++)
        if (type_is_real(declaration_find(declared, declared->key.items[i])->type->stored))
            return error_set(error, STATUS_INVALID,
                             "\"%.200s\" holds fractions, and cannot be in a PRIMARY KEY",
                             declared->key.items[i]);
    for (size_t i = 0; declared->key.count && i < declared->hashed.count; i++)
        if (!names_contain(declared->key, declared->hashed.items[i]))
            return error_set(error, STATUS_INVALID,
                             "PARTITION BY HASH names \"%.200s\", which is not in the PRIMARY KEY",
                             declared->hashed.items[i]);
    if (declared->period && !g_str_equal(declared->period, PERIOD_ALL) &&
        !declaration_find(declared, TIME_COLUMN))
        return error_set(error, STATUS_INVALID, "PARTITIONED BY needs a column %s", TIME_COLUMN);
    return STATUS_OK;
}

/* Also spells out what the statement implies. */
static Status check_declaration(Declaration *declared, Error *error) {
    if (declared->column_count == 0 || declared->column_count > DECLARED_MOST_COLUMNS)
        return error_set(error, STATUS_LIMIT, "a table must have from 1 to %d columns",
                         DECLARED_MOST_COLUMNS);
    for (size_t c = 0; c < declared->column_count; c++) {
        DeclaredColumn *column = &declared->columns[c];
        TRY(check_column(column, error));
        if (declaration_find(declared, column->name) != column)
            return error_set(error, STATUS_INVALID, "there is already a column \"%.200s\"", column->name);
        column->not_null |=
            names_contain(declared->key, column->name) || g_str_equal(column->name, TIME_COLUMN);
    }
    TRY(check_layout(declared, error));
    if (!declaration_find(declared, TIME_COLUMN))
        declared->period = PERIOD_ALL;
    return STATUS_OK;
}

static Status declare(Query *query, const char *type, const char *name, Declaration *declared,
                      uint64_t version, uint64_t *ticket, Error *error) {
    TRY(check_declaration(declared, error));
    Document document = {KIND_TABLE, name, declaration_encode(declared, query->builder.arena),
                         .version = version};
    Amendment amendment = {type, name, .documents = &document, .document_count = 1, .checks_versions = true};
    Status status = catalog_amend(cluster_catalog(query->cluster), &amendment, ticket, error);
    /* The query starts again, on a snapshot with the other statement's change. */
    return status == STATUS_CONFLICT
               ? view_start_afresh(query->view, "other statements keep changing the table", error)
               : status;
}

/* Finds an open task on the datasource below `ticket`, whose rows would not heed the declaration. */
static Status find_load(Query *query, const char *name, uint64_t ticket, const char **id, Error *error) {
    TaskRecords open;
    TRY(task_list_open(cluster_catalog(query->cluster), 0, query->builder.arena, &open, error));
    *id = NULL;
    for (size_t i = 0; i < open.count && open.items[i].ticket < ticket; i++)
        *id = g_str_equal(open.items[i].datasource, name) ? open.items[i].id : *id;
    return STATUS_OK;
}

static Status create(Query *query, const Change *change, const Datasource *table, const char **outcome,
                     Error *error) {
    *outcome = table->exists ? "The table exists already." : "Created the table.";
    if (table->exists)
        return change->if_needed
                   ? STATUS_OK
                   : error_set(error, STATUS_INVALID, "the table \"%s\" exists already", change->table);
    bool has_unused;
    TRY(view_has_unused(query->view, change->table, &has_unused, error));
    if (has_unused) {
        error_format(error, STATUS_INVALID,
                     "\"%s\" has unused segments, which would not heed the declaration", change->table);
        return error_hint(error, "Kill them, or drop the table first.");
    }
    const char *load;
    TRY(find_load(query, change->table, UINT64_MAX, &load, error));
    if (load) {
        error_format(error, STATUS_INVALID, "the task %s is loading \"%s\"", load, change->table);
        return error_hint(error, "Wait for it or shut it down, and drop what it has loaded.");
    }
    uint64_t ticket;
    TRY(declare(query, AMENDMENT_CREATE_TABLE, change->table,
                arena_copy(query->builder.arena, &change->declared, sizeof(Declaration)), 0, &ticket, error));
    TRY(find_load(query, change->table, ticket, &load, error));
    return load ? task_shut_down(cluster_catalog(query->cluster), load,
                                 "its table was being declared when it was submitted", error)
                : STATUS_OK;
}

static Status add_columns(const Change *change, Arena *arena, Declaration *declared, Error *error) {
    Declaration before = *declared;
    declared->columns = NULL;
    declared->column_count = 0;
    for (size_t c = 0; c < before.column_count; c++)
        arena_append(arena, declared->columns, declared->column_count, before.columns[c]);
    for (size_t c = 0; c < change->declared.column_count; c++) {
        const DeclaredColumn *column = &change->declared.columns[c];
        if (change->if_needed && declaration_find(declared, column->name))
            continue;
        if (column->not_null || change->declared.key.count || g_str_equal(column->name, TIME_COLUMN))
            return error_set(
                error, STATUS_INVALID,
                "an added column is null in the earlier rows, so it cannot be NOT NULL, in the key or %s",
                TIME_COLUMN);
        arena_append(arena, declared->columns, declared->column_count, *column);
    }
    return STATUS_OK;
}

static Status alter_column(const Change *change, Declaration *declared, Error *error) {
    const DeclaredColumn *asked = change->declared.columns;
    DeclaredColumn *column = declaration_find(declared, asked->name);
    if (!column)
        return error_set(error, STATUS_INVALID, "the table \"%s\" has no column \"%.200s\"", change->table,
                         asked->name);
    if (change->sets_encoding)
        column->options.encoding = asked->options.encoding;
    if (change->sets_compression)
        column->options.compression = asked->options.compression;
    return STATUS_OK;
}

static Status alter(Query *query, const Change *change, const Datasource *table, Error *error) {
    if (!table->declared) {
        error_format(error, STATUS_INVALID, "the table \"%s\" was not made by CREATE TABLE", change->table);
        return error_hint(error,
                          "Any load can add columns to it, and a compact task can change its encodings.");
    }
    TRY(change->kind == CHANGE_ADD_COLUMNS ? add_columns(change, query->builder.arena, table->declared, error)
                                           : alter_column(change, table->declared, error));
    return declare(query, "alter_table", change->table, table->declared, table->version, NULL, error);
}

/* A table whose first load is still running, or whose segments are all unused, can be dropped too. */
static Status drop(Query *query, const Change *change, const Datasource *table, const char **outcome,
                   Error *error) {
    const char *load = NULL;
    bool exists = table->exists;
    if (!exists)
        TRY(view_has_unused(query->view, change->table, &exists, error));
    if (!exists)
        TRY(find_load(query, change->table, UINT64_MAX, &load, error));
    *outcome = exists || load ? "Dropped the table." : "There is no such table.";
    if (exists || load)
        return catalog_amend(cluster_catalog(query->cluster),
                             &(Amendment){"drop_table", change->table, .drops = true}, NULL, error);
    return change->if_needed ? STATUS_OK : datasource_not_found(query->view, change->table, error);
}

Status define_table(Query *query, const Change *change, SqlRelation *out, Error *error) {
    static const SqlColumn column = {"result", SQL_VARCHAR};
    Datasource table;
    const char *outcome = "Altered the table.";
    TRY(name_check_text(change->table, "table's name", error));
    if (change->kind != CHANGE_SHOW_CREATE)
        TRY(user_require(view_user(query->view), RIGHT_WRITE, change->table, error));
    TRY(datasource_find(query->view, change->table, query->builder.arena, &table, error));
    if (change->kind == CHANGE_CREATE)
        TRY(create(query, change, &table, &outcome, error));
    else if (change->kind == CHANGE_DROP)
        TRY(drop(query, change, &table, &outcome, error));
    else if (!table.exists)
        return datasource_not_found(query->view, change->table, error);
    else if (change->kind == CHANGE_SHOW_CREATE)
        outcome = spell_table(change->table, &table, query->builder.arena);
    else
        TRY(alter(query, change, &table, error));
    SqlRows rows = {&query->builder, &column, 1};
    rows_add(&rows, cell_string(outcome));
    *out = rows_finish(&rows);
    return STATUS_OK;
}
