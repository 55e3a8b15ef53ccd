#include "coordinator/compaction/config.h"

#include "common/catalog/task.h"
#include "common/dialect/name.h"
#include "common/dialect/time_spec.h"
#include "coordinator/keys.h"

#define DEFAULT_INPUT_BYTES INT64_C(100000000000000)
enum { FINGERPRINT_DIGITS = 8 };

/* What the task gets as it is. */
static const char *const passed_keys[] = {"tuningConfig", "granularitySpec", "dimensionsSpec", "metricsSpec",
                                          "transformSpec"};

static const char *const keys[] = {"type",
                                   "dataSource",
                                   "skipOffsetFromLatest",
                                   "inputSegmentSizeBytes",
                                   "maxRowsPerSegment",
                                   "taskPriority",
                                   "taskContext",
                                   "ioConfig",
                                   "engine",
                                   "tuningConfig",
                                   "granularitySpec",
                                   "dimensionsSpec",
                                   "metricsSpec",
                                   "transformSpec",
                                   NULL};

/* Druid shows every key, and clients send them all back. */
static void drop_nulls(json_t *object) {
    const char *key;
    json_t *value;
    void *rest;
    json_object_foreach_safe(object, rest, key, value) {
        if (json_is_null(value))
            json_object_del(object, key);
    }
}

static Status parse_granularities(const Field *root, CompactionConfig *config, Error *error) {
    Field spec = field_child(root, "granularitySpec"), segment = field_child(&spec, "segmentGranularity"),
          query = field_child(&spec, "queryGranularity");
    if (!field_present(&spec))
        return STATUS_OK;
    TRY(require_known_keys(&spec, (const char *[]){"segmentGranularity", "queryGranularity", "rollup", NULL},
                           error));
    config->sets_granularity = field_present(&segment);
    if (config->sets_granularity)
        TRY(granularity_from_json(&segment, &config->granularity, error));
    if (field_present(&query))
        TRY(granularity_from_json(&query, &(Granularity){0}, error));
    bool rolls_up = false;
    TRY(field_optional_bool(&spec, "rollup", &rolls_up, error));
    config->rewrites = rolls_up || field_present(&query);
    return STATUS_OK;
}

static bool asks_for_rewriting(const json_t *task) {
    const json_t *tuning = json_object_get(task, "tuningConfig");
    const char *partitions =
        json_string_value(json_object_get(json_object_get(tuning, "partitionsSpec"), "type"));
    return json_object_size(json_object_get(task, "dimensionsSpec")) ||
           json_object_get(task, "metricsSpec") || json_object_size(json_object_get(task, "transformSpec")) ||
           json_object_get(tuning, "indexSpec") || (partitions && !g_str_equal(partitions, "dynamic"));
}

static Status make_task(const Field *root, Arena *arena, CompactionConfig *config, Error *error) {
    json_t *task = config->task = json_kept(
        arena, json_pack("{s:s, s:s}", "type", TASK_TYPE_COMPACT, "dataSource", config->datasource));
    for (size_t i = 0; i < G_N_ELEMENTS(passed_keys); i++) {
        Field part = field_child(root, passed_keys[i]);
        size_t count;
        if (!field_present(&part))
            continue;
        TRY(g_str_equal(part.key, "metricsSpec") ? field_as_array(&part, &count, error)
                                                 : field_as_object(&part, error));
        drop_nulls(part.json);
        json_object_set_new(task, part.key, json_deep_copy(part.json));
    }
    int64_t rows = 0;
    TRY(field_optional_long(root, "maxRowsPerSegment", 1, INT32_MAX, &rows, error));
    g_autoptr(json_t) sized = json_pack("{s:{s:s, s:I}}", "partitionsSpec", "type", "dynamic",
                                        "maxRowsPerSegment", (json_int_t)rows);
    if (rows && json_object_update_missing(json_object_get(task, "tuningConfig"), sized) != 0)
        json_object_set(task, "tuningConfig", sized);
    config->rewrites |= asks_for_rewriting(task);
    /* Left to itself, a task rolls up again what was loaded with rollup, which changes COUNT(*). */
    g_autoptr(json_t) as_it_is = json_pack("{s:b}", "rollup", false);
    if (json_object_update_missing(json_object_get(task, "granularitySpec"), as_it_is) != 0)
        json_object_set(task, "granularitySpec", as_it_is);
    g_autofree char *text = json_dumps(task, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    config->fingerprint = arena_printf(arena, "_auto-%.*s", FINGERPRINT_DIGITS, digest);
    return STATUS_OK;
}

Status compaction_config_parse(json_t *json, Arena *arena, CompactionConfig *out, Error *error) {
    CompactionConfig config = {.normal = json_kept(arena, json_deep_copy(json))};
    Field root = {config.normal};
    TRY(require_known_keys(&root, keys, error));
    drop_nulls(config.normal);
    g_autoptr(json_t) defaults = json_pack("{s:i, s:I, s:s}", "taskPriority", 25, "inputSegmentSizeBytes",
                                           (json_int_t)DEFAULT_INPUT_BYTES, "skipOffsetFromLatest", "P1D");
    json_object_update_missing(config.normal, defaults);
    TRY(field_required_string(&root, "dataSource", &config.datasource, error));
    TRY(name_check_text(config.datasource, "datasource's name", error));
    Field offset = field_child(&root, "skipOffsetFromLatest"), engine = field_child(&root, "engine");
    TRY(period_from_json(&offset, &config.skip_offset, error));
    TRY(field_optional_long(&root, "inputSegmentSizeBytes", 1, INT64_MAX, &config.most_input_bytes, error));
    size_t index;
    static const char *const engines[] = {"native", "msq"}; /* Here they are one. */
    if (field_present(&engine))
        TRY(field_choose(&engine, "engine", engines, &index, error));
    TRY(parse_granularities(&root, &config, error));
    TRY(make_task(&root, arena, &config, error));
    *out = config;
    return STATUS_OK;
}

json_t *compaction_slots_json(json_t *stored) {
    json_t *slots =
        json_pack("{s:f, s:i}", "compactionTaskSlotRatio", 0.1, "maxCompactionTaskSlots", INT32_MAX);
    if (stored)
        json_object_update(slots, stored);
    return slots;
}

size_t compaction_slot_count(json_t *stored, uint64_t task_slots) {
    g_autoptr(json_t) slots = compaction_slots_json(stored);
    double share = json_number_value(json_object_get(slots, "compactionTaskSlotRatio")) * (double)task_slots;
    return (size_t)MAX(MIN(share, json_number_value(json_object_get(slots, "maxCompactionTaskSlots"))), 1);
}
