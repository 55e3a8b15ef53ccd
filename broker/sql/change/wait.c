/* wait.c: a load that comes as a query. Drivers expect a statement to be done when it returns. */
#include "broker/sql/change/run.h"
#include "common/catalog/task.h"
#include "common/storage/transfer.h"

enum { LOOK_UP_MS = 500 };

static Status submit(Query *query, const char **id, Error *error) {
    Arena *arena = query->builder.arena;
    const char *leader;
    TRY(catalog_leader_url(cluster_catalog(query->cluster), OVERLORD, arena, &leader, error));
    const char *headers[HTTP_CREDENTIAL_HEADER_COUNT + 2] = {"Content-Type: " HTTP_JSON};
    http_credential_headers(query->request, headers + 1);
    g_autofree char *body = json_dumps(query->root.json, JSON_COMPACT);
    Transfer transfer = {"POST", arena_printf(arena, "%s/druid/v2/sql/task", leader), headers,
                         bytes_of_text(text_of(body)), .direct = true};
    g_auto(TransferReply) reply = {0};
    if (transfer_run(&transfer, &reply, error) != STATUS_OK)
        return error_prefix(error, "no answer from the overlord at %s%s", leader,
                            reply.sent ? ", which may have started the load" : "");
    g_autoptr(json_t) answer = NULL;
    TRY(document_parse(buffer_bytes(&reply.body), "overlord's answer", &answer, error));
    const char *text;
    TRY(field_required_string(&(Field){answer}, reply.code == 200 ? "taskId" : "errorMessage", &text, error));
    if (reply.code != 200)
        return error_set(error,
                         reply.code == 409   ? STATUS_CONFLICT
                         : reply.code == 403 ? STATUS_FORBIDDEN
                         : reply.code == 429 ? STATUS_BUSY
                         : reply.code < 500  ? STATUS_INVALID
                                             : STATUS_UNAVAILABLE,
                         "%s", text);
    *id = arena_string(arena, text_of(text));
    return STATUS_OK;
}

/* Like any query, a load that is no longer wanted stops. That changes nothing, unless its rows are live
 * already. */
static Status await_end(Query *query, const char *id, TaskRecord *task, Error *error) {
    Catalog *catalog = cluster_catalog(query->cluster);
    for (;;) {
        if (task_get_ended(catalog, id, LOOK_UP_MS, query->builder.arena, task, error) != STATUS_OK)
            return error_prefix(error, "cannot tell how the task %s ends", id);
        if (task_state_ended(task->state))
            return STATUS_OK;
        Error cause;
        if (execution_check_wanted(query->execution, &cause) == STATUS_OK)
            continue;
        if (cause.status == STATUS_TIMEOUT)
            error_hint(&cause, "Send a long load to /druid/v2/sql/task.");
        g_autofree char *failure = error_describe(&cause);
        if (task_shut_down(catalog, id, failure, error) != STATUS_OK)
            return error_prefix(error, "cannot stop the task %s", id);
    }
}

Status load_and_wait(Query *query, SqlRelation *out, Error *error) {
    static const SqlColumn columns[] = {{"taskId", SQL_VARCHAR}, {"rows", SQL_BIGINT}};
    const char *id = "";
    TaskRecord task;
    TRY(submit(query, &id, error));
    TRY(await_end(query, id, &task, error));
    if (task.state == TASK_FAILED)
        return error_set(error, STATUS_INVALID, "the task %s failed: %s", id, task.failure);
    /* The load has succeeded, so a report that cannot be read must not make it look otherwise. */
    Bytes text;
    g_autoptr(json_t) report = task_read(cluster_catalog(query->cluster), id, DOCUMENT_REPORT,
                                         query->builder.arena, &text, error) == STATUS_OK
                                   ? json_loadb((const char *)text.data, text.size, 0, NULL)
                                   : NULL;
    json_t *stored = json_object_get(json_object_get(report, "rows"), "stored");
    SqlRows rows = {&query->builder, columns, G_N_ELEMENTS(columns)};
    rows_add(&rows, cell_string(id), stored ? value_long(json_integer_value(stored)) : value_null(TYPE_LONG));
    *out = rows_finish(&rows);
    return STATUS_OK;
}
