#include "common/base/log.h"
#include "common/base/text/number.h"
#include "common/node/forward.h"
#include "common/node/metrics.h"
#include "overlord/api/api.h"
#include "overlord/api/task_status.h"
#include "overlord/sql/task.h"
#include "overlord/tasks/allowance.h"
#include "overlord/tasks/kinds.h"
#include "overlord/tasks/report.h"
#include "overlord/tasks/submitter.h"
#include "overlord/tasks/task_log.h"

static Metric submitted = {"henge_tasks_submitted_total", METRIC_COUNTER,
                           "Tasks that this overlord accepted."};

Access access_of_request(const Overlord *overlord, HttpRequest *request, Arena *arena) {
    Access access = access_of_settings(&overlord->node->settings,
                                       scheduler_own_servers(overlord->scheduler, arena), http_user(request));
    access.client = (Waiter){http_client_left, request};
    return access;
}

Status task_accept(const Overlord *overlord, const User *user, const char *id, const TaskSpec *spec,
                   json_t *document, Bytes text, Error *error) {
    TRY(user_require(user, RIGHT_WRITE, spec->schema.datasource, error));
    TRY(spec_check_fits(&overlord->node->settings, text, error));
    g_autoptr(json_t) shown =
        spec->run == sql_task_run ? sql_task_payload(spec, document) : spec_redact(document);
    json_object_set_new(shown, "id", json_string(id));
    submitter_note(user, shown);
    g_autofree char *payload = json_dumps(shown, JSON_COMPACT);
    Submission submission = {id, spec->type, spec->schema.datasource, text, bytes_of_text(text_of(payload))};
    uint64_t ticket;
    TRY(task_submit(overlord->catalog, &submission, &ticket, error));
    scheduler_wake(overlord->scheduler);
    metric_add(&submitted, 1);
    log_info("accepted a task", log_text("task", id), log_number("ticket", (int64_t)ticket),
             log_text("user", user->name));
    return STATUS_OK;
}

static Status submit(void *context, HttpRequest *request, Error *error) {
    const Overlord *overlord = context;
    g_autoptr(json_t) document = NULL;
    TRY(document_parse(http_body(request), "task spec", &document, error));
    if (task_type_is_edit(json_string_value(json_object_get(document, "type"))))
        return forward_to_coordinator(overlord->catalog, request, error);
    g_auto(Arena) arena = {0};
    TaskSpec spec;
    TRY(spec_parse(document, access_of_request(overlord, request, &arena), &arena, &spec, error));
    const char *id = spec.id ? spec.id : task_new_id(spec.type, spec.schema.datasource, &arena);
    TRY(task_accept(overlord, http_user(request), id, &spec, document, http_body(request), error));
    return http_reply_json(request, 200, json_pack("{s:s}", "task", id));
}

static Status get_status(void *context, HttpRequest *request, Error *error) {
    Catalog *catalog = ((const Overlord *)context)->catalog;
    g_auto(Arena) arena = {0};
    TaskRecord task;
    TRY(task_get(catalog, http_parameter(request, "id"), &arena, &task, error));
    TaskRecords open = {0};
    if (task.state == TASK_QUEUED)
        TRY(task_list_open(catalog, 0, &arena, &open, error));
    json_t *status;
    TRY(task_status_json(catalog, &task, open, &status, error));
    return http_reply_json(request, 200, json_pack("{s:s, s:o}", "task", task.id, "status", status));
}

static Status get_payload(void *context, HttpRequest *request, Error *error) {
    const char *id = http_parameter(request, "id");
    g_auto(Arena) arena = {0};
    Bytes text;
    TRY(task_read(((const Overlord *)context)->catalog, id, DOCUMENT_PAYLOAD, &arena, &text, error));
    json_t *payload;
    TRY(document_parse(text, "stored payload", &payload, error));
    return http_reply_json(request, 200, json_pack("{s:s, s:o}", "task", id, "payload", payload));
}

static Status read_outcome(Catalog *catalog, const HttpRequest *request, Arena *arena, TaskRecord *task,
                           Effects *effects, Error *error) {
    TRY(task_get(catalog, http_parameter(request, "id"), arena, task, error));
    *effects = (Effects){0};
    return task->state == TASK_SUCCESS ? task_effects(catalog, task->id, arena, effects, error) : STATUS_OK;
}

static Status get_reports(void *context, HttpRequest *request, Error *error) {
    Catalog *catalog = ((const Overlord *)context)->catalog;
    g_auto(Arena) arena = {0};
    TaskRecord task;
    Effects effects;
    TRY(read_outcome(catalog, request, &arena, &task, &effects, error));
    Bytes stored = {0};
    Status status = task_read(catalog, task.id, DOCUMENT_REPORT, &arena, &stored, error);
    if (status != STATUS_NOT_FOUND)
        TRY(status);
    return http_reply_json(request, 200, report_complete(stored, &task, &effects));
}

/* The log of an attempt that still runs elsewhere is asked of its overlord, which never passes that on. */
static Status get_log(void *context, HttpRequest *request, Error *error) {
    const Overlord *overlord = context;
    const char *offset_text = http_argument(request, "offset");
    int64_t offset = 0;
    if (offset_text && !long_parse(text_of(offset_text), &offset))
        return error_set(error, STATUS_INVALID, "the offset must be a whole number of bytes");
    g_auto(Arena) arena = {0};
    TaskRecord task;
    Effects effects;
    TRY(read_outcome(overlord->catalog, request, &arena, &task, &effects, error));
    g_auto(Buffer) log = {0};
    bool has_latest;
    TRY(task_log_read(&overlord->node->settings, overlord->store, &task, &log, &has_latest, error));
    if (!has_latest && strcmp(task.runner, overlord->node->url) != 0 &&
        http_forward(request, task.runner, NULL, error) == STATUS_OK)
        return STATUS_OK;
    report_append_to_log(&task, &effects, &log);
    /* As in Druid, a negative offset counts from the end. */
    size_t start = (size_t)CLAMP(offset < 0 ? (int64_t)log.size + offset : offset, 0, (int64_t)log.size);
    if (start)
        memmove(log.data, log.data + start, log.size - start);
    log.size -= start;
    return http_reply(request, 200, HTTP_TEXT, &log);
}

static Status shut_down(void *context, HttpRequest *request, Error *error) {
    const char *id = http_parameter(request, "id");
    TRY(task_shut_down(((const Overlord *)context)->catalog, id, SHUTDOWN_CAUSE, error));
    return http_reply_json(request, 200, json_pack("{s:s}", "task", id));
}

void task_routes_add(Overlord *overlord) {
    static const HttpRoute routes[] = {
        {"POST", INDEXER "/task", PERMIT_LOADER, submit, SPEC_MAX_BYTES, .copy_count = SPEC_COPY_COUNT},
        {"GET", INDEXER "/task/{id}", PERMIT_READ_TASK, get_payload},
        {"GET", INDEXER "/task/{id}/status", PERMIT_READ_TASK, get_status},
        {"GET", INDEXER "/task/{id}/reports", PERMIT_READ_TASK, get_reports},
        {"GET", INDEXER "/task/{id}/log", PERMIT_READ_TASK, get_log},
        {"POST", INDEXER "/task/{id}/shutdown", PERMIT_WRITE_TASK, shut_down},
    };
    metrics_register(&submitted);
    node_add_routes(overlord->node, routes, G_N_ELEMENTS(routes), overlord);
}
