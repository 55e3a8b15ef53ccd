#include "common/catalog/archive/manifest.h"

#include <xxhash.h>

enum { MANIFEST_FORMAT = 1, MAGIC_BYTES = 8, HEADER_BYTES = 16 };
#define MANIFEST_MAGIC "HENGEMAN"

ManifestPath manifest_path(uint64_t live_seq) {
    ManifestPath path;
    g_snprintf(path.text, sizeof path.text, MANIFEST_PREFIX "%020" G_GUINT64_FORMAT, live_seq);
    return path;
}

void sealed_write(Bytes content, const char *magic, Buffer *out) {
    buffer_append(out, magic, MAGIC_BYTES);
    store_u64(buffer_extend(out, sizeof(uint64_t)), XXH3_64bits(content.data, content.size));
    buffer_append(out, content.data, content.size);
}

Status sealed_open(Bytes file, const char *magic, const char *what, Bytes *content, Error *error) {
    if (file.size < HEADER_BYTES || memcmp(file.data, magic, MAGIC_BYTES) != 0)
        return error_set(error, STATUS_CORRUPT, "not a %s", what);
    *content = (Bytes){file.data + HEADER_BYTES, file.size - HEADER_BYTES};
    if (load_u64(file.data + MAGIC_BYTES) != XXH3_64bits(content->data, content->size))
        return error_set(error, STATUS_CORRUPT, "damaged %s: its checksum does not match", what);
    return STATUS_OK;
}

void pack_manifest(Buffer *out, const Manifest *manifest) {
    pack_array(out, 9);
    pack_uint(out, MANIFEST_FORMAT);
    pack_text(out, manifest->cluster_id);
    pack_uint(out, manifest->live_seq);
    pack_int(out, manifest->live_ms);
    pack_bytes(out, manifest->body);
    pack_text(out, manifest->labels);
    pack_uint(out, manifest->ticket);
    pack_uint(out, manifest->previous_seq);
    pack_text(out, manifest->collected);
}

Manifest record_manifest(Record *record) {
    Manifest manifest;
    record_require(record, record_uint(record) <= MANIFEST_FORMAT);
    manifest.cluster_id = record_text(record);
    manifest.live_seq = record_uint(record);
    manifest.live_ms = record_int(record);
    manifest.body = record_bytes(record);
    manifest.labels = record_text(record);
    manifest.ticket = record_uint(record);
    manifest.previous_seq = record_uint(record);
    manifest.collected = record_text(record);
    return manifest;
}

void manifest_encode(const Manifest *manifest, Buffer *out) {
    g_auto(Buffer) record = {0};
    pack_manifest(&record, manifest);
    sealed_write(buffer_bytes(&record), MANIFEST_MAGIC, out);
}

Status manifest_decode(Bytes file, Manifest *out, Error *error) {
    Bytes content;
    TRY(sealed_open(file, MANIFEST_MAGIC, "manifest", &content, error));
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, content), format = record;
    if (record_uint(&format) > MANIFEST_FORMAT)
        return error_set(error, STATUS_UNSUPPORTED,
                         "a manifest has a format that is newer than this release reads");
    Manifest manifest = record_manifest(&record);
    TRY(unpacker_check(&unpacker, "manifest", error));
    *out = manifest;
    return STATUS_OK;
}

Status manifest_commit(const Manifest *manifest, SchemaPool *pool, Commit **out, Error *error) {
    g_autofree char *labels = g_strndup(manifest->labels.data, manifest->labels.size);
    g_autoptr(Commit) commit = NULL;
    TRY(commit_decode(manifest->body, labels, pool, &commit, error));
    /* Only a load knows its ticket when it writes the body, and its files are named by it. */
    if (commit->shard_count && !commit->holdings && commit->ticket != manifest->ticket)
        return error_set(error, STATUS_CORRUPT, "damaged manifest: it holds the load of another ticket");
    commit->ticket = manifest->ticket;
    commit->live_seq = manifest->live_seq;
    commit->live_ms = manifest->live_ms;
    for (size_t i = 0; i < commit->documents.count; i++)
        commit->documents.items[i].version = commit->documents.items[i].deleted ? 0 : commit->ticket;
    g_autofree char *collected = g_strndup(manifest->collected.data, manifest->collected.size);
    commit_mark_collected(commit, collected);
    *out = g_steal_pointer(&commit);
    return STATUS_OK;
}

Manifest manifest_of_commit(const Commit *commit, Arena *arena) {
    g_auto(Buffer) body = {0};
    commit_pack(commit, &body);
    g_autoptr(GString) labels = g_string_new(""), collected = g_string_new("");
    for (size_t i = 0; i < commit->shard_count; i++) {
        const Shard *shard = &commit->shards[i];
        if (!commit->holdings && (i == 0 || !interval_equal(shard->chunk, shard[-1].chunk)))
            g_string_append_printf(labels, "%" G_GINT64_FORMAT " %u ", shard->version_ms, shard->partition);
        if (shard->collected)
            g_string_append_printf(collected, "%zu ", i);
    }
    return (Manifest){.cluster_id = text_of(""),
                      .live_seq = commit->live_seq,
                      .live_ms = commit->live_ms,
                      .body = bytes_of_text(arena_text(arena, text_of_bytes(buffer_bytes(&body)))),
                      .labels = arena_text(arena, text_of(labels->str)),
                      .ticket = commit->ticket,
                      .collected = arena_text(arena, text_of(collected->str))};
}
