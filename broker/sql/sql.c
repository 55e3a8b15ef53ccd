#include "broker/sql/sql.h"

#include "broker/sql/change/run.h"
#include "broker/sql/results.h"
#include "broker/sql/tables/tables.h"
#include "common/dialect/key_log.h"
#include "common/sql/request.h"

static void list_datasources(const Plan *plan, json_t *by_name) {
    if (plan->kind == PLAN_SCAN)
        json_object_set_new(by_name, plan->scan.datasource,
                            json_pack("{s:s,s:s}", "name", plan->scan.datasource, "type", "DATASOURCE"));
    for (size_t i = 0; i < plan->input_count; i++)
        list_datasources(plan->inputs[i], by_name);
}

static json_t *resources_of(const Plan *plan) {
    g_autoptr(json_t) by_name = json_object();
    list_datasources(plan, by_name);
    json_t *resources = json_array(), *resource;
    const char *name;
    json_object_foreach(by_name, name, resource) json_array_append(resources, resource);
    return resources;
}

/* Replaces `result` by one row with Druid's columns. Where Druid has a native query, PLAN has the operators.
 */
static Status explain(Query *query, bool run, SqlRelation *result, Error *error) {
    static const SqlColumn columns[] = {
        {"PLAN", SQL_VARCHAR}, {"RESOURCES", SQL_VARCHAR}, {"ATTRIBUTES", SQL_VARCHAR}};
    Arena *arena = query->builder.arena;
    json_t *operators;
    TRY(query_explain(query, result->plan, run, &operators, error));
    json_t *signature = json_array();
    for (const SqlColumn *column = result->columns; column < result->columns + result->count; column++)
        json_array_append_new(signature, json_pack("{s:s,s:s}", "name", column->name, "type",
                                                   type_name(sql_types[column->type].runtime)));
    SqlRows rows = {&query->builder, columns, G_N_ELEMENTS(columns)};
    rows_add(&rows, cell_json(arena, json_pack("[{s:o,s:o}]", "query", operators, "signature", signature)),
             cell_json(arena, resources_of(result->plan)), cell_string("{\"statementType\":\"SELECT\"}"));
    *result = rows_finish(&rows);
    return STATUS_OK;
}

static Status change_tables(Query *query, const Session *session, const Statement *statement,
                            QueryOutput *out, Error *error) {
    if (statement->kind != STATEMENT_QUERY)
        return error_set(error, STATUS_UNSUPPORTED,
                         "EXPLAIN of a statement that changes a table is not supported");
    /* A mistake in how the answer is to be written must show before anything changes. */
    SqlRelation result = rows_finish(&(SqlRows){&query->builder});
    TRY(results_prepare(query, &result, session->zone, out, error));
    TRY(key_log_check(&query->root, error));
    TRY(query_end_trial(query, error));
    TRY(change_loads(statement->change) ? load_and_wait(query, &result, error)
                                        : define_table(query, statement->change, &result, error));
    /* What is done is reported as done, however late. */
    query->execution->deadline_ms = 0;
    query->execution->cancelled = false;
    return results_prepare(query, &result, session->zone, out, error);
}

static Status plan_request(Query *query, QueryOutput *out, Error *error) {
    SqlRequest request;
    SqlRelation result;
    int64_t outer_limit = NO_LIMIT;
    TRY(field_optional_long(&query->context, "sqlOuterLimit", 0, INT64_MAX, &outer_limit, error));
    TRY(request_parse(&query->root, query->start_ms, query->request, query->builder.arena, &request, error));
    const Statement *statement = &request.statement;
    if (statement->change)
        return change_tables(query, &request.session, statement, out, error);
    TRY(bind_query(statement->query, &request.session, (TableOpener){relation_open, query}, &query->builder,
                   query->execution, &result, error));
    result.plan = plan_limit(&query->builder, result.plan, (LimitPlan){0, (uint64_t)outer_limit});
    bool profiled = statement->kind == STATEMENT_EXPLAIN_ANALYZE;
    if (statement->kind == STATEMENT_QUERY)
        TRY(field_optional_bool(&query->context, "profile", &profiled, error));
    if (statement->kind != STATEMENT_QUERY || profiled)
        TRY(explain(query, profiled, &result, error));
    TRY(results_prepare(query, &result, request.session.zone, out, error));
    return key_log_check(&query->root, error);
}

Status sql_post(void *service, HttpRequest *request, Error *error) {
    static const QueryLanguage sql = {"sqlQueryId", "X-Druid-SQL-Query-Id", request_read, plan_request,
                                      "sqlTimeCondition"};
    return query_serve(service, &sql, request, error);
}

Status sql_delete(void *service, HttpRequest *request, Error *error) {
    const char *id = http_parameter(request, "id");
    if (!query_cancel(service, http_user(request), id))
        return error_set(error, STATUS_NOT_FOUND, "no query with the id \"%.200s\" is running", id);
    return http_reply(request, 202, HTTP_TEXT, &(Buffer){0});
}

Status sql_refuse(void *service G_GNUC_UNUSED, HttpRequest *request, Error *error) {
    return error_set(error, STATUS_UNSUPPORTED, "the API /druid/v2/sql/%.100s is not supported",
                     http_parameter(request, "api"));
}
