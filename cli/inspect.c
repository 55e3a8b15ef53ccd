/* inspect.c: `henge inspect`, which finds a segment by its path or its id and reports on it. */
#include <locale.h>

#include "cli/commands.h"
#include "cli/segment_report.h"
#include "common/base/file.h"
#include "common/catalog/commit.h"
#include "common/catalog/manifest.h"
#include "common/node/settings.h"
#include "common/storage/store.h"

typedef struct {
    ReportOptions report;
    char *dir, *deep_storage, *config;
    char **targets;
} Arguments;

static void arguments_clear(Arguments *arguments) {
    g_strfreev(arguments->report.columns);
    g_free(arguments->dir);
    g_free(arguments->deep_storage);
    g_free(arguments->config);
    g_strfreev(arguments->targets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

/* Every text is taken as a file name, which GLib passes on as it is, whatever the locale. */
static Status parse_arguments(int argc, char **argv, Arguments *out, Error *error) {
    const GOptionEntry entries[] = {
        {"column", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &out->report.columns,
         "Show only this column; may be repeated", "NAME"},
        {"dictionary", 0, 0, G_OPTION_ARG_NONE, &out->report.dictionary, "List each string column's values"},
        {"ids", 0, 0, G_OPTION_ARG_NONE, &out->report.ids, "List each row's ids in those"},
        {"bitmaps", 0, 0, G_OPTION_ARG_NONE, &out->report.bitmaps, "List each value's rows"},
        {"dir", 0, 0, G_OPTION_ARG_FILENAME, &out->dir, "To find an id: the folder of `henge up`", "FOLDER"},
        {"deep-storage", 0, 0, G_OPTION_ARG_FILENAME, &out->deep_storage,
         "To find an id: a directory or s3://BUCKET/PREFIX", "URL"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &out->config, "To find an id: a file that sets one of those",
         "FILE"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &out->targets, NULL, "FILE|SEGMENT_ID"},
        {0},
    };
    setlocale(LC_CTYPE, ""); /* for the help's ellipsis */
    g_set_prgname("henge inspect");
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Checks a segment and shows how its columns are stored.");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) failure = NULL;
    if (g_option_context_parse(context, &argc, &argv, &failure) && out->targets &&
        g_strv_length(out->targets) == 1)
        return STATUS_OK;
    error_format(error, STATUS_INVALID, "%s",
                 failure ? failure->message : "`henge inspect` takes one file or segment id");
    return error_hint(error, "See `henge inspect --help`.");
}

/* That of a `henge up` with the same flags, variables and config file. */
static Status open_deep_storage(const Arguments *arguments, Store **out, Error *error) {
    char *given[][2] = {{"--dir", arguments->dir},
                        {"--deep-storage", arguments->deep_storage},
                        {"--config", arguments->config}};
    char *argv[2 + 2 * G_N_ELEMENTS(given)] = {"inspect"};
    int argc = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        if (given[i][1]) {
            argv[argc++] = given[i][0];
            argv[argc++] = given[i][1];
        }
    }
    g_auto(Settings) settings = {0};
    TRY(settings_load(ROLE_UP, argc, argv, &settings, error));
    return store_open(settings.deep_storage, out, error);
}

typedef struct {
    Store *store;
    const char *id;
    ShardKey found;
} Search;

/* Ends the listing with STATUS_CANCELLED once it has the shard. */
static Status search_manifest(void *context, const StoreEntry *entry, Error *error) {
    Search *search = context;
    g_auto(Arena) arena = {0};
    g_auto(Buffer) file = {0};
    g_autoptr(SchemaPool) schemas = schema_pool_new();
    g_autoptr(Commit) commit = NULL;
    Manifest manifest;
    TRY(store_get_bytes(search->store, entry->key, &file, error));
    if (manifest_decode(buffer_bytes(&file), &manifest, error) != STATUS_OK ||
        commit_decode(manifest.body, arena_string(&arena, manifest.labels), schemas, &commit, error) !=
            STATUS_OK)
        return error_prefix(error, "%s", entry->key);
    for (size_t i = 0; i < commit->shard_count; i++) {
        if (g_str_equal(shard_id(&arena, commit->datasource, &commit->shards[i]), search->id)) {
            search->found = commit->shards[i].key;
            return STATUS_CANCELLED;
        }
    }
    return STATUS_OK;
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

/* The manifests name every segment, so this needs no running cluster. */
static Status open_by_id(const Arguments *arguments, const char *id, Segment **out, Error *error) {
    g_autoptr(Store) store = NULL;
    TRY(open_deep_storage(arguments, &store, error));
    Search search = {store, id};
    Status status = store_list(store, MANIFEST_PREFIX, NULL, search_manifest, &search, error);
    if (status == STATUS_CANCELLED)
        return open_copy(store, shard_path(search.found).text, out, error);
    if (status != STATUS_OK && status != STATUS_NOT_FOUND)
        return status;
    error_format(error, STATUS_NOT_FOUND, "\"%s\" is neither a file nor the id of a segment in %s", id,
                 store_location(store));
    return error_hint(error, "For an id, name the cluster with --dir or --deep-storage.");
}

Status command_inspect(int argc, char **argv, Error *error) {
    g_auto(Arguments) arguments = {0};
    g_autoptr(Segment) segment = NULL;
    TRY(parse_arguments(argc, argv, &arguments, error));
    const char *target = arguments.targets[0];
    if (g_file_test(target, G_FILE_TEST_EXISTS))
        TRY(segment_open(target, &segment, error));
    else
        TRY(open_by_id(&arguments, target, &segment, error));
    return segment_report(segment, &arguments.report, error);
}
