/* rules.c: Druid's API for retention rules. */
#include "coordinator/placement/rules.h"
#include "coordinator/api/api.h"
#include "coordinator/api/request.h"
#include "coordinator/api/settings.h"

/* The default ones are those in force, also if none were set. */
static Status read_rules(Coordinator *coordinator, json_t **out, Error *error) {
    TRY(settings_read(coordinator, KIND_RULES, out, error));
    if (!json_object_get(*out, DEFAULT_RULES))
        json_object_set_new(*out, DEFAULT_RULES,
                            json_pack("[{s:{s:i}, s:b, s:s}]", "tieredReplicants", DEFAULT_TIER,
                                      (int)coordinator->node->settings.replicas, "useDefaultTierForNull",
                                      true, "type", "loadForever"));
    return STATUS_OK;
}

static Status get_all_rules(void *coordinator, HttpRequest *request, Error *error) {
    json_t *all;
    TRY(read_rules(coordinator, &all, error));
    return http_reply_json(request, 200, all);
}

static Status get_rules(void *coordinator, HttpRequest *request, Error *error) {
    g_autoptr(json_t) all = NULL;
    TRY(read_rules(coordinator, &all, error));
    const char *datasource = http_parameter(request, "datasource");
    json_t *list = json_array();
    json_array_extend(list, json_object_get(all, datasource));
    if (wants(request, "full") && !g_str_equal(datasource, DEFAULT_RULES))
        json_array_extend(list, json_object_get(all, DEFAULT_RULES));
    return http_reply_json(request, 200, list);
}

static Status post_rules(void *context, HttpRequest *request, Error *error) {
    Coordinator *coordinator = context;
    if (g_str_equal(http_parameter(request, "datasource"), DEFAULT_RULES))
        TRY(user_require_admin(http_user(request), "change the default rules", error));
    Bytes body = http_body(request);
    json_error_t problem;
    g_autoptr(json_t) list =
        json_loadb(body.size ? (const char *)body.data : "", body.size, JSON_REJECT_DUPLICATES, &problem);
    if (!list)
        return error_set(error, STATUS_INVALID, "the rules are not valid JSON: %s", problem.text);
    g_auto(Arena) arena = {0};
    g_autoptr(json_t) normal = json_array();
    TRY(rules_parse(&(Field){list, .key = "rules"}, wall_clock_ms(), coordinator->node->settings.replicas,
                    &arena, &(Rules){0}, normal, error));
    return setting_write(coordinator, request, KIND_RULES, http_parameter(request, "datasource"),
                         json_array_size(normal) ? normal : NULL, error);
}

static Status get_rule_history(void *coordinator, HttpRequest *request, Error *error) {
    json_t *list, *entry;
    TRY(settings_audit(coordinator, request, KIND_RULES, http_parameter(request, "datasource"), &list,
                       error));
    size_t i;
    json_array_foreach(list, i, entry) {
        if (!json_string_length(json_object_get(entry, "payload")))
            json_object_set_new(entry, "payload", json_string("[]"));
    }
    return http_reply_json(request, 200, list);
}

static const HttpRoute routes[] = {
    {"GET", API "/rules", PERMIT_ADMIN, get_all_rules},
    {"GET", API "/rules/history", PERMIT_ADMIN, get_rule_history},
    {"GET", API "/rules/{datasource}", PERMIT_READ, get_rules},
    {"GET", API "/rules/{datasource}/history", PERMIT_READ, get_rule_history},
    {"POST", API "/rules/{datasource}", PERMIT_WRITE, post_rules},
};

void rules_add_routes(Coordinator *coordinator) {
    node_add_routes(coordinator->node, routes, G_N_ELEMENTS(routes), coordinator);
}
