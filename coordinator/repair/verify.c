#include "coordinator/repair/verify.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/catalog/archive/archive.h"
#include "common/exec/parallel.h"
#include "common/segment/segment.h"
#include "coordinator/edit/files.h"
#include "coordinator/storage/checkpoint.h"
#include "coordinator/storage/inventory.h"

enum { WORK_MS = 3000, AT_ONCE = 4, BATCH_FILES = 64, BATCH_BYTES = 256 << 20, POLL_MS = 500 };

/* A file that the catalog counts on. */
typedef struct {
    ShardKey key;
    uint64_t size_bytes, row_count;
    const char *id, *state;
    Error *flaw; /* NULL if it is whole */
} Needed;

typedef struct {
    Needed *items;
    size_t count;
    Arena *arena;
    const char *datasource;
    uint64_t expired_seq;
    GHashTable *killed;
} NeededFiles;

static void need(NeededFiles *files, const Commit *commit, const Shard *shard, const char *state) {
    if ((!files->datasource || g_str_equal(commit->datasource, files->datasource)) &&
        !g_hash_table_contains(files->killed, &shard->key))
        arena_append(files->arena, files->items, files->count,
                     (Needed){shard->key, shard->size_bytes, shard->row_count,
                              shard_id(files->arena, commit->datasource, shard), state});
}

static bool need_hidden(void *context, const Hidden *hidden) {
    NeededFiles *files = context;
    if (hidden->seq > files->expired_seq && !hidden->adopted)
        need(files, hidden->commit, hidden->shard, "replaced");
    return true;
}

static int compare_keys(const void *a, const void *b) {
    const ShardKey *left = a, *right = b;
    uint64_t first = left->ticket, second = right->ticket;
    if (first == second)
        first = left->number, second = right->number;
    return (first > second) - (first < second);
}

static Status list_needed(Follower *follower, const char *datasource, Arena *arena, NeededFiles *out,
                          Error *error) {
    TRY(follower_catch_up(follower, error));
    g_auto(Arena) scratch = {0};
    g_auto(Locked) locked = lock_to_read(&follower->lock);
    const Timeline *timeline = follower->timeline;
    CommitRecords records = timeline_commits(timeline, datasource, &scratch);
    if (datasource && !records.count)
        return error_set(error, STATUS_NOT_FOUND, "there is no datasource \"%s\"", datasource);
    *out = (NeededFiles){NULL, 0, arena, datasource, follower->expired_seq, files_killed(records, &scratch)};
    for (const char **name = timeline_stored_datasources(timeline, &scratch); *name; name++) {
        if (datasource && !g_str_equal(*name, datasource))
            continue;
        for (int unused = 0; unused < 2; unused++) {
            Sightings found = unused ? timeline_select_unused(timeline, *name, ALL_TIME, &scratch)
                                     : timeline_select(timeline, *name, ALL_TIME, LATEST, &scratch);
            for (size_t i = 0; i < found.count; i++)
                need(out, found.items[i].commit, found.items[i].shard, unused ? "unused" : "visible");
        }
    }
    timeline_visit_hidden(timeline, false, need_hidden, out);
    if (out->count)
        qsort(out->items, out->count, sizeof *out->items, compare_keys);
    return STATUS_OK;
}

static char *scratch_path(const Coordinator *coordinator) {
    g_autofree char *name = g_uuid_string_random();
    return g_build_filename(coordinator->node->settings.dir, VERIFY_FOLDER, name, NULL);
}

static Status check_copy(const char *path, const Needed *file, Error *error) {
    g_autoptr(Segment) segment = NULL;
    TRY(segment_open(path, &segment, error));
    if (segment_row_count(segment) != file->row_count || segment_size_bytes(segment) != file->size_bytes)
        return error_set(error, STATUS_CORRUPT, "the file is not the segment that was published");
    return STATUS_OK;
}

typedef struct {
    Coordinator *coordinator;
    Needed *files;
} Checking;

static Status read_through(void *context, size_t index, size_t worker G_GNUC_UNUSED, Error *error) {
    const Checking *checking = context;
    Needed *file = &checking->files[index];
    if (file->flaw)
        return STATUS_OK;
    g_autofree char *path = scratch_path(checking->coordinator);
    Status status = store_get_file(checking->coordinator->store, shard_path(file->key).text, path, error);
    if (status == STATUS_OK)
        status = check_copy(path, file, error);
    unlink(path);
    if (status != STATUS_CORRUPT && status != STATUS_NOT_FOUND)
        return status;
    file->flaw = g_memdup2(error, sizeof *error);
    return STATUS_OK;
}

static Status look_up(Inventory *inventory, Needed *file, Error *error) {
    const StoredFile *stored;
    TRY(inventory_find(inventory, file->key, &stored, error));
    if (!stored || stored->size_bytes != file->size_bytes) {
        file->flaw = g_new(Error, 1);
        error_format(file->flaw, stored ? STATUS_CORRUPT : STATUS_NOT_FOUND,
                     "it has another size than was published");
    }
    return STATUS_OK;
}

static Status fetch_copy(Remote *remote, ShardKey key, const char *path, Error *error) {
    g_auto(Buffer) request = {0};
    request_encode(&(Request){REQUEST_FILE, .key = key}, &request);
    g_auto(NewFile) file = {0};
    g_autoptr(RemoteCall) call = NULL;
    TRY(new_file_open(path, &file, error));
    TRY(call_start(remote, buffer_bytes(&request), &call, error));
    while (!call_ended(call)) {
        Bytes frame;
        TRY(call_poll(call, &frame, error));
        if (frame.size)
            TRY(file_write_all(file.descriptor, frame, path, error));
        else if (!call_ended(call))
            calls_wait(&call, 1, -1, POLL_MS);
    }
    return new_file_publish(&file, FILE_CACHED, error);
}

static GPtrArray *holders_of(Fleet *fleet, ShardKey key) {
    GPtrArray *holders = g_ptr_array_new_with_free_func((GDestroyNotify)remote_unref);
    g_auto(Locked) locked = lock_to_read(&fleet->lock);
    for (const Copy *copy = fleet_copies(fleet, key); copy; copy = copy->next) {
        if (copy->state == COPY_SERVED)
            g_ptr_array_add(holders, remote_ref(copy->server->remote));
    }
    return holders;
}

static Status restore(Coordinator *coordinator, const Needed *file, bool dry_run, const char **outcome,
                      Error *error) {
    g_autoptr(GPtrArray) holders = holders_of(coordinator->fleet, file->key);
    *outcome = dry_run && holders->len ? "restorable" : "lost";
    for (guint i = 0; !dry_run && i < holders->len; i++) {
        g_autofree char *path = scratch_path(coordinator);
        bool whole = fetch_copy(holders->pdata[i], file->key, path, error) == STATUS_OK &&
                     check_copy(path, file, error) == STATUS_OK;
        Status status =
            whole ? store_put_file(coordinator->store, shard_path(file->key).text, path, error) : STATUS_OK;
        unlink(path);
        if (whole) {
            *outcome = "restored";
            return status;
        }
        log_warning("cannot take a historical's copy", log_text("segment", file->id), log_cause(error));
    }
    return STATUS_OK;
}

static void add_finding(json_t *findings, const char *subject, const char *state, const char *path,
                        const char *problem, const char *outcome) {
    log_warning("found a flaw in deep storage", log_text("file", path), log_text("problem", problem),
                log_text("outcome", outcome));
    json_array_append_new(findings, json_pack("{s:s, s:s, s:s, s:s, s:s}", "segment", subject, "state", state,
                                              "file", path, "problem", problem, "outcome", outcome));
}

/* Some may have been killed or collected since they were listed. */
static Status mend(Coordinator *coordinator, VerifyOptions options, const Needed *checked, size_t count,
                   json_t *findings, Error *error) {
    g_auto(Arena) arena = {0};
    NeededFiles now = {0};
    for (const Needed *file = checked; count && file < checked + count; file++) {
        if (file->flaw && !now.arena)
            TRY(list_needed(coordinator->follower, NULL, &arena, &now, error));
        if (!file->flaw || !now.count ||
            !bsearch(&file->key, now.items, now.count, sizeof *now.items, compare_keys))
            continue;
        const char *outcome;
        TRY(restore(coordinator, file, options.dry_run, &outcome, error));
        add_finding(findings, file->id, file->state, shard_path(file->key).text,
                    file->flaw->status == STATUS_NOT_FOUND ? "missing" : file->flaw->message, outcome);
    }
    return STATUS_OK;
}

/* The latest commit whose manifest must be there. */
static uint64_t settled_seq(Follower *follower) {
    g_auto(Arena) arena = {0};
    g_auto(Locked) locked = lock_to_read(&follower->lock);
    CommitRecords records = timeline_commits(follower->timeline, NULL, &arena);
    uint64_t seq = 0;
    for (size_t i = 0; i < records.count && records.items[i].commit->ticket < follower->lowest_open; i++)
        seq = MAX(seq, records.items[i].commit->live_seq);
    return seq;
}

/* A new checkpoint makes up for any flaw in the earlier files. */
static Status verify_archive(Coordinator *coordinator, bool dry_run, json_t *findings, Error *error) {
    Follower *follower = coordinator->follower;
    g_auto(Arena) arena = {0};
    const char *outcome = dry_run ? "restorable" : "restored";
    TRY(follower_refresh(follower, false, error));
    ClusterFile stored;
    Status status = cluster_file_read(coordinator->store, &arena, &stored, error);
    if (status == STATUS_CORRUPT || (status == STATUS_OK && !*stored.id)) {
        add_finding(findings, "", "catalog", CLUSTER_FILE, status == STATUS_OK ? "missing" : error->message,
                    outcome);
        stored = (ClusterFile){follower->cluster_id};
        TRY(catalog_default_for_null(coordinator->catalog, &stored.default_for_null, error));
        status = dry_run ? STATUS_OK : cluster_file_write(coordinator->store, stored, error);
    }
    TRY(status);
    uint64_t seq = settled_seq(follower);
    Archive archive;
    TRY(archive_read(coordinator->store, follower->cluster_id, &arena, &archive, error));
    for (size_t i = 0; i < archive.flaw_count; i++)
        add_finding(findings, "", "catalog", "", archive.flaws[i], outcome);
    if (archive.seq < seq)
        add_finding(findings, "", "catalog", manifest_path(seq).text, "missing", outcome);
    bool flawed = archive.flaw_count || archive.seq < seq;
    return flawed && !dry_run ? checkpoint_write(follower, coordinator->store, error) : STATUS_OK;
}

static void clear_flaws(gpointer pointer) {
    const NeededFiles *files = pointer;
    for (size_t i = 0; i < files->count; i++)
        g_free(files->items[i].flaw);
}

Status verify(Coordinator *coordinator, VerifyOptions options, json_t *report, Error *error) {
    g_auto(Arena) arena = {0};
    NeededFiles *files = arena_new(&arena, NeededFiles);
    TRY(list_needed(coordinator->follower, options.datasource, &arena, files, error));
    arena_defer(&arena, clear_flaws, files);
    size_t first = 0;
    while (first < files->count && compare_keys(&files->items[first].key, &options.after) <= 0)
        first++;
    g_autoptr(Inventory) inventory = inventory_new(coordinator->store);
    size_t end = first;
    uint64_t bytes = 0;
    for (int64_t stop_ms = monotonic_ms() + WORK_MS; end < files->count && monotonic_ms() < stop_ms;) {
        size_t start = end;
        for (uint64_t limit = bytes + BATCH_BYTES;
             end < files->count && end - start < BATCH_FILES && bytes < limit;) {
            TRY(look_up(inventory, &files->items[end], error));
            bytes += files->items[end++].size_bytes;
        }
        if (!options.quick)
            TRY(parallel_for(AT_ONCE, end - start, read_through,
                             &(Checking){coordinator, &files->items[start]}, error));
    }
    json_t *findings = json_array();
    json_object_update_new(report, json_pack("{s:I, s:I, s:I, s:o}", "files", (json_int_t)(end - first),
                                             "bytes", (json_int_t)bytes, "remainingFiles",
                                             (json_int_t)(files->count - end), "findings", findings));
    if (end > first)
        TRY(mend(coordinator, options, &files->items[first], end - first, findings, error));
    if (end < files->count)
        json_object_set_new(report, "next", json_string(shard_key_format(files->items[end - 1].key).text));
    return end < files->count || options.datasource
               ? STATUS_OK
               : verify_archive(coordinator, options.dry_run, findings, error);
}
