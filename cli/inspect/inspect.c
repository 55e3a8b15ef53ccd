/* inspect.c: `henge inspect`, which finds a segment by its path or its id and reports on it. */
#include "cli/commands.h"
#include "cli/inspect/segment_report.h"
#include "common/base/file.h"
#include "common/catalog/archive/archive.h"
#include "common/catalog/model/commit.h"
#include "common/node/settings/settings.h"
#include "common/storage/store.h"

/* That of a `henge up` with the same flags, variables and config file. */
static Status open_deep_storage(Invocation *call, Store **out, Error *error) {
    static const char *const names[] = {"dir", "deep-storage", "config"};
    char *argv[2 + G_N_ELEMENTS(names)] = {"inspect"};
    int argc = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (option_given(call, names[i]))
            argv[argc++] = arena_printf(&call->arena, "--%s=%s", names[i], option_value(call, names[i]));
    g_auto(Settings) settings = {0};
    TRY(settings_load(ROLE_UP, argc, argv, &settings, error));
    return store_open(settings.deep_storage, out, error);
}

/* Leaves *out as it is if no commit has the shard. */
static Status search_archive(Store *store, const char *id, ShardKey *out, Error *error) {
    g_auto(Arena) arena = {0};
    ClusterFile cluster;
    Archive archive;
    TRY(cluster_file_read(store, &arena, &cluster, error));
    TRY(archive_read(store, cluster.id, &arena, &archive, error));
    g_autoptr(SchemaPool) schemas = schema_pool_new();
    for (size_t i = 0; i < archive.commit_count && !out->ticket; i++) {
        g_autoptr(Commit) commit = NULL;
        TRY(manifest_commit(&archive.commits[i], schemas, &commit, error));
        for (size_t j = 0; j < commit->shard_count; j++) {
            if (g_str_equal(shard_id(&arena, commit->datasource, &commit->shards[j]), id))
                *out = commit->shards[j].key;
        }
    }
    return out->ticket || !archive.flaw_count ? STATUS_OK
                                              : error_set(error, STATUS_CORRUPT, "%s", archive.flaws[0]);
}

/* The copy's name is gone by the time this returns; its mapping keeps the bytes. */
static Status open_copy(Store *store, const char *key, Segment **out, Error *error) {
    g_autoptr(GError) failure = NULL;
    g_autofree char *folder = g_dir_make_tmp("henge-inspect-XXXXXX", &failure);
    if (!folder)
        return error_set(error, STATUS_IO, "%s", failure->message);
    g_autofree char *path = g_build_filename(folder, key, NULL);
    Status status = store_get_file(store, key, path, error);
    if (status == STATUS_OK)
        status = segment_open(path, out, error);
    Error removal;
    if (folder_remove(folder, &removal) != STATUS_OK)
        g_printerr("henge: %s\n", removal.message);
    return status;
}

/* Checkpoints and manifests name every segment, so this needs no running cluster. */
static Status open_by_id(Invocation *call, const char *id, Segment **out, Error *error) {
    g_autoptr(Store) store = NULL;
    TRY(open_deep_storage(call, &store, error));
    ShardKey found = {0};
    Status status = search_archive(store, id, &found, error);
    if (found.ticket)
        return open_copy(store, shard_path(found).text, out, error);
    if (status != STATUS_OK && status != STATUS_NOT_FOUND)
        return status;
    error_format(error, STATUS_NOT_FOUND, "\"%s\" is neither a file nor the id of a segment in %s", id,
                 store_location(store));
    return error_hint(error, "For an id, name the cluster with --dir or --deep-storage.");
}

static Status run_inspect(Invocation *call, Error *error) {
    g_autoptr(Segment) segment = NULL;
    const char *target = call->operands[0];
    if (g_file_test(target, G_FILE_TEST_EXISTS))
        TRY(segment_open(target, &segment, error));
    else
        TRY(open_by_id(call, target, &segment, error));
    ReportOptions report = {option_given(call, "column") ? (char **)option_values(call, "column") : NULL,
                            option_given(call, "dictionary"), option_given(call, "ids"),
                            option_given(call, "bitmaps")};
    return segment_report(segment, &report, error);
}

static const Option options[] = {
    {"column", "NAME", "Show only this column.", .repeats = true},
    {"dictionary", NULL, "List each string column's values."},
    {"ids", NULL, "List each row's ids in those."},
    {"bitmaps", NULL, "List each value's rows."},
    {"dir", "FOLDER", "To find an id: the folder of `henge up`."},
    {"deep-storage", "PATH", "To find an id: a directory or s3://BUCKET/PREFIX."},
    {"config", "FILE", "To find an id: a file that sets one of those."},
    {0},
};

const Command inspect_command = {"inspect",
                                 "Check a segment and show how its columns are stored",
                                 run_inspect,
                                 "FILE|SEGMENT_ID",
                                 1,
                                 1,
                                 .options = options};
