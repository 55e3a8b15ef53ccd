#include "common/catalog/leader.h"

#include "common/base/log.h"
#include "common/catalog/redis.h"

Status catalog_identity(Catalog *catalog, Arena *arena, CatalogIdentity *out, Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_try(catalog, &reply, error, "identity"));
    *out = (CatalogIdentity){
        .run = reply_copy(arena, reply_at(reply, 0)),
        .cluster_id = reply_copy(arena, reply_at(reply, 1)),
        .seq = reply_number(reply_at(reply, 2)),
        .ever_checked = reply_at(reply, 3)->type != REDIS_REPLY_NIL,
        .halted = reply_at(reply, 4)->type != REDIS_REPLY_NIL,
        .recovering = reply_at(reply, 5)->type != REDIS_REPLY_NIL,
        .last_ticket = reply_number(reply_at(reply, 6)),
    };
    return STATUS_OK;
}

Status leader_check_lease(Leader leader, Error *error) {
    return redis_try(leader.catalog, NULL, error, "check_lease" U64, leader.lease.token);
}

Status leader_found_cluster(Leader leader, const char *cluster_id, Error *error) {
    return redis_try(leader.catalog, NULL, error, "found" U64 " %s", leader.lease.token, cluster_id);
}

Status leader_set_null_mode(Leader leader, bool default_for_null, Error *error) {
    return redis_try(leader.catalog, NULL, error, "set_null_mode" U64 " %d", leader.lease.token,
                     default_for_null);
}

Status leader_judge(Leader leader, const char *run, const char *objection, Error *error) {
    return redis_try(leader.catalog, NULL, error, "judge" U64 " %s %s", leader.lease.token, run,
                     objection ? objection : "");
}

Status leader_turn_live(Leader leader, uint64_t ticket, const Effects *effects, Error *error) {
    g_auto(Buffer) encoded = {0};
    effects_encode(effects, &encoded);
    return redis_try(leader.catalog, NULL, error, "turn_live" U64 U64 " %b", leader.lease.token, ticket,
                     BINARY(encoded));
}

Status leader_reject(Leader leader, uint64_t ticket, uint32_t attempt, const char *failure, Error *error) {
    return redis_try(leader.catalog, NULL, error, "reject" U64 U64 " %u %s", leader.lease.token, ticket,
                     attempt, failure);
}

void leader_note_obstacle(Leader leader, uint64_t ticket, const char *obstacle) {
    Error error;
    if (redis_try(leader.catalog, NULL, &error, "note_obstacle" U64 U64 " %s", leader.lease.token, ticket,
                  obstacle) != STATUS_OK)
        log_debug("cannot note why a task waits", log_cause(&error));
}

Status leader_attempt_is_open(Leader leader, uint64_t ticket, uint32_t attempt, bool *out, Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_try(leader.catalog, &reply, error, "attempt_is_open" U64 " %u", ticket, attempt));
    *out = reply_number(reply);
    return STATUS_OK;
}

Status leader_list_due_edits(Leader leader, Arena *arena, TaskRecords *out, Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_try(leader.catalog, &reply, error, "list_due_edits" U64, leader.lease.token));
    *out = tasks_of_reply(reply, arena);
    return STATUS_OK;
}

Status leader_publish_edit(Leader leader, const char *id, Bytes body, Bytes names, const char *killed_paths,
                           const char *report, Error *error) {
    return redis_try(leader.catalog, NULL, error, "publish_edit" U64 " %s %b %b %s %s", leader.lease.token,
                     id, BINARY(body), BINARY(names), killed_paths, report);
}

Status leader_next_unsettled(Leader leader, Arena *arena, Manifest *out, Error *error) {
    redisReply *record;
    TRY(redis_try(leader.catalog, &record, error, "next_unsettled" U64, leader.lease.token));
    arena_defer(arena, freeReplyObject, record);
    *out = manifest_of_reply(record);
    return STATUS_OK;
}

Status leader_settle(Leader leader, uint64_t ticket, Error *error) {
    return redis_try(leader.catalog, NULL, error, "settle" U64 U64, leader.lease.token, ticket);
}

Status leader_expire(Leader leader, uint64_t seq, Error *error) {
    return redis_try(leader.catalog, NULL, error, "expire" U64 U64, leader.lease.token, seq);
}

Status leader_collect(Leader leader, const Collected *shards, size_t count, Error *error) {
    g_autoptr(GString) indexes = g_string_new(""), paths = g_string_new("");
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(indexes, U64 " %zu", shards[i].ticket, shards[i].index);
        if (!shards[i].keeps_file)
            g_string_append_printf(paths, " %s", shard_path(shards[i].key).text);
    }
    return redis_try(leader.catalog, NULL, error, "collect" U64 " %s %s", leader.lease.token, indexes->str,
                     paths->str);
}

Status leader_list_doomed(Leader leader, uint64_t pinned_seq, Arena *arena, const char ***out, Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_try(leader.catalog, &reply, error, "list_doomed" U64 U64, leader.lease.token, pinned_seq));
    *out = arena_zeroed(arena, const char *, reply->elements + 1);
    for (size_t i = 0; i < reply->elements; i++)
        (*out)[i] = reply_copy(arena, reply->element[i]);
    return STATUS_OK;
}

Status leader_deleted(Leader leader, const char **paths, Error *error) {
    g_autofree char *list = g_strjoinv(" ", (char **)paths);
    return redis_try(leader.catalog, NULL, error, "deleted" U64 " %s", leader.lease.token, list);
}

Status leader_list_dead_attempts(Leader leader, Arena *arena, DeadAttempt **out, size_t *count,
                                 Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_try(leader.catalog, &reply, error, "list_garbage" U64, leader.lease.token));
    *count = reply->elements;
    *out = arena_array(arena, DeadAttempt, *count);
    for (size_t i = 0; i < *count; i++) {
        char *rest;
        (*out)[i].ticket = g_ascii_strtoull(reply_string(reply->element[i]), &rest, 10);
        (*out)[i].attempt = g_ascii_strtoull(rest, &rest, 10);
        (*out)[i].first = g_ascii_strtoull(rest, &rest, 10);
        (*out)[i].end = g_ascii_strtoull(rest, NULL, 10);
    }
    return STATUS_OK;
}

Status leader_swept(Leader leader, DeadAttempt attempt, int64_t again_ms, Error *error) {
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "%" G_GUINT64_FORMAT " %u", attempt.ticket, attempt.attempt);
    if (attempt.end)
        g_string_append_printf(name, " %u %u", attempt.first, attempt.end);
    return redis_try(leader.catalog, NULL, error, "swept" U64 " %s" I64, leader.lease.token, name->str,
                     again_ms);
}

Status leader_prune(Leader leader, const uint64_t *tickets, size_t count, Error *error) {
    g_autoptr(GString) list = g_string_new("");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(list, U64, tickets[i]);
    return redis_try(leader.catalog, NULL, error, "prune" U64 " %s", leader.lease.token, list->str);
}

Status leader_forget_tasks(Leader leader, int64_t before_ms, bool *any, Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_try(leader.catalog, &reply, error, "forget_tasks" U64 I64, leader.lease.token, before_ms));
    *any = reply_number(reply) > 0;
    return STATUS_OK;
}
