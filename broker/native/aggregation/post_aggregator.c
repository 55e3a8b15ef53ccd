#include "broker/native/aggregation/post_aggregator.h"

#include <float.h>
#include <math.h>

#include "broker/native/aggregation/sketch_post.h"
#include "common/dialect/aggregator.h"
#include "common/dialect/expression.h"
#include "common/dialect/filter.h"

typedef struct PostType PostType;

struct PostType {
    const char *name;
    Status (*read)(Relation *row, const Field *spec, const PostType *type, const Expr **out, Error *error);
    const char *function;
    ValueType type;
};

static Status read_fields(Relation *row, const Field *spec, size_t fewest, ValueType type, ExprList *out,
                          Error *error) {
    Field fields = field_child(spec, "fields");
    if (json_array_size(fields.json) < fewest)
        return field_mismatch(
            &fields, fewest == 1 ? "a list of post-aggregators" : "a list of at least two post-aggregators",
            error);
    for (size_t i = 0; i < json_array_size(fields.json); i++) {
        Field item = field_item(&fields, i);
        const Expr *value;
        TRY(post_aggregator_from_json(row, &item, &value, error));
        expr_list_add(row->builder, out, expr_cast(row->builder, value, type));
    }
    return STATUS_OK;
}

static Status arithmetic(Relation *row, const Field *spec, const PostType *type, const Expr **out,
                         Error *error) {
    static const struct {
        const char *name, *function;
    } operations[] = {{"+", "add"},           {"-", "subtract"}, {"*", "multiply"}, {"/", "divide_or_zero"},
                      {"quotient", "divide"}, {"pow", "pow"}};
    Field name = field_child(spec, "fn");
    size_t operation;
    ExprList values = {0};
    TRY(field_choose(&name, "operation", operations, &operation, error));
    TRY(read_fields(row, spec, 2, type->type, &values, error));
    for (size_t i = 0; i < values.count; i++)
        *out = i ? expr_call(row->builder, operations[operation].function, *out, values.items[i])
                 : values.items[0];
    return STATUS_OK;
}

static Status extreme(Relation *row, const Field *spec, const PostType *type, const Expr **out,
                      Error *error) {
    ExprList values = {0};
    TRY(read_fields(row, spec, 1, type->type, &values, error));
    *out = expr_apply(row->builder, type->function, values.items, values.count);
    return STATUS_OK;
}

static Status field_access(Relation *row, const Field *spec, const PostType *type, const Expr **out,
                           Error *error) {
    Field name = field_child(spec, "fieldName");
    TRY(relation_require(row, &name, out, error));
    if (type->function)
        *out = expression_call(row->builder, type->function, *out);
    return STATUS_OK;
}

/* What a sketch is ranked by is its finalized value. */
static Status finalized(Relation *row, const Field *spec, const PostType *type G_GNUC_UNUSED,
                        const Expr **out, Error *error) {
    Field name = field_child(spec, "fieldName");
    TRY(relation_require(row, &name, out, error));
    return (*out)->type == TYPE_BYTES ? relation_require_rank(row, &name, out, error) : STATUS_OK;
}

static Status sketch_constant(Relation *row, const Field *spec, const PostType *type G_GNUC_UNUSED,
                              const Expr **out, Error *error) {
    const char *encoded;
    TRY(field_required_string(spec, "value", &encoded, error));
    *out = expr_call_as_is(row->builder, "sketch_decode", expr_string(row->builder, encoded));
    return STATUS_OK;
}

/* The variance is finished by now, so another estimator comes too late. */
static Status deviation(Relation *row, const Field *spec, const PostType *type, const Expr **out,
                        Error *error) {
    const char *name, *wanted;
    TRY(field_access(row, spec, type, out, error));
    TRY(field_required_string(spec, "fieldName", &name, error));
    TRY(estimator_from_json(spec, &wanted, error));
    const NamedColumn *variance = relation_find(row, name);
    if (!field_has(spec, "estimator") || (variance && g_strcmp0(variance->aggregate, wanted) == 0))
        return STATUS_OK;
    field_format_error(spec, error, STATUS_UNSUPPORTED,
                       "the estimator is not that of the variance \"%.200s\"", name);
    return error_hint(error, "Give the aggregator the same one.");
}

static Status constant(Relation *row, const Field *spec, const PostType *type G_GNUC_UNUSED, const Expr **out,
                       Error *error) {
    Field value = field_child(spec, "value");
    return json_is_number(value.json) ? literal_from_json(row->builder, &value, out, error)
                                      : field_mismatch(&value, "a number", error);
}

static Status expression(Relation *row, const Field *spec, const PostType *type G_GNUC_UNUSED,
                         const Expr **out, Error *error) {
    Field source = field_child(spec, "expression");
    Scope scope = relation_scope(row);
    TRY(expression_from_json(row->builder, &source, &scope, out, error));
    return output_type_from_json(row->builder, spec, out, error);
}

static const PostType types[] = {
    {"arithmetic", arithmetic, NULL, TYPE_DOUBLE},
    {"fieldAccess", field_access},
    {"finalizingFieldAccess", finalized},
    {"stddev", deviation, "sqrt"},
    {"constant", constant},
    {"expression", expression},
    {"doubleGreatest", extreme, "greatest", TYPE_DOUBLE},
    {"doubleLeast", extreme, "least", TYPE_DOUBLE},
    {"longGreatest", extreme, "greatest", TYPE_LONG},
    {"longLeast", extreme, "least", TYPE_LONG},
    {"javascript"},
    {"hyperUniqueCardinality", finalized},
    {"thetaSketchConstant", sketch_constant},
    {"quantile"},
    {"quantiles"},
    {"zscore2sample"},
    {"pvalue2tailedZtest"},
};

Status post_aggregator_from_json(Relation *row, const Field *spec, const Expr **out, Error *error) {
    if (sketch_post_is(spec))
        return sketch_post_from_json(row, spec, out, error);
    size_t index;
    TRY(spec_choose(spec, "post-aggregator", types, &index, error));
    TRY(types[index].read(row, spec, &types[index], out, error));
    return spec_check(row->builder, spec, error);
}

/* Ranks NaN below every finite value, and the infinities below that. */
static const Expr *finite_first(Builder *builder, const Expr *value) {
    const Expr *infinity = expr_double(builder, INFINITY);
    return expr_call(builder, "case", expr_call(builder, "equal", value, infinity),
                     expr_double(builder, -DBL_MAX),
                     expr_call(builder, "same", value, expr_double(builder, NAN)),
                     expr_double(builder, nextafter(-DBL_MAX, 0)), expr_long(builder, 1), value);
}

Status post_aggregators_add(Native *native, Error *error) {
    static const char *const orderings[] = {"numericFirst"};
    Field list;
    size_t count;
    TRY(field_optional_array(native->spec, "postAggregations", &list, &count, error));
    for (size_t i = 0; i < count; i++) {
        Field spec = field_item(&list, i);
        const char *name;
        const Expr *value;
        TRY(post_aggregator_from_json(&native->result, &spec, &value, error));
        TRY(field_required_string(&spec, "name", &name, error));
        TRY(relation_add_output(&native->result, name, value, &spec, error));
        Field ordering = field_child(&spec, "ordering");
        if (field_present(&ordering))
            TRY(field_choose(&ordering, "ordering", orderings, &(size_t){0}, error));
        if (field_present(&ordering) && type_is_real(value->type))
            native->result.columns[native->result.count - 1].rank = finite_first(native->builder, value);
        if (value->type == TYPE_BYTES)
            native->result.columns[native->result.count - 1].rank =
                expr_call_as_is(native->builder, "sketch_count", value);
    }
    return STATUS_OK;
}
