/* sketches.c: the aggregates that make or use a sketch, and the functions of sketches. */
#include "common/dialect/sketch.h"
#include "common/sql/bind/function.h"

static const Expr *literal_number(const SqlCall *call, size_t index, ValueType type) {
    const Expr *arg = expr_cast_as_is(call->builder, call->args[index].expr, type);
    if (arg->kind != EXPR_CONSTANT || arg->value.is_null)
        binder_reject(call->binder, STATUS_INVALID, NULL, "argument %zu of %s must be a literal number",
                      index + 1, call->function->name);
    return arg;
}

static SketchForm form_at(const SqlCall *call, SketchKind kind, size_t size_index) {
    SketchForm form = {kind};
    Error error;
    if (size_index < call->count &&
        sketch_size_bits(kind, literal_number(call, size_index, TYPE_LONG)->value.as_long, &form.size_bits,
                         &error) != STATUS_OK)
        builder_fail(call->builder, &error);
    return form;
}

static AggregateCall of_kind(const SqlCall *call, SketchKind kind) {
    return (call->function->result == SQL_OTHER ? aggregate_sketch : aggregate_sketch_count)(
        call->builder, call->args[0].expr, form_at(call, kind, 1), call->function->name);
}

static AggregateCall hll(const SqlCall *call, SqlType *type G_GNUC_UNUSED) {
    return of_kind(call, SKETCH_HLL);
}
static AggregateCall theta(const SqlCall *call, SqlType *type G_GNUC_UNUSED) {
    return of_kind(call, SKETCH_THETA);
}
static AggregateCall quantiles(const SqlCall *call, SqlType *type G_GNUC_UNUSED) {
    return of_kind(call, SKETCH_QUANTILES);
}

/* A column of sketches may have either kind that counts. */
static AggregateCall any_count(const SqlCall *call, SqlType *type G_GNUC_UNUSED) {
    return of_kind(call, call->args[0].type == SQL_OTHER ? SKETCH_NONE : SKETCH_HLL);
}

static AggregateCall quantile(const SqlCall *call, SqlType *type G_GNUC_UNUSED) {
    const Expr *fraction = literal_number(call, 1, TYPE_DOUBLE);
    if (!(fraction->value.as_double >= 0 && fraction->value.as_double <= 1))
        binder_reject(call->binder, STATUS_INVALID, NULL, "a quantile's fraction must be from 0 to 1");
    /* The resolution of APPROX_QUANTILE belongs to another algorithm. */
    size_t size_index = g_str_has_suffix(call->function->name, "_DS") ? 2 : call->count;
    return aggregate_sketch_quantile(call->builder, call->args[0].expr,
                                     form_at(call, SKETCH_QUANTILES, size_index), fraction,
                                     call->function->name);
}

#define ANY WANT_ANY
#define NUMBER WANT_NUMBER

const SqlFunction sql_sketch_functions[] = {
    {"APPROX_COUNT_DISTINCT", "sketch", TAKES(ANY), SQL_BIGINT, .aggregate = any_count, .arguments = "x",
     .summary = "The distinct count by an HLL sketch. It also takes a column of theta sketches"},
    {"APPROX_COUNT_DISTINCT_BUILTIN", "sketch", TAKES(ANY), SQL_BIGINT, .aggregate = any_count,
     .arguments = "x", .summary = "The same as `APPROX_COUNT_DISTINCT`"},
    {"APPROX_COUNT_DISTINCT_DS_HLL", "sketch", TAKES(ANY, NUMBER, WANT_STRING), SQL_BIGINT, 2,
     .aggregate = hll, .arguments = "x, lgK, tgtHllType",
     .summary = "The distinct count by an HLL sketch of that size"},
    {"APPROX_COUNT_DISTINCT_DS_HLL_UTF8", "sketch", TAKES(ANY, NUMBER, WANT_STRING), SQL_BIGINT, 2,
     .aggregate = hll, .arguments = "x, lgK, tgtHllType",
     .summary = "The same as `APPROX_COUNT_DISTINCT_DS_HLL`"},
    {"APPROX_COUNT_DISTINCT_DS_THETA", "sketch", TAKES(ANY, NUMBER), SQL_BIGINT, 1, .aggregate = theta,
     .arguments = "x, size", .summary = "The distinct count by a theta sketch"},
    {"APPROX_QUANTILE", "sketch", TAKES(NUMBER, NUMBER, NUMBER), SQL_DOUBLE, 1, .aggregate = quantile,
     .arguments = "x, fraction, resolution",
     .summary = "The quantile at a literal fraction from 0 to 1. The resolution has no effect"},
    {"APPROX_QUANTILE_DS", "sketch", TAKES(NUMBER, NUMBER, NUMBER), SQL_DOUBLE, 1, .aggregate = quantile,
     .arguments = "x, fraction, k", .summary = "The same, by a sketch of that size"},
    {"DS_HLL", "sketch", TAKES(ANY, NUMBER, WANT_STRING), SQL_OTHER, 2, .aggregate = hll,
     .arguments = "x, lgK, tgtHllType", .summary = "An HLL sketch"},
    {"DS_THETA", "sketch", TAKES(ANY, NUMBER), SQL_OTHER, 1, .aggregate = theta, .arguments = "x, size",
     .summary = "A theta sketch"},
    {"DS_QUANTILES_SKETCH", "sketch", TAKES(NUMBER, NUMBER), SQL_OTHER, 1, .aggregate = quantiles,
     .arguments = "x, k", .summary = "A quantile sketch"},

    {"HLL_SKETCH_ESTIMATE", "hll_sketch_estimate", TAKES(ANY, WANT_BOOLEAN), .optional = 1},
    {"HLL_SKETCH_ESTIMATE_WITH_ERROR_BOUNDS", "hll_sketch_estimate_with_error_bounds", TAKES(ANY, NUMBER),
     .optional = 1},
    {"HLL_SKETCH_UNION", "hll_sketch_union", TAKES(ANY), .repeated = true},
    {"HLL_SKETCH_TO_STRING", "hll_sketch_to_string", TAKES(ANY)},
    {"THETA_SKETCH_ESTIMATE", "theta_sketch_estimate", TAKES(ANY)},
    {"THETA_SKETCH_ESTIMATE_WITH_ERROR_BOUNDS", "theta_sketch_estimate_with_error_bounds",
     TAKES(ANY, NUMBER)},
    {"THETA_SKETCH_UNION", "theta_sketch_union", TAKES(ANY), .repeated = true},
    {"THETA_SKETCH_INTERSECT", "theta_sketch_intersect", TAKES(ANY), .repeated = true},
    {"THETA_SKETCH_NOT", "theta_sketch_not", TAKES(ANY), .repeated = true},
    {"DS_GET_QUANTILE", "ds_get_quantile", TAKES(ANY, NUMBER)},
    {"DS_GET_QUANTILES", "ds_get_quantiles", TAKES(ANY, NUMBER), .repeated = true},
    {"DS_HISTOGRAM", "ds_histogram", TAKES(ANY, NUMBER), .repeated = true},
    {"DS_CDF", "ds_cdf", TAKES(ANY, NUMBER), .repeated = true},
    {"DS_RANK", "ds_rank", TAKES(ANY, NUMBER)},
    {"DS_QUANTILE_SUMMARY", "ds_quantile_summary", TAKES(ANY)},
    {"DECODE_BASE64_COMPLEX", "decode_base64_complex", TAKES(WANT_STRING, WANT_STRING)},
    {"COMPLEX_DECODE_BASE64", "decode_base64_complex", TAKES(WANT_STRING, WANT_STRING)},
    {0},
};
