#include "common/catalog/archive/restore.h"

#include "common/catalog/redis.h"

/* So that no step keeps Redis from its other clients for long. */
enum { STEP_ITEMS = 1000, STEP_BYTES = 4 << 20 };

Status restore_begin(Leader leader, Error *error) {
    uint64_t cursor = 0;
    do {
        g_autoptr(redisReply) reply = NULL;
        TRY(redis_try(leader.catalog, &reply, error, "wipe" U64 U64, leader.lease.token, cursor));
        cursor = reply_number(reply);
    } while (cursor);
    return STATUS_OK;
}

/* Redis's msgpack reads bytes only as text. */
static void pack_restored(Buffer *out, const Manifest *manifest, const Commit *commit) {
    g_auto(Buffer) names = {0};
    commit_pack_names(commit, 0, &names);
    pack_array(out, 11);
    pack_uint(out, manifest->ticket);
    pack_uint(out, manifest->live_seq);
    pack_int(out, manifest->live_ms);
    pack_text(out, text_of_bytes(manifest->body));
    pack_text(out, manifest->labels);
    pack_text(out, manifest->collected);
    pack_text(out, text_of_bytes(buffer_bytes(&names)));
    pack_string(out, commit->attempt || task_type_is_edit(commit->type) ? commit->task_id : "");
    pack_string(out, commit->type);
    pack_string(out, commit->datasource);
    pack_uint(out, commit->attempt);
}

Status restore_commits(Leader leader, const Archive *archive, Commit *const *commits, Error *error) {
    for (size_t next = 0; next < archive->commit_count;) {
        g_auto(Buffer) items = {0}, list = {0};
        size_t count = 0;
        for (; next < archive->commit_count && count < STEP_ITEMS && items.size < STEP_BYTES; next++, count++)
            pack_restored(&items, &archive->commits[next], commits[next]);
        pack_array(&list, count);
        buffer_append(&list, items.data, items.size);
        TRY(redis_try(leader.catalog, NULL, error, "restore_commits" U64 " %b", leader.lease.token,
                      BINARY(list)));
    }
    return STATUS_OK;
}

Status restore_garbage(Leader leader, const ShardKey *files, size_t file_count, const DeadAttempt *attempts,
                       size_t attempt_count, int64_t sweep_ms, Error *error) {
    for (size_t first = 0; first < MAX(file_count, attempt_count); first += STEP_ITEMS) {
        g_autoptr(GString) paths = g_string_new(""), folders = g_string_new("");
        for (size_t i = first; i < MIN(first + STEP_ITEMS, file_count); i++)
            g_string_append_printf(paths, " %s", shard_path(files[i]).text);
        for (size_t i = first; i < MIN(first + STEP_ITEMS, attempt_count); i++)
            g_string_append_printf(folders, U64 " %u", attempts[i].ticket, attempts[i].attempt);
        TRY(redis_try(leader.catalog, NULL, error, "restore_garbage" U64 " %s %s" I64, leader.lease.token,
                      paths->str, folders->str, sweep_ms));
    }
    return STATUS_OK;
}

Status restore_finish(Leader leader, const Archive *archive, bool default_for_null, Error *error) {
    uint64_t last_live = archive->commit_count ? archive->commits[archive->commit_count - 1].live_seq : 0;
    return redis_try(leader.catalog, NULL, error, "reopen" U64 " %s" U64 U64 U64 U64 " %d",
                     leader.lease.token, archive->cluster_id, archive->seq, last_live, archive->expired_seq,
                     archive->last_ticket, default_for_null);
}
