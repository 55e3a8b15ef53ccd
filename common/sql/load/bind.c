/* bind.c: binds the query of a load, and fits its columns and clauses to the table that it writes. */
#include "common/plan/rewrite.h"
#include "common/sql/bind/binder.h"
#include "common/sql/load/load.h"
#include "common/sql/request.h"
#include "common/sql/syntax/change.h"
#include "common/sql/tables.h"

typedef struct {
    Binder binder;
    const Change *change;
    const Declaration *target;
    TableFinder tables;
} Loading;

static Status open_stored(void *context, const char *schema, const char *name, SqlRelation *out,
                          Error *error) {
    const Loading *loading = context;
    if (!schema_has_datasources(schema))
        return error_set(error, STATUS_UNSUPPORTED,
                         "reading the schema \"%.200s\" is not supported in a load", schema);
    Schema stored;
    Declaration *declared;
    TRY(loading->tables.find(loading->tables.context, name, &stored, &declared, error));
    if (!stored.count && !declared)
        return error_set(error, STATUS_INVALID, "table \"%.200s\" not found", name);
    *out = datasource_relation(loading->binder.builder, name, stored, declared);
    return STATUS_OK;
}

static bool is_unnamed(const char *name) { return g_str_has_prefix(name, "EXPR$"); }

/* Whether some column has no name, and no name says that the places are wrong. */
static bool goes_by_place(const Declaration *target, const SqlColumn *columns, size_t count) {
    bool lacks_name = false;
    for (size_t c = 0; c < count; c++) {
        const DeclaredColumn *named = declaration_find(target, columns[c].name);
        if (named && (size_t)(named - target->columns) != c)
            return false;
        lacks_name |= is_unnamed(columns[c].name);
    }
    return lacks_name;
}

/* Otherwise by name, as in Druid, unless the statement lists the columns. */
static void name_columns(Loading *loading, SqlColumn *columns, size_t count) {
    Binder *binder = &loading->binder;
    Names listed = loading->change->columns;
    bool by_place = loading->target && !listed.count && goes_by_place(loading->target, columns, count);
    size_t wanted = by_place ? loading->target->column_count : listed.count ? listed.count : count;
    if (wanted != count)
        binder_reject(binder, STATUS_INVALID, NULL, "the statement has values for %zu columns, and needs %zu",
                      count, wanted);
    GHashTable *seen = binder_name_table(binder);
    for (size_t c = 0; c < count && !binder_failed(binder); c++) {
        const char *name = columns[c].name = by_place       ? loading->target->columns[c].name
                                             : listed.count ? listed.items[c]
                                                            : columns[c].name;
        if (is_unnamed(name) || !*name)
            binder_reject(binder, STATUS_INVALID,
                          "Name it with AS, or list the columns after the table's name.",
                          "column %zu of the load has no name", c + 1);
        else if (!column_is_listed(name))
            binder_reject(binder, STATUS_INVALID, "Give it another with AS.",
                          "\"%.200s\" cannot be a column's name", name);
        else if (!g_hash_table_add(seen, (void *)name))
            binder_reject(binder, STATUS_INVALID, NULL, "the load has the column \"%.200s\" twice", name);
        else if (loading->target && !declaration_find(loading->target, name))
            binder_reject(binder, STATUS_INVALID, "Add it with ALTER TABLE, or leave it out.",
                          "the table \"%.200s\" has no column \"%.200s\"", loading->change->table, name);
    }
}

static Typed as_time(Binder *binder, Typed value) {
    if (sql_types[value.type].runtime != TYPE_LONG && !sql_is_string(value.type) && value.type != SQL_NULL)
        return binder_reject(binder, STATUS_INVALID, "Use TIME_PARSE or MILLIS_TO_TIMESTAMP.",
                             "%s must be a TIMESTAMP, and is a %s", TIME_COLUMN, sql_types[value.type].name);
    return typed_cast(binder, value, SQL_TIMESTAMP);
}

/* The load converts and checks the values of other types. Times need the query's zone. */
static Typed fit_value(Loading *loading, const char *name, Typed value) {
    Binder *binder = &loading->binder;
    const DeclaredColumn *declared = loading->target ? declaration_find(loading->target, name) : NULL;
    if (declared && declared->type->stored == TYPE_STRING && sql_is_time(value.type))
        return typed_cast(binder, value, SQL_VARCHAR);
    if (!declared || declared->type->spelling != SPELLED_AS_TIME || !sql_is_string(value.type))
        return value;
    /* A string that is no time goes on as it is, for the load to reject. */
    const Expr *millis = expr_cast_as_is(binder->builder, as_time(binder, value).expr, TYPE_STRING);
    return (Typed){expr_call_as_is(binder->builder, "coalesce", millis, value.expr), SQL_VARCHAR};
}

/* Returns whether the query has a time. */
static bool project_columns(Loading *loading, const SqlRelation *rows, BoundLoad *out) {
    Binder *binder = &loading->binder;
    ExprList exprs = {0};
    expr_list_add(binder->builder, &exprs, expr_long(binder->builder, 0));
    out->names = arena_array(binder->arena, const char *, rows->count + 1);
    out->names[0] = TIME_COLUMN;
    bool has_time = false, *is_boolean = arena_zeroed(binder->arena, bool, rows->count + 1);
    for (size_t c = 0; c < rows->count; c++) {
        const SqlColumn *column = &rows->columns[c];
        Typed value = {plan_column(binder->builder, rows->plan, c), column->type};
        if (g_str_equal(column->name, TIME_COLUMN)) {
            exprs.items[0] = as_time(binder, value).expr;
            has_time = true;
            continue;
        }
        out->names[exprs.count] = column->name;
        is_boolean[exprs.count] = column->type == SQL_BOOLEAN;
        expr_list_add(binder->builder, &exprs, fit_value(loading, column->name, value).expr);
    }
    out->is_boolean = is_boolean;
    out->plan = plan_project(binder->builder, rows->plan, exprs);
    return has_time;
}

static Granularity choose_granularity(Loading *loading, bool has_time) {
    const Declaration *target = loading->target;
    const char *asked = loading->change->declared.period, *declared = target ? target->period : NULL;
    Granularity granularity = granularity_of_text(asked      ? asked
                                                  : declared ? declared
                                                  : has_time ? "P1D"
                                                             : PERIOD_ALL);
    if (declared && !granularity_same(granularity, granularity_of_text(declared)))
        binder_reject(&loading->binder, STATUS_INVALID, "Leave PARTITIONED BY out.",
                      "the table is declared as PARTITIONED BY '%s'", declared);
    if (!has_time && target && declaration_find(target, TIME_COLUMN))
        binder_reject(&loading->binder, STATUS_INVALID, NULL, "the load lacks the table's column %s",
                      TIME_COLUMN);
    if (!has_time && !granularity_is_all(&granularity))
        binder_reject(&loading->binder, STATUS_INVALID, "Name one with AS __time, or use PARTITIONED BY ALL.",
                      "the load has no column %s to partition by", TIME_COLUMN);
    return granularity;
}

static Names bind_clustering(Loading *loading, const SqlRelation *rows) {
    Binder *binder = &loading->binder;
    SqlScope scope = scope_of(binder, rows, "CLUSTERED BY");
    Output *outputs = arena_zeroed(binder->arena, Output, rows->count);
    Names names = {0};
    for (size_t i = 0; i < loading->change->clustered.count && !binder_failed(binder); i++) {
        const SqlNode *node = loading->change->clustered.items[i];
        const Output *numbered = output_at(binder, node, outputs, rows->count);
        const SqlColumn *column = numbered                  ? &rows->columns[numbered - outputs]
                                  : node->kind == NODE_NAME ? scope_resolve(binder, &scope, node)
                                                            : NULL;
        if (!column)
            binder_reject(binder, STATUS_UNSUPPORTED, "Select it under a name, and use that.",
                          "an expression in CLUSTERED BY is not supported");
        else
            names_add(binder->arena, &names, column->name);
        binder_locate(binder, node->position);
    }
    return names;
}

static bool is_chunk_border(const Granularity *granularity, int64_t instant) {
    return instant == TIME_MIN || instant == TIME_MAX ||
           granularity_bucket(granularity, instant).start == instant;
}

/* The optimiser turns tests of time into a scan's intervals. */
static Intervals bind_overwritten(Loading *loading, const Granularity *granularity) {
    Binder *binder = &loading->binder;
    const SqlNode *condition = loading->change->overwritten;
    SqlRelation times =
        datasource_relation(binder->builder, "", (Schema){&(SchemaColumn){TIME_COLUMN, TYPE_LONG}, 1}, NULL);
    const Plan *plan = times.plan;
    SqlScope scope = scope_of(binder, &times, "OVERWRITE WHERE");
    if (condition)
        plan = plan_filter(binder->builder, plan, bind_condition(binder, &scope, condition));
    for (plan = plan_optimize(binder->builder, plan); plan->kind == PLAN_PROJECT;)
        plan = plan->inputs[0];
    Intervals intervals =
        plan->kind == PLAN_SCAN && !plan->scan.filter ? plan->scan.intervals : (Intervals){0};
    if (intervals.count == 0)
        binder_reject(binder, STATUS_INVALID, "Compare __time with TIMESTAMP literals.",
                      "OVERWRITE WHERE gives no interval of time");
    for (size_t i = 0; i < intervals.count; i++)
        if (!is_chunk_border(granularity, intervals.items[i].start) ||
            !is_chunk_border(granularity, intervals.items[i].end))
            binder_reject(binder, STATUS_INVALID,
                          "Use >= for its start and < for its end, or a finer PARTITIONED BY.",
                          "OVERWRITE WHERE gives %s, which is not made of whole chunks of PARTITIONED BY",
                          interval_format(intervals.items[i]).text);
    if (condition)
        binder_locate(binder, condition->position);
    return intervals;
}

Status load_bind(const LoadStatement *statement, const Declaration *target, TableFinder tables,
                 Builder builder, Execution *execution, BoundLoad *out, Error *error) {
    const SqlRequest *request = statement->request;
    Loading loading = {{&builder, builder.arena, execution, request->session, {open_stored, &loading}},
                       request->statement.change,
                       target,
                       tables};
    Binder *binder = &loading.binder;
    SqlRelation rows = bind_table(binder, request->statement.query);
    TRY(builder_check(&builder, error));
    SqlColumn *columns = arena_copy(builder.arena, rows.columns, rows.count * sizeof *columns);
    rows.columns = columns;
    name_columns(&loading, columns, rows.count);
    TRY(builder_check(&builder, error));
    *out = (BoundLoad){0};
    out->has_time = project_columns(&loading, &rows, out);
    out->granularity = choose_granularity(&loading, out->has_time);
    TRY(builder_check(&builder, error));
    out->clustered = bind_clustering(&loading, &rows);
    if (statement->replaces && !binder_failed(binder))
        out->overwritten = bind_overwritten(&loading, &out->granularity);
    TRY(builder_check(&builder, error));
    out->plan = plan_optimize(&builder, out->plan);
    return builder_check(&builder, error);
}
