#include "common/catalog/task.h"

#include "common/catalog/model/commit.h"
#include "common/catalog/redis.h"

/* The first arguments of an operation on an attempt. */
#define ATTEMPT_FORMAT " %s" U64 " %u"
#define ATTEMPT(attempt) (attempt).task_id, (attempt).ticket, (attempt).number

/* Scripts keep the user's id out of their messages. */
static Status name_task(Status status, const char *id, Error *error) {
    bool about_the_id = status == STATUS_NOT_FOUND || status == STATUS_CONFLICT;
    return about_the_id ? error_prefix(error, "task \"%s\"", id) : status;
}

bool task_type_is_edit(const char *type) {
    static const char *const edits[] = {TASK_TYPE_UNDO,      TASK_TYPE_MARK_UNUSED, TASK_TYPE_MARK_USED,
                                        TASK_TYPE_RULE_DROP, TASK_TYPE_KILL,        NULL};
    return type && g_strv_contains(edits, type);
}

const char *task_new_id(const char *type, const char *datasource, Arena *arena) {
    char *plain = arena_printf(arena, "%.100s", datasource), random[9] = "";
    g_strcanon(plain, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-.", '_');
    for (size_t i = 0; i + 1 < sizeof random; i++)
        random[i] = (char)g_random_int_range('a', 'z' + 1);
    return arena_printf(arena, "%s_%s_%s_%s", type, plain, random,
                        timestamp_format(wall_clock_ms(), NULL).text);
}

Status task_submit(Catalog *catalog, const Submission *submission, uint64_t *ticket, Error *error) {
    TRY(catalog_require_room(catalog, submission->spec.size + submission->payload.size, error));
    g_autofree char *nonce = g_uuid_string_random();
    g_autoptr(redisReply) reply = NULL;
    TRY(name_task(redis_run(catalog, &reply, error, "submit %s %s %s %s %b %b %d", submission->id, nonce,
                            submission->type, submission->datasource, BINARY(submission->spec),
                            BINARY(submission->payload), task_type_is_edit(submission->type)),
                  submission->id, error));
    *ticket = reply_number(reply);
    return STATUS_OK;
}

static TaskState parse_state(const char *name) {
    static const char *const names[] = {"QUEUED", "RUNNING", "PUBLISHED", "SUCCESS"};
    TaskState state = TASK_QUEUED;
    while (state < TASK_FAILED && !g_str_equal(name, names[state]))
        state++;
    return state;
}

static TaskRecord parse_record(const redisReply *fields, Arena *arena) {
    return (TaskRecord){
        .id = reply_copy(arena, reply_at(fields, 0)),
        .type = reply_copy(arena, reply_at(fields, 1)),
        .datasource = reply_copy(arena, reply_at(fields, 2)),
        .ticket = reply_number(reply_at(fields, 3)),
        .state = parse_state(reply_string(reply_at(fields, 4))),
        .attempt = reply_number(reply_at(fields, 5)),
        .runner = reply_copy(arena, reply_at(fields, 6)),
        .created_ms = reply_number(reply_at(fields, 7)),
        .started_ms = reply_number(reply_at(fields, 8)),
        .ended_ms = reply_number(reply_at(fields, 9)),
        .failure = reply_copy(arena, reply_at(fields, 10)),
        .helped_attempt = reply_number(reply_at(fields, 11)),
        .obstacle = reply_copy(arena, reply_at(fields, 12)),
    };
}

TaskRecords tasks_of_reply(const redisReply *list, Arena *arena) {
    TaskRecords records = {arena_array(arena, TaskRecord, list->elements), list->elements};
    for (size_t i = 0; i < records.count; i++)
        records.items[i] = parse_record(list->element[i], arena);
    return records;
}

Status task_get(Catalog *catalog, const char *id, Arena *arena, TaskRecord *out, Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(name_task(redis_run(catalog, &reply, error, "get_task %s", id), id, error));
    *out = parse_record(reply, arena);
    return STATUS_OK;
}

Status task_get_ended(Catalog *catalog, const char *id, int64_t longest_ms, Arena *arena, TaskRecord *out,
                      Error *error) {
    for (int64_t start_ms = monotonic_ms();;) {
        TRY(task_get(catalog, id, arena, out, error));
        int64_t waited_ms = monotonic_ms() - start_ms;
        if (task_state_ended(out->state) || waited_ms >= longest_ms)
            return STATUS_OK;
        g_usleep(CLAMP(waited_ms / 4, 1, 200) * 1000);
    }
}

Status task_list_open(Catalog *catalog, uint64_t after_ticket, Arena *arena, TaskRecords *out, Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_run(catalog, &reply, error, "list_open" U64, after_ticket));
    *out = tasks_of_reply(reply, arena);
    return STATUS_OK;
}

Status task_list_first_open(Catalog *catalog, uint64_t count, Arena *arena, TaskRecords *out,
                            uint64_t *rest_count, Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_run(catalog, &reply, error, "list_first_open" U64, count));
    *out = tasks_of_reply(reply_at(reply, 0), arena);
    *rest_count = reply_number(reply_at(reply, 1)) - out->count;
    return STATUS_OK;
}

Status task_list_ended(Catalog *catalog, int64_t since_ms, size_t limit, Arena *arena, TaskRecords *out,
                       Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_run(catalog, &reply, error, "list_ended" I64 " %d", since_ms, (int)MIN(limit, INT_MAX)));
    *out = tasks_of_reply(reply, arena);
    return STATUS_OK;
}

static Status read_document(Catalog *catalog, const char *id, const char *name, redisReply **out,
                            Error *error) {
    return name_task(redis_run(catalog, out, error, "read_document %s %s", id, name), id, error);
}

Status task_read(Catalog *catalog, const char *id, TaskDocument document, Arena *arena, Bytes *out,
                 Error *error) {
    static const char *const names[] = {"spec", "payload", "report"};
    g_autoptr(redisReply) reply = NULL;
    TRY(read_document(catalog, id, names[document], &reply, error));
    if (reply->type == REDIS_REPLY_NIL)
        return error_set(error, STATUS_NOT_FOUND, "task \"%s\" has no %s", id, names[document]);
    *out = (Bytes){(const uint8_t *)reply_copy(arena, reply), reply->len};
    return STATUS_OK;
}

Status task_effects(Catalog *catalog, const char *id, Arena *arena, Effects *out, Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(read_document(catalog, id, "effects", &reply, error));
    if (reply->type != REDIS_REPLY_NIL)
        return effects_decode(reply_bytes(reply), arena, out, error);
    *out = (Effects){0};
    return STATUS_OK;
}

Status task_start_attempt(Catalog *catalog, Lease lease, Attempt attempt, const char *runner, Error *error) {
    return redis_run(catalog, NULL, error, "start_attempt" ATTEMPT_FORMAT U64 " %s", ATTEMPT(attempt),
                     lease.token, runner);
}

static Status encode(Catalog *catalog, Attempt attempt, const Publication *publication, Buffer *body,
                     GString *chunks, Error *error) {
    g_auto(Arena) arena = {0};
    TaskRecord task;
    TRY(task_get(catalog, attempt.task_id, &arena, &task, error));
    commit_encode(attempt, task.type, task.datasource, publication, body, chunks);
    return STATUS_OK;
}

/* An announcement is the body of a commit that would append the shards. */
Status task_announce(Catalog *catalog, Attempt attempt, const Shard *shards, size_t count, Error *error) {
    g_auto(Buffer) body = {0};
    g_autoptr(GString) chunks = g_string_new("");
    TRY(encode(catalog, attempt, &(Publication){.shards = shards, .shard_count = count}, &body, chunks,
               error));
    return redis_run(catalog, NULL, error, "announce" ATTEMPT_FORMAT " %b", ATTEMPT(attempt), BINARY(body));
}

Status task_call_for_help(Catalog *catalog, Attempt attempt, Error *error) {
    return redis_run(catalog, NULL, error, "call_for_help" ATTEMPT_FORMAT, ATTEMPT(attempt));
}

Status task_discard_files(Catalog *catalog, Attempt attempt, uint32_t first, uint32_t end, Error *error) {
    return redis_run(catalog, NULL, error, "discard_some_files" ATTEMPT_FORMAT " %u %u", ATTEMPT(attempt),
                     first, end);
}

Status task_save_report(Catalog *catalog, Attempt attempt, Bytes report, Error *error) {
    return redis_run(catalog, NULL, error, "save_report" ATTEMPT_FORMAT " %b", ATTEMPT(attempt),
                     BINARY(report));
}

Status task_publish(Catalog *catalog, Attempt attempt, const Publication *publication, Error *error) {
    g_auto(Buffer) body = {0};
    g_autoptr(GString) chunks = g_string_new("");
    TRY(encode(catalog, attempt, publication, &body, chunks, error));
    TRY(catalog_require_room(catalog, body.size + chunks->len + publication->report.size, error));
    return redis_run(catalog, NULL, error, "publish" ATTEMPT_FORMAT " %d %s %b %b", ATTEMPT(attempt),
                     publication->replaces, chunks->str, BINARY(body), BINARY(publication->report));
}

Status task_fail(Catalog *catalog, Attempt attempt, const char *failure, Bytes report, Error *error) {
    return redis_run(catalog, NULL, error, "fail" ATTEMPT_FORMAT " %s %b", ATTEMPT(attempt), failure,
                     BINARY(report));
}

Status task_shut_down(Catalog *catalog, const char *id, const char *failure, Error *error) {
    return name_task(redis_run(catalog, NULL, error, "shut_down %s %s", id, failure), id, error);
}
