#include "overlord/spec/data_schema.h"

#include "common/dialect/time_spec.h"
#include "overlord/spec/columns.h"

enum { NAME_MAX_BYTES = 255 };

static const Key timestamp_keys[] = {{"column"}, {"format"}, {"missingValue"}, {0}};

static const Key granularity_keys[] = {
    {"type"}, {"segmentGranularity"}, {"queryGranularity"}, {"rollup"}, {"intervals"}, {0},
};

const Key data_schema_keys[] = {
    {"dataSource"},
    {"timestampSpec", KEY_USED, timestamp_keys},
    {"dimensionsSpec", KEY_USED, dimensions_keys},
    {"metricsSpec"},
    {"granularitySpec", KEY_USED, granularity_keys},
    {"transformSpec", KEY_REFUSED},
    {"parser"},
    {"projections", KEY_REFUSED},
    {0},
};

Status name_check(const Field *field, const char *what, const char **out, Error *error) {
    TRY(field_as_string(field, out, error));
    const char *name = *out;
    bool valid = *name && *name != '.' && strlen(name) <= NAME_MAX_BYTES && !strchr(name, '/');
    for (const char *at = name; valid && *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        valid = c == ' ' || !(g_unichar_iscntrl(c) || g_unichar_isspace(c));
    }
    if (valid)
        return STATUS_OK;
    field_format_error(field, error, STATUS_INVALID, "the %s is not valid", what);
    return error_hint(error,
                      "It must have 1 to %d bytes, no slash or control character, and no dot at its start.",
                      NAME_MAX_BYTES);
}

static Status parse_timestamp(SpecParser *parser, const Field *field, TimestampSpec *out, Error *error) {
    static const char *const formats[] = {"auto", "iso", "posix", "millis", "micro", "nano"};
    TRY(field_as_object(field, error));
    TRY(keys_check(parser, field, timestamp_keys, error));
    *out = (TimestampSpec){.column = "timestamp", .format_name = "auto"};
    TRY(field_optional_string(field, "column", &out->column, error));
    TRY(field_optional_string(field, "format", &out->format_name, error));
    while (out->format < TIME_PATTERN && g_ascii_strcasecmp(out->format_name, formats[out->format]) != 0)
        out->format++;
    if (g_ascii_strcasecmp(out->format_name, "ruby") == 0)
        out->format = TIME_POSIX;
    Field format = field_child(field, "format");
    if (out->format == TIME_PATTERN && time_pattern_compile(text_of(out->format_name), NULL, parser->arena,
                                                            &out->pattern, error) != STATUS_OK)
        return field_locate(&format, error);
    Field missing = field_child(field, "missingValue");
    out->has_missing_value = field_present(&missing);
    return out->has_missing_value ? instant_from_json(&missing, NULL, &out->missing_value, error) : STATUS_OK;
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
    }
    return parse_granularities(parser, &granularities, out, error);
}
