/* edits.c: the APIs that mark, kill and undo, and the history of a datasource. */
#include "common/node/forward.h"
#include "coordinator/api/api.h"
#include "coordinator/api/census.h"
#include "coordinator/api/request.h"
#include "coordinator/api/settings.h"
#include "coordinator/edit/request.h"

/* Less than a forwarding node waits. */
enum { EDIT_WAIT_MS = 20000, DEFAULT_HISTORY_COUNT = 1000 };

/* Replies with the report once the edit is done. If it is held up, that is a 202 with the id of its task. */
static Status run_edit(Coordinator *coordinator, HttpRequest *request, json_t *task, Error *error) {
    g_auto(Arena) arena = {0};
    TRY(edit_submit(coordinator->catalog, task, error));
    const char *id = json_string_value(json_object_get(task, "id"));
    TaskRecord record;
    TRY(task_get_ended(coordinator->catalog, id, EDIT_WAIT_MS, &arena, &record, error));
    if (record.state == TASK_FAILED)
        return error_set(error, STATUS_CONFLICT, "%s", record.failure);
    if (record.state != TASK_SUCCESS)
        return http_reply_json(request, 202, json_pack("{s:s}", "task", id));
    Bytes text;
    TRY(task_read(coordinator->catalog, id, DOCUMENT_REPORT, &arena, &text, error));
    json_t *report = json_loadb((const char *)text.data, text.size, 0, NULL);
    json_object_set_new(report, "task", json_string(id));
    return http_reply_json(request, 200, report);
}

static json_t *new_task(const HttpRequest *request, const char *type) {
    return json_pack("{s:s, s:s}", "type", type, "dataSource", http_parameter(request, "datasource"));
}

/* What the edit would do if its turn were now. */
static Status try_edit(Coordinator *coordinator, json_t *task, json_t *report, Error *error) {
    g_auto(Arena) arena = {0};
    EditRequest request;
    TRY(edit_request_parse(task, &arena, &request, error));
    TRY(follower_catch_up(coordinator->follower, error));
    g_auto(Locked) locked = lock_to_read(&coordinator->follower->lock);
    Edit edit;
    return edit_request_plan(&request, coordinator->follower, LATEST, &arena, &edit, report, error);
}

static Status mark(Coordinator *coordinator, HttpRequest *request, const char *type, json_t *choice,
                   Error *error) {
    g_autoptr(json_t) task = new_task(request, type);
    g_autoptr(json_t) report = json_object();
    if (choice)
        json_object_update_missing(task, choice);
    if (http_parameter(request, "id"))
        json_object_set_new(task, "segmentIds", json_pack("[s]", http_parameter(request, "id")));
    if (json_array_size(json_object_get(task, "segmentIds")))
        TRY(try_edit(coordinator, task, report, error));
    return run_edit(coordinator, request, task, error);
}

static Status mark_group(Coordinator *coordinator, HttpRequest *request, const char *type, Error *error) {
    g_autoptr(json_t) choice = NULL;
    TRY(optional_body(request, (const char *[]){"interval", "versions", "segmentIds", NULL}, &choice, error));
    Field root = {choice};
    json_t *ids = json_object_get(choice, "segmentIds");
    if (json_is_array(ids) && !json_array_size(ids))
        json_object_del(choice, "segmentIds");
    if (field_has(&root, "segmentIds") ? field_has(&root, "interval") || field_has(&root, "versions")
                                       : !field_has(&root, "interval"))
        return error_set(error, STATUS_INVALID,
                         "the request needs either an interval, with or without versions, or segmentIds");
    return mark(coordinator, request, type, choice, error);
}

static Status mark_group_unused(void *coordinator, HttpRequest *request, Error *error) {
    return mark_group(coordinator, request, TASK_TYPE_MARK_UNUSED, error);
}

static Status mark_group_used(void *coordinator, HttpRequest *request, Error *error) {
    return mark_group(coordinator, request, TASK_TYPE_MARK_USED, error);
}

/* One segment, or without an id all. */
static Status mark_used(void *coordinator, HttpRequest *request, Error *error) {
    return mark(coordinator, request, TASK_TYPE_MARK_USED, NULL, error);
}

static Status mark_unused(void *coordinator, HttpRequest *request, Error *error) {
    return mark(coordinator, request, TASK_TYPE_MARK_UNUSED, NULL, error);
}

static Status submit_task(Coordinator *coordinator, HttpRequest *request, json_t *task, Error *error) {
    const char *datasource;
    TRY(field_required_string(&(Field){task}, "dataSource", &datasource, error));
    TRY(user_require(http_user(request), RIGHT_WRITE, datasource, error));
    TRY(edit_submit(coordinator->catalog, task, error));
    return http_reply_json(request, 200, json_pack("{s:O}", "task", json_object_get(task, "id")));
}

/* Every task goes to the overlord first, which hands the edits back. */
static Status post_task(void *coordinator, HttpRequest *request, Error *error) {
    if (!http_was_forwarded(request))
        return forward_to_overlord(((Coordinator *)coordinator)->catalog, request, error);
    g_autoptr(json_t) task = NULL;
    TRY(document_parse(http_body(request), "task spec", &task, error));
    return submit_task(coordinator, request, task, error);
}

static Status kill_interval(void *coordinator, HttpRequest *request, Error *error) {
    const char *text = http_parameter(request, "interval");
    text = text ? text : http_argument(request, "interval");
    Interval span;
    TRY(parse_url_interval(text ? text : "", &span, error));
    g_autoptr(json_t) task = new_task(request, TASK_TYPE_KILL);
    json_object_set_new(task, "interval", json_string(interval_format(span).text));
    return submit_task(coordinator, request, task, error);
}

/* Druid's older form of a kill must not be taken for a drop of everything. */
static Status delete_datasource(void *coordinator, HttpRequest *request, Error *error) {
    if (http_has_argument(request, "kill", "true"))
        return kill_interval(coordinator, request, error);
    if (wants(request, "interval"))
        return error_set(error, STATUS_INVALID, "an interval needs kill=true here; markUnused takes one too");
    return mark_unused(coordinator, request, error);
}

static Status undo(void *coordinator, HttpRequest *request, Error *error) {
    g_autoptr(json_t) body = NULL;
    TRY(optional_body(request, (const char *[]){"commit", "dryRun", NULL}, &body, error));
    bool dry_run = false;
    TRY(field_optional_bool(&(Field){body}, "dryRun", &dry_run, error));
    g_autoptr(json_t) task = new_task(request, TASK_TYPE_UNDO);
    g_autoptr(json_t) report = json_pack("{s:b}", "dryRun", true);
    if (field_has(&(Field){body}, "commit"))
        json_object_set(task, "commit", json_object_get(body, "commit"));
    TRY(try_edit(coordinator, task, report, error));
    if (dry_run)
        return http_reply_json(request, 200, json_incref(report));
    /* The one that the caller can know of, and not one that ends while the undo waits. */
    json_object_set(task, "commit", json_object_get(report, "commit"));
    return run_edit(coordinator, request, task, error);
}

static const char *action_of(const Commit *commit) {
    if (task_type_is_edit(commit->type) || commit_is(commit, TASK_TYPE_COMPACT))
        return commit->type;
    if (commit->replaced.count)
        return commit->shard_count ? "replace" : "drop";
    return commit->shard_count ? "append" : "configure";
}

static json_t *history_entry(const Past *past, size_t index) {
    g_auto(Arena) arena = {0};
    const CommitRecord *record = &past->records.items[index];
    const Commit *commit = record->commit;
    json_int_t count = 0, rows = 0;
    for (const Shard *shard = commit->shards; shard && shard < commit->shards + commit->shard_count;
         shard++) {
        count += !commit_holding(commit, shard).unused;
        rows += commit_holding(commit, shard).unused ? 0 : (json_int_t)shard->row_count;
    }
    Audit audit = audit_of(commit, &arena);
    bool undoable =
        commit->ticket > past->cut && !past->undone_by[index] && !commit_is(commit, TASK_TYPE_KILL);
    return json_pack(
        "{s:I, s:s, s:s, s:s, s:s, s:o, s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:b, s:s, s:s}", "commit",
        (json_int_t)commit->ticket, "time", timestamp_format(commit->live_ms, NULL).text, "action",
        action_of(commit), "type", commit->type, "task", commit->task_id, "intervals",
        intervals_json(commit_span(commit, &arena)), "addedSegments", count, "addedRows", rows,
        "removedSegments",
        (json_int_t)(commit_is(commit, TASK_TYPE_KILL) ? commit->dropped_count : record->hidden_count),
        "removedRows", (json_int_t)record->hidden_row_count, "documents", documents_json(commit->documents),
        "undoes", tickets_json(commit->undone, commit->undone_count), "undoneBy",
        past->undone_by[index] ? json_integer((json_int_t)past->undone_by[index]) : json_null(), "undoable",
        undoable, "author", audit.author, "comment", audit.comment);
}

static Status get_history(void *context, HttpRequest *request, Error *error) {
    Follower *follower = ((Coordinator *)context)->follower;
    const char *datasource = http_parameter(request, "datasource");
    int64_t count = DEFAULT_HISTORY_COUNT;
    TRY(count_argument(request, "count", &count, error));
    TRY(follower_catch_up(follower, error));
    g_auto(Arena) arena = {0};
    g_auto(Locked) locked = lock_to_read(&follower->lock);
    Past past = past_of(timeline_commits(follower->timeline, datasource, &arena), follower->expired_seq, NULL,
                        &arena);
    if (!past.records.count)
        return error_set(error, STATUS_NOT_FOUND, "there is no datasource \"%s\"", datasource);
    json_t *list = json_array();
    for (size_t i = past.records.count; i-- > 0 && count-- > 0;)
        json_array_append_new(list, history_entry(&past, i));
    return http_reply_json(request, 200, list);
}

static Status get_unused_segments(void *context, HttpRequest *request, Error *error) {
    Coordinator *coordinator = context;
    Interval span = ETERNITY;
    TRY(parse_url_interval(http_argument(request, "interval"), &span, error));
    int64_t limit = INT64_MAX;
    TRY(count_argument(request, "limit", &limit, error));
    TRY(follower_catch_up(coordinator->follower, error));
    g_auto(Arena) arena = {0};
    g_auto(Locked) locked = lock_to_read(&coordinator->follower->lock);
    const char *datasource = http_parameter(request, "datasource");
    Edit unused;
    TRY(marks_plan(timeline_commits(coordinator->follower->timeline, datasource, &arena), &(Choice){span},
                   false, &arena, &unused, error));
    edit_fill(&unused, &(Commit){0}, &arena); /* for the order */
    json_t *list = json_array();
    for (size_t i = 0; i < MIN(unused.adopted_count, (uint64_t)limit); i++) {
        const File *file = &unused.adopted[i];
        SegmentListing segment = {shard_id(&arena, datasource, file->shard), datasource, *file->shard};
        json_array_append_new(list,
                              json_pack("{s:o, s:s, s:b}", "dataSegment", segment_json(&segment, true),
                                        "usedStatusLastUpdatedDate",
                                        timestamp_format(file->commit->live_ms, NULL).text, "used", false));
    }
    return http_reply_json(request, 200, list);
}

/* Druid has moved these from the coordinator to the overlord, which here passes them on. */
#define MARK_ROUTES(prefix)                                                                                  \
    {"POST", prefix "/datasources/{datasource}/markUnused", PERMIT_WRITE, mark_group_unused},                \
        {"POST", prefix "/datasources/{datasource}/markUsed", PERMIT_WRITE, mark_group_used},                \
        {"DELETE", prefix "/datasources/{datasource}/segments/{id}", PERMIT_WRITE, mark_unused},             \
        {"POST", prefix "/datasources/{datasource}/segments/{id}", PERMIT_WRITE, mark_used},                 \
        {"DELETE", prefix "/datasources/{datasource}", PERMIT_WRITE, delete_datasource}, {                   \
        "POST", prefix "/datasources/{datasource}", PERMIT_WRITE, mark_used                                  \
    }

static const HttpRoute routes[] = {
    MARK_ROUTES(API),
    MARK_ROUTES(INDEXER_API),
    {"POST", INDEXER_API "/task", PERMIT_LOADER, post_task, TASK_BODY_LIMIT_BYTES},
    {"DELETE", API "/datasources/{datasource}/intervals/{interval}", PERMIT_WRITE, kill_interval},
    {"GET", API "/datasources/{datasource}/history", PERMIT_READ, get_history},
    {"POST", API "/datasources/{datasource}/undo", PERMIT_WRITE, undo},
    {"GET", API "/metadata/datasources/{datasource}/unusedSegments", PERMIT_READ, get_unused_segments},
};

void edits_add_routes(Coordinator *coordinator) {
    node_add_routes(coordinator->node, routes, G_N_ELEMENTS(routes), coordinator);
}
