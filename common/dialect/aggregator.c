#include "common/dialect/aggregator.h"

#include "common/dialect/expression.h"
#include "common/dialect/filter.h"

typedef struct AggregatorType AggregatorType;

typedef struct {
    Builder *builder;
    const Field *spec;
    const Scope *scope;
    const AggregatorType *type;
} Reading;

struct AggregatorType {
    const char *name;
    Status (*read)(const Reading *reading, Aggregator *out, Error *error); /* NULL for one that Henge lacks */
    const char *function;
    ValueType type; /* of both its input and its result */
};

static Status read_input(const Reading *reading, const Expr **out, Error *error) {
    Field source = field_child(reading->spec, "expression");
    if (field_present(&source) && field_has(reading->spec, "fieldName"))
        return field_error(reading->spec, error, STATUS_INVALID,
                           "the aggregator has both \"fieldName\" and \"expression\"");
    if (field_present(&source))
        TRY(expression_from_json(reading->builder, &source, reading->scope, out, error));
    else
        TRY(column_from_json(reading->spec, "fieldName", reading->scope, out, error));
    *out = expr_cast(reading->builder, *out, reading->type->type);
    return STATUS_OK;
}

static Status of_rows(const Reading *reading, Aggregator *out, Error *error G_GNUC_UNUSED) {
    out->call = aggregate_call(reading->builder, reading->type->function, NULL, 0, out->name);
    return STATUS_OK;
}

static Status of_values(const Reading *reading, Aggregator *out, Error *error) {
    const Expr *input;
    TRY(read_input(reading, &input, error));
    out->call = aggregate_call(reading->builder, reading->type->function, &input, 1, out->name);
    return STATUS_OK;
}

/* As in Druid, each value of a multi-value row counts. A sum or an extreme can take those of the row first.
 */
static Status of_all_values(const Reading *reading, Aggregator *out, Error *error) {
    Builder *builder = reading->builder;
    const char *function = reading->type->function;
    const Expr *input;
    TRY(read_input(reading, &input, error));
    if (input->list_source)
        input = expr_call(builder, arena_printf(builder->arena, "list_%s", function), input);
    out->call = aggregate_call(builder, function, &input, 1, out->name);
    return STATUS_OK;
}

/* As in Druid, a multi-value row is kept as the text of its values. */
static const Expr *single_value(Builder *builder, const Expr *input) {
    return input->list_source && input->type == TYPE_STRING ? expr_call(builder, "list_as_plain_text", input)
                                                            : input;
}

static Status any_value(const Reading *reading, Aggregator *out, Error *error) {
    const Expr *input;
    bool whole_row = true;
    TRY(read_input(reading, &input, error));
    TRY(field_optional_bool(reading->spec, "aggregateMultipleValues", &whole_row, error));
    if (input->list_source && !whole_row)
        input = expression_call(reading->builder, "array_offset", input, expr_long(reading->builder, 0));
    input = single_value(reading->builder, input);
    out->call = aggregate_call(reading->builder, reading->type->function, &input, 1, out->name);
    return STATUS_OK;
}

static const Expr *pick_time(Builder *builder, const Scope *scope, const char *column) {
    const Expr *row_time = scope->find(scope->context, TIME_COLUMN);
    const Expr *picked =
        column ? scope->find(scope->context, arena_printf(builder->arena, PICK_TIME_PREFIX "%s", column))
               : NULL;
    return picked && picked->kind != EXPR_CONSTANT ? expr_call(builder, "coalesce", picked, row_time)
                                                   : row_time;
}

static Status by_time(const Reading *reading, Aggregator *out, Error *error) {
    const Expr *input;
    const char *column = NULL, *time_column = TIME_COLUMN;
    TRY(read_input(reading, &input, error));
    TRY(field_optional_string(reading->spec, "fieldName", &column, error));
    TRY(field_optional_string(reading->spec, "timeColumn", &time_column, error));
    const Scope *scope = reading->scope;
    const Expr *args[] = {single_value(reading->builder, input),
                          g_str_equal(time_column, TIME_COLUMN) ? pick_time(reading->builder, scope, column)
                                                                : scope->find(scope->context, time_column)};
    out->call = aggregate_call(reading->builder, reading->type->function, args, 2, out->name);
    return STATUS_OK;
}

Status estimator_from_json(const Field *spec, const char **function, Error *error) {
    static const struct {
        const char *name, *function;
    } estimators[] = {{"sample", "var_samp"}, {"population", "var_pop"}};
    Field field = field_child(spec, "estimator");
    size_t row = 0;
    if (field_present(&field))
        TRY(field_choose(&field, "estimator", estimators, &row, error));
    *function = estimators[row].function;
    return STATUS_OK;
}

static Status variance(const Reading *reading, Aggregator *out, Error *error) {
    const Expr *input;
    const char *function;
    TRY(read_input(reading, &input, error));
    TRY(estimator_from_json(reading->spec, &function, error));
    out->call = aggregate_call(reading->builder, function, &input, 1, out->name);
    return STATUS_OK;
}

static Status filtered(const Reading *reading, Aggregator *out, Error *error) {
    Field inner = field_child(reading->spec, "aggregator"), filter = field_child(reading->spec, "filter");
    const char *own_name = out->name;
    const Expr *condition;
    TRY(aggregator_from_json(reading->builder, &inner, reading->scope, out, error));
    TRY(filter_from_json(reading->builder, &filter, reading->scope, &condition, error));
    aggregate_restrict(reading->builder, &out->call, condition);
    out->name = out->call.label = own_name ? own_name : out->name;
    return STATUS_OK;
}

static Status of_sketch(const Reading *reading, Aggregator *out, Error *error) {
    Builder *builder = reading->builder;
    const Expr *input;
    TRY(sketch_spec_from_json(reading->spec, &out->sketch, error));
    if (out->sketch.has_fields)
        TRY(cardinality_input_from_json(builder, reading->spec, reading->scope, &input, error));
    else
        TRY(column_from_json(reading->spec, "fieldName", reading->scope, &input, error));
    input = sketch_behind(input);
    if (out->sketch.takes_sketches && input->type != TYPE_BYTES)
        input = expr_call_as_is(builder, "sketch_decode", input);
    out->call = aggregate_sketch(builder, input, out->sketch.form, out->name);
    return STATUS_OK;
}

#define NUMERIC(suffix, read, function)                                                                      \
    {"long" suffix, read, function, TYPE_LONG}, {"float" suffix, read, function, TYPE_FLOAT}, {              \
        "double" suffix, read, function, TYPE_DOUBLE                                                         \
    }

static const AggregatorType types[] = {
    {"count", of_rows, "count", TYPE_LONG},
    NUMERIC("Sum", of_all_values, "sum"),
    NUMERIC("Min", of_all_values, "min"),
    NUMERIC("Max", of_all_values, "max"),
    NUMERIC("First", by_time, "earliest"),
    NUMERIC("Last", by_time, "latest"),
    NUMERIC("Any", any_value, "any"),
    {"stringFirst", by_time, "earliest", TYPE_STRING},
    {"stringLast", by_time, "latest", TYPE_STRING},
    {"stringAny", any_value, "any", TYPE_STRING},
    {"doubleMean", of_values, "mean", TYPE_DOUBLE},
    {"variance", variance, NULL, TYPE_DOUBLE},
    {"filtered", filtered},
    {"expression"},
    {"javascript"},
    {"arrayOfDoublesSketch"},
    {"momentSketch"},
    {"tDigestSketch"},
    {"bloom"},
    {"approxHistogramFold"},
    {"approxHistogram"},
    {"fixedBucketsHistogram"},
};

Status aggregator_from_json(Builder *builder, const Field *spec, const Scope *scope, Aggregator *out,
                            Error *error) {
    static const AggregatorType sketch = {.read = of_sketch, .type = TYPE_BYTES};
    const AggregatorType *type = &sketch;
    if (!sketch_spec_is(spec)) {
        size_t row;
        TRY(spec_choose(spec, "aggregator", types, &row, error));
        type = &types[row];
    }
    *out = (Aggregator){.type = type->type};
    TRY(field_optional_string(spec, "name", &out->name, error));
    TRY(type->read(&(Reading){builder, spec, scope, type}, out, error));
    /* Only one inside a filtered aggregator may go without a name. */
    if (!out->name && g_strcmp0(spec->key, "aggregator") != 0)
        TRY(field_required_string(spec, "name", &out->name, error));
    return spec_check(builder, spec, error);
}
