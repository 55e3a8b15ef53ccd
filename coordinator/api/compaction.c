/* compaction.c: Druid's APIs for the settings and the progress of automatic compaction. */
#include "common/base/text/number.h"
#include "coordinator/api/api.h"
#include "coordinator/api/request.h"
#include "coordinator/api/settings.h"
#include "coordinator/compaction/compactor.h"
#include "coordinator/compaction/policy.h"

static Status read_slots(Coordinator *coordinator, json_t **out, Error *error) {
    g_autoptr(json_t) stored = NULL;
    TRY(settings_read(coordinator, KIND_COMPACTION_SLOTS, &stored, error));
    *out = compaction_slots_json(json_object_get(stored, ""));
    return STATUS_OK;
}

/* An object with the config of one datasource, or with NULL of each. */
static Status read_configs(Coordinator *coordinator, const char *datasource, json_t **out, Error *error) {
    g_autoptr(json_t) all = NULL;
    TRY(settings_read(coordinator, KIND_COMPACTION, &all, error));
    if (datasource && !json_object_get(all, datasource))
        return error_set(error, STATUS_NOT_FOUND, "the datasource \"%.255s\" has no automatic compaction",
                         datasource);
    *out = datasource ? json_pack("{s:O}", datasource, json_object_get(all, datasource)) : json_incref(all);
    return STATUS_OK;
}

static Status get_configs(void *coordinator, HttpRequest *request, Error *error) {
    g_autoptr(json_t) configs = NULL;
    json_t *reply;
    TRY(read_configs(coordinator, NULL, &configs, error));
    TRY(read_slots(coordinator, &reply, error));
    json_t *list = json_array();
    for (void *at = json_object_iter(configs); at; at = json_object_iter_next(configs, at))
        json_array_append(list, json_object_iter_value(at));
    json_object_set_new(reply, "compactionConfigs", list);
    return http_reply_json(request, 200, reply);
}

static Status get_config(void *coordinator, HttpRequest *request, Error *error) {
    const char *datasource = http_parameter(request, "datasource");
    g_autoptr(json_t) configs = NULL;
    TRY(read_configs(coordinator, datasource, &configs, error));
    return http_reply_json(request, 200, json_incref(json_object_get(configs, datasource)));
}

static Status post_config(void *coordinator, HttpRequest *request, Error *error) {
    g_autoptr(json_t) body = NULL;
    TRY(document_parse(http_body(request), "compaction config", &body, error));
    g_auto(Arena) arena = {0};
    CompactionConfig config;
    TRY(compaction_config_parse(body, &arena, &config, error));
    return setting_write(coordinator, request, KIND_COMPACTION, config.datasource, config.normal, error);
}

static Status delete_config(void *coordinator, HttpRequest *request, Error *error) {
    const char *datasource = http_parameter(request, "datasource");
    g_autoptr(json_t) configs = NULL;
    TRY(read_configs(coordinator, datasource, &configs, error));
    return setting_write(coordinator, request, KIND_COMPACTION, datasource, NULL, error);
}

static Status post_slots(void *coordinator, HttpRequest *request, Error *error) {
    g_autoptr(json_t) slots = NULL;
    TRY(read_slots(coordinator, &slots, error));
    const char *text = http_argument(request, "ratio");
    double ratio = 0;
    if (text && !(double_parse(text_of(text), &ratio) && ratio >= 0 && ratio <= 1))
        return error_set(error, STATUS_INVALID, "ratio must be a number from 0 to 1");
    int64_t most = 0;
    TRY(count_argument(request, "max", &most, error));
    if (text)
        json_object_set_new(slots, "compactionTaskSlotRatio", json_real(ratio));
    if (most)
        json_object_set_new(slots, "maxCompactionTaskSlots", json_integer(most));
    return setting_write(coordinator, request, KIND_COMPACTION_SLOTS, "", slots, error);
}

static Status get_config_history(void *coordinator, HttpRequest *request, Error *error) {
    g_autoptr(json_t) slots = NULL;
    g_autoptr(json_t) audit = NULL;
    TRY(read_slots(coordinator, &slots, error));
    TRY(settings_audit(coordinator, request, KIND_COMPACTION, http_parameter(request, "datasource"), &audit,
                       error));
    json_t *list = json_array();
    for (size_t i = json_array_size(audit); i-- > 0;) {
        json_t *entry = json_array_get(audit, i);
        json_array_append_new(
            list,
            json_pack("{s:O, s:o?, s:O, s:O}", "globalConfig", slots, "compactionConfig",
                      json_loads(json_string_value(json_object_get(entry, "payload")), 0, NULL), "auditInfo",
                      json_object_get(entry, "auditInfo"), "auditTime", json_object_get(entry, "auditTime")));
    }
    return http_reply_json(request, 200, list);
}

static Status describe(Coordinator *coordinator, json_t *json, json_t *list, Error *error) {
    static const char *const states[] = {"AwaitingCompaction", "Compacted", "Skipped"};
    g_auto(Arena) arena = {0};
    CompactionConfig config;
    TRY(compaction_config_parse(json, &arena, &config, error));
    g_auto(Locked) locked = lock_to_read(&coordinator->follower->lock);
    CompactionPlan plan = compaction_plan(coordinator->follower->timeline, &config, (Intervals){0}, 0);
    json_t *status =
        json_pack("{s:s, s:s, s:o}", "dataSource", config.datasource, "scheduleStatus", "RUNNING",
                  "lastFailure", compactor_last_failure(coordinator->compactor, config.datasource));
    for (size_t i = 0; i < GROUP_STATE_COUNT; i++) {
        json_add(status, arena_printf(&arena, "bytes%s", states[i]), plan.totals[i].size_bytes);
        json_add(status, arena_printf(&arena, "segmentCount%s", states[i]), plan.totals[i].segment_count);
        json_add(status, arena_printf(&arena, "intervalCount%s", states[i]), plan.totals[i].interval_count);
    }
    json_array_append_new(list, status);
    return STATUS_OK;
}

static Status describe_all(Coordinator *coordinator, const HttpRequest *request, json_t *list, Error *error) {
    const char *datasource = http_argument(request, "dataSource");
    if (datasource && !g_utf8_validate(datasource, -1, NULL))
        return error_set(error, STATUS_INVALID, "dataSource is not valid UTF-8");
    g_autoptr(json_t) configs = NULL;
    TRY(read_configs(coordinator, datasource, &configs, error));
    for (void *at = json_object_iter(configs); at; at = json_object_iter_next(configs, at))
        TRY(describe(coordinator, json_object_iter_value(at), list, error));
    return STATUS_OK;
}

static Status get_status(void *coordinator, HttpRequest *request, Error *error) {
    g_autoptr(json_t) list = json_array();
    TRY(describe_all(coordinator, request, list, error));
    return http_reply_json(request, 200, json_pack("{s:O}", "latestStatus", list));
}

static Status get_progress(void *coordinator, HttpRequest *request, Error *error) {
    if (!wants(request, "dataSource"))
        return error_set(error, STATUS_INVALID, "the request needs a dataSource");
    g_autoptr(json_t) list = json_array();
    TRY(describe_all(coordinator, request, list, error));
    return http_reply_json(request, 200,
                           json_pack("{s:O}", "remainingSegmentSize",
                                     json_object_get(json_array_get(list, 0), "bytesAwaitingCompaction")));
}

static const HttpRoute routes[] = {
    {"GET", API "/config/compaction", PERMIT_ADMIN, get_configs},
    {"POST", API "/config/compaction", PERMIT_ADMIN, post_config},
    {"POST", API "/config/compaction/taskslots", PERMIT_ADMIN, post_slots},
    {"GET", API "/config/compaction/{datasource}", PERMIT_READ, get_config},
    {"DELETE", API "/config/compaction/{datasource}", PERMIT_ADMIN, delete_config},
    {"GET", API "/config/compaction/{datasource}/history", PERMIT_READ, get_config_history},
    {"GET", API "/compaction/status", PERMIT_ADMIN, get_status},
    {"GET", API "/compaction/progress", PERMIT_ADMIN, get_progress},
};

void compaction_add_routes(Coordinator *coordinator) {
    node_add_routes(coordinator->node, routes, G_N_ELEMENTS(routes), coordinator);
}
