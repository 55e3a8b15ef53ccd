#include "overlord/compact/rewrite.h"

#include "overlord/spec/columns.h"

typedef struct {
    const Shape *shape;
    const Compaction *asked;
    SpecParser parser;
    DataSchema *schema;
    json_t *stored_metrics; /* Druid's aggregators that combine them, by name */
} Rewrite;

static const char *string_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static bool is_stored_metric(const Rewrite *rewrite, const char *name) {
    return !column_is_listed(name) || json_object_get(rewrite->stored_metrics, name);
}

static Status as_stored(const Rewrite *rewrite, const SchemaColumn *column, ColumnKind kind, ColumnSpec *out,
                        Error *error) {
    if (json_object_get(rewrite->shape->inexact, column->name)) {
        error_format(
            error, STATUS_INVALID,
            "the column \"%.100s\" mixes longs and doubles, and has a long beyond 2^53, which a double "
            "would round",
            column->name);
        return error_hint(
            error,
            "Give it a type in dimensionsSpec, with includeAllDimensions. A string keeps every value.");
    }
    *out =
        (ColumnSpec){column->name,
                     kind,
                     column->name,
                     column->type,
                     .lists = LISTS_AS_THEY_ARE,
                     .combiner = string_at(json_object_get(rewrite->stored_metrics, column->name), "type")};
    return STATUS_OK;
}

/* Quoted for an expression, whose escapes are JSON's. */
static const char *identifier(Arena *arena, const char *name) {
    g_autoptr(json_t) string = json_string(name);
    return json_spell(arena, string);
}

/* A spec may repeat the metrics of the first load, whose inputs are gone. Rows that have such a metric keep
 * it. */
static Status prefer_stored(const Rewrite *rewrite, const ColumnSpec *metric, json_t **out, Error *error) {
    json_t *stored = json_object_get(rewrite->stored_metrics, metric->name);
    if (g_strcmp0(string_at(stored, "type"), metric->combiner) != 0)
        return STATUS_OK;
    Arena *arena = rewrite->parser.arena;
    if (!json_object_get(rewrite->shape->partial, metric->name)) {
        *out = stored;
        return STATUS_OK;
    }
    if (metric->filter || metric->expression || metric->sketch.form.kind)
        return error_set(error, STATUS_UNSUPPORTED,
                         "the metric \"%.100s\" is a sketch or has a filter or an expression, and only some "
                         "segments of a chunk hold it already",
                         metric->name);
    const char *either = arena_printf(arena, "nvl(%s, %s)", identifier(arena, metric->name),
                                      metric->field ? identifier(arena, metric->field) : "1");
    *out = json_kept(arena, json_pack("{s:s, s:s, s:s}", "type", metric->combiner, "name", metric->name,
                                      "expression", either));
    return STATUS_OK;
}

static Status list_asked_metrics(Rewrite *rewrite, json_t *list, Error *error) {
    DataSchema asked = {0};
    TRY(metrics_parse(&rewrite->parser, &(Field){rewrite->asked->metrics, .key = "metricsSpec"}, &asked,
                      error));
    for (size_t c = 0; c < asked.column_count; c++) {
        if (asked.columns[c].kind != COLUMN_METRIC)
            continue;
        json_t *metric = json_array_get(rewrite->asked->metrics, json_array_size(list));
        TRY(prefer_stored(rewrite, &asked.columns[c], &metric, error));
        json_array_append(list, metric);
    }
    return STATUS_OK;
}

static Status list_stored_metrics(const Rewrite *rewrite, json_t *list, Error *error) {
    const char *name;
    json_t *metric;
    json_object_foreach(rewrite->stored_metrics, name, metric) {
        if (json_object_get(rewrite->shape->disputed, name)) {
            error_format(error, STATUS_INVALID,
                         "the segments of a chunk disagree on the aggregator of \"%.100s\"", name);
            return error_hint(error, "Choose one in metricsSpec.");
        }
        json_array_append(list, metric);
    }
    return STATUS_OK;
}

/* A dimension that is given by its name alone keeps its type. */
static Status add_asked_dimensions(Rewrite *rewrite, Error *error) {
    DataSchema *schema = rewrite->schema;
    TRY(dimensions_parse(&rewrite->parser, &(Field){rewrite->asked->dimensions, .key = "dimensionsSpec"},
                         schema, error));
    json_t *items = json_object_get(rewrite->asked->dimensions, "dimensions");
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *name = json_string_value(json_array_get(items, i));
        const SchemaColumn *stored = name ? schema_find(rewrite->shape->schema, name) : NULL;
        ColumnSpec *column = stored ? data_schema_find(schema, name) : NULL;
        if (column && column->kind == COLUMN_DIMENSION)
            TRY(as_stored(rewrite, stored, COLUMN_DIMENSION, column, error));
    }
    return STATUS_OK;
}

static Status add_columns(Rewrite *rewrite, Error *error) {
    Arena *arena = rewrite->parser.arena;
    DataSchema *schema = rewrite->schema, metrics = {0};
    bool combines = schema->rollup || rewrite->asked->metrics;
    Field list = {json_kept(arena, json_array()), .key = "metricsSpec"};
    if (combines)
        TRY(rewrite->asked->metrics ? list_asked_metrics(rewrite, list.json, error)
                                    : list_stored_metrics(rewrite, list.json, error));
    TRY(metrics_parse(&rewrite->parser, &list, &metrics, error));
    TRY(add_asked_dimensions(rewrite, error));
    bool keeps_dimensions = schema->discovery != DISCOVER_NOTHING;
    schema->discovery = DISCOVER_NOTHING;

    /* A load has its metrics last. To keep the order of columns, one that a dimension follows passes for
     * another. */
    Schema stored = rewrite->shape->schema;
    size_t first_metric = stored.count;
    while (is_stored_metric(rewrite, stored.columns[first_metric - 1].name))
        first_metric--;
    for (size_t c = 1; c < stored.count; c++) {
        const char *name = stored.columns[c].name;
        bool kept = is_stored_metric(rewrite, name)
                        ? !combines
                        : keeps_dimensions && !names_contain(schema->exclusions, name);
        if (!kept || data_schema_find(schema, name) || data_schema_find(&metrics, name))
            continue;
        ColumnSpec column;
        TRY(as_stored(rewrite, &stored.columns[c], c < first_metric ? COLUMN_DIMENSION : COLUMN_METRIC,
                      &column, error));
        arena_append(arena, schema->columns, schema->column_count, column);
    }
    TRY(metrics_parse(&rewrite->parser, &list, schema, error));
    if (schema->column_count > INPUT_MAX_COLUMNS)
        return error_set(error, STATUS_LIMIT,
                         "the segments of a chunk have more columns than the limit of %d", INPUT_MAX_COLUMNS);
    return STATUS_OK;
}

static void keep_options(const Shape *shape, DataSchema *schema, bool only_bitmaps) {
    for (size_t c = 0; c < shape->schema.count; c++) {
        ColumnSpec *column = data_schema_find(schema, shape->schema.columns[c].name);
        if (!column || column->type != shape->schema.columns[c].type)
            continue;
        ColumnOptions stored = shape->options[c], *options = &column->options;
        options->bitmaps = options->bitmaps ? options->bitmaps : stored.bitmaps;
        if (only_bitmaps)
            continue;
        options->encoding = options->encoding ? options->encoding : stored.encoding;
        options->compression = options->compression ? options->compression : stored.compression;
    }
}

static Names dimensions_among(const DataSchema *schema, json_t *list, Arena *arena) {
    Names names = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        const ColumnSpec *column = name ? data_schema_find(schema, name) : NULL;
        if (column && column->kind <= COLUMN_DIMENSION)
            names_add(arena, &names, name);
    }
    return names;
}

static Partitioning stored_partitioning(const DataSchema *schema, json_t *spec, Arena *arena) {
    const char *type = string_at(spec, "type");
    if (g_strcmp0(type, "hashed") == 0)
        return (Partitioning){
            PARTITION_HASHED, .shard_count = json_integer_value(json_object_get(spec, "numBuckets")),
            .dimensions = dimensions_among(schema, json_object_get(spec, "partitionDimensions"), arena)};
    json_t *single = json_object_get(spec, "dimension");
    Names names = dimensions_among(
        schema, single ? json_kept(arena, json_pack("[O]", single)) : json_object_get(spec, "dimensions"),
        arena);
    return (Partitioning){!names.count ? PARTITION_DYNAMIC
                          : single     ? PARTITION_SINGLE_DIM
                                       : PARTITION_RANGE,
                          .dimensions = names, .takes_lists = true};
}

static Status choose_partitioning(const Rewrite *rewrite, Partitioning *out, Error *error) {
    if (!rewrite->asked->sets_partitions)
        *out = stored_partitioning(rewrite->schema, rewrite->shape->partitioning, rewrite->parser.arena);
    for (size_t i = 0; i < out->dimensions.count; i++) {
        const ColumnSpec *column = data_schema_find(rewrite->schema, out->dimensions.items[i]);
        if (!column || column->kind > COLUMN_DIMENSION)
            return error_set(error, STATUS_INVALID,
                             "\"%.100s\" in partitionsSpec is not a dimension of the segments",
                             out->dimensions.items[i]);
    }
    return STATUS_OK;
}

static const char *describe(const Rewrite *rewrite) {
    json_t *stored = rewrite->shape->origin, *asked = rewrite->asked->query_granularity;
    g_autoptr(json_t) origin =
        data_schema_origin(rewrite->schema, asked ? asked : json_object_get(stored, "queryGranularity"));
    json_object_set(origin, "timestampSpec", json_object_get(stored, "timestampSpec"));
    if (!rewrite->schema->rollup && !rewrite->asked->metrics)
        json_object_set(origin, "rollup", json_object_get(stored, "rollup"));
    return json_spell(rewrite->parser.arena, origin);
}

Status rewrite_spec(const Shape *shape, Arena *arena, TaskSpec *spec, Error *error) {
    DataSchema *schema = &spec->schema, asked = *schema;
    Rewrite rewrite = {shape,
                       spec->details,
                       {arena, .root_keys = dimensions_keys},
                       schema,
                       json_object_get(shape->origin, "aggregators")};
    *schema = data_schema_of_times(arena, asked.datasource);
    schema->filter = asked.filter;
    schema->segment_granularity = asked.segment_granularity;
    schema->query_granularity = asked.query_granularity;
    schema->rollup =
        rewrite.asked->sets_rollup ? asked.rollup : json_is_true(json_object_get(shape->origin, "rollup"));
    TRY(add_columns(&rewrite, error));
    keep_options(shape, schema, rewrite.asked->sets_index);
    if (json_array_size(json_object_get(rewrite.asked->dimensions, "dimensions")) == 0)
        schema->sort_order = dimensions_among(schema, json_object_get(shape->origin, "sortOrder"), arena);
    TRY(choose_partitioning(&rewrite, &spec->tuning.partitioning, error));
    schema->origin = describe(&rewrite);
    spec->drops_existing = true; /* a filter may leave no row */
    return STATUS_OK;
}
