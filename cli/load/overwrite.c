#include "cli/load/overwrite.h"

#include "cli/client/query.h"
#include "cli/output/terminal.h"
#include "common/dialect/time_spec.h"

/* Up to so many days may as well each be a chunk. */
enum { FEW_DAYS = 62 };

Status datasource_exists(Client *client, const char *name, bool *exists, Error *error) {
    g_autoptr(json_t) names = NULL;
    TRY(client_get(client, "/druid/v2/datasources", &names, error));
    *exists = false;
    for (size_t i = 0; i < json_array_size(names); i++)
        *exists |= g_strcmp0(json_string_value(json_array_get(names, i)), name) == 0;
    return STATUS_OK;
}

Status overwrite_count_rows(Client *client, const json_t *task, json_t *intervals, int64_t *count,
                            Error *error) {
    g_autoptr(json_t) query =
        json_pack("{s:s, s:s, s:O, s:s, s:[{s:s, s:s}]}", "queryType", "timeseries", "dataSource",
                  task_datasource(task), "intervals", intervals, "granularity", "all", "aggregations", "type",
                  "count", "name", "rows");
    g_autoptr(json_t) answer = NULL;
    TRY(client_post(client, "/druid/v2", query, &answer, error));
    *count = member_long(json_object_get(json_array_get(answer, 0), "result"), "rows");
    return STATUS_OK;
}

static Status parse_intervals(json_t *intervals, Arena *arena, Intervals *out, Error *error) {
    return intervals_from_json(&(Field){intervals}, arena, out, error);
}

Status overwrite_refuse(Client *client, const json_t *task, json_t *intervals, const char *zone_name,
                        Error *error) {
    int64_t count = 0;
    if (json_array_size(intervals))
        TRY(overwrite_count_rows(client, task, intervals, &count, error));
    if (count == 0)
        return STATUS_OK;
    g_auto(Arena) arena = {0};
    Intervals spans;
    TRY(parse_intervals(intervals, &arena, &spans, error));
    TimeZone *zone = NULL;
    if (zone_name)
        TRY(zone_find(text_of(zone_name), &zone, error));
    TimestampText first = timestamp_format(spans.items[0].start, zone);
    TimestampText last = timestamp_format(spans.items[spans.count - 1].end - 1, zone);
    error_format(error, STATUS_CONFLICT, "%s already has %s at the times of this input, from %.10s to %.10s",
                 task_datasource(task), spell_count(&arena, count, "row"), first.text, last.text);
    return error_hint(
        error, "Use --replace to replace them, --append to add to them, or --datasource for another name.");
}

/* A task that is running has rows that cannot be counted yet. */
static Status may_have_rows(Client *client, const json_t *task, json_t *intervals, bool *out, Error *error) {
    g_autoptr(json_t) running = NULL;
    TRY(query_rows(client, "SELECT 1 FROM sys.tasks WHERE datasource = ? AND status = 'RUNNING'",
                   task_datasource(task), &running, error));
    int64_t count;
    TRY(overwrite_count_rows(client, task, intervals, &count, error));
    *out = count > 0 || json_array_size(running) > 0;
    return STATUS_OK;
}

static Status refuse_declared_chunks(const json_t *task, const json_t *chunk, const json_t *unit,
                                     Error *error) {
    error_format(
        error, STATUS_CONFLICT,
        "%s is declared with chunks that are replaced whole, and they have or await rows of other days",
        task_datasource(task));
    if (!json_is_string(chunk) || !json_is_string(unit)) /* --granularity takes a name, in the load's zone */
        return error_hint(error, "Use REPLACE in SQL.");
    return error_hint(error, "Add --granularity %s to replace those rows too.", json_string_value(chunk));
}

static Status spare_other_days(Client *client, const json_t *answer, ChunkOrigin origin, Error *error) {
    json_t *task = json_object_get(answer, "spec"), *unit = json_object_get(answer, "replaceBy");
    json_t *granularities = json_object_get(task_part(task, "dataSchema"), "granularitySpec");
    json_t *chunk = json_object_get(granularities, "segmentGranularity");
    json_t *others = json_object_get(answer, "otherIntervals");
    if (json_array_size(others) == 0)
        return STATUS_OK;
    g_auto(Arena) arena = {0};
    Intervals days;
    TRY(parse_intervals(json_object_get(answer, "intervals"), &arena, &days, error));
    int64_t day_count = 0;
    for (size_t i = 0; i < days.count; i++)
        day_count += (days.items[i].end - days.items[i].start) / DAY_MS;
    bool needs_days = origin == CHUNKS_SUGGESTED && day_count <= FEW_DAYS;
    if (!needs_days)
        TRY(may_have_rows(client, task, others, &needs_days, error));
    if (needs_days && origin == CHUNKS_DECLARED)
        return refuse_declared_chunks(task, chunk, unit, error);
    if (needs_days)
        json_object_set(granularities, "segmentGranularity", unit);
    return STATUS_OK;
}

Status overwrite_arrange(Client *client, json_t *answer, ChunkOrigin origin, Error *error) {
    json_t *task = json_object_get(answer, "spec"), *intervals = json_object_get(answer, "intervals");
    if (json_array_size(intervals) == 0)
        return STATUS_OK;
    json_t *granularities = json_object_get(task_part(task, "dataSchema"), "granularitySpec");
    if (origin == CHUNKS_GIVEN)
        json_object_set(granularities, "segmentGranularity", json_object_get(answer, "replaceBy"));
    else
        TRY(spare_other_days(client, answer, origin, error));
    json_object_set(granularities, "intervals", intervals);
    json_object_update_new(task_part(task, "ioConfig"),
                           json_pack("{s:b, s:b}", "appendToExisting", false, "dropExisting", true));
    return STATUS_OK;
}
