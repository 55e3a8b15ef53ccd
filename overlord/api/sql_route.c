/* sql_route.c: POST /druid/v2/sql/task, which brokers forward. */
#include "common/sql/request.h"
#include "overlord/api/api.h"
#include "overlord/sql/task.h"
#include "overlord/tasks/kinds.h"

/* A table that an open task writes may yet get the columns that the statement names. */
static Status tables_are_settled(Catalog *catalog, const TaskSpec *spec, Arena *arena, bool *out,
                                 Error *error) {
    Names tables = ((const SqlTask *)spec->details)->statement.tables;
    TaskRecords open = {0};
    if (tables.count)
        TRY(task_list_open(catalog, 0, arena, &open, error));
    *out = true;
    for (size_t i = 0; i < open.count; i++)
        *out &= !names_contain(tables, open.items[i].datasource);
    return STATUS_OK;
}

static Status submit_sql(void *context, HttpRequest *request, Error *error) {
    const Overlord *overlord = context;
    g_autoptr(json_t) document = NULL;
    TRY(request_read(request, &document, error));
    g_autofree char *random = g_uuid_string_random();
    const char *query_id = random;
    TRY(field_optional_string(&(Field){json_object_get(document, "context"), .key = "context"}, "sqlQueryId",
                              &query_id, error));
    json_object_set_new(document, "id", json_sprintf("query-%s", query_id));
    json_object_set_new(document, "type", json_string(SQL_TASK_TYPE));
    /* So that every attempt, and every overlord that helps, has the same CURRENT_TIMESTAMP. */
    if (!field_has(&(Field){document}, "context"))
        json_object_set_new(document, "context", json_object());
    g_autoptr(json_t) now =
        json_pack("{s:s}", "sqlCurrentTimestamp", timestamp_format(wall_clock_ms(), NULL).text);
    json_object_update_missing(json_object_get(document, "context"), now);
    g_auto(Arena) arena = {0};
    Listing listing = {&arena, access_of_request(overlord, request, &arena), overlord->catalog};
    TaskSpec spec;
    bool settled;
    TRY(spec_parse(document, listing.access, &arena, &spec, error));
    /* Before the check, whose messages tell of the table. */
    TRY(user_require(http_user(request), RIGHT_WRITE, spec.schema.datasource, error));
    TRY(tables_are_settled(overlord->catalog, &spec, &arena, &settled, error));
    if (settled)
        TRY(sql_task_check(&spec, &listing, error));
    g_autofree char *text = json_dumps(document, JSON_COMPACT);
    TRY(task_accept(overlord, http_user(request), spec.id, &spec, document, bytes_of_text(text_of(text)),
                    error));
    return http_reply_json(request, 200, json_pack("{s:s, s:s}", "taskId", spec.id, "state", "RUNNING"));
}

void sql_routes_add(Overlord *overlord) {
    static const HttpRoute route = {"POST",     "/druid/v2/sql/task", PERMIT_LOADER,
                                    submit_sql, SPEC_MAX_BYTES,       .copy_count = STATEMENT_COPY_COUNT};
    node_add_routes(overlord->node, &route, 1, overlord);
}
