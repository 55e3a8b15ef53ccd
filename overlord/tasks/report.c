#include "overlord/tasks/report.h"

#include <inttypes.h>

enum { CHUNKS_LISTED_AT_MOST = 1000 };

/* Segments are best between 300 and 700 MB. Advice is for those that are far from that. */
#define AIM_BYTES 5e8
#define SMALL_BYTES 3e7
#define LARGE_BYTES 1.5e9

static const char *granularity_for(double bytes_per_ms) {
    static const struct {
        const char *name;
        int64_t length_ms;
    } choices[] = {{"HOUR", HOUR_MS},
                   {"DAY", DAY_MS},
                   {"WEEK", 7 * DAY_MS},
                   {"MONTH", 30 * DAY_MS},
                   {"YEAR", 365 * DAY_MS}};
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(choices) &&
           bytes_per_ms * (double)choices[i + 1].length_ms <= 1.4 * AIM_BYTES)
        i++;
    return choices[i].name;
}

static json_t *advise(const Shard *shards, size_t count, size_t chunk_count) {
    double bytes = 0, rows = 0, largest_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += (double)shards[i].size_bytes;
        rows += (double)shards[i].row_count;
        largest_bytes = MAX(largest_bytes, (double)shards[i].size_bytes);
    }
    bool small = count > 1 && largest_bytes < SMALL_BYTES;
    if (!small && largest_bytes < LARGE_BYTES)
        return json_null();
    g_autoptr(GString) advice = g_string_new(NULL);
    g_autofree char *size = g_format_size((guint64)largest_bytes);
    g_string_printf(advice, "The largest segment has %s, and 300 to 700 MB is best.", size);
    Interval chunk = shards[0].chunk;
    double chunk_ms = (double)(chunk.end - chunk.start);
    if (small && chunk_count > 1 && bytes / (double)chunk_count < SMALL_BYTES && chunk_ms < 365 * DAY_MS)
        g_string_append_printf(advice, " A segmentGranularity of %s would fit better.",
                               granularity_for(bytes / (double)chunk_count / chunk_ms));
    else if (small && count == chunk_count)
        return json_null();
    if (!small || count > chunk_count)
        g_string_append_printf(advice, " About %.0f rows would fill a segment of 500 MB.",
                               rows / bytes * AIM_BYTES);
    return json_string(advice->str);
}

static void add_chunks(json_t *report, const Shard *shards, size_t count) {
    json_t *chunks = json_array(), *segments = NULL;
    size_t chunk_count = 0;
    for (size_t i = 0; i < count; i++) {
        bool starts_chunk = i == 0 || !interval_equal(shards[i].chunk, shards[i - 1].chunk);
        chunk_count += starts_chunk;
        if (chunk_count > CHUNKS_LISTED_AT_MOST)
            continue;
        if (starts_chunk)
            json_array_append_new(chunks,
                                  json_pack("{s:s, s:o}", "interval", interval_format(shards[i].chunk).text,
                                            "segments", segments = json_array()));
        json_array_append_new(segments, json_pack("{s:I, s:I}", "rows", (json_int_t)shards[i].row_count,
                                                  "bytes", (json_int_t)shards[i].size_bytes));
    }
    json_object_update_new(report, json_pack("{s:I, s:I, s:o, s:o}", "segmentsPublished", (json_int_t)count,
                                             "chunkCount", (json_int_t)chunk_count, "chunks", chunks,
                                             "advice", advise(shards, count, chunk_count)));
}

char *report_write(Load *load, const Shard *shards, size_t shard_count) {
    g_autoptr(json_t) report = account_report(&load->account);
    json_t *ignored = json_array();
    for (size_t i = 0; i < load->spec->ignored.count; i++)
        json_array_append_new(ignored, json_string(load->spec->ignored.items[i]));
    json_object_set_new(report, "ignoredKeys", ignored);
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
