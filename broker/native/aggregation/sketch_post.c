#include "broker/native/aggregation/sketch_post.h"

#include "broker/native/aggregation/post_aggregator.h"
#include "common/dialect/expression.h"
#include "common/dialect/filter.h"
#include "common/dialect/sketch.h"

enum { USUAL_BIN_COUNT = 10, BIN_LIMIT = 1000 };

typedef struct {
    const char *name;
    const char *function; /* NULL if "func" names it */
    const char *key;      /* of the further arguments, or of the size that comes before "fields" */
    bool key_is_required, has_fields;
} SketchPost;

static const SketchPost posts[] = {
    {"HLLSketchEstimate", "hll_sketch_estimate", "round"},
    {"HLLSketchEstimateWithBounds", "hll_sketch_estimate_with_error_bounds", "numStdDev"},
    {"HLLSketchUnion", "hll_sketch_union", "lgK", .has_fields = true},
    {"HLLSketchToString", "hll_sketch_to_string"},
    {"thetaSketchEstimate", "theta_sketch_estimate", "errorBoundsStdDev"},
    {"thetaSketchSetOp", NULL, "size", .has_fields = true},
    {"thetaSketchToString", "theta_sketch_to_string"},
    /* These follow the name of any aggregator of quantiles. */
    {"ToQuantile", "ds_get_quantile", "fraction", true},
    {"ToQuantiles", "ds_get_quantiles", "fractions", true},
    {"ToHistogram", "ds_histogram", "splitPoints"},
    {"ToRank", "ds_rank", "value", true},
    {"ToCDF", "ds_cdf", "splitPoints", true},
    {"ToString", "ds_quantile_summary"},
};

static const SketchPost *post_of(const Field *spec) {
    static const char *const prefixes[] = {"quantilesDoublesSketch", "KllDoublesSketch", "KllFloatsSketch"};
    const char *name = json_string_value(field_child(spec, "type").json), *ending = "";
    for (size_t i = 0; name && i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            ending = name + strlen(prefixes[i]);
    for (size_t i = 0; name && i < G_N_ELEMENTS(posts); i++)
        if (g_str_equal(posts[i].name, g_str_has_prefix(posts[i].name, "To") ? ending : name))
            return &posts[i];
    return NULL;
}

bool sketch_post_is(const Field *spec) { return post_of(spec) != NULL; }

static Status add_numbers(Builder *builder, const Field *numbers, ExprList *args, Error *error) {
    bool is_list = json_is_array(numbers->json);
    for (size_t i = 0; i < (is_list ? json_array_size(numbers->json) : 1); i++) {
        Field item = is_list ? field_item(numbers, i) : *numbers;
        const Expr *number;
        if (!json_is_number(item.json) && !json_is_boolean(item.json))
            return field_mismatch(&item, "a number", error);
        TRY(literal_from_json(builder, &item, &number, error));
        expr_list_add(builder, args, number);
    }
    return STATUS_OK;
}

static Status add_sketches(Relation *row, const Field *spec, bool has_fields, ExprList *args, Error *error) {
    Field list = field_child(spec, has_fields ? "fields" : "field");
    if (has_fields && json_array_size(list.json) == 0)
        return field_mismatch(&list, "a list of post-aggregators", error);
    for (size_t i = 0; i < (has_fields ? json_array_size(list.json) : 1); i++) {
        Field item = has_fields ? field_item(&list, i) : list;
        const Expr *sketch;
        TRY(post_aggregator_from_json(row, &item, &sketch, error));
        expr_list_add(row->builder, args, sketch);
    }
    return STATUS_OK;
}

/* Bins of one width, from the lowest value to the highest. */
static Status add_even_splits(Builder *builder, const Field *spec, ExprList *args, Error *error) {
    int64_t count = USUAL_BIN_COUNT;
    g_assert(args->items && args->count == 1);
    TRY(field_optional_long(spec, "numBins", 2, BIN_LIMIT, &count, error));
    const Expr *lowest = expression_call(builder, "ds_get_quantile", args->items[0], expr_long(builder, 0)),
               *highest = expression_call(builder, "ds_get_quantile", args->items[0], expr_long(builder, 1));
    const Expr *width = expr_call(builder, "divide", expr_call(builder, "subtract", highest, lowest),
                                  expr_long(builder, count));
    for (int64_t i = 1; i < count; i++)
        expr_list_add(
            builder, args,
            expr_call(builder, "add", lowest, expr_call(builder, "multiply", width, expr_long(builder, i))));
    return STATUS_OK;
}

static Status read_operation(const Field *spec, const char **function, Error *error) {
    static const struct {
        const char *name, *function;
    } operations[] = {{"UNION", "theta_sketch_union"},
                      {"INTERSECT", "theta_sketch_intersect"},
                      {"NOT", "theta_sketch_not"}};
    Field name = field_child(spec, "func");
    size_t row;
    TRY(field_choose(&name, "operation", operations, &row, error));
    *function = operations[row].function;
    return STATUS_OK;
}

Status sketch_post_from_json(Relation *row, const Field *spec, const Expr **out, Error *error) {
    Builder *builder = row->builder;
    const SketchPost *post = post_of(spec);
    const char *function = post->function;
    Field numbers = field_child(spec, post->key ? post->key : "");
    bool has_numbers = post->key_is_required || (post->key && field_present(&numbers));
    ExprList args = {0};
    if (!function)
        TRY(read_operation(spec, &function, error));
    if (has_numbers && post->has_fields)
        TRY(add_numbers(builder, &numbers, &args, error));
    TRY(add_sketches(row, spec, post->has_fields, &args, error));
    if (has_numbers && !post->has_fields)
        TRY(add_numbers(builder, &numbers, &args, error));
    if (!has_numbers && g_str_equal(function, "ds_histogram"))
        TRY(add_even_splits(builder, spec, &args, error));
    if (has_numbers && g_str_equal(function, "theta_sketch_estimate"))
        function = "theta_sketch_estimate_with_error_bounds";
    *out = expression_apply(builder, function, args.items, args.count);
    return spec_check(builder, spec, error);
}
