#include "coordinator/edit/editor.h"

#include "common/base/log.h"
#include "coordinator/edit/request.h"
#include "coordinator/storage/inventory.h"

/* An edit that no longer needs the follower's lock. */
typedef struct {
    Buffer body, names;
    GString *killed_paths;
    ShardKey *to_load; /* files that would be visible, and that no historical serves */
    size_t load_count;
} Prepared;

static void prepared_clear(Prepared *prepared) {
    buffer_clear(&prepared->body);
    buffer_clear(&prepared->names);
    g_string_free(prepared->killed_paths, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prepared, prepared_clear)

/* The body stays empty if there is nothing to change. */
static Status prepare(Coordinator *coordinator, const TaskRecord *task, json_t *spec, Arena *arena,
                      Prepared *out, json_t *report, Error *error) {
    EditRequest request;
    TRY(edit_request_parse(spec, arena, &request, error));
    g_auto(Locked) catalog_locked = lock_to_read(&coordinator->follower->lock);
    Edit edit;
    TRY(edit_request_plan(&request, coordinator->follower, task->ticket, arena, &edit, report, error));
    if (!edit.dropped_count && !edit.undone_count)
        return STATUS_OK;
    Commit commit = {task->ticket, 0, (char *)task->id, (char *)task->datasource, .type = request.type};
    edit_fill(&edit, &commit, arena);
    commit_pack(&commit, &out->body);
    commit_pack_names(&commit, 0, &out->names);
    for (size_t i = 0; commit_is(&commit, TASK_TYPE_KILL) && i < edit.dropped_count; i++)
        g_string_append_printf(out->killed_paths, " %s", shard_path(edit.dropped[i].key).text);
    g_auto(Locked) fleet_locked = lock_to_read(&coordinator->fleet->lock);
    for (size_t i = 0; i < commit.shard_count; i++) {
        if (!commit.holdings[i].unused && !fleet_served_count(coordinator->fleet, commit.shards[i].key))
            arena_append(arena, out->to_load, out->load_count, commit.shards[i].key);
    }
    return STATUS_OK;
}

/* Otherwise the commit would hold up its datasource until the load timeout. */
static Status require_files(Store *store, const Prepared *prepared, Error *error) {
    g_autoptr(Inventory) inventory = inventory_new(store);
    for (size_t i = 0; i < prepared->load_count; i++) {
        const StoredFile *file;
        TRY(inventory_find(inventory, prepared->to_load[i], &file, error));
        if (!file)
            return error_set(error, STATUS_NOT_FOUND,
                             "nothing was changed, as %s is missing from deep storage",
                             shard_path(prepared->to_load[i]).text);
    }
    return STATUS_OK;
}

static Status run_edit(Coordinator *coordinator, Leader leader, const TaskRecord *task, Error *error) {
    g_auto(Arena) arena = {0};
    Bytes text;
    TRY(task_read(leader.catalog, task->id, DOCUMENT_SPEC, &arena, &text, error));
    g_autoptr(json_t) spec = json_loadb((const char *)text.data, text.size, 0, NULL);
    g_autoptr(json_t) report = json_object();
    g_auto(Prepared) prepared = {.killed_paths = g_string_new("")};
    Status status = prepare(coordinator, task, spec, &arena, &prepared, report, error);
    if (status == STATUS_OK) {
        status = require_files(coordinator->store, &prepared, error);
        if (status != STATUS_NOT_FOUND)
            TRY(status);
    }
    if (status != STATUS_OK) {
        g_autofree char *failure = error_describe(error);
        log_warning("refused an edit", log_text("task", task->id), log_text("cause", failure));
        return leader_reject(leader, task->ticket, 0, failure, error);
    }
    g_autofree char *told = json_dumps(report, JSON_COMPACT);
    log_info("publishing an edit", log_text("task", task->id), log_text("report", told));
    return leader_publish_edit(leader, task->id, buffer_bytes(&prepared.body), buffer_bytes(&prepared.names),
                               prepared.killed_paths->str, told, error);
}

Status editor_run_due(Coordinator *coordinator, Leader leader, Error *error) {
    g_auto(Arena) arena = {0};
    TaskRecords due;
    TRY(leader_list_due_edits(leader, &arena, &due, error));
    if (due.count)
        TRY(follower_refresh(coordinator->follower, false, error));
    /* One that deep storage keeps waiting must not hold up those that do without it. */
    Status status = STATUS_OK;
    for (size_t i = 0; i < due.count; i++) {
        Error own;
        if (run_edit(coordinator, leader, &due.items[i], &own) != STATUS_OK)
            status = (*error = own).status;
    }
    return status;
}

static bool shows_dropped_chunk(const Timeline *timeline, const char *datasource) {
    g_auto(Arena) arena = {0};
    Rules rules = rules_of(timeline, datasource, wall_clock_ms(), 1, &arena);
    for (const Rule *rule = rules.items; rule < rules.items + rules.count; rule++) {
        if (!rule->drops || interval_empty(rule->span))
            continue;
        Sightings met = timeline_select(timeline, datasource, (Intervals){&rule->span, 1}, LATEST, &arena);
        for (size_t i = 0; i < met.count; i++) {
            if (rule_for(rules, met.items[i].shard->chunk)->drops)
                return true;
        }
    }
    return false;
}

static bool has_open_drop(TaskRecords open, const char *datasource) {
    for (size_t i = 0; i < open.count; i++) {
        if (g_str_equal(open.items[i].type, TASK_TYPE_RULE_DROP) &&
            g_str_equal(open.items[i].datasource, datasource))
            return true;
    }
    return false;
}

Status editor_apply_rules(Coordinator *coordinator, TaskRecords open, Error *error) {
    g_auto(Arena) arena = {0};
    const char **names;
    size_t count = 0;
    {
        g_auto(Locked) locked = lock_to_read(&coordinator->follower->lock);
        const Timeline *timeline = coordinator->follower->timeline;
        names = timeline_datasources(timeline, LATEST, &arena);
        for (const char **name = names; *name; name++) {
            if (shows_dropped_chunk(timeline, *name) && !has_open_drop(open, *name))
                names[count++] = *name;
        }
    }
    for (size_t i = 0; i < count; i++) {
        g_autoptr(json_t) task = json_pack("{s:s, s:s}", "type", TASK_TYPE_RULE_DROP, "dataSource", names[i]);
        TRY(edit_submit(coordinator->catalog, task, error));
    }
    return STATUS_OK;
}
