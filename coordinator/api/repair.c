/* repair.c: the APIs behind `henge verify` and `henge recover`. */
#include "coordinator/api/api.h"
#include "coordinator/api/request.h"
#include "coordinator/keys.h"
#include "coordinator/repair/recover.h"
#include "coordinator/repair/verify.h"

enum { RESUME_WITHIN_MS = 5000, RESUME_POLL_MS = 20 };

static Status post_verify(void *coordinator, HttpRequest *request, Error *error) {
    g_autoptr(json_t) body = NULL;
    TRY(optional_body(request, (const char *[]){"dataSource", "after", "quick", "dryRun", NULL}, &body,
                      error));
    Field root = {body};
    VerifyOptions options = {0};
    const char *after = NULL;
    TRY(field_optional_string(&root, "dataSource", &options.datasource, error));
    TRY(field_optional_string(&root, "after", &after, error));
    TRY(field_optional_bool(&root, "quick", &options.quick, error));
    TRY(field_optional_bool(&root, "dryRun", &options.dry_run, error));
    if (after)
        TRY(shard_key_parse(after, &options.after, error));
    g_autoptr(json_t) report = json_object();
    TRY(verify(coordinator, options, report, error));
    return http_reply_json(request, 200, json_incref(report));
}

static Status post_recover(void *context, HttpRequest *request, Error *error) {
    static GMutex mutex;
    Coordinator *coordinator = context;
    g_autoptr(json_t) body = NULL;
    TRY(optional_body(request, (const char *[]){"dryRun", "force", NULL}, &body, error));
    RecoverOptions options = {.retention_ms = coordinator->node->settings.segment_retention_ms};
    TRY(field_optional_bool(&(Field){body}, "dryRun", &options.dry_run, error));
    TRY(field_optional_bool(&(Field){body}, "force", &options.force, error));
    Leader leader = {coordinator->catalog, member_lease(coordinator->member)};
    if (!leader.lease.token)
        return error_set(error, STATUS_UNAVAILABLE, "this coordinator does not lead; ask a broker");
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&mutex);
    /* Just after a start, Redis may not have been judged yet. */
    for (int64_t stop_ms = monotonic_ms() + RESUME_WITHIN_MS; monotonic_ms() < stop_ms;
         g_usleep(RESUME_POLL_MS * 1000)) {
        g_auto(Arena) arena = {0};
        CatalogIdentity redis;
        TRY(catalog_identity(leader.catalog, &arena, &redis, error));
        if (redis.halted || catalog_check(leader.catalog, error) == STATUS_OK)
            break;
    }
    g_autoptr(json_t) report = json_pack("{s:b}", "dryRun", options.dry_run);
    TRY(recover(leader, coordinator->store, options, report, error));
    for (int64_t stop_ms = monotonic_ms() + RESUME_WITHIN_MS;
         !options.dry_run && monotonic_ms() < stop_ms && catalog_check(leader.catalog, error) != STATUS_OK;)
        g_usleep(RESUME_POLL_MS * 1000);
    return http_reply_json(request, 200, json_incref(report));
}

static const HttpRoute routes[] = {
    {"POST", API "/verify", PERMIT_ADMIN, post_verify},
    {"POST", API "/recover", PERMIT_ADMIN, post_recover},
};

void repair_add_routes(Coordinator *coordinator) {
    node_add_routes(coordinator->node, routes, G_N_ELEMENTS(routes), coordinator);
}
