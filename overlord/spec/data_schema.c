#include "overlord/spec/data_schema.h"

#include "common/dialect/name.h"
#include "common/dialect/time_spec.h"
#include "overlord/format/format.h"
#include "overlord/spec/columns.h"

static const Key timestamp_keys[] = {{"column"}, {"format"}, {"missingValue"}, {"exact"}, {0}};

static const Key granularity_keys[] = {
    {"type"}, {"segmentGranularity"}, {"queryGranularity"}, {"rollup"}, {"intervals"}, {0},
};

static const Key transform_keys[] = {{"transforms"}, {"filter"}, {0}};

const Key data_schema_keys[] = {
    {"dataSource"},
    {"timestampSpec", KEY_USED, timestamp_keys},
    {"dimensionsSpec", KEY_USED, dimensions_keys},
    {"metricsSpec"},
    {"granularitySpec", KEY_USED, granularity_keys},
    {"transformSpec", KEY_USED, transform_keys},
    {"parser"},
    {"projections", KEY_REFUSED},
    {0},
};

Status name_check(const Field *field, const char *what, const char **out, Error *error) {
    TRY(field_as_string(field, out, error));
    return name_check_text(*out, what, error) == STATUS_OK ? STATUS_OK : field_locate(field, error);
}

static Status parse_timestamp(SpecParser *parser, const Field *field, TimestampSpec *out, Error *error) {
    static const char *const formats[] = {"auto", "iso", "posix", "millis", "micro", "nano"};
    TRY(field_as_object(field, error));
    TRY(keys_check(parser, field, timestamp_keys, error));
    *out = (TimestampSpec){.column = "timestamp", .format_name = "auto"};
    TRY(field_optional_string(field, "column", &out->column, error));
    TRY(field_optional_string(field, "format", &out->format_name, error));
    TRY(field_optional_bool(field, "exact", &out->exact, error));
    Field missing = field_child(field, "missingValue");
    out->has_missing_value = field_present(&missing);
    if (out->has_missing_value)
        TRY(instant_from_json(&missing, NULL, &out->missing_value, error));
    if (g_ascii_strcasecmp(out->format_name, "none") == 0) {
        out->column = NULL;
        return out->has_missing_value && !field_has(field, "column")
                   ? STATUS_OK
                   : field_error(field, error, STATUS_INVALID,
                                 "the format \"none\" takes a missingValue and no column");
    }
    while (out->format < TIME_PATTERN && g_ascii_strcasecmp(out->format_name, formats[out->format]) != 0)
        out->format++;
    if (g_ascii_strcasecmp(out->format_name, "ruby") == 0)
        out->format = TIME_POSIX;
    Field format = field_child(field, "format");
    if (out->format == TIME_PATTERN &&
        time_patterns_compile(out->format_name, parser->arena, &out->patterns, error) != STATUS_OK)
        return field_locate(&format, error);
    return STATUS_OK;
}

static Status parse_granularity(const Field *object, const char *key, Granularity *out, Error *error) {
    Field field = field_child(object, key);
    return field_present(&field) ? granularity_from_json(&field, out, error) : STATUS_OK;
}

static Status parse_granularities(SpecParser *parser, const Field *field, DataSchema *schema, Error *error) {
    static const char *const types[] = {"uniform"};
    TRY(keys_check(parser, field, granularity_keys, error));
    Field type = field_child(field, "type");
    TRY(spec_refuse_any_of(&type, "granularitySpec", (const char *[]){"arbitrary", NULL}, error));
    size_t index;
    if (field_present(&type))
        TRY(field_choose(&type, "granularitySpec", types, &index, error));
    schema->segment_granularity = granularity_of_period((Period){.days = 1}, NULL);
    schema->query_granularity = GRANULARITY_NONE;
    TRY(parse_granularity(field, "segmentGranularity", &schema->segment_granularity, error));
    TRY(parse_granularity(field, "queryGranularity", &schema->query_granularity, error));
    schema->rollup = schema->columns[schema->column_count - 1].kind >= COLUMN_METRIC;
    TRY(field_optional_bool(field, "rollup", &schema->rollup, error));

    Field intervals = field_child(field, "intervals");
    schema->has_intervals =
        field_present(&intervals) && !(json_is_array(intervals.json) && json_array_size(intervals.json) == 0);
    return schema->has_intervals ? intervals_from_json(&intervals, parser->arena, &schema->intervals, error)
                                 : STATUS_OK;
}

static Status parse_transforms(SpecParser *parser, const Field *field, DataSchema *schema, Error *error) {
    static const Key keys[] = {{"type"}, {"name"}, {"expression"}, {0}};
    static const char *const types[] = {"expression"};
    TRY(keys_check(parser, field, transform_keys, error));
    Field list;
    TRY(field_optional_array(field, "transforms", &list, &schema->transform_count, error));
    if (schema->transform_count > INPUT_MAX_COLUMNS)
        return field_error(&list, error, STATUS_LIMIT, "more transforms than the limit of %d",
                           INPUT_MAX_COLUMNS);
    schema->transforms = arena_zeroed(parser->arena, Transform, schema->transform_count);
    Names names = {0};
    for (size_t i = 0; i < schema->transform_count; i++) {
        Field item = field_item(&list, i), type = field_child(&item, "type");
        Transform *transform = &schema->transforms[i];
        size_t index;
        const char *source;
        TRY(keys_check(parser, &item, keys, error));
        TRY(field_choose(&type, "transform", types, &index, error));
        TRY(field_required_string(&item, "name", &transform->name, error));
        TRY(field_required_string(&item, "expression", &source, error));
        TRY(formula_parse(parser, &item, "expression", FORMULA_EXPRESSION, &transform->expression, error));
        if (names_contain(names, transform->name))
            return field_error(&item, error, STATUS_INVALID, "the name \"%.100s\" is used twice",
                               transform->name);
        names_add(parser->arena, &names, transform->name);
    }
    return formula_parse(parser, field, "filter", FORMULA_FILTER, &schema->filter, error);
}

/* Druid prints "all" and "none" as objects, and other named granularities in capitals. */
static json_t *granularity_as_printed(json_t *given) {
    const char *name = given ? json_string_value(given) : "none";
    if (!name)
        return json_incref(given);
    bool is_object = g_ascii_strcasecmp(name, "none") == 0 || g_ascii_strcasecmp(name, "all") == 0;
    g_autofree char *cased = is_object ? g_ascii_strdown(name, -1) : g_ascii_strup(name, -1);
    return is_object ? json_pack("{s:s}", "type", cased) : json_string(cased);
}

json_t *data_schema_origin(const DataSchema *schema, json_t *query_granularity) {
    json_t *aggregators = json_object();
    for (const ColumnSpec *column = schema->columns; column < schema->columns + schema->column_count;
         column++)
        if (column->combiner)
            json_object_set_new(aggregators, column->name,
                                json_pack("{s:s, s:s, s:s}", "type", column->combiner, "name", column->name,
                                          "fieldName", column->name));
    const TimestampSpec *time = &schema->timestamp;
    json_t *origin =
        json_pack("{s:o, s:b, s:o, s:{s:s?, s:s, s:s?}}", "aggregators", aggregators, "rollup",
                  schema->rollup, "queryGranularity", granularity_as_printed(query_granularity),
                  "timestampSpec", "column", time->column, "format", time->format_name, "missingValue",
                  time->has_missing_value ? timestamp_format(time->missing_value, NULL).text : NULL);
    if (schema->sort_order.count)
        json_object_set_new(origin, "sortOrder", json_array());
    for (size_t i = 0; i < schema->sort_order.count; i++)
        json_array_append_new(json_object_get(origin, "sortOrder"), json_string(schema->sort_order.items[i]));
    return origin;
}

static const char *describe_origin(const DataSchema *schema, const Field *granularities, Arena *arena) {
    Field query = field_child(granularities, "queryGranularity");
    g_autoptr(json_t) origin = data_schema_origin(schema, field_present(&query) ? query.json : NULL);
    return json_spell(arena, origin);
}

static void exclude(SpecParser *parser, DataSchema *schema, const char *name) {
    if (name)
        arena_append(parser->arena, schema->exclusions.items, schema->exclusions.count, name);
}

Status data_schema_parse(SpecParser *parser, const Field *schema, const Field *holder, DataSchema *out,
                         Error *error) {
    *out = (DataSchema){0};
    Field datasource = field_child(schema, "dataSource"), timestamp = field_child(holder, "timestampSpec"),
          dimensions = field_child(holder, "dimensionsSpec"), metrics = field_child(schema, "metricsSpec"),
          granularities = field_child(schema, "granularitySpec");
    TRY(name_check(&datasource, "datasource's name", &out->datasource, error));
    TRY(parse_timestamp(parser, &timestamp, &out->timestamp, error));
    arena_append(parser->arena, out->columns, out->column_count,
                 (ColumnSpec){.name = TIME_COLUMN, .kind = COLUMN_TIME, .type = TYPE_LONG});
    TRY(dimensions_parse(parser, &dimensions, out, error));
    TRY(metrics_parse(parser, &metrics, out, error));
    exclude(parser, out, out->timestamp.column);
    for (size_t c = 0; c < out->column_count; c++) {
        exclude(parser, out, out->columns[c].name);
        exclude(parser, out, out->columns[c].field);
        const Formula *expression = out->columns[c].expression;
        for (size_t i = 0; expression && i < expression->inputs.count; i++)
            exclude(parser, out, expression->inputs.items[i]);
    }
    Field transforms = field_child(schema, "transformSpec");
    TRY(parse_transforms(parser, &transforms, out, error));
    TRY(parse_granularities(parser, &granularities, out, error));
    out->origin = describe_origin(out, &granularities, parser->arena);
    return STATUS_OK;
}

DataSchema data_schema_of_times(Arena *arena, const char *datasource) {
    DataSchema schema = {datasource,
                         {TIME_COLUMN, TIME_MILLIS, "millis"},
                         .segment_granularity = granularity_of_period((Period){.days = 1}, NULL),
                         .query_granularity = GRANULARITY_NONE};
    arena_append(arena, schema.columns, schema.column_count,
                 (ColumnSpec){.name = TIME_COLUMN, .kind = COLUMN_TIME, .type = TYPE_LONG});
    return schema;
}

ColumnSpec *data_schema_find(const DataSchema *schema, const char *name) {
    for (size_t c = 0; c < schema->column_count; c++)
        if (strcmp(schema->columns[c].name, name) == 0)
            return &schema->columns[c];
    return NULL;
}

Interval data_schema_chunk(const DataSchema *schema, int64_t time) {
    Intervals holders =
        intervals_touching((Intervals){schema->chunks, schema->chunk_count}, (Interval){time, time + 1});
    return holders.count ? holders.items[0] : granularity_bucket(&schema->segment_granularity, time);
}
