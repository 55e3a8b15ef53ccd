#include "coordinator/edit/request.h"

#include "common/dialect/name.h"
#include "common/dialect/time_spec.h"
#include "coordinator/edit/primary_key.h"
#include "coordinator/edit/undo.h"
#include "coordinator/keys.h"

/* A longer list in an answer is given as its hull. */
enum { MOST_SHOWN_INTERVALS = 100 };

#define TASK_KEYS "type", "dataSource", "id"

static const struct EditType {
    const char *name;
    const char *keys[14];
} edit_types[] = {
    {TASK_TYPE_MARK_UNUSED, {TASK_KEYS, "interval", "versions", "segmentIds"}},
    {TASK_TYPE_MARK_USED, {TASK_KEYS, "interval", "versions", "segmentIds"}},
    {TASK_TYPE_RULE_DROP, {TASK_KEYS}},
    {TASK_TYPE_UNDO, {TASK_KEYS, "commit"}},
    {TASK_TYPE_KILL,
     {TASK_KEYS, "interval", "versions", "limit", "maxUsedStatusLastUpdatedTime", "markAsUnused", "batchSize",
      "context", "groupId", "resource"}},
};

/* Leaves *out NULL if the list is absent. */
static Status parse_set(const Field *task, const char *key, bool of_times, Arena *arena, GHashTable **out,
                        Error *error) {
    Field list;
    size_t count;
    TRY(field_optional_array(task, key, &list, &count, error));
    if (!field_present(&list))
        return STATUS_OK;
    *out =
        of_times ? g_hash_table_new(g_int64_hash, g_int64_equal) : g_hash_table_new(g_str_hash, g_str_equal);
    arena_defer(arena, (GDestroyNotify)g_hash_table_unref, *out);
    for (size_t i = 0; i < count; i++) {
        Field item = field_item(&list, i);
        int64_t *time = arena_new(arena, int64_t);
        const char *text;
        TRY(field_as_string(&item, &text, error));
        if (of_times)
            TRY(instant_from_json(&item, NULL, time, error));
        g_hash_table_add(*out, of_times ? (gpointer)time : (gpointer)text);
    }
    return STATUS_OK;
}

static Status parse_choice(const Field *task, bool kills, Arena *arena, Choice *choice, Error *error) {
    *choice = (Choice){ETERNITY, .latest_ms = INT64_MAX};
    Field interval = field_child(task, "interval"),
          latest = field_child(task, "maxUsedStatusLastUpdatedTime");
    if (kills || field_present(&interval)) {
        const char *text;
        TRY(field_as_string(&interval, &text, error));
        if (interval_parse(text_of(text), &choice->within, error) != STATUS_OK)
            return field_locate(&interval, error);
    }
    TRY(parse_set(task, "segmentIds", false, arena, &choice->ids, error));
    TRY(parse_set(task, "versions", true, arena, &choice->versions, error));
    if (field_present(&latest))
        TRY(instant_from_json(&latest, NULL, &choice->latest_ms, error));
    int64_t limit = INT64_MAX;
    TRY(field_optional_long(task, "limit", 1, INT64_MAX, &limit, error));
    choice->limit = limit;
    bool marks = false;
    TRY(field_optional_bool(task, "markAsUnused", &marks, error));
    if (!marks)
        return STATUS_OK;
    error_format(error, STATUS_UNSUPPORTED, "markAsUnused is not supported in a kill task");
    return error_hint(error, "Mark the segments as unused first.");
}

Status edit_request_parse(json_t *task, Arena *arena, EditRequest *out, Error *error) {
    Field root = {task}, type = field_child(&root, "type");
    size_t index;
    TRY(field_choose(&type, "task type", edit_types, &index, error));
    TRY(require_known_keys(&root, edit_types[index].keys, error));
    *out = (EditRequest){edit_types[index].name};
    TRY(field_required_string(&root, "dataSource", &out->datasource, error));
    TRY(name_check_text(out->datasource, "datasource's name", error));
    TRY(field_optional_string(&root, "id", &out->id, error));
    if (out->id)
        TRY(name_check_text(out->id, "task's id", error));
    int64_t target = 0;
    TRY(field_optional_long(&root, "commit", 1, INT64_MAX, &target, error));
    out->target = target;
    return parse_choice(&root, g_str_equal(out->type, TASK_TYPE_KILL), arena, &out->choice, error);
}

/* The datasource's commits below `ticket`, or with NULL those of all. */
static CommitRecords commits_below(const Timeline *timeline, const char *datasource, uint64_t ticket,
                                   Arena *arena) {
    CommitRecords records = timeline_commits(timeline, datasource, arena);
    while (records.count && records.items[records.count - 1].commit->ticket >= ticket)
        records.count--;
    return records;
}

json_t *intervals_json(Intervals intervals) {
    json_t *list = json_array();
    if (intervals.count > MOST_SHOWN_INTERVALS) {
        Interval hull = interval_hull(intervals.items[0], intervals.items[intervals.count - 1]);
        json_array_append_new(list, json_string(interval_format(hull).text));
        return list;
    }
    for (size_t i = 0; i < intervals.count; i++)
        json_array_append_new(list, json_string(interval_format(intervals.items[i]).text));
    return list;
}

json_t *tickets_json(const uint64_t *tickets, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer((json_int_t)tickets[i]));
    return list;
}

json_t *documents_json(Documents documents) {
    json_t *list = json_array();
    for (size_t i = 0; i < documents.count; i++)
        json_array_append_new(list, json_string(documents.items[i].kind));
    return list;
}

static Status plan_undo(const EditRequest *request, const Follower *follower, CommitRecords own,
                        uint64_t ticket, Arena *arena, Edit *out, json_t *report, Error *error) {
    uint64_t target = request->target;
    if (!target)
        TRY(undo_choose(own, follower->expired_seq, &target, error));
    UndoOutcome outcome;
    TRY(undo_plan(own, commits_below(follower->timeline, NULL, ticket, arena), follower->expired_seq, target,
                  arena, out, &outcome, error));
    Commit commit = {0};
    edit_fill(out, &commit, arena);
    json_object_update_new(report, json_pack("{s:s, s:I, s:o, s:I, s:I, s:I, s:I, s:o, s:o}", "dataSource",
                                             request->datasource, "commit", (json_int_t)target, "undone",
                                             tickets_json(out->undone, out->undone_count), "restoredSegments",
                                             (json_int_t)outcome.restored_count, "restoredRows",
                                             (json_int_t)outcome.restored_row_count, "removedSegments",
                                             (json_int_t)outcome.removed_count, "removedRows",
                                             (json_int_t)outcome.removed_row_count, "intervals",
                                             intervals_json(commit_span(&commit, arena)), "documents",
                                             documents_json(out->documents)));
    return STATUS_OK;
}

Status edit_request_plan(const EditRequest *request, const Follower *follower, uint64_t ticket, Arena *arena,
                         Edit *out, json_t *report, Error *error) {
    CommitRecords own = commits_below(follower->timeline, request->datasource, ticket, arena);
    if (g_str_equal(request->type, TASK_TYPE_UNDO))
        return plan_undo(request, follower, own, ticket, arena, out, report, error);
    Choice choice = request->choice;
    if (g_str_equal(request->type, TASK_TYPE_KILL)) {
        *out = kill_plan(follower->timeline, own, ticket, &choice, arena);
        json_object_set_new(report, "numSegmentsKilled", json_integer((json_int_t)out->dropped_count));
        return STATUS_OK;
    }
    if (g_str_equal(request->type, TASK_TYPE_RULE_DROP))
        choice.dropping = rules_of(follower->timeline, request->datasource, wall_clock_ms(), 1, arena);
    bool restores = g_str_equal(request->type, TASK_TYPE_MARK_USED);
    TRY(marks_plan(own, &choice, !restores, arena, out, error));
    if (restores)
        TRY(primary_key_guard(own, out, arena, error));
    json_object_update_new(report,
                           json_pack("{s:I, s:b}", "numChangedSegments", (json_int_t)out->dropped_count,
                                     "segmentStateChanged", out->dropped_count > 0));
    return STATUS_OK;
}

Status edit_submit(Catalog *catalog, json_t *task, Error *error) {
    g_auto(Arena) arena = {0};
    EditRequest request;
    TRY(edit_request_parse(task, &arena, &request, error));
    if (!request.id) {
        request.id = task_new_id(request.type, request.datasource, &arena);
        json_object_set_new(task, "id", json_string(request.id));
    }
    json_object_del(task, "context"); /* it has no effect, and may hold secrets */
    g_autofree char *text = json_dumps(task, JSON_COMPACT);
    Bytes spec = bytes_of_text(text_of(text));
    uint64_t ticket;
    return task_submit(catalog, &(Submission){request.id, request.type, request.datasource, spec, spec},
                       &ticket, error);
}
