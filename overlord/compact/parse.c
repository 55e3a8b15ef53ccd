/* parse.c: reads the spec of a compact task. */
#include "common/catalog/model/commit.h"
#include "common/dialect/time_spec.h"
#include "overlord/compact/compact.h"
#include "overlord/parsing/formula.h"
#include "overlord/spec/columns.h"

static const Key input_keys[] = {{"type"}, {"interval"}, {"sha256OfSortedSegmentIds", KEY_NO_EFFECT}, {0}};
static const Key io_keys[] = {
    {"type"},
    {"inputSpec", KEY_USED, input_keys},
    {"dropExisting", KEY_NO_EFFECT},
    {"allowNonAlignedInterval", KEY_NO_EFFECT},
    {0},
};
static const Key granularity_keys[] = {{"segmentGranularity"}, {"queryGranularity"}, {"rollup"}, {0}};
static const Key transform_keys[] = {{"filter"}, {"virtualColumns", KEY_REFUSED}, {0}};
static const Key task_keys[] = {
    {"type"},
    {"id"},
    {"dataSource"},
    {"interval"},
    {"segmentGranularity"},
    {"ioConfig", KEY_USED, io_keys},
    {"dimensionsSpec", KEY_USED, dimensions_keys},
    {"metricsSpec"},
    {"transformSpec", KEY_USED, transform_keys},
    {"granularitySpec", KEY_USED, granularity_keys},
    {"tuningConfig", KEY_USED, tuning_keys},
    {"segments", KEY_REFUSED},
    {"projections", KEY_REFUSED},
    {"context", KEY_NO_EFFECT},
    {"groupId", KEY_NO_EFFECT},
    {"resource", KEY_NO_EFFECT},
    {"compactionRunner", KEY_NO_EFFECT},
    {0},
};

static Status parse_interval(SpecParser *parser, const Field *task, Intervals *out, Error *error) {
    static const char *const types[] = {"interval"};
    Field old = field_child(task, "interval"), io = field_child(task, "ioConfig"),
          input = field_child(&io, "inputSpec"), type = field_child(&input, "type"),
          interval = field_child(&input, "interval");
    if (field_present(&old) && field_present(&io))
        return field_error(task, error, STATUS_INVALID, "both interval and ioConfig are set");
    if (field_present(&old))
        return intervals_from_json(&old, parser->arena, out, error);
    TRY(field_as_object(&io, error));
    TRY(keys_check(parser, &io, io_keys, error));
    TRY(spec_refuse_any_of(&type, "inputSpec", (const char *[]){"segments", "minor", NULL}, error));
    size_t index;
    TRY(field_choose(&type, "inputSpec", types, &index, error));
    TRY(keys_check(parser, &input, input_keys, error));
    return intervals_from_json(&interval, parser->arena, out, error);
}

static Status parse_granularities(SpecParser *parser, const Field *task, Compaction *compaction,
                                  DataSchema *schema, Error *error) {
    Field field = field_child(task, "granularitySpec"), old = field_child(task, "segmentGranularity"),
          segment = field_child(&field, "segmentGranularity"),
          query = field_child(&field, "queryGranularity");
    TRY(keys_check(parser, &field, granularity_keys, error));
    if (field_present(&old) && field_present(&segment) && !json_equal(old.json, segment.json))
        return field_error(task, error, STATUS_INVALID,
                           "segmentGranularity differs from granularitySpec.segmentGranularity");
    compaction->sets_segment_granularity = field_present(&old) || field_present(&segment);
    if (compaction->sets_segment_granularity)
        TRY(granularity_from_json(field_present(&old) ? &old : &segment, &schema->segment_granularity,
                                  error));
    schema->query_granularity = GRANULARITY_NONE;
    if (field_present(&query)) {
        compaction->query_granularity = query.json;
        TRY(granularity_from_json(&query, &schema->query_granularity, error));
    }
    compaction->sets_rollup = field_has(&field, "rollup");
    return field_optional_bool(&field, "rollup", &schema->rollup, error);
}

/* Columns are only checked here. What they become depends on the segments of each chunk. */
static Status parse_columns(SpecParser *parser, const Field *task, Compaction *compaction, Error *error) {
    Field dimensions = field_child(task, "dimensionsSpec"), metrics = field_child(task, "metricsSpec");
    compaction->dimensions = field_present(&dimensions) ? dimensions.json : NULL;
    compaction->metrics = field_present(&metrics) ? metrics.json : NULL;
    DataSchema trial = data_schema_of_times(parser->arena, "");
    TRY(dimensions_parse(parser, &dimensions, &trial, error));
    return metrics_parse(parser, &metrics, &trial, error);
}

static Status parse_tuning(SpecParser *parser, const Field *task, Compaction *compaction, Tuning *out,
                           Error *error) {
    static const char *const partition_keys[] = {"partitionsSpec", "maxRowsPerSegment", "targetPartitionSize",
                                                 "numShards", "partitionDimensions"};
    Field tuning = field_child(task, "tuningConfig");
    for (size_t i = 0; i < G_N_ELEMENTS(partition_keys); i++)
        compaction->sets_partitions |= field_has(&tuning, partition_keys[i]);
    compaction->sets_index = field_has(&tuning, "indexSpec");
    return tuning_parse(parser, &tuning, &(DataSchema){.discovery = DISCOVER_STRINGS}, out, error);
}

Status compact_parse(SpecParser *parser, const Field *task, TaskSpec *out, Error *error) {
    parser->root_keys = task_keys;
    TRY(keys_check(parser, task, task_keys, error));
    Compaction *compaction = arena_new(parser->arena, Compaction);
    out->type = TASK_TYPE_COMPACT;
    out->run = compact_run;
    out->details = compaction;
    Field datasource = field_child(task, "dataSource"), transforms = field_child(task, "transformSpec");
    TRY(name_check(&datasource, "datasource's name", &out->schema.datasource, error));
    TRY(parse_interval(parser, task, &compaction->intervals, error));
    TRY(parse_granularities(parser, task, compaction, &out->schema, error));
    TRY(parse_columns(parser, task, compaction, error));
    TRY(keys_check(parser, &transforms, transform_keys, error));
    TRY(formula_parse(parser, &transforms, "filter", FORMULA_FILTER, &out->schema.filter, error));
    return parse_tuning(parser, task, compaction, &out->tuning, error);
}
