#include "common/base/text/number.h"
#include "common/dialect/field.h"
#include "overlord/api/api.h"
#include "overlord/api/task_status.h"

enum { ENDED_LISTED_AT_MOST = 10000 };

static bool matches(const HttpRequest *request, const char *argument, const char *value) {
    const char *wanted = http_argument(request, argument);
    return !wanted || strcmp(wanted, value) == 0;
}

/* `state` is NULL for all, or one of Druid's: "complete", or an open task's runnerStatusCode. */
static Status list_tasks(const Overlord *overlord, HttpRequest *request, const char *state, Error *error) {
    int64_t most = ENDED_LISTED_AT_MOST;
    const char *most_text = http_argument(request, "max"),
               *span = http_argument(request, "createdTimeInterval");
    if (most_text && (!long_parse(text_of(most_text), &most) || most < 0))
        return error_set(error, STATUS_INVALID, "max must be a whole number that is not negative");
    g_auto(Arena) arena = {0};
    Interval created = ETERNITY;
    if (span)
        TRY(interval_parse(text_of(g_strdelimit(arena_string(&arena, text_of(span)), "_", '/')), &created,
                           error));

    /* A task that ends between the two reads is in both lists, and not in neither. */
    bool wants_ended = !state || strcmp(state, "complete") == 0;
    TaskRecords open, ended = {0};
    TRY(task_list_open(overlord->catalog, 0, &arena, &open, error));
    if (wants_ended)
        TRY(task_list_ended(overlord->catalog, span ? MAX(created.start, 0) : wall_clock_ms() - DAY_MS,
                            ENDED_LISTED_AT_MOST, &arena, &ended, error));
    g_autoptr(GHashTable) ended_ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < ended.count; i++)
        g_hash_table_add(ended_ids, (void *)ended.items[i].id);

    g_autoptr(json_t) list = json_array();
    for (size_t i = 0; i < open.count + ended.count; i++) {
        bool is_open = i < open.count;
        const TaskRecord *task = is_open ? &open.items[open.count - 1 - i] : &ended.items[i - open.count];
        if (!user_may(http_user(request), RIGHT_READ, task->datasource) ||
            !matches(request, "datasource", task->datasource) || !matches(request, "type", task->type) ||
            (is_open ? g_hash_table_contains(ended_ids, task->id)
                     : !interval_contains(created, task->created_ms) || most-- <= 0))
            continue;
        g_autoptr(json_t) status = NULL;
        TRY(task_status_json(overlord->catalog, task, open, &status, error));
        const char *code = json_string_value(json_object_get(status, "runnerStatusCode"));
        if (!state || !is_open || g_ascii_strcasecmp(code, state) == 0)
            json_array_append(list, status);
    }
    return http_reply_json(request, 200, g_steal_pointer(&list));
}

static Status list_by_argument(void *overlord, HttpRequest *request, Error *error) {
    static const char *const states[] = {"running", "pending", "waiting", "complete", NULL};
    const char *state = http_argument(request, "state");
    if (state && !g_strv_contains(states, state))
        return error_set(error, STATUS_INVALID, "the state must be running, pending, waiting or complete");
    return list_tasks(overlord, request, state, error);
}

#define LIST_OF(state)                                                                                       \
    static Status list_##state(void *overlord, HttpRequest *request, Error *error) {                         \
        return list_tasks(overlord, request, #state, error);                                                 \
    }
LIST_OF(running)
LIST_OF(pending)
LIST_OF(waiting)
LIST_OF(complete)

static Status get_statuses(void *context, HttpRequest *request, Error *error) {
    Bytes body = http_body(request);
    g_autoptr(json_t) ids = json_loadb(body.size ? (const char *)body.data : "", body.size, 0, NULL);
    if (!json_is_array(ids))
        return error_set(error, STATUS_INVALID, "the body must be a JSON list of task ids");
    g_autoptr(json_t) statuses = json_object();
    for (size_t i = 0; i < json_array_size(ids); i++) {
        Field list = {.json = ids}, item = field_item(&list, i);
        const char *id;
        TRY(field_as_string(&item, &id, error));
        g_auto(Arena) arena = {0};
        TaskRecord task;
        Status status = task_get(((const Overlord *)context)->catalog, id, &arena, &task, error);
        if (status == STATUS_NOT_FOUND)
            continue;
        TRY(status);
        if (!user_may(http_user(request), RIGHT_READ, task.datasource))
            continue;
        json_t *entry;
        TRY(task_status_json(((const Overlord *)context)->catalog, &task, (TaskRecords){0}, &entry, error));
        json_object_del(entry, "waitingReason");
        json_object_set_new(statuses, id, entry);
    }
    return http_reply_json(request, 200, g_steal_pointer(&statuses));
}

/* The latest first, so that no queued task starts in the slot of one that was just shut down. */
static Status shut_down_all(void *context, HttpRequest *request, Error *error) {
    Catalog *catalog = ((const Overlord *)context)->catalog;
    const char *datasource = http_parameter(request, "datasource");
    g_auto(Arena) arena = {0};
    TaskRecords open;
    TRY(task_list_open(catalog, 0, &arena, &open, error));
    for (size_t i = open.count; i-- > 0;)
        if (strcmp(open.items[i].datasource, datasource) == 0)
            TRY(task_shut_down(catalog, open.items[i].id, SHUTDOWN_CAUSE, error));
    return http_reply_json(request, 200, json_pack("{s:s}", "dataSource", datasource));
}

static Status get_leader(void *context, HttpRequest *request, Error *error) {
    g_auto(Arena) arena = {0};
    const char *url;
    TRY(catalog_leader_url(((const Overlord *)context)->catalog, OVERLORD, &arena, &url, error));
    g_auto(Buffer) body = {0};
    buffer_append_string(&body, url);
    return http_reply(request, 200, HTTP_TEXT, &body);
}

static Status is_leader(void *context, HttpRequest *request, Error *error) {
    const Overlord *overlord = context;
    g_auto(Arena) arena = {0};
    const char *url;
    bool leads = catalog_leader_url(overlord->catalog, OVERLORD, &arena, &url, error) == STATUS_OK &&
                 strcmp(url, overlord->node->url) == 0;
    return http_reply_json(request, leads ? 200 : 404, json_pack("{s:b}", "leader", leads));
}

void list_routes_add(Overlord *overlord) {
    static const HttpRoute routes[] = {
        {"GET", INDEXER "/tasks", PERMIT_USER, list_by_argument},
        {"GET", INDEXER "/runningTasks", PERMIT_USER, list_running},
        {"GET", INDEXER "/pendingTasks", PERMIT_USER, list_pending},
        {"GET", INDEXER "/waitingTasks", PERMIT_USER, list_waiting},
        {"GET", INDEXER "/completeTasks", PERMIT_USER, list_complete},
        {"POST", INDEXER "/taskStatus", PERMIT_USER, get_statuses},
        {"POST", INDEXER "/datasources/{datasource}/shutdownAllTasks", PERMIT_WRITE, shut_down_all},
        {"GET", INDEXER "/leader", PERMIT_USER, get_leader},
        {"GET", INDEXER "/isLeader", PERMIT_ANYONE, is_leader},
    };
    node_add_routes(overlord->node, routes, G_N_ELEMENTS(routes), overlord);
}
