/* metrics.c: reads a metricsSpec. */
#include "overlord/spec/columns.h"

/* A row's own value of each of these is the aggregate of that one row, so rollup combines values. */
static const struct {
    const char *name;
    ValueType type;
    const char *aggregate;
    const char *time_aggregate; /* for those that pick by time */
} metric_types[] = {
    {"count", TYPE_LONG, "sum"},
    {"longSum", TYPE_LONG, "sum"},
    {"longMin", TYPE_LONG, "min"},
    {"longMax", TYPE_LONG, "max"},
    {"longAny", TYPE_LONG, "any"},
    {"longFirst", TYPE_LONG, "earliest", "min"},
    {"longLast", TYPE_LONG, "latest", "max"},
    {"floatSum", TYPE_FLOAT, "sum"},
    {"floatMin", TYPE_FLOAT, "min"},
    {"floatMax", TYPE_FLOAT, "max"},
    {"floatAny", TYPE_FLOAT, "any"},
    {"floatFirst", TYPE_FLOAT, "earliest", "min"},
    {"floatLast", TYPE_FLOAT, "latest", "max"},
    {"doubleSum", TYPE_DOUBLE, "sum"},
    {"doubleMin", TYPE_DOUBLE, "min"},
    {"doubleMax", TYPE_DOUBLE, "max"},
    {"doubleAny", TYPE_DOUBLE, "any"},
    {"doubleFirst", TYPE_DOUBLE, "earliest", "min"},
    {"doubleLast", TYPE_DOUBLE, "latest", "max"},
    {"stringAny", TYPE_STRING, "any"},
    {"stringFirst", TYPE_STRING, "earliest", "min"},
    {"stringLast", TYPE_STRING, "latest", "max"},
};

static Status parse_sketch(SpecParser *parser, const Field *field, ColumnSpec column, DataSchema *schema,
                           Error *error) {
    static const Key keys[] = {
        {"type"},
        {"name"},
        {"fieldName"},
        {"fields"},
        {"fieldNames"},
        {"byRow"},
        {"lgK"},
        {"size"},
        {"k"},
        {"isInputHyperUnique"},
        {"isInputThetaSketch"},
        {"compression"},
        {"tgtHllType", KEY_NO_EFFECT},
        {"stringEncoding", KEY_NO_EFFECT},
        {"maxStreamLength", KEY_NO_EFFECT},
        {"round", KEY_NO_EFFECT},
        {"shouldFinalize", KEY_NO_EFFECT},
        {"errorBoundsStdDev", KEY_NO_EFFECT},
        {0},
    };
    TRY(keys_check(parser, field, keys, error));
    TRY(sketch_spec_from_json(field, &column.sketch, error));
    column.type = TYPE_BYTES;
    column.aggregate = "sketch";
    column.combiner = column.sketch.combiner;
    if (!column.name)
        TRY(field_required_string(field, "name", &column.name, error));
    column.field = column.name;
    if (column.sketch.has_fields)
        TRY(formula_parse(parser, field, NULL, FORMULA_CARDINALITY, &column.expression, error));
    else
        TRY(field_required_string(field, "fieldName", &column.field, error));
    TRY(column_options_parse(field, &column.options, error));
    return column_add(parser, field, column, schema, error);
}

/* Reindexing finds the time that an earlier load stored; otherwise it is the row's own. */
static Status add_pick_time(SpecParser *parser, const Field *field, const ColumnSpec *metric,
                            const char *aggregate, DataSchema *schema, Error *error) {
    ColumnSpec time = {.name = arena_printf(parser->arena, PICK_TIME_PREFIX "%s", metric->name),
                       .kind = COLUMN_PICK_TIME,
                       .field = arena_printf(parser->arena, PICK_TIME_PREFIX "%s", metric->field),
                       .type = TYPE_LONG,
                       .aggregate = aggregate,
                       .filter = metric->filter};
    const char *time_column = TIME_COLUMN;
    TRY(field_optional_string(field, "timeColumn", &time_column, error));
    if (strcmp(time_column, TIME_COLUMN) != 0)
        time.field = time_column;
    return column_add(parser, field, time, schema, error);
}

/* `column` has the name and the filter of a filtered aggregator around it, if there is one. */
static Status parse_metric(SpecParser *parser, const Field *field, ColumnSpec column, DataSchema *schema,
                           Error *error) {
    static const Key keys[] = {
        {"type"},
        {"name"},
        {"fieldName"},
        {"expression"},
        {"timeColumn"},
        {"encoding"},
        {"compression"},
        {"maxStringBytes", KEY_NO_EFFECT},
        {"aggregateMultipleValues", KEY_NO_EFFECT},
        {0},
    };
    static const char *const lacking[] = {"arrayOfDoublesSketch",
                                          "approxHistogram",
                                          "fixedBucketsHistogram",
                                          "momentSketch",
                                          "tDigestSketch",
                                          "variance",
                                          "doubleMean",
                                          "javascript",
                                          "expression",
                                          "bloom",
                                          NULL};
    TRY(field_as_object(field, error));
    if (sketch_spec_is(field))
        return parse_sketch(parser, field, column, schema, error);
    Field type = field_child(field, "type");
    TRY(spec_refuse_any_of(&type, "metric", lacking, error));
    size_t index;
    TRY(field_choose(&type, "metric", metric_types, &index, error));
    TRY(keys_check(parser, field, keys, error));
    bool counts = strcmp(metric_types[index].name, "count") == 0;
    column.type = metric_types[index].type;
    column.aggregate = metric_types[index].aggregate;
    column.combiner = counts ? "longSum" : metric_types[index].name;
    if (!column.name)
        TRY(field_required_string(field, "name", &column.name, error));
    TRY(formula_parse(parser, field, "expression", FORMULA_EXPRESSION, &column.expression, error));
    Field input = field_child(field, "fieldName");
    if (column.expression && (counts || field_present(&input)))
        return field_error(field, error, STATUS_INVALID, "the metric cannot have an expression as well");
    if (column.expression)
        column.field = column.name;
    else if (counts)
        spec_ignore(parser, &input);
    else
        TRY(field_as_string(&input, &column.field, error));
    TRY(column_options_parse(field, &column.options, error));
    TRY(column_add(parser, field, column, schema, error));
    const char *time_aggregate = metric_types[index].time_aggregate;
    return time_aggregate ? add_pick_time(parser, field, &column, time_aggregate, schema, error) : STATUS_OK;
}

Status metrics_parse(SpecParser *parser, const Field *field, DataSchema *schema, Error *error) {
    static const Key filtered_keys[] = {{"type"}, {"name"}, {"filter"}, {"aggregator"}, {0}};
    size_t count = 0;
    if (field_present(field))
        TRY(field_as_array(field, &count, error));
    for (size_t i = 0; i < count; i++) {
        Field item = field_item(field, i);
        Field inner = field_child(&item, "aggregator");
        ColumnSpec column = {.kind = COLUMN_METRIC, .lists = LISTS_REFUSED};
        if (g_strcmp0(json_string_value(json_object_get(item.json, "type")), "filtered") == 0) {
            TRY(keys_check(parser, &item, filtered_keys, error));
            TRY(field_optional_string(&item, "name", &column.name, error));
            TRY(formula_parse(parser, &item, "filter", FORMULA_FILTER, &column.filter, error));
            if (!column.filter)
                return field_error(&item, error, STATUS_INVALID, "missing the filter");
        }
        TRY(parse_metric(parser, column.filter ? &inner : &item, column, schema, error));
    }
    return STATUS_OK;
}
