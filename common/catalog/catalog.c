#include "common/catalog/catalog.h"

#include "common/catalog/redis.h"

static const struct {
    const char *name, *value;
} durable_settings[] = {
    {"appendonly", "yes"},
    {"appendfsync", "always"},
    {"no-appendfsync-on-rewrite", "no"},
    {"maxmemory-policy", "noeviction"},
    {"cluster-enabled", "no"}, /* it would stop a script halfway, at a command on keys of two slots */
};

Status catalog_check_durability(Catalog *catalog, Error *error) {
    for (size_t i = 0; i < G_N_ELEMENTS(durable_settings); i++) {
        const char *name = durable_settings[i].name, *wanted = durable_settings[i].value;
        g_autoptr(redisReply) reply = NULL;
        TRY(redis_command(catalog, &reply, error, "CONFIG GET %s", name));
        const char *value = reply_string(reply_at(reply, 1));
        if (!g_str_equal(value, wanted)) {
            error_format(error, STATUS_INVALID, "Redis has `%s %s`, so it could lose or damage commits", name,
                         value);
            return error_hint(error, "Set `%s %s` in its configuration.", name, wanted);
        }
    }
    return STATUS_OK;
}

Status catalog_check(Catalog *catalog, Error *error) { return redis_try(catalog, NULL, error, "check"); }

Status catalog_require_room(Catalog *catalog, size_t size_bytes, Error *error) {
    /* The argument, Lua's string, the command's argument, the one that stays, and two on the way to the log.
     */
    enum { TRIFLING_BYTES = 256 << 10, COPIES = 6 };
    return size_bytes < TRIFLING_BYTES
               ? STATUS_OK
               : redis_run(catalog, NULL, error, "require_room" U64, (uint64_t)COPIES * size_bytes);
}

Status catalog_default_for_null(Catalog *catalog, bool *out, Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_run(catalog, &reply, error, "null_mode"));
    *out = reply_number(reply);
    return STATUS_OK;
}

Status catalog_leader_url(Catalog *catalog, const char *role, Arena *arena, const char **out, Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_run(catalog, &reply, error, "leader_url %s", role));
    *out = reply_copy(arena, reply);
    return STATUS_OK;
}
