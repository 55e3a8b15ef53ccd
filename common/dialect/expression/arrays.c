/* arrays.c: Druid's array and MV_ functions, on multi-value strings and on the arrays made from them.
 *
 * The engine has one form for a null array and an empty one. Parts are built without regard to the null mode,
 * which would turn that form into one empty string, and the mode is applied to the whole. */
#include "common/dialect/expression/library.h"
#include "common/expr/functions/lambda.h"
#include "common/expr/nested.h"

static bool is_literal_array(const Expr *expr) {
    bool is_literal = expr_is_call(expr, "list_of");
    for (size_t i = 0; is_literal && i < expr->arg_count; i++)
        is_literal = expr->args[i]->kind == EXPR_CONSTANT;
    return is_literal;
}

static const Expr *not_null(Builder *builder, const Expr *expr) { return CALL("not", CALL("is_null", expr)); }
static const Expr *has_values(Builder *builder, const Expr *array) {
    return not_null(builder, CALL("list_length", array));
}

const Expr *array_null_like(Builder *builder, const Expr *values, const Expr *array) {
    return CALL("list_keep", values, has_values(builder, array));
}

const Expr *array_cast(Builder *builder, const Expr *array, ValueType type) {
    if (array->type == type || !array->list_source)
        return expr_cast_as_is(builder, array, type);
    if (!is_literal_array(array) || array->arg_count == 0)
        return array_null_like(builder, expr_cast(builder, array, type), array);
    ExprList items = {0};
    for (size_t i = 0; i < array->arg_count; i++)
        expr_list_add(builder, &items, expr_cast_as_is(builder, array->args[i], type));
    return expr_apply_as_is(builder, "list_of", items.items, items.count);
}

const Expr *use_array(const Use *use, size_t index) {
    Builder *builder = use->builder;
    const Expr *array = use->args[index];
    if (type_is_nested(array->type))
        return expr_elements(builder, array);
    if (!builder->default_for_null || array->type != TYPE_STRING || expr_is_call(array, "list_of") ||
        (expr_is_variable(array) && array->list_source))
        return array;
    return CALL("list_keep", array,
                CALL("or", CALL("not_equal", array, expr_string(builder, "")),
                     CALL("greater", CALL("list_length", array), expr_long(builder, 1))));
}

/* A single value, in the type of `array`'s. */
static const Expr *element_arg(const Use *use, size_t index, const Expr *array) {
    return expr_or_default(use->builder, expr_cast_as_is(use->builder, use->args[index], array->type));
}

BUILD(array_of) {
    Builder *builder = use->builder;
    const Expr *array = expr_apply_as_is(builder, "list_of", use->args, use->count);
    if (!builder->default_for_null)
        return array;
    ExprList items = {0};
    for (size_t i = 0; i < array->arg_count; i++)
        expr_list_add(builder, &items, expr_or_default(builder, array->args[i]));
    return expr_apply_as_is(builder, "list_of", items.items, items.count);
}

BUILD(same_values) { return use->args[0]; }

BUILD(of_array) {
    const Expr **args = arena_copy(use->builder->arena, use->args, use->count * sizeof *args);
    args[0] = use_array(use, 0);
    if (args[0]->type != TYPE_STRING && g_str_equal(use->function->target, "list_join"))
        args[0] = array_cast(use->builder, args[0], TYPE_STRING);
    return expr_or_default(use->builder,
                           expr_apply_as_is(use->builder, use->function->target, args, use->count));
}

BUILD(at_ordinal) {
    Builder *builder = use->builder;
    const Expr *place =
        CALL("subtract", expr_cast_as_is(builder, use->args[1], TYPE_LONG), expr_long(builder, 1));
    return expr_or_default(builder, CALL("list_element", use_array(use, 0), place));
}

/* The variant is the place of the first value. In the legacy mode, a missing one is at -1. */
BUILD(place_of) {
    Builder *builder = use->builder;
    const Expr *place = CALL("list_index_of", use_array(use, 0), expr_or_default(builder, use->args[1]));
    place = CALL("add", place, expr_long(builder, use->function->variant));
    return builder->default_for_null ? CALL("coalesce", place, expr_long(builder, -1)) : place;
}

BUILD(joined) {
    Builder *builder = use->builder;
    int variant = use->function->variant;
    bool in_front = variant & IN_FRONT;
    const Expr *array = use_array(use, in_front), *more;
    if (variant & AS_PAIR)
        more = array_cast(builder, use_array(use, 1), array->type);
    else
        more = CALL("list_of", element_arg(use, !in_front, array));
    const Expr *all = in_front ? CALL("list_concat", more, array) : CALL("list_concat", array, more);
    if (!is_literal_array(array) && !expr_is_variable(array)) /* an accumulator may start empty */
        all = array_null_like(builder, all, array);
    if ((variant & AS_PAIR) && !more->list_source && !builder->default_for_null)
        all = array_null_like(builder, all, more);
    return expr_or_default(builder, variant & AS_SET ? CALL("list_distinct", all) : all);
}

/* For each of `values`, whether `array` has it, or has a null if it is one. */
static const Expr *is_member(Builder *builder, const Expr *values, const Expr *array) {
    if (!is_literal_array(array))
        return array->list_source ? not_null(builder, CALL("list_index_of", array, values))
                                  : CALL("same", values, array);
    ExprList args = {0};
    expr_list_add(builder, &args, values);
    bool has_null = false;
    for (size_t i = 0; i < array->arg_count; i++) {
        const Expr *item = array->args[i];
        has_null |= expr_is_null(item);
        if (!expr_is_null(item))
            expr_list_add(builder, &args,
                          values->type == TYPE_STRING ? expr_cast_as_is(builder, item, TYPE_STRING) : item);
    }
    const Expr *found = CALL("is_true", expr_apply_as_is(builder, "in", args.items, args.count));
    return has_null ? CALL("or", found, CALL("is_null", values)) : found;
}

static const Expr *holds_for_any(Builder *builder, const Expr *truths) {
    return truths->list_source ? CALL("any_holds", truths) : truths;
}

/* The MV_ functions take a null row for one null value. For the others, its answer is unknown. */
static const Expr *unknown_for_null(const Use *use, const Expr *truth, const Expr *array) {
    Builder *builder = use->builder;
    bool takes_null_as_value = use->function->variant || builder->default_for_null || is_literal_array(array);
    return takes_null_as_value ? truth : CALL("case", has_values(builder, array), truth);
}

BUILD(overlap) {
    Builder *builder = use->builder;
    const Expr *first = use->args[0], *second = use->args[1];
    bool swapped = is_literal_array(first) && !is_literal_array(second);
    const Expr *found = holds_for_any(builder, swapped ? is_member(builder, second, first)
                                                       : is_member(builder, first, second));
    return unknown_for_null(use, unknown_for_null(use, found, first), second);
}

BUILD(contains) {
    Builder *builder = use->builder;
    const Expr *array = use->args[0], *wanted = use->args[1], *found;
    if (is_literal_array(wanted) ||
        wanted->kind == EXPR_CONSTANT) { /* each is a test that an index can answer */
        ExprList tests = {0};
        for (size_t i = 0; i < (wanted->list_source ? wanted->arg_count : 1); i++) {
            const Expr *item = expr_or_default(builder, wanted->list_source ? wanted->args[i] : wanted);
            expr_list_add(builder, &tests,
                          holds_for_any(builder, is_member(builder, array, CALL("list_of", item))));
        }
        found = expr_apply_as_is(builder, "and", tests.items, tests.count);
    } else {
        found = is_member(builder, wanted, array);
        if (wanted->list_source)
            found = CALL("not", holds_for_any(builder, CALL("not", found)));
    }
    return unknown_for_null(use, found, array);
}

BUILD(scalar_in_array) {
    Builder *builder = use->builder;
    const Expr *array = use->args[1];
    const Expr *found =
        CALL("case", not_null(builder, use->args[0]), is_member(builder, use->args[0], array));
    return expr_or_default(builder, unknown_for_null(use, found, array));
}

/* The variant is whether the values that pass the test are the ones to keep. */
BUILD(filtered) {
    Builder *builder = use->builder;
    const Expr *values = use->args[0];
    const Expr *test = use->function->target ? CALL(use->function->target, values, use->args[1])
                                             : is_member(builder, values, use->args[1]);
    return expr_or_default(builder,
                           CALL("list_keep", values, use->function->variant ? test : CALL("not", test)));
}

const DruidFunction druid_array_functions[] = {
    {"array", 0, MANY_ARGS, .build = array_of, .arguments = "x",
     .summary = "An array of the type that holds them all. A multi-value string gives each of its values, or "
                "one null if it has none"},
    {"array_append", 2, 2, .build = joined, .arguments = "a, x", .summary = "`a` with `x` at its end"},
    {"array_concat", 2, 2, .build = joined, .variant = AS_PAIR, .arguments = "a, b",
     .summary = "The elements of `a`, and then those of `b`"},
    {"array_contains", 2, 2, .build = contains, .arguments = "a, x",
     .summary = "Whether `a` has `x`, or all elements of an array `x`. Null matches null"},
    {"array_length", 1, 1, "list_length", of_array, .arguments = "a", .summary = "The number of elements"},
    {"array_offset", 2, 2, "list_element", of_array, .arguments = "a, i",
     .summary = "An element, counting from 0. Null beyond the ends"},
    {"array_offset_of", 2, 2, .build = place_of, .arguments = "a, x",
     .summary = "Where `x` first is, counting from 0, or null"},
    {"array_ordinal", 2, 2, .build = at_ordinal, .arguments = "a, i",
     .summary = "An element, counting from 1. Null beyond the ends. SQL also has `a[i]`"},
    {"array_ordinal_of", 2, 2, .build = place_of, .variant = 1, .arguments = "a, x",
     .summary = "Where `x` first is, counting from 1, or null"},
    {"array_overlap", 2, 2, .build = overlap, .arguments = "a, b",
     .summary = "Whether `a` has any element of `b`. Null matches null"},
    {"array_prepend", 2, 2, .build = joined, .variant = IN_FRONT, .arguments = "x, a",
     .summary = "`a` with `x` at its start"},
    {"array_set_add", 2, 2, .build = joined, .variant = AS_SET, .arguments = "a, x",
     .summary = "The elements and `x`, sorted and without repeats"},
    {"array_set_add_all", 2, 2, .build = joined, .variant = AS_PAIR | AS_SET, .arguments = "a, b",
     .summary = "The elements of both, sorted and without repeats"},
    {"array_slice", 2, 3, "list_slice", of_array, .arguments = "a, start, end",
     .summary = "The elements from offset `start` to before `end`. Nulls fill the places past the end. Null "
                "if `start` is outside `a` or after `end`"},
    {"array_to_mv", 1, 1, .build = same_values, .arguments = "a",
     .summary = "The array as a multi-value string"},
    {"array_to_string", 2, 2, "list_join", of_array, .arguments = "a, separator",
     .summary = "The elements, joined. Nulls are written `null`, but `[null]` gives null"},
    {"mv_contains", 2, 2, .build = contains, .variant = true, .arguments = "a, x",
     .summary = "Like `array_contains`, but a null row counts as one null value"},
    {"mv_filter_none", 2, 2, .build = filtered, .arguments = "a, b",
     .summary = "The values of `a` that `b` lacks"},
    {"mv_filter_only", 2, 2, .build = filtered, .variant = true, .arguments = "a, b",
     .summary = "The values of `a` that `b` has"},
    {"mv_filter_prefix", 2, 2, "starts_with", filtered, true, .arguments = "a, prefix",
     .summary = "The values that start with the prefix"},
    {"mv_filter_regex", 2, 2, "regexp_matches", filtered, true, .arguments = "a, pattern",
     .summary = "The values that the regular expression matches whole"},
    {"mv_overlap", 2, 2, .build = overlap, .variant = true, .arguments = "a, b",
     .summary = "Like `array_overlap`, but a null row counts as one null value"},
    {"mv_to_array", 1, 1, .build = same_values, .arguments = "s",
     .summary = "The multi-value string as an array"},
    {"scalar_in_array", 2, 2, .build = scalar_in_array, .arguments = "x, a",
     .summary = "Whether `a` has `x`. Unknown for a null that it lacks"},
    {"string_to_array", 2, 2, "regexp_split", .arguments = "s, pattern",
     .summary = "The parts of `s` between the matches of a regular expression"},
    {0},
};
