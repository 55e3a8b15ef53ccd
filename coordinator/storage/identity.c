#include "coordinator/storage/identity.h"

#include "common/catalog/archive/archive.h"

/* Redis comes first. Until it has been checked once it holds nothing, so a crash in between is harmless. */
static Status found_cluster(Leader leader, Store *store, const char *id, Arena *arena, ClusterFile *out,
                            Error *error) {
    g_autofree char *new_id = g_uuid_string_random();
    *out = (ClusterFile){*id ? id : arena_string(arena, text_of(new_id))};
    TRY(leader_found_cluster(leader, out->id, error));
    return cluster_file_write(store, *out, error);
}

#define CHECK_SETTINGS "check the settings redis and deep-storage"
#define RECOVER CHECK_SETTINGS ", then restore Redis's latest files or run `henge recover`"

typedef struct {
    const char *finding, *advice;
} Objection;

static Objection find_objection(const CatalogIdentity *redis, const char *stored_id, bool behind) {
    if (redis->recovering)
        return (Objection){"Redis is being recovered", "if that was interrupted, run `henge recover` again"};
    if (!*stored_id && (redis->ever_checked || behind))
        return (Objection){"deep storage has no " CLUSTER_FILE ", so it is not known to be this cluster's",
                           CHECK_SETTINGS};
    if (*stored_id && !*redis->cluster_id)
        return (Objection){"Redis is empty, but deep storage holds a cluster", RECOVER};
    if (*stored_id && !g_str_equal(redis->cluster_id, stored_id))
        return (Objection){"Redis and deep storage belong to different clusters", CHECK_SETTINGS};
    return (Objection){behind ? "Redis has lost commits that deep storage records" : NULL, RECOVER};
}

Status identity_check(Leader leader, Store *store, const bool *default_for_null, Error *error) {
    g_auto(Arena) arena = {0};
    CatalogIdentity redis;
    TRY(catalog_identity(leader.catalog, &arena, &redis, error));
    if (!redis.ever_checked)
        TRY(store_create(store, error));
    ClusterFile stored;
    bool behind;
    TRY(cluster_file_read(store, &arena, &stored, error));
    TRY(archive_is_beyond(store, redis.seq, &behind, error));
    /* A Redis that is in use moves on meanwhile, and so may an earlier leader's manifests. */
    if (behind && redis.ever_checked) {
        uint64_t seq = redis.seq;
        TRY(catalog_identity(leader.catalog, &arena, &redis, error));
        if (redis.seq != seq)
            return error_set(error, STATUS_UNAVAILABLE, "Redis changed while it was being checked");
    }

    Objection objection = find_objection(&redis, stored.id, behind);
    if (objection.finding) {
        const char *text =
            arena_printf(&arena, "%s (%s). Nothing is answered, written or deleted until the two match: %s",
                         objection.finding, store_location(store), objection.advice);
        TRY(leader_judge(leader, redis.run, text, error));
        return error_set(error, STATUS_UNAVAILABLE, "%s", text);
    }
    if (!*stored.id)
        TRY(found_cluster(leader, store, redis.cluster_id, &arena, &stored, error));
    /* Deep storage has the last word, as a backup of Redis may be from before a change of mode. */
    if (default_for_null && *default_for_null != stored.default_for_null) {
        stored.default_for_null = *default_for_null;
        TRY(leader_check_lease(leader, error));
        TRY(cluster_file_write(store, stored, error));
    }
    TRY(leader_set_null_mode(leader, stored.default_for_null, error));
    return leader_judge(leader, redis.run, NULL, error);
}
