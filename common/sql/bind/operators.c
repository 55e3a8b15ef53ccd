/* operators.c: arithmetic, logic, and the forms that choose among values. */
#include "common/sql/bind/function.h"

static Typed on_numbers(const SqlCall *call, const char *operation, Typed a, Typed b) {
    return call_result(call,
                       expr_call(call->builder, operation, typed_as_wanted(call->binder, a, WANT_NUMBER).expr,
                                 typed_as_wanted(call->binder, b, WANT_NUMBER).expr));
}

static Typed scale_interval(const SqlCall *call, const char *operation, Typed interval, Typed factor) {
    Typed scaled = on_numbers(call, operation, (Typed){interval.expr, SQL_BIGINT}, factor);
    return (Typed){expr_cast(call->builder, scaled.expr, TYPE_LONG), interval.type};
}

static Typed times(const SqlCall *call, Typed a, Typed b) {
    if (sql_is_interval(a.type))
        return scale_interval(call, "multiply", a, b);
    return sql_is_interval(b.type) ? scale_interval(call, "multiply", b, a)
                                   : on_numbers(call, "multiply", a, b);
}

static Typed negated(const SqlCall *call, Typed value) {
    return times(call, value, (Typed){expr_long(call->builder, -1), SQL_INTEGER});
}

static Typed plus(const SqlCall *call, Typed a, Typed b) {
    if (!sql_is_interval(a.type) && !sql_is_interval(b.type))
        return on_numbers(call, "add", a, b);
    if (a.type == b.type)
        return (Typed){expr_call(call->builder, "add", a.expr, b.expr), a.type};
    Typed interval = sql_is_interval(b.type) ? b : a, time = sql_is_interval(b.type) ? a : b;
    if (!sql_is_string(time.type))
        binder_unify(call->binder, time.type, sql_is_time(time.type) ? time.type : interval.type);
    return time_add(call->binder, typed_as_wanted(call->binder, time, WANT_TIME), interval);
}

static Typed add(const SqlCall *call) { return plus(call, call->args[0], call->args[1]); }
static Typed multiply(const SqlCall *call) { return times(call, call->args[0], call->args[1]); }
static Typed negate(const SqlCall *call) { return negated(call, call->args[0]); }
static Typed unchanged(const SqlCall *call) { return call->args[0]; }

static Typed subtract(const SqlCall *call) {
    Typed a = call->args[0], b = call->args[1];
    return sql_is_interval(b.type) ? plus(call, a, negated(call, b)) : on_numbers(call, "subtract", a, b);
}

static Typed divide(const SqlCall *call) {
    Typed a = call->args[0], b = call->args[1];
    return (sql_is_interval(a.type) ? scale_interval : on_numbers)(call, "divide", a, b);
}

/* In a filter, a test of a multi-value row is first decided for the whole row, and only then asked about. */
static Typed has_truth(const SqlCall *call) {
    const Expr *condition = expr_condition(call->builder, call->args[0].expr);
    if (g_str_equal(call->function->name, "IS FALSE"))
        condition = expr_call(call->builder, "not", condition);
    return call_result(call, expr_call(call->builder, "is_true", condition));
}

/* Casts values[0], values[step], ... to the type that holds them all. A null is left for the engine. */
static SqlType unify_all(Binder *binder, Typed *values, size_t count, size_t step) {
    SqlType type = SQL_NULL;
    for (size_t i = 0; i < count; i += step)
        type = binder_unify(binder, type, values[i].type);
    for (size_t i = 0; i < count && !binder_failed(binder); i += step)
        if (values[i].type != SQL_NULL)
            values[i] = typed_cast(binder, values[i], type);
    return type;
}

static Typed choose(const SqlCall *call, const char *function, const Expr *const *args, size_t count,
                    SqlType type) {
    const Expr *choice =
        count ? expr_apply(call->builder, function, args, count) : expr_null(call->builder, TYPE_STRING);
    return (Typed){expr_cast(call->builder, choice, sql_types[type].runtime), type};
}

static Typed choose_among(const SqlCall *call) {
    SqlType type = unify_all(call->binder, call->args, call->count, 1);
    ExprList args = {0};
    for (size_t i = 0; i < call->count; i++)
        if (call->args[i].type != SQL_NULL)
            expr_list_add(call->builder, &args, call->args[i].expr);
    return choose(call, call->function->target, args.items, args.count, type);
}

/* `pairs` are conditions and results in turn, and end with the result for ELSE. */
static Typed choose_case(const SqlCall *call, const Typed *pairs, size_t count) {
    Typed *full = arena_array(call->builder->arena, Typed, count + 1);
    memcpy(full, pairs, count * sizeof *pairs);
    full[count] = full[count - 1];
    full[count - 1] = (Typed){expr_long(call->builder, 1), SQL_BOOLEAN};
    SqlType type = unify_all(call->binder, full + 1, count, 2);
    ExprList args = {0};
    for (size_t i = 0; i < count; i += 2) {
        const Expr *condition = typed_as_wanted(call->binder, full[i], WANT_BOOLEAN).expr;
        /* An aggregate takes one value from each row, so it asks about the row as a filter does. */
        expr_list_add(call->builder, &args,
                      call->scope->in_aggregate ? expr_condition(call->builder, condition) : condition);
        expr_list_add(call->builder, &args, full[i + 1].expr);
    }
    return choose(call, "case", args.items, args.count, type);
}

static Typed searched_case(const SqlCall *call) { return choose_case(call, call->args, call->count); }

static Typed simple_case(const SqlCall *call) {
    for (size_t i = 1; i + 1 < call->count; i += 2)
        call->args[i] =
            (Typed){typed_compare(call->binder, "equal", call->args[0], call->args[i]), SQL_BOOLEAN};
    return choose_case(call, call->args + 1, call->count - 1);
}

static Typed null_if(const SqlCall *call) {
    Typed value = call->args[0], unwanted = call->args[1];
    if (value.expr->type == unwanted.expr->type)
        return (Typed){expr_call(call->builder, "null_if", value.expr, unwanted.expr), value.type};
    Typed equal = {typed_compare(call->binder, "equal", value, unwanted), SQL_BOOLEAN};
    return choose_case(call, (Typed[]){equal, {expr_null(call->builder, TYPE_STRING), SQL_NULL}, value}, 3);
}

#define SYNTAX .is_syntax = true

const SqlFunction sql_operators[] = {
    {"+", NULL, TAKES(WANT_ANY, WANT_ANY), SYNTAX, .bind = add},
    {"-", NULL, TAKES(WANT_ANY, WANT_ANY), SYNTAX, .bind = subtract},
    {"*", NULL, TAKES(WANT_ANY, WANT_ANY), SYNTAX, .bind = multiply},
    {"/", NULL, TAKES(WANT_ANY, WANT_ANY), SYNTAX, .bind = divide},
    {"%", "modulo", TAKES(WANT_NUMBER, WANT_NUMBER), SYNTAX, .bind = call_engine},
    {"UNARY -", NULL, TAKES(WANT_ANY), SYNTAX, .bind = negate},
    {"UNARY +", NULL, TAKES(WANT_NUMBER), SYNTAX, .bind = unchanged},
    {"||", "concat", TAKES(WANT_STRING, WANT_STRING), SQL_VARCHAR, SYNTAX, .arguments = "a || b"},

    {"AND", "and", TAKES(WANT_BOOLEAN), SQL_BOOLEAN, .repeated = true, SYNTAX, .bind = call_engine},
    {"OR", "or", TAKES(WANT_BOOLEAN), SQL_BOOLEAN, .repeated = true, SYNTAX, .bind = call_engine},
    {"NOT", "not", TAKES(WANT_BOOLEAN), SQL_BOOLEAN, SYNTAX, .bind = call_engine},
    {"IS NULL", "is_null", TAKES(WANT_ANY), SQL_BOOLEAN, SYNTAX, .bind = call_engine,
     .arguments = "x IS [NOT] NULL", .twin = "isnull"},
    {"IS TRUE", NULL, TAKES(WANT_BOOLEAN), SQL_BOOLEAN, SYNTAX, .bind = has_truth,
     .arguments = "x IS [NOT] TRUE", .twin = "istrue"},
    {"IS FALSE", NULL, TAKES(WANT_BOOLEAN), SQL_BOOLEAN, SYNTAX, .bind = has_truth,
     .arguments = "x IS [NOT] FALSE", .twin = "isfalse"},

    {"CASE", NULL, TAKES(WANT_ANY), .repeated = true, SYNTAX, .bind = searched_case,
     .arguments = "CASE WHEN test THEN result ... [ELSE result] END", .twin = "case_searched"},
    {"SIMPLE CASE", NULL, TAKES(WANT_ANY), .repeated = true, SYNTAX, .bind = simple_case,
     .arguments = "CASE x WHEN value THEN result ... [ELSE result] END", .twin = "case_simple"},
    {"COALESCE", "coalesce", TAKES(WANT_ANY), .repeated = true, .bind = choose_among},
    {"NVL", "coalesce", TAKES(WANT_ANY, WANT_ANY), .bind = choose_among, .twin = "nvl"},
    {"NULLIF", NULL, TAKES(WANT_ANY, WANT_ANY), .bind = null_if, .arguments = "x, y",
     .summary = "`x`, or null if it equals `y`"},
    {"GREATEST", "greatest", TAKES(WANT_ANY), .optional = 1, .repeated = true, .bind = choose_among},
    {"LEAST", "least", TAKES(WANT_ANY), .optional = 1, .repeated = true, .bind = choose_among},
    {0},
};
