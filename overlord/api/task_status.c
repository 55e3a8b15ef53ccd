#include "overlord/api/task_status.h"

#include "overlord/tasks/waiting.h"

static json_t *location_of(const TaskRecord *task) {
    g_autoptr(GUri) url = g_uri_parse(task->runner, G_URI_FLAGS_NONE, NULL);
    int port = url ? g_uri_get_port(url) : -1;
    bool tls = g_str_has_prefix(task->runner, "https:");
    return json_pack("{s:s?, s:i, s:i}", "host", url ? g_uri_get_host(url) : NULL, "port", tls ? -1 : port,
                     "tlsPort", tls ? port : -1);
}

Status task_status_json(Catalog *catalog, const TaskRecord *task, TaskRecords open, json_t **out,
                        Error *error) {
    g_auto(Arena) arena = {0};
    bool ended = task_state_ended(task->state);
    const char *runner_code = ended ? "NONE" : "RUNNING", *reason = NULL;
    if (task->state == TASK_PUBLISHED)
        reason = *task->obstacle ? task->obstacle : "for historicals to load its segments";
    const TaskRecord *blocker;
    TRY(task_find_blocker(catalog, task, open, &blocker, error));
    if (blocker) {
        runner_code = "WAITING";
        reason = arena_printf(&arena, "for the earlier task %s, which writes a datasource that it reads",
                              blocker->id);
    } else if (task->state == TASK_QUEUED && task_type_is_edit(task->type)) {
        runner_code = "PENDING";
        reason = "for the coordinator, or for an earlier task that reads its datasource";
    } else if (task->state == TASK_QUEUED) {
        size_t ahead = 0;
        for (size_t i = 0; i < open.count && open.items[i].ticket < task->ticket; i++)
            ahead += open.items[i].state != TASK_PUBLISHED;
        runner_code = "PENDING";
        reason = arena_printf(&arena, "for a task slot; tasks ahead of it: %zu", ahead);
    }
    TimestampText created = timestamp_format(task->created_ms, NULL);
    int64_t duration_ms = ended ? task_duration_ms(task) : -1;
    *out = json_pack("{s:s, s:s, s:s, s:s, s:s, s:s, s:s, s:s, s:I, s:o, s:s, s:s?, s:s?, s:I, s:i}", "id",
                     task->id, "groupId", task->id, "type", task->type, "createdTime", created.text,
                     "queueInsertionTime", created.text, "statusCode", task_status_code(task), "status",
                     task_status_code(task), "runnerStatusCode", runner_code, "duration",
                     (json_int_t)duration_ms, "location", location_of(task), "dataSource", task->datasource,
                     "errorMsg", *task->failure ? task->failure : NULL, "waitingReason", reason, "ticket",
                     (json_int_t)task->ticket, "attempts", (int)task->attempt);

    return STATUS_OK;
}
