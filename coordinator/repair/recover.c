#include "coordinator/repair/recover.h"

#include "common/base/log.h"
#include "common/catalog/archive/restore.h"
#include "coordinator/edit/files.h"
#include "coordinator/storage/inventory.h"

/* A new generation starts well beyond every number that a lost task, or a node that kept running, may know.
 */
#define TICKET_STRIDE UINT64_C(1000000)
#define SEQ_STRIDE UINT64_C(1000000000)

static uint64_t next_generation(uint64_t known, uint64_t stride) {
    return ((known + stride / 2) / stride + 1) * stride;
}

typedef struct {
    Arena *arena;
    Archive archive;
    Timeline *timeline;
    Commit **commits; /* the timeline's, in the archive's order */
    Inventory *inventory;
    ShardKey *doomed;
    size_t doomed_count;
    DeadAttempt *dead;
    size_t dead_count, orphan_count;
} Recovery;

static Status require_consent(const CatalogIdentity *redis, const Archive *archive, Error *error) {
    if (*redis->cluster_id && !redis->recovering && !g_str_equal(redis->cluster_id, archive->cluster_id)) {
        error_format(error, STATUS_CONFLICT,
                     "Redis holds the catalog of another cluster, which would be erased");
        return error_hint(error,
                          "Check the settings redis and deep-storage. If they are right, add --force.");
    }
    if (!archive->lacks_commits)
        return STATUS_OK;
    error_format(error, STATUS_CONFLICT, "deep storage lacks commits, so answers would change: %s%s",
                 archive->flaws[archive->flaw_count - 1], archive->flaw_count > 1 ? ", and more" : "");
    return error_hint(error, "Put the file back, or add --force to recover without it.");
}

static Status build_timeline(Recovery *recovery, SchemaPool *schemas, Error *error) {
    recovery->commits = arena_array(recovery->arena, Commit *, recovery->archive.commit_count);
    for (size_t i = 0; i < recovery->archive.commit_count; i++) {
        TRY(manifest_commit(&recovery->archive.commits[i], schemas, &recovery->commits[i], error));
        timeline_add(recovery->timeline, recovery->commits[i]);
    }
    return STATUS_OK;
}

/* A file that a known commit has let go can be deleted. A folder that none knows is left for a while: it is a
 * failed task's, unless the recovery was forced. */
static void find_garbage(Recovery *recovery) {
    Arena *arena = recovery->arena;
    CommitRecords all = timeline_commits(recovery->timeline, NULL, arena);
    GHashTable *killed = files_killed(all, arena);
    g_autoptr(GHashTable) needed = g_hash_table_new(shard_key_hash, shard_key_equal);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const CommitRecord *record = all.items; record && record < all.items + all.count; record++) {
        for (size_t i = 0; i < record->commit->shard_count; i++) {
            Shard *shard = &record->commit->shards[i];
            g_hash_table_add(folders, g_strdup(attempt_path(shard->key.ticket, shard->key.attempt).text));
            if (!shard->collected && !g_hash_table_contains(killed, &shard->key))
                g_hash_table_add(needed, &shard->key);
        }
    }
    g_autoptr(GHashTable) unknown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, recovery->inventory->files);
    for (const StoredFile *file; g_hash_table_iter_next(&iterator, (gpointer *)&file, NULL);) {
        recovery->archive.last_ticket = MAX(recovery->archive.last_ticket, file->key.ticket);
        ShardPath folder = attempt_path(file->key.ticket, file->key.attempt);
        if (!g_hash_table_contains(folders, folder.text)) {
            recovery->orphan_count++;
            if (g_hash_table_add(unknown, g_strdup(folder.text)))
                arena_append(arena, recovery->dead, recovery->dead_count,
                             (DeadAttempt){file->key.ticket, file->key.attempt});
        } else if (!g_hash_table_contains(needed, &file->key)) {
            arena_append(arena, recovery->doomed, recovery->doomed_count, file->key);
        }
    }
}

static void describe(const Recovery *recovery, json_t *report) {
    json_t *datasources = json_array(), *flaws = json_array();
    for (const char **name = timeline_datasources(recovery->timeline, LATEST, recovery->arena); *name;
         name++) {
        g_auto(Arena) scratch = {0};
        Sightings visible = timeline_select(recovery->timeline, *name, ALL_TIME, LATEST, &scratch);
        json_int_t rows = 0, missing = 0;
        for (size_t i = 0; i < visible.count; i++) {
            rows += (json_int_t)visible.items[i].shard->row_count;
            missing += !g_hash_table_contains(recovery->inventory->files, &visible.items[i].shard->key);
        }
        json_array_append_new(datasources,
                              json_pack("{s:s, s:I, s:I, s:I}", "dataSource", *name, "segments",
                                        (json_int_t)visible.count, "rows", rows, "missing", missing));
    }
    for (size_t i = 0; i < recovery->archive.flaw_count; i++)
        json_array_append_new(flaws, json_string(recovery->archive.flaws[i]));
    json_object_update_new(report,
                           json_pack("{s:I, s:o, s:I, s:o}", "commits",
                                     (json_int_t)recovery->archive.commit_count, "dataSources", datasources,
                                     "orphanFiles", (json_int_t)recovery->orphan_count, "flaws", flaws));
}

Status recover(Leader leader, Store *store, RecoverOptions options, json_t *report, Error *error) {
    g_auto(Arena) arena = {0};
    CatalogIdentity redis;
    ClusterFile stored;
    TRY(catalog_identity(leader.catalog, &arena, &redis, error));
    if (!redis.halted && !options.dry_run)
        return error_set(error, STATUS_CONFLICT,
                         "Redis agrees with deep storage, so there is nothing to recover");
    TRY(cluster_file_read(store, &arena, &stored, error));
    if (!*stored.id)
        return error_set(error, STATUS_CONFLICT,
                         "%s has no " CLUSTER_FILE ", so there is nothing to recover from",
                         store_location(store));
    g_autoptr(SchemaPool) schemas = schema_pool_new();
    g_autoptr(Timeline) timeline = timeline_new();
    g_autoptr(Inventory) inventory = inventory_new(store);
    Recovery recovery = {&arena, .timeline = timeline, .inventory = inventory};
    Archive *archive = &recovery.archive;
    TRY(archive_read(store, stored.id, &arena, archive, error));
    if (!options.force)
        TRY(require_consent(&redis, archive, error));
    TRY(build_timeline(&recovery, schemas, error));
    TRY(inventory_list_all(inventory, error));
    find_garbage(&recovery);
    describe(&recovery, report);
    if (options.dry_run)
        return STATUS_OK;

    archive->seq = next_generation(MAX(archive->seq, redis.seq), SEQ_STRIDE);
    archive->last_ticket = next_generation(MAX(archive->last_ticket, redis.last_ticket), TICKET_STRIDE);
    TRY(restore_begin(leader, error));
    TRY(restore_commits(leader, archive, recovery.commits, error));
    TRY(restore_garbage(leader, recovery.doomed, recovery.doomed_count, recovery.dead, recovery.dead_count,
                        wall_clock_ms() + MAX(options.retention_ms, MINUTE_MS), error));
    /* So that the new generation is never handed out twice, and no older Redis passes for current. */
    TRY(archive_write(store, archive, error));
    TRY(restore_finish(leader, archive, stored.default_for_null, error));
    log_info("recovered the catalog", log_number("commits", archive->commit_count));
    return STATUS_OK;
}
