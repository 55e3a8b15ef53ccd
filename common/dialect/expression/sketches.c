/* sketches.c: Druid's functions of sketches. Those that it has only in SQL go by their SQL names here too. */
#include "common/dialect/expression/library.h"
#include "common/dialect/sketch.h"
#include "common/expr/nested.h"

/* A function's variant is the kind of sketch that it takes, or 0 for any. */
static const Expr *sketch_arg(const Use *use, size_t index) {
    const Expr *arg = sketch_behind(use->args[index]);
    if (arg->type != TYPE_BYTES && !expr_is_null(arg))
        return builder_reject(use->builder, STATUS_INVALID, "argument %zu of %s must be a sketch", index + 1,
                              use->function->name);
    return expr_sketch_as(use->builder, arg, (SketchForm){use->function->variant});
}

static int64_t literal_long(const Use *use, size_t index, int64_t otherwise) {
    const Expr *arg = index < use->count ? use->args[index] : NULL;
    if (arg && (arg->kind != EXPR_CONSTANT || arg->type != TYPE_LONG))
        builder_reject(use->builder, STATUS_INVALID, "argument %zu of %s must be a literal whole number",
                       index + 1, use->function->name);
    else if (arg && !arg->value.is_null)
        return arg->value.as_long;
    return otherwise;
}

BUILD(of_sketch) {
    Builder *builder = use->builder;
    return CALL(use->function->target, sketch_arg(use, 0));
}

BUILD(estimate) {
    Builder *builder = use->builder;
    const Expr *sketch = sketch_arg(use, 0);
    return literal_long(use, 1, false) ? CALL("to_double", CALL("sketch_count", sketch))
                                       : CALL("sketch_estimate", sketch);
}

BUILD(with_bounds) {
    Builder *builder = use->builder;
    int64_t deviations = literal_long(use, 1, 1);
    if (deviations < 1 || deviations > 3)
        return builder_reject(builder, STATUS_INVALID, "the number of standard deviations must be 1, 2 or 3");
    const Expr *sketch = sketch_arg(use, 0), *middle = CALL("sketch_as_double", sketch),
               *low = CALL("sketch_estimate", sketch, expr_long(builder, -deviations)),
               *high = CALL("sketch_estimate", sketch, expr_long(builder, deviations));
    if (use->function->variant == SKETCH_HLL)
        return expr_array_of(builder, (const Expr *[]){middle, low, high}, 3, TYPE_DOUBLE_ARRAY);
    return expression_call(builder, "json_object", expr_string(builder, "estimate"), middle,
                           expr_string(builder, "highBound"), high, expr_string(builder, "lowBound"), low,
                           expr_string(builder, "numStdDev"), expr_long(builder, deviations));
}

/* A size may come first, and for HLL after it the name of a layout, which has no effect. */
BUILD(combined) {
    Builder *builder = use->builder;
    SketchForm form = {use->function->variant};
    bool has_size = use->args[0]->kind == EXPR_CONSTANT && use->args[0]->type == TYPE_LONG && use->count > 1;
    Error error;
    if (has_size &&
        sketch_size_bits(form.kind, literal_long(use, 0, 0), &form.size_bits, &error) != STATUS_OK)
        builder_fail(builder, &error);
    ExprList sketches = {0};
    if (has_size && g_str_equal(use->function->target, "sketch_union"))
        expr_list_add(builder, &sketches, expr_sketch_as(builder, expr_null(builder, TYPE_BYTES), form));
    for (size_t i = has_size + (has_size && use->count > 2 && use->args[1]->type == TYPE_STRING);
         i < use->count; i++)
        expr_list_add(builder, &sketches, sketch_arg(use, i));
    return expr_apply_as_is(builder, use->function->target, sketches.items, sketches.count);
}

BUILD(empty) {
    return expr_sketch_as(use->builder, expr_null(use->builder, TYPE_BYTES), (SketchForm){SKETCH_HLL});
}

BUILD(added) {
    Builder *builder = use->builder;
    return CALL("sketch_union", expr_sketch_of_row(builder, use->args[0], (SketchForm){SKETCH_HLL}),
                use->args[1]);
}

BUILD(decoded) { return expr_call_as_is(use->builder, "sketch_decode", use->args[1]); }

static const Expr *quantile_at(Builder *builder, const Expr *sketch, const Expr *fraction) {
    if (fraction->kind == EXPR_CONSTANT && !expr_is_null(fraction)) {
        double value = expr_cast_as_is(builder, fraction, TYPE_DOUBLE)->value.as_double;
        if (!(value >= 0 && value <= 1))
            return builder_reject(builder, STATUS_INVALID,
                                  "a quantile's fraction must be from 0 to 1, not %g", value);
    }
    return CALL("sketch_quantile", sketch, fraction);
}

BUILD(quantile) { return quantile_at(use->builder, sketch_arg(use, 0), use->args[1]); }

BUILD(quantiles) {
    const Expr *sketch = sketch_arg(use, 0);
    ExprList items = {0};
    for (size_t i = 1; i < use->count; i++)
        expr_list_add(use->builder, &items, quantile_at(use->builder, sketch, use->args[i]));
    return expr_array_of(use->builder, items.items, items.count, TYPE_DOUBLE_ARRAY);
}

/* NaN for an empty sketch, like the counts below a value. */
static const Expr *value_count(Builder *builder, const Expr *sketch) {
    const Expr *count = CALL("to_double", CALL("sketch_count", sketch));
    return CALL("multiply", count, CALL("divide", count, count));
}

BUILD(rank) {
    Builder *builder = use->builder;
    const Expr *sketch = sketch_arg(use, 0);
    return CALL("divide", CALL("sketch_values_below", sketch, use->args[1]), value_count(builder, sketch));
}

static const Expr *bins(const Use *use, bool cumulative) {
    Builder *builder = use->builder;
    const Expr *sketch = sketch_arg(use, 0), *total = value_count(builder, sketch),
               *before = expr_double(builder, 0);
    ExprList items = {0};
    for (size_t i = 1; i <= use->count; i++) {
        const Expr *ascends = i > 1 && i < use->count ? CALL("less", use->args[i - 1], use->args[i]) : NULL;
        if (ascends && ascends->kind == EXPR_CONSTANT && !ascends->value.as_long)
            return builder_reject(builder, STATUS_INVALID, "split points must ascend");
        const Expr *below = i < use->count ? CALL("sketch_values_below", sketch, use->args[i]) : total;
        expr_list_add(builder, &items,
                      cumulative ? CALL("divide", below, total) : CALL("subtract", below, before));
        before = below;
    }
    return expr_array_of(builder, items.items, items.count, TYPE_DOUBLE_ARRAY);
}

BUILD(histogram) { return bins(use, false); }
BUILD(distribution) { return bins(use, true); }

const DruidFunction druid_sketch_functions[] = {
    {"complex_decode_base64", 2, 2, .build = decoded, .arguments = "type, s",
     .summary = "The same as `decode_base64_complex`"},
    {"decode_base64_complex", 2, 2, .build = decoded, .arguments = "type, s",
     .summary = "The sketch that Henge gave as this Base64. The type has no effect"},
    {"ds_cdf", 2, MANY_ARGS, NULL, distribution, SKETCH_QUANTILES, .arguments = "sketch, split",
     .summary = "The share of the values below each of the ascending split points, and then 1"},
    {"ds_get_quantile", 2, 2, NULL, quantile, SKETCH_QUANTILES, .arguments = "sketch, fraction",
     .summary = "The quantile at a fraction from 0 to 1"},
    {"ds_get_quantiles", 2, MANY_ARGS, NULL, quantiles, SKETCH_QUANTILES, .arguments = "sketch, fraction",
     .summary = "An array of those quantiles"},
    {"ds_histogram", 2, MANY_ARGS, NULL, histogram, SKETCH_QUANTILES, .arguments = "sketch, split",
     .summary = "The number of values in each bin that the ascending split points make"},
    {"ds_quantile_summary", 1, 1, "sketch_summary", of_sketch, SKETCH_QUANTILES, .arguments = "sketch",
     .summary = "A sentence that describes a quantile sketch"},
    {"ds_rank", 2, 2, NULL, rank, SKETCH_QUANTILES, .arguments = "sketch, x",
     .summary = "The share of the values below `x`"},
    {"hll_sketch_estimate", 1, 2, NULL, estimate, SKETCH_HLL, .arguments = "sketch, round",
     .summary = "The distinct count of an HLL sketch"},
    {"hll_sketch_estimate_with_error_bounds", 1, 2, NULL, with_bounds, SKETCH_HLL,
     .arguments = "sketch, deviations",
     .summary = "An array of the estimate and its lower and upper bounds, at 1 to 3 standard deviations, by "
                "default 1"},
    {"hll_sketch_to_string", 1, 1, "sketch_summary", of_sketch, SKETCH_HLL, .arguments = "sketch",
     .summary = "A sentence that describes an HLL sketch"},
    {"hll_sketch_union", 1, MANY_ARGS, "sketch_union", combined, SKETCH_HLL, .arguments = "sketch",
     .summary = "The union of HLL sketches. `lgK` and `tgtHllType` may come first"},
    {"hyper_unique", 0, 0, .build = empty, .summary = "An empty HLL sketch"},
    {"hyper_unique_add", 2, 2, .build = added, .arguments = "x, sketch",
     .summary = "The HLL sketch with `x` added"},
    {"hyper_unique_estimate", 1, 1, NULL, estimate, SKETCH_HLL, .arguments = "sketch",
     .summary = "The same as `hll_sketch_estimate`"},
    {"hyper_unique_round_estimate", 1, 1, "sketch_count", of_sketch, SKETCH_HLL, .arguments = "sketch",
     .summary = "That estimate, rounded to a long"},
    {"theta_sketch_estimate", 1, 1, NULL, estimate, SKETCH_THETA, .arguments = "sketch",
     .summary = "The distinct count of a theta sketch"},
    {"theta_sketch_estimate_with_error_bounds", 2, 2, NULL, with_bounds, SKETCH_THETA,
     .arguments = "sketch, deviations",
     .summary =
         "An object with `estimate`, `highBound`, `lowBound` and `numStdDev`, at 1 to 3 standard deviations"},
    {"theta_sketch_intersect", 1, MANY_ARGS, "sketch_intersection", combined, SKETCH_THETA,
     .arguments = "sketch", .summary = "The intersection of theta sketches. A size may come first"},
    {"theta_sketch_not", 1, MANY_ARGS, "sketch_difference", combined, SKETCH_THETA, .arguments = "sketch",
     .summary = "The first theta sketch without the values of the others. A size may come first"},
    {"theta_sketch_to_string", 1, 1, "sketch_summary", of_sketch, SKETCH_THETA, .arguments = "sketch",
     .summary = "A sentence that describes a theta sketch"},
    {"theta_sketch_union", 1, MANY_ARGS, "sketch_union", combined, SKETCH_THETA, .arguments = "sketch",
     .summary = "The union of theta sketches. A size may come first"},
    {0},
};
