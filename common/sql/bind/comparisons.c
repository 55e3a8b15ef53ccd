/* comparisons.c: the operators that compare values, and the conversions that come first. */
#include "common/base/text/number.h"
#include "common/sql/bind/function.h"

/* `value` in the form in which it is compared with `other`. A literal gives way to a column, so that the
 * column's indexes serve and its longs stay exact. */
static Typed facing(Binder *binder, Typed value, Typed other) {
    if (sql_is_string(value.type) && (sql_is_time(other.type) || other.type == SQL_BOOLEAN))
        return typed_cast(binder, value, other.type == SQL_BOOLEAN ? SQL_BOOLEAN : SQL_TIMESTAMP);
    if (sql_is_array(other.type) && !sql_is_nested(value.type))
        return typed_cast(binder, value, value.type == SQL_NULL ? other.type : sql_array_of(value.type));
    if (sql_is_interval(value.type))
        binder_unify(binder, value.type, other.type);
    if (value.expr->kind != EXPR_CONSTANT || !sql_is_number(other.type))
        return value;
    Value constant = value.expr->value;
    int64_t whole;
    if (other.expr->type == TYPE_LONG && constant.type == TYPE_STRING && !constant.is_null &&
        long_parse(constant.as_text, &whole))
        return (Typed){expr_long(binder->builder, whole), SQL_BIGINT};
    /* Otherwise a FLOAT would never equal the 0.1 that it prints as. */
    if (other.type == SQL_FLOAT && other.expr->kind != EXPR_CONSTANT)
        return typed_cast(binder, value, SQL_FLOAT);
    return value;
}

const Expr *typed_compare(Binder *binder, const char *comparison, Typed a, Typed b) {
    return expr_call(binder->builder, comparison, facing(binder, a, b).expr, facing(binder, b, a).expr);
}

static Typed compare(const SqlCall *call) {
    return call_result(call,
                       typed_compare(call->binder, call->function->target, call->args[0], call->args[1]));
}

/* A multi-value row differs from 'a' if none of its values is 'a'. */
static Typed differ(const SqlCall *call) {
    if (!call->args[0].expr->list_source && !call->args[1].expr->list_source)
        return compare(call);
    const Expr *equal = typed_compare(call->binder, "equal", call->args[0], call->args[1]);
    return call_result(call, expr_call(call->builder, "not", equal));
}

static Typed between(const SqlCall *call) {
    const Typed *args = call->args;
    const Expr *both =
        expr_call(call->builder, "and", typed_compare(call->binder, "greater_equal", args[0], args[1]),
                  typed_compare(call->binder, "less_equal", args[0], args[2]));
    /* In a multi-value row one value must meet both bounds, so a filter must not take them apart. */
    return call_result(call, both->list_source ? expr_call(call->builder, "to_boolean", both) : both);
}

/* (a, b) IN ((1, 2), (3, 4)) */
static Typed row_in_rows(const SqlCall *call) {
    SqlNodes rows = call->node->args, subject = rows.items[0]->args;
    Typed *values = arena_array(call->builder->arena, Typed, subject.count);
    for (size_t c = 0; c < subject.count; c++)
        values[c] = bind_expression(call->binder, call->scope, subject.items[c]);
    ExprList matches = {0};
    for (size_t r = 1; r < rows.count; r++) {
        const SqlNode *row = rows.items[r];
        if (!sql_node_is_call(row, "ROW") || row->args.count != subject.count)
            return binder_reject(call->binder, STATUS_INVALID, NULL, "each row after IN must have %zu values",
                                 subject.count);
        ExprList equals = {0};
        for (size_t c = 0; c < subject.count; c++)
            expr_list_add(call->builder, &equals,
                          typed_compare(call->binder, "equal", values[c],
                                        bind_expression(call->binder, call->scope, row->args.items[c])));
        expr_list_add(call->builder, &matches, expr_apply(call->builder, "and", equals.items, equals.count));
    }
    return call_result(call, expr_apply(call->builder, "or", matches.items, matches.count));
}

/* A string with a fraction equals no long, even if a double would round it to one. */
static const Expr *as_number_among_longs(Builder *builder, const Expr *string) {
    WholePart part;
    if (!whole_part_of_text(string->value.as_text, &part))
        return string;
    return expr_constant(builder, part.rest_sign ? value_double(0.5) : value_long(part.whole));
}

/* The same as an OR of equalities. Constants go into one set for each type that they are compared in. */
static const Expr *value_in(const SqlCall *call, const SqlNode *subject_node, SqlNodes candidates) {
    Binder *binder = call->binder;
    Typed subject = bind_expression(binder, call->scope, subject_node);
    ExprList sets[TYPE_COUNT] = {0}, tests = {0};
    for (size_t i = 0; i < candidates.count && !binder_failed(binder); i++) {
        Typed candidate = facing(binder, bind_expression(binder, call->scope, candidates.items[i]), subject);
        binder_locate(binder, candidates.items[i]->position);
        bool mixes =
            sql_is_nested(MAX(subject.type, candidate.type)) && candidate.expr->type != subject.expr->type;
        if (mixes || candidate.expr->kind != EXPR_CONSTANT || expr_is_null(candidate.expr) ||
            facing(binder, subject, candidate).expr != subject.expr) {
            expr_list_add(call->builder, &tests, typed_compare(binder, "equal", subject, candidate));
            continue;
        }
        if (subject.expr->type == TYPE_LONG && candidate.expr->type == TYPE_STRING)
            candidate.expr = as_number_among_longs(call->builder, candidate.expr);
        ValueType type = candidate.expr->type;
        if (type != subject.expr->type && !(type == TYPE_LONG && subject.expr->type == TYPE_STRING))
            type = TYPE_DOUBLE;
        if (sets[type].count == 0)
            expr_list_add(call->builder, &sets[type], subject.expr);
        expr_list_add(call->builder, &sets[type], expr_cast(call->builder, candidate.expr, type));
    }
    for (ValueType type = 0; type < TYPE_COUNT; type++) {
        if (sets[type].count == 0)
            continue;
        const Expr *found = expr_apply(call->builder, "in", sets[type].items, sets[type].count);
        /* In a list that has strings, a string that is no number just differs from the numbers. */
        bool is_known = type != TYPE_STRING && sets[TYPE_STRING].count;
        expr_list_add(call->builder, &tests, is_known ? expr_call(call->builder, "is_true", found) : found);
    }
    return tests.count ? expr_apply(call->builder, "or", tests.items, tests.count)
                       : expr_long(call->builder, 0);
}

static Typed in(const SqlCall *call) {
    SqlNodes args = call->node->args;
    if (sql_node_is_call(args.items[0], "ROW") && args.items[0]->args.count)
        return row_in_rows(call);
    return call_result(call, value_in(call, args.items[0], (SqlNodes){args.items + 1, args.count - 1}));
}

/* Unlike with IN, a null in the array matches a null, and makes no other row unknown. */
static Typed scalar_in_array(const SqlCall *call) {
    const SqlNode *subject = call->node->args.items[0], *array = call->node->args.items[1];
    if (!sql_node_is_call(array, "ARRAY")) {
        call->args[0] = bind_expression(call->binder, call->scope, subject);
        call->args[1] = bind_expression(call->binder, call->scope, array);
        return call_native(call);
    }
    SqlNodes candidates = {0};
    for (size_t i = 0; i < array->args.count; i++)
        if (array->args.items[i]->kind != NODE_LITERAL || !array->args.items[i]->value.is_null)
            sql_nodes_add(call->builder->arena, &candidates, array->args.items[i]);
    const Expr *found = value_in(call, subject, candidates);
    if (candidates.count == array->args.count)
        return call_result(call, found);
    const Expr *is_null =
        expr_call(call->builder, "is_null", bind_expression(call->binder, call->scope, subject).expr);
    return call_result(call, expr_call(call->builder, "or", is_null, found));
}

#define COMPARISON(name, target, how)                                                                        \
    { name, target, TAKES(WANT_ANY, WANT_ANY), SQL_BOOLEAN, .is_syntax = true, .bind = how }

const SqlFunction sql_comparisons[] = {
    COMPARISON("=", "equal", compare),
    COMPARISON("<>", "not_equal", differ),
    COMPARISON("<", "less", compare),
    COMPARISON("<=", "less_equal", compare),
    COMPARISON(">", "greater", compare),
    COMPARISON(">=", "greater_equal", compare),
    {"IS NOT DISTINCT FROM", "same", TAKES(WANT_ANY, WANT_ANY), SQL_BOOLEAN, .is_syntax = true,
     .bind = compare, .arguments = "x IS [NOT] DISTINCT FROM y", .twin = "isdistinctfrom"},
    {"BETWEEN", NULL, TAKES(WANT_ANY, WANT_ANY, WANT_ANY), SQL_BOOLEAN, .is_syntax = true, .bind = between},
    {"IN", NULL, TAKES(WANT_SYNTAX, WANT_SYNTAX), SQL_BOOLEAN, .repeated = true, .is_syntax = true,
     .bind = in},
    {"SCALAR_IN_ARRAY", "scalar_in_array", TAKES(WANT_SYNTAX, WANT_SYNTAX), SQL_BOOLEAN,
     .bind = scalar_in_array},
    {"LIKE", "like", TAKES(WANT_STRING, WANT_STRING, WANT_STRING), SQL_BOOLEAN, 1, .is_syntax = true,
     .bind = call_engine, .arguments = "s LIKE pattern [ESCAPE escape]"},
    {0},
};
