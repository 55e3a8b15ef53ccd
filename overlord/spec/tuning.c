#include "overlord/spec/tuning.h"

#include "overlord/spec/columns.h"

static const Key index_keys[] = {
    {"encoding"},
    {"compression"},
    {"dimensionCompression"},
    {"metricCompression"},
    {"longEncoding"},
    {"stringDictionaryEncoding"},
    {"bitmap", KEY_NO_EFFECT},
    {"complexMetricCompression", KEY_NO_EFFECT},
    {"jsonCompression", KEY_NO_EFFECT},
    {"autoColumnFormatSpec", KEY_NO_EFFECT},
    {"segmentLoader", KEY_NO_EFFECT},
    {0},
};

static const Key partition_keys[] = {
    {"type"},
    {"maxRowsPerSegment"},
    {"targetRowsPerSegment"},
    {"targetPartitionSize"},
    {"maxPartitionSize"},
    {"numShards"},
    {"partitionDimension"},
    {"partitionDimensions"},
    {"partitionFunction"},
    {"assumeGrouped", KEY_NO_EFFECT},
    {"maxTotalRows", KEY_NO_EFFECT},
    {0},
};

const Key tuning_keys[] = {
    {"type"},
    {"partitionsSpec", KEY_USED, partition_keys},
    {"indexSpec", KEY_USED, index_keys},
    {"maxRowsPerSegment"},
    {"targetPartitionSize"},
    {"numShards"},
    {"partitionDimensions"},
    {"forceGuaranteedRollup"},
    {"maxParseExceptions"},
    {"maxSavedParseExceptions"},
    {"reportParseExceptions"},
    {"ignoreInvalidRows"},
    {"shardSpecs", KEY_REFUSED},
    {"allowedHadoopPrefix", KEY_NO_EFFECT},
    {"appendableIndexSpec", KEY_NO_EFFECT},
    {"awaitSegmentAvailabilityTimeoutMillis", KEY_NO_EFFECT},
    {"buildV9Directly", KEY_NO_EFFECT},
    {"chatHandlerNumRetries", KEY_NO_EFFECT},
    {"chatHandlerTimeout", KEY_NO_EFFECT},
    {"cleanupOnFailure", KEY_NO_EFFECT},
    {"combineText", KEY_NO_EFFECT},
    {"forceExtendableShardSpecs", KEY_NO_EFFECT},
    {"indexSpecForIntermediatePersists", KEY_NO_EFFECT},
    {"jobProperties", KEY_NO_EFFECT},
    {"leaveIntermediate", KEY_NO_EFFECT},
    {"logParseExceptions", KEY_NO_EFFECT},
    {"maxAllowedLockCount", KEY_NO_EFFECT},
    {"maxBytesInMemory", KEY_NO_EFFECT},
    {"maxColumnsToMerge", KEY_NO_EFFECT},
    {"maxNumConcurrentSubTasks", KEY_NO_EFFECT},
    {"maxNumSegmentsToMerge", KEY_NO_EFFECT},
    {"maxNumSubTasks", KEY_NO_EFFECT},
    {"maxPendingPersists", KEY_NO_EFFECT},
    {"maxRetry", KEY_NO_EFFECT},
    {"maxRowsInMemory", KEY_NO_EFFECT},
    {"maxTotalRows", KEY_NO_EFFECT},
    {"numBackgroundPersistThreads", KEY_NO_EFFECT},
    {"numPersistThreads", KEY_NO_EFFECT},
    {"overwriteFiles", KEY_NO_EFFECT},
    {"publishTimeout", KEY_NO_EFFECT},
    {"pushTimeout", KEY_NO_EFFECT},
    {"rowFlushBoundary", KEY_NO_EFFECT},
    {"segmentWriteOutMediumFactory", KEY_NO_EFFECT},
    {"skipBytesInMemoryOverheadCheck", KEY_NO_EFFECT},
    {"splitHintSpec", KEY_NO_EFFECT},
    {"taskStatusCheckPeriodMs", KEY_NO_EFFECT},
    {"totalNumMergeTasks", KEY_NO_EFFECT},
    {"useCombiner", KEY_NO_EFFECT},
    {"useExplicitVersion", KEY_NO_EFFECT},
    {"useYarnRMJobStatusFallback", KEY_NO_EFFECT},
    {"version", KEY_NO_EFFECT},
    {"workingPath", KEY_NO_EFFECT},
    {0},
};

/* Druid's older specs say -1 for "not set". */
static Status parse_count(const Field *object, const char *key, int64_t max, int64_t *out, Error *error) {
    int64_t count = -1;
    TRY(field_optional_long(object, key, -1, max, &count, error));
    Field field = field_child(object, key);
    if (count == 0)
        return field_mismatch(&field, "a positive number", error);
    *out = count > 0 ? count : *out;
    return STATUS_OK;
}

/* `field` is the partitionsSpec, or the tuningConfig, in which older specs have the same keys. */
static Status parse_sizes(SpecParser *parser, const Field *field, Partitioning *out, Error *error) {
    int64_t most = 0, target = 0;
    TRY(parse_count(field, "maxPartitionSize", INT64_MAX, &most, error));
    TRY(parse_count(field, "maxRowsPerSegment", INT64_MAX, &most, error));
    TRY(parse_count(field, "targetPartitionSize", INT64_MAX, &target, error));
    TRY(parse_count(field, "targetRowsPerSegment", INT64_MAX, &target, error));
    TRY(parse_count(field, "numShards", TASK_MAX_SEGMENTS, &out->shard_count, error));
    if (target && out->shard_count)
        return field_error(field, error, STATUS_INVALID, "both numShards and a target size are set");
    if (most || target)
        out->segment_rows = most && target ? MIN(most, target) : MAX(most, target);
    if (field_has(field, "partitionDimensions"))
        TRY(spec_names(parser, field, "partitionDimensions", &out->dimensions, error));
    if (!field_has(field, "partitionDimension"))
        return STATUS_OK;
    out->dimensions = (Names){arena_new(parser->arena, const char *), 1};
    return field_required_string(field, "partitionDimension", out->dimensions.items, error);
}

static Status check_partition_dimensions(const Field *field, const DataSchema *schema,
                                         const Partitioning *partitioning, Error *error) {
    Names names = partitioning->dimensions;
    if (partitioning->kind == PARTITION_DYNAMIC && (names.count || partitioning->shard_count))
        return field_error(field, error, STATUS_INVALID,
                           "dynamic partitions take neither numShards nor partitionDimensions");
    if (partitioning->kind >= PARTITION_SINGLE_DIM && partitioning->shard_count)
        return field_error(field, error, STATUS_INVALID, "only hashed partitions take numShards");
    if (partitioning->kind >= PARTITION_SINGLE_DIM && names.count == 0)
        return field_error(field, error, STATUS_INVALID, "missing the dimensions to partition by");
    if (partitioning->kind == PARTITION_SINGLE_DIM && names.count > 1)
        return field_error(field, error, STATUS_INVALID, "single_dim partitions take one dimension");
    for (size_t i = 0; i < names.count; i++) {
        bool found = schema->discovery && !names_contain(schema->exclusions, names.items[i]);
        for (size_t c = 0; c < schema->column_count; c++)
            found |= schema->columns[c].kind == COLUMN_DIMENSION &&
                     strcmp(schema->columns[c].name, names.items[i]) == 0;
        if (!found)
            return field_error(field, error, STATUS_INVALID, "\"%.100s\" is not a dimension", names.items[i]);
    }
    return STATUS_OK;
}

static Status parse_partitioning(SpecParser *parser, const Field *tuning, const DataSchema *schema,
                                 Partitioning *out, Error *error) {
    static const char *const kinds[] = {"dynamic", "hashed", "single_dim", "range", "dimension"};
    static const char *const functions[] = {"murmur3_32_abs"};
    Field field = field_child(tuning, "partitionsSpec"), type = field_child(&field, "type"),
          function = field_child(&field, "partitionFunction");
    TRY(keys_check(parser, &field, partition_keys, error));
    TRY(parse_sizes(parser, tuning, out, error));
    TRY(parse_sizes(parser, &field, out, error));
    bool perfect = false;
    TRY(field_optional_bool(tuning, "forceGuaranteedRollup", &perfect, error));
    size_t index = perfect || out->shard_count || out->dimensions.count ? PARTITION_HASHED : out->kind;
    if (field_present(&type))
        TRY(field_choose(&type, "kind of partitions", kinds, &index, error));
    out->kind = index > PARTITION_RANGE ? PARTITION_SINGLE_DIM : index;
    if (field_present(&function))
        TRY(field_choose(&function, "partition function", functions, &index, error));
    return check_partition_dimensions(field_present(&field) ? &field : tuning, schema, out, error);
}

static Status parse_compression(const Field *index, const char *key, Compression *out, Error *error) {
    const char *name = "auto";
    TRY(field_optional_string(index, key, &name, error));
    Field field = field_child(index, key);
    TRY(spec_refuse_any_of(&field, "compression", (const char *[]){"lzf", "LZF", NULL}, error));
    name = g_ascii_strcasecmp(name, "uncompressed") == 0 ? "none" : name;
    return compression_parse(name, out, error) == STATUS_OK ? STATUS_OK : field_locate(&field, error);
}

static Status parse_index_spec(SpecParser *parser, const Field *field, IndexSpec *out, Error *error) {
    typedef struct {
        const char *name;
        Encoding encoding;
    } Choice;
    static const Choice longs[] = {{"auto", ENCODING_AUTO}, {"longs", ENCODING_PLAIN}};
    static const Choice strings[] = {{"utf8", ENCODING_DICTIONARY}, {"frontCoded", ENCODING_PREFIX}};
    static const Key string_keys[] = {
        {"type"}, {"bucketSize", KEY_NO_EFFECT}, {"formatVersion", KEY_NO_EFFECT}, {0}};
    TRY(keys_check(parser, field, index_keys, error));
    TRY(column_options_parse(field, &out->all, error));
    TRY(parse_compression(field, "dimensionCompression", &out->dimension_compression, error));
    TRY(parse_compression(field, "metricCompression", &out->metric_compression, error));
    Field long_choice = field_child(field, "longEncoding"),
          string_choice = field_child(field, "stringDictionaryEncoding"),
          string_type = field_child(&string_choice, "type");
    size_t index;
    if (field_present(&long_choice)) {
        TRY(field_choose(&long_choice, "longEncoding", longs, &index, error));
        out->long_encoding = longs[index].encoding;
    }
    if (field_present(&string_choice)) {
        TRY(keys_check(parser, &string_choice, string_keys, error));
        TRY(field_choose(&string_type, "stringDictionaryEncoding", strings, &index, error));
        out->string_encoding = strings[index].encoding;
    }
    return STATUS_OK;
}

ColumnOptions index_spec_options(const IndexSpec *index, const ColumnSpec *column, ValueType type) {
    ColumnOptions options = column->options;
    if (!options.encoding)
        options.encoding = type == TYPE_LONG     ? index->long_encoding
                           : type == TYPE_STRING ? index->string_encoding
                                                 : ENCODING_AUTO;
    if (!options.encoding && encoding_suits(index->all.encoding, type))
        options.encoding = index->all.encoding;
    if (!options.compression)
        options.compression =
            column->kind == COLUMN_DIMENSION ? index->dimension_compression : index->metric_compression;
    if (!options.compression)
        options.compression = index->all.compression;
    if (column->kind != COLUMN_DIMENSION)
        options.bitmaps = BITMAPS_NO;
    return options;
}

Status tuning_parse(SpecParser *parser, const Field *field, const DataSchema *schema, Tuning *out,
                    Error *error) {
    TRY(keys_check(parser, field, tuning_keys, error));
    out->partitioning.segment_rows = DEFAULT_SEGMENT_ROWS;
    TRY(parse_partitioning(parser, field, schema, &out->partitioning, error));
    Field index = field_child(field, "indexSpec");
    TRY(parse_index_spec(parser, &index, &out->index, error));

    bool lenient = false, strict = false;
    TRY(field_optional_bool(field, "ignoreInvalidRows", &lenient, error));
    TRY(field_optional_bool(field, "reportParseExceptions", &strict, error));
    int64_t most = lenient ? -1 : 0;
    TRY(field_optional_long(field, "maxParseExceptions", -1, INT64_MAX, &most, error));
    out->max_rejected_rows = strict ? 0 : most < 0 ? INT64_MAX : most;
    /* Druid's console writes 0 here, which must not hide what was lost. */
    int64_t saved = 0;
    TRY(field_optional_long(field, "maxSavedParseExceptions", 0, INT64_MAX, &saved, error));
    out->max_reported_rejects = saved ? MIN(saved, 1000) : 100;
    return STATUS_OK;
}
