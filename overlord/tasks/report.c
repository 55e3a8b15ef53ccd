#include "overlord/tasks/report.h"

#include <inttypes.h>

#include "common/catalog/model/sizing.h"

enum { CHUNKS_LISTED_AT_MOST = 1000 };

static void add_chunks(json_t *report, const Shard *shards, size_t count) {
    json_t *chunks = json_array(), *segments = NULL;
    Sizing sizing = {0};
    for (size_t i = 0; i < count; i++) {
        bool starts_chunk = !interval_equal(shards[i].chunk, sizing.last_chunk);
        sizing_add(&sizing, &shards[i]);
        if (sizing.chunk_count > CHUNKS_LISTED_AT_MOST)
            continue;
        if (starts_chunk)
            json_array_append_new(chunks,
                                  json_pack("{s:s, s:o}", "interval", interval_format(shards[i].chunk).text,
                                            "segments", segments = json_array()));
        json_array_append_new(segments, json_pack("{s:I, s:I}", "rows", (json_int_t)shards[i].row_count,
                                                  "bytes", (json_int_t)shards[i].size_bytes));
    }
    json_object_update_new(report, json_pack("{s:I, s:I, s:o, s:o}", "segmentsPublished", (json_int_t)count,
                                             "chunkCount", (json_int_t)sizing.chunk_count, "chunks", chunks,
                                             "advice", sizing_advice(&sizing)));
}

char *report_write(Load *load, const Shard *shards, size_t shard_count) {
    g_autoptr(json_t) report = account_report(&load->account);
    json_object_set_new(report, "ignoredKeys", json_of_names(load->spec->ignored));
    json_object_set_new(report, "spilledBytes", json_integer((json_int_t)load->space.spilled_bytes));
    add_chunks(report, shards, shard_count);
    return json_dumps(report, JSON_COMPACT);
}

static json_t *effects_to_json(const ChunkEffect *effects, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_pack("{s:s, s:I, s:I, s:I}", "interval",
                                              interval_format(effects[i].chunk).text, "rows",
                                              (json_int_t)effects[i].row_count, "segments",
                                              (json_int_t)effects[i].segment_count, "segmentsInPart",
                                              (json_int_t)effects[i].partial_count));
    return list;
}

json_t *report_complete(Bytes stored, const TaskRecord *task, const Effects *effects) {
    json_t *payload = stored.size ? json_loadb((const char *)stored.data, stored.size, 0, NULL) : NULL;
    if (task_type_is_edit(task->type)) {
        const char *type = g_str_equal(task->type, TASK_TYPE_KILL) ? "killUnusedSegments" : task->type;
        return json_pack("{s:{s:s, s:s, s:o}}", type, "type", type, "taskId", task->id, "payload",
                         payload ? payload : json_object());
    }
    if (!payload)
        payload = json_pack("{s:s}", "ingestionState", task->attempt ? "READ_INPUT" : "NOT_STARTED");
    json_object_update_new(
        payload, json_pack("{s:b, s:s?, s:o, s:o}", "segmentAvailabilityConfirmed",
                           task->state == TASK_SUCCESS, "errorMsg", *task->failure ? task->failure : NULL,
                           "replaced", effects_to_json(effects->replaced, effects->replaced_count),
                           "hiddenByLaterTasks", effects_to_json(effects->hidden, effects->hidden_count)));
    return json_pack("{s:{s:s, s:s, s:o}}", "ingestionStatsAndErrors", "type", "ingestionStatsAndErrors",
                     "taskId", task->id, "payload", payload);
}

static void log_effects(const TaskRecord *task, const char *message, const ChunkEffect *effects, size_t count,
                        Buffer *log) {
    for (size_t i = 0; i < count; i++) {
        g_autofree char *line = g_strdup_printf(
            "time=%s level=info node=task message=\"%s\" chunk=%s rows=%" PRIu64 " segments=%" PRIu64
            " segments_in_part=%" PRIu64 "\n",
            timestamp_format(task->ended_ms, NULL).text, message, interval_format(effects[i].chunk).text,
            effects[i].row_count, effects[i].segment_count, effects[i].partial_count);
        buffer_append_string(log, line);
    }
}

void report_append_to_log(const TaskRecord *task, const Effects *effects, Buffer *log) {
    if (!task_state_ended(task->state))
        return;
    log_effects(task, "replaced earlier rows", effects->replaced, effects->replaced_count, log);
    log_effects(task, "a later task had already replaced these rows", effects->hidden, effects->hidden_count,
                log);
    g_autoptr(json_t) failure = json_string(task->failure);
    g_autofree char *cause = json_dumps(failure, JSON_ENCODE_ANY);
    TimestampText time = timestamp_format(task->ended_ms, NULL);
    g_autofree char *line =
        task->state == TASK_SUCCESS
            ? g_strdup_printf("time=%s level=info node=task message=\"the task succeeded\"\n", time.text)
            : g_strdup_printf("time=%s level=error node=task message=\"the task failed\" cause=%s\n",
                              time.text, cause);
    buffer_append_string(log, line);
}
