#include "common/expr/mixed.h"

#include <math.h>

#include "common/base/text/number.h"
#include "common/expr/evaluate.h"

const Expr *expr_kept_exact(Builder *builder, const Expr *value, ValueType type, const char *column,
                            const char *hint) {
    bool may_hold_longs = type_element(value->type) == TYPE_LONG || value->type == TYPE_JSON;
    if (!may_hold_longs || type_element(type) != TYPE_DOUBLE)
        return value;
    const Expr *checked = expr_call_as_is(builder, "fit_for_double", value, expr_string(builder, column),
                                          expr_string(builder, hint));
    /* A constant that has not been folded has failed, and its caller needs a value now. */
    Value unused;
    Error error;
    if (value->kind == EXPR_CONSTANT && checked->kind != EXPR_CONSTANT &&
        expr_evaluate_at(checked, value_null(TYPE_LONG), builder->arena, &unused, &error) != STATUS_OK)
        builder_fail(builder, &error);
    return value->kind == EXPR_CONSTANT ? value : checked;
}

static bool is_string_and_longs(const Expr *const *args, size_t arg_count) {
    size_t string_count = 0, long_count = 0;
    for (size_t i = 0; i < arg_count; i++) {
        if (expr_is_null(args[i]))
            continue;
        if (args[i]->type != TYPE_STRING && args[i]->type != TYPE_LONG)
            return false;
        *(args[i]->type == TYPE_STRING ? &string_count : &long_count) += 1;
    }
    return string_count == 1 && long_count > 0;
}

/* Nothing is rounded to a number below 2^53. */
static bool has_only_small_constants(const Expr *const *doubles, size_t count) {
    bool has_constant = false;
    for (size_t i = 0; i < count; i++) {
        if (doubles[i]->kind != EXPR_CONSTANT)
            continue;
        if (!expr_is_null(doubles[i]) && fabs(doubles[i]->value.as_double) >= 0x1p53)
            return false;
        has_constant = true;
    }
    return has_constant;
}

/* Such as '7.00000000000000000001'. */
static bool is_rounded_to_whole(const Expr *string, const Expr *real) {
    WholePart part;
    return string->kind == EXPR_CONSTANT && whole_part_of_text(string->value.as_text, &part) &&
           part.rest_sign && real->value.as_double == trunc(real->value.as_double);
}

static const Expr **cast_all(Builder *builder, const Expr *const *args, size_t count, ValueType type) {
    const Expr **cast = arena_array(builder->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++)
        cast[i] = expr_is_null(args[i]) ? args[i] : expr_cast(builder, args[i], type);
    return cast;
}

/* The string's whole part decides, and where that ties, what is left of it. */
const Expr *expr_compare_mixed(Builder *builder, const char *name, const Expr *const *args,
                               size_t arg_count) {
    static const char *const equalities[] = {"equal", "same", "in", NULL}, *const orders[] = {
                                                                               "not_equal",     "less",
                                                                               "less_equal",    "greater",
                                                                               "greater_equal", NULL};
    if (!is_string_and_longs(args, arg_count) ||
        !(g_strv_contains(equalities, name) || g_strv_contains(orders, name)))
        return NULL;
    const Expr **doubles = cast_all(builder, args, arg_count, TYPE_DOUBLE);
    size_t at = 0;
    while (args[at]->type != TYPE_STRING || expr_is_null(args[at]))
        at++;
    if (has_only_small_constants(doubles, arg_count) && !is_rounded_to_whole(args[at], doubles[at]))
        return NULL;
    const Expr *zero = expr_long(builder, 0), *otherwise = expr_long(builder, 1),
               *rest = expr_call(builder, "rest_sign", args[at]),
               **longs = arena_copy(builder->arena, args, arg_count * sizeof *args);
    longs[at] = expr_call(builder, "whole_part", args[at]);
    const Expr *finely = expr_apply(builder, name, longs, arg_count);
    if (g_strv_contains(equalities, name)) {
        const Expr *is_whole = expr_call_as_is(builder, "equal", rest, zero);
        if (g_str_equal(name, "same"))
            is_whole = expr_call_as_is(builder, "or", expr_call_as_is(builder, "is_null", rest), is_whole);
        /* A condition would ask each half of an "and" of any value of a row, and not both of the same. */
        if (is_whole->list_source)
            is_whole =
                expr_call_as_is(builder, "greater", expr_call_as_is(builder, "and", finely, is_whole), zero);
        return expr_call_as_is(builder, "and", finely, is_whole);
    }
    const Expr *by_rest =
        at ? expr_call_as_is(builder, name, zero, rest) : expr_call_as_is(builder, name, rest, zero);
    return expr_call_as_is(builder, "case", expr_apply(builder, "equal", longs, arg_count), by_rest,
                           otherwise, finely);
}
