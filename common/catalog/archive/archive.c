#include "common/catalog/archive/archive.h"

#include <inttypes.h>
#include <jansson.h>

#include "common/base/json.h"

enum { CLUSTER_FILE_FORMAT = 1, CHECKPOINT_FORMAT = 1 };
#define CHECKPOINT_MAGIC "HENGECKP"
#define LATEST_FILE "latest-manifest"
#define LATEST_MAGIC "HENGELAT"
#define NULL_MODE_KEY "useDefaultValueForNull"

Status cluster_file_read(Store *store, Arena *arena, ClusterFile *out, Error *error) {
    g_auto(Buffer) file = {0};
    Status status = store_get_bytes(store, CLUSTER_FILE, &file, error);
    *out = (ClusterFile){""};
    if (status != STATUS_OK)
        return status == STATUS_NOT_FOUND ? STATUS_OK : status;
    g_autoptr(json_t) json = json_loadb((const char *)file.data, file.size, 0, NULL);
    const char *id = json_string_value(json_object_get(json, "id"));
    if (!id || json_integer_value(json_object_get(json, "format")) > CLUSTER_FILE_FORMAT)
        return error_set(error, STATUS_CORRUPT,
                         CLUSTER_FILE " in %s is damaged, or newer than this release reads",
                         store_location(store));
    *out =
        (ClusterFile){arena_string(arena, text_of(id)), json_is_true(json_object_get(json, NULL_MODE_KEY))};
    return STATUS_OK;
}

Status cluster_file_write(Store *store, ClusterFile file, Error *error) {
    g_autoptr(json_t) json = json_pack("{s:i, s:s, s:b}", "format", CLUSTER_FILE_FORMAT, "id", file.id,
                                       NULL_MODE_KEY, file.default_for_null);
    g_autofree char *text = json_dumps(json, 0), *line = g_strconcat(text, "\n", NULL);
    return store_put_bytes(store, CLUSTER_FILE, bytes_of_text(text_of(line)), error);
}

/* The files of one folder, in order. */
typedef struct {
    const char *prefix;
    Arena *arena;
    uint64_t *seqs;
    size_t count;
} Series;

static const char *path_of(const Series *series, uint64_t seq) {
    return arena_printf(series->arena, "%s%020" PRIu64, series->prefix, seq);
}

static Status add_entry(void *context, const StoreEntry *entry, Error *error G_GNUC_UNUSED) {
    Series *series = context;
    uint64_t seq = g_ascii_strtoull(entry->key + strlen(series->prefix), NULL, 10);
    if (g_str_equal(path_of(series, seq), entry->key))
        arena_append(series->arena, series->seqs, series->count, seq);
    return STATUS_OK;
}

static Status list_after(Store *store, const char *prefix, uint64_t seq, Arena *arena, Series *out,
                         Error *error) {
    *out = (Series){prefix, arena};
    return store_list(store, prefix, path_of(out, seq), add_entry, out, error);
}

Status archive_add(Store *store, const Manifest *manifest, Error *error) {
    g_auto(Buffer) file = {0}, latest = {0};
    manifest_encode(manifest, &file);
    TRY(store_put_bytes(store, manifest_path(manifest->live_seq).text, buffer_bytes(&file), error));
    uint8_t seq[sizeof(uint64_t)];
    store_u64(seq, manifest->live_seq);
    sealed_write((Bytes){seq, sizeof seq}, LATEST_MAGIC, &latest);
    return store_put_bytes(store, LATEST_FILE, buffer_bytes(&latest), error);
}

/* 0 if the note is missing or damaged, which by itself loses nothing. The next commit writes it again. */
static Status read_latest_seq(Store *store, uint64_t *out, Error *error) {
    g_auto(Buffer) file = {0};
    Bytes content = {0};
    Status status = store_get_bytes(store, LATEST_FILE, &file, error);
    if (status == STATUS_OK)
        status = sealed_open(buffer_bytes(&file), LATEST_MAGIC, LATEST_FILE, &content, error);
    *out = status == STATUS_OK && content.size == sizeof *out ? load_u64(content.data) : 0;
    return status == STATUS_NOT_FOUND || status == STATUS_CORRUPT ? STATUS_OK : status;
}

Status archive_is_beyond(Store *store, uint64_t seq, bool *out, Error *error) {
    g_auto(Arena) arena = {0};
    Series manifests, checkpoints;
    TRY(list_after(store, MANIFEST_PREFIX, seq, &arena, &manifests, error));
    TRY(list_after(store, CHECKPOINT_PREFIX, seq, &arena, &checkpoints, error));
    uint64_t latest_seq;
    TRY(read_latest_seq(store, &latest_seq, error));
    *out = manifests.count || checkpoints.count || latest_seq > seq;
    return STATUS_OK;
}

static uint64_t last_of(const Series *series) { return series->count ? series->seqs[series->count - 1] : 0; }

Status archive_count_manifests(Store *store, size_t *out, Error *error) {
    g_auto(Arena) arena = {0};
    Series manifests, checkpoints;
    TRY(list_after(store, CHECKPOINT_PREFIX, 0, &arena, &checkpoints, error));
    TRY(list_after(store, MANIFEST_PREFIX, last_of(&checkpoints), &arena, &manifests, error));
    *out = manifests.count;
    return STATUS_OK;
}

static Status read_file(Store *store, const char *path, Arena *arena, Bytes *out, Error *error) {
    g_auto(Buffer) file = {0};
    TRY(store_get_bytes(store, path, &file, error));
    *out = bytes_of_text(arena_text(arena, text_of_bytes(buffer_bytes(&file))));
    return STATUS_OK;
}

static Status require_cluster(Text found, const Archive *archive, Error *error) {
    return text_equal(found, text_of(archive->cluster_id))
               ? STATUS_OK
               : error_set(error, STATUS_CORRUPT, "it belongs to another cluster");
}

static Status read_checkpoint(Store *store, const char *path, Arena *arena, Archive *archive, Error *error) {
    Bytes file, content;
    TRY(read_file(store, path, arena, &file, error));
    TRY(sealed_open(file, CHECKPOINT_MAGIC, "checkpoint", &content, error));
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, content);
    if (record_uint(&record) > CHECKPOINT_FORMAT)
        return error_set(error, STATUS_UNSUPPORTED, "%s has a format that is newer than this release reads",
                         path);
    TRY(require_cluster(record_text(&record), archive, error));
    Archive read = *archive;
    read.seq = record_uint(&record);
    read.expired_seq = record_uint(&record);
    read.last_ticket = record_uint(&record);
    for (Record list = record_array(&record); record_remaining(&list);) {
        Record fields = record_array(&list);
        arena_append(arena, read.commits, read.commit_count, record_manifest(&fields));
    }
    TRY(unpacker_check(&unpacker, "checkpoint", error));
    *archive = read;
    return STATUS_OK;
}

/* Notes a flaw unless the archive has been read as far as `seq`. */
static void require_manifest(uint64_t seq, Arena *arena, Archive *archive) {
    if (seq <= archive->seq)
        return;
    archive->lacks_commits = true;
    arena_append(arena, archive->flaws, archive->flaw_count,
                 arena_printf(arena, "%s is missing", manifest_path(seq).text));
}

static Status read_manifest(Store *store, const char *path, Arena *arena, Archive *archive, Error *error) {
    Bytes file;
    Manifest manifest;
    TRY(read_file(store, path, arena, &file, error));
    TRY(manifest_decode(file, &manifest, error));
    TRY(require_cluster(manifest.cluster_id, archive, error));
    require_manifest(manifest.previous_seq, arena, archive);
    arena_append(arena, archive->commits, archive->commit_count, manifest);
    archive->last_ticket = MAX(archive->last_ticket, manifest.ticket);
    return STATUS_OK;
}

/* Passes on any failure but damage. A file may also vanish between its listing and its reading. */
static Status note_flaw(Status status, const char *path, Arena *arena, Archive *archive, Error *error) {
    if (status != STATUS_CORRUPT && status != STATUS_NOT_FOUND)
        return status;
    arena_append(arena, archive->flaws, archive->flaw_count,
                 arena_printf(arena, "%s: %s", path, error->message));
    return STATUS_OK;
}

Status archive_read(Store *store, const char *cluster_id, Arena *arena, Archive *out, Error *error) {
    Archive archive = {cluster_id};
    uint64_t latest_seq; /* first, as commits may go on meanwhile */
    TRY(read_latest_seq(store, &latest_seq, error));
    Series checkpoints, manifests;
    TRY(list_after(store, CHECKPOINT_PREFIX, 0, arena, &checkpoints, error));
    for (size_t i = checkpoints.count; i-- > 0 && !archive.seq;) {
        const char *path = path_of(&checkpoints, checkpoints.seqs[i]);
        TRY(note_flaw(read_checkpoint(store, path, arena, &archive, error), path, arena, &archive, error));
    }
    TRY(list_after(store, MANIFEST_PREFIX, archive.seq, arena, &manifests, error));
    archive.lacks_commits = checkpoints.count && !archive.seq && !manifests.count;
    for (size_t i = 0; i < manifests.count; i++) {
        const char *path = path_of(&manifests, manifests.seqs[i]);
        Status status = read_manifest(store, path, arena, &archive, error);
        TRY(note_flaw(status, path, arena, &archive, error));
        archive.lacks_commits |= status != STATUS_OK;
        archive.seq = manifests.seqs[i];
    }
    require_manifest(latest_seq, arena, &archive);
    archive.seq = MAX(archive.seq, MAX(latest_seq, last_of(&checkpoints)));
    *out = archive;
    return STATUS_OK;
}

static Status delete_up_to(Store *store, const Series *series, uint64_t seq, Error *error) {
    for (size_t i = 0; i < series->count && series->seqs[i] <= seq; i++)
        TRY(store_delete(store, path_of(series, series->seqs[i]), error));
    return STATUS_OK;
}

Status archive_write(Store *store, const Archive *archive, Error *error) {
    g_auto(Buffer) content = {0}, file = {0};
    pack_array(&content, 6);
    pack_uint(&content, CHECKPOINT_FORMAT);
    pack_string(&content, archive->cluster_id);
    pack_uint(&content, archive->seq);
    pack_uint(&content, archive->expired_seq);
    pack_uint(&content, archive->last_ticket);
    pack_array(&content, archive->commit_count);
    for (size_t i = 0; i < archive->commit_count; i++)
        pack_manifest(&content, &archive->commits[i]);
    sealed_write(buffer_bytes(&content), CHECKPOINT_MAGIC, &file);

    g_auto(Arena) arena = {0};
    Series checkpoints, manifests;
    TRY(list_after(store, CHECKPOINT_PREFIX, 0, &arena, &checkpoints, error));
    TRY(store_put_bytes(store, path_of(&checkpoints, archive->seq), buffer_bytes(&file), error));
    while (checkpoints.count && last_of(&checkpoints) >= archive->seq)
        checkpoints.count--;
    uint64_t spare_seq = last_of(&checkpoints);
    if (!spare_seq)
        return STATUS_OK;
    TRY(delete_up_to(store, &checkpoints, spare_seq - 1, error));
    TRY(list_after(store, MANIFEST_PREFIX, 0, &arena, &manifests, error));
    return delete_up_to(store, &manifests, spare_seq, error);
}
