/* call.c: builds the calls of expr.h: overloads, casts, folding of constants, and the legacy null mode. */
#include "common/base/hash.h"
#include "common/expr/builder_room.h"
#include "common/expr/evaluate.h"
#include "common/expr/mixed.h"
#include "common/expr/nested.h"

static bool fits_without_loss(const Expr *arg, ArgKind kind) {
    ValueType type = type_element(arg->type);
    switch (kind & ARG_TYPE) {
    case ARG_LONG: return type == TYPE_LONG || expr_is_null(arg);
    case ARG_DOUBLE: return !type_is_text(type) || expr_is_null(arg);
    case ARG_STRING: return type == TYPE_STRING || type == TYPE_JSON || expr_is_null(arg);
    case ARG_NESTED: return type_is_nested(arg->type) || expr_is_null(arg);
    case ARG_BYTES: return arg->type == TYPE_BYTES || expr_is_null(arg);
    default: return true;
    }
}

const Signature *expr_pick_overload(Builder *builder, const Signature *first, size_t row_bytes,
                                    const Expr *const *args, size_t arg_count) {
    const Signature *picked = NULL;
    for (const Signature *row = first; row->name && g_str_equal(row->name, first->name);
         row = (const Signature *)((const char *)row + row_bytes)) {
        if (!signature_takes(row, arg_count))
            continue;
        picked = row;
        size_t fitting = 0;
        while (fitting < arg_count && fits_without_loss(args[fitting], signature_arg(row, fitting)))
            fitting++;
        if (fitting == arg_count)
            break;
    }
    if (!picked)
        builder_reject(builder, STATUS_INVALID, "%s cannot take %zu argument%s", first->name, arg_count,
                       arg_count == 1 ? "" : "s");
    return picked;
}

/* Nulls have a say only if there is nothing else. */
static ValueType common_type(const Signature *signature, const Expr *const *args, size_t arg_count) {
    ValueType type = TYPE_STRING;
    bool settled = false;
    for (size_t i = 0; i < arg_count; i++) {
        ArgKind kind = signature_arg(signature, i) & ARG_TYPE;
        if ((kind != ARG_COMMON && kind != ARG_NESTED) || (settled && expr_is_null(args[i])))
            continue;
        type = settled ? type_unify(type, args[i]->type) : args[i]->type;
        settled = !expr_is_null(args[i]);
    }
    return type;
}

static const Expr *as_boolean(Builder *builder, const Expr *expr) {
    bool is_boolean = expr->kind == EXPR_CALL ? expr->function->predicate
                                              : expr->kind == EXPR_CONSTANT && expr->type == TYPE_LONG &&
                                                    (uint64_t)expr->value.as_long <= 1;
    return is_boolean ? expr : expr_truth(builder, expr);
}

static const Expr *fit_arg(Builder *builder, const Expr *arg, ArgKind kind, ValueType common) {
    switch (kind & ARG_TYPE) {
    case ARG_LONG: return expr_cast_as_is(builder, arg, TYPE_LONG);
    case ARG_DOUBLE: return type_is_real(arg->type) ? arg : expr_cast_as_is(builder, arg, TYPE_DOUBLE);
    case ARG_STRING: return expr_cast_as_is(builder, arg, TYPE_STRING);
    case ARG_BYTES: return expr_cast_as_is(builder, arg, TYPE_BYTES);
    case ARG_BOOLEAN: return as_boolean(builder, arg);
    case ARG_JSON: return type_is_nested(arg->type) ? arg : expr_cast_as_is(builder, arg, TYPE_JSON);
    case ARG_NESTED:
    case ARG_COMMON: return expr_cast_as_is(builder, arg, common);
    default: return arg;
    }
}

const Expr **expr_fit_args(Builder *builder, const Signature *signature, const Expr *const *args,
                           size_t arg_count, ValueType *result) {
    ValueType common = common_type(signature, args, arg_count);
    const Expr **fitted = arena_array(builder->arena, const Expr *, arg_count);
    for (size_t i = 0; i < arg_count; i++) {
        ArgKind kind = signature_arg(signature, i);
        fitted[i] = fit_arg(builder, args[i], kind, common);
        if ((kind & ARG_LITERAL) && fitted[i]->kind != EXPR_CONSTANT)
            builder_reject(builder, STATUS_INVALID, "argument %zu of %s must be a literal", i + 1,
                           signature->name);
    }
    *result = signature->common_result ? common : signature->result;
    return fitted;
}

static void take_in_arg(Expr *call, const Expr *arg, ArgKind kind) {
    if (call->only_column == NO_COLUMN)
        call->only_column = arg->only_column;
    else if (arg->only_column != NO_COLUMN && arg->only_column != call->only_column)
        call->only_column = SEVERAL_COLUMNS;
    if (arg->list_source && !(kind & ARG_LIST)) {
        bool same_source = !call->list_source ||
                           (call->list_source != call && expr_equal(call->list_source, arg->list_source));
        call->list_source = same_source ? arg->list_source : call;
    }
    call->handles_lists |= arg->handles_lists || (kind & ARG_LIST);
    call->depth = MAX(call->depth, arg->depth + 1);
    call->size = MIN(call->size + arg->size, EXPR_SIZE_LIMIT + 1);
    call->hash = hash_word(call->hash, arg->hash);
}

/* A call that fails stays as it is: a CASE around it may never need it. */
static const Expr *fold(Builder *builder, const Expr *call) {
    for (size_t i = 0; i < call->arg_count; i++)
        if (expr_is_null(call->args[i]) && !call->function->sees_nulls &&
            !(signature_arg(&call->function->signature, i) & ARG_LITERAL))
            return expr_null(builder, call->type);
    if (call->only_column != NO_COLUMN || call->list_source)
        return call;
    g_auto(Arena) scratch = {.budget = builder->arena->budget};
    Value value;
    Error ignored;
    return expr_evaluate_at(call, value_null(TYPE_LONG), &scratch, &value, &ignored) == STATUS_OK
               ? expr_constant(builder, value)
               : call;
}

/* Flattens nested ANDs or ORs, and drops or obeys their constant arguments. */
static const Expr *simplify_junction(Builder *builder, const char *name, ExprList *args) {
    int64_t deciding = g_str_equal(name, "or");
    ExprList kept = {0};
    for (size_t i = 0; i < args->count; i++) {
        const Expr *arg = args->items[i];
        if (arg->kind == EXPR_CONSTANT && !arg->value.is_null) {
            if (arg->value.as_long == deciding)
                return arg;
        } else if (expr_is_call(arg, name)) {
            for (size_t j = 0; j < arg->arg_count; j++)
                expr_list_add(builder, &kept, arg->args[j]);
        } else {
            expr_list_add(builder, &kept, arg);
        }
    }
    *args = kept;
    return kept.count == 0 ? expr_long(builder, !deciding) : kept.count == 1 ? kept.items[0] : NULL;
}

static const ScalarFunction *pick_function(Builder *builder, const char *name, const Expr *const *args,
                                           size_t arg_count) {
    const ScalarFunction *first = function_find(name);
    if (!first) {
        builder_reject(builder, STATUS_INVALID, "unknown function %.100s", name);
        return NULL;
    }
    return (const ScalarFunction *)expr_pick_overload(builder, &first->signature, sizeof *first, args,
                                                      arg_count);
}

/* A CASE of string literals chooses a number, and yields it as an id, so that grouping by it hashes no
 * string. */
static const Expr *case_of_literals(Builder *builder, const Expr *call) {
    if (!expr_is_call(call, "case") || call->type != TYPE_STRING || call->only_column == NO_COLUMN)
        return call;
    const Expr **numbered = arena_copy(builder->arena, call->args, call->arg_count * sizeof *numbered);
    const Expr **literals = arena_array(builder->arena, const Expr *, 1 + call->arg_count / 2);
    for (size_t i = 0; i < call->arg_count / 2; i++) {
        if (call->args[2 * i + 1]->kind != EXPR_CONSTANT)
            return call;
        literals[1 + i] = call->args[2 * i + 1];
        numbered[2 * i + 1] = expr_long(builder, (int64_t)i);
    }
    literals[0] = expr_apply_as_is(builder, "case", numbered, call->arg_count);
    return expr_apply_as_is(builder, "literal_at", literals, 1 + call->arg_count / 2);
}

static const Expr *build_call(Builder *builder, const ScalarFunction *function, const Expr *const *args,
                              size_t arg_count) {
    if (!function)
        return expr_null(builder, TYPE_LONG);
    const char *name = function->signature.name;
    Expr *call = arena_array(builder->arena, Expr, 1);
    *call = (Expr){.kind = EXPR_CALL,
                   .function = function,
                   .only_column = NO_COLUMN,
                   .depth = 1,
                   .size = 1,
                   .handles_lists = function->returns_list,
                   .hash = hash_text(text_of(name))};
    ExprList fitted = {expr_fit_args(builder, &function->signature, args, arg_count, &call->type), arg_count};
    if (g_str_equal(name, "and") || g_str_equal(name, "or")) {
        const Expr *simpler = simplify_junction(builder, name, &fitted);
        if (simpler)
            return simpler;
    }
    call->args = fitted.items;
    call->arg_count = fitted.count;
    for (size_t i = 0; i < call->arg_count; i++)
        take_in_arg(call, call->args[i], signature_arg(&function->signature, i));
    if (function->returns_list)
        call->list_source = call;

    if (call->depth > EXPR_DEPTH_LIMIT)
        builder_reject(builder, STATUS_LIMIT, "an expression nests deeper than the limit of %d levels",
                       EXPR_DEPTH_LIMIT);
    if (call->size > EXPR_SIZE_LIMIT)
        builder_reject(builder, STATUS_LIMIT, "an expression has more than the limit of %d parts",
                       EXPR_SIZE_LIMIT);
    enum { PREPARED_BYTES_PER_ARG = 64 }; /* as for the set of an IN list */
    builder_require_room(builder, call->arg_count * PREPARED_BYTES_PER_ARG);
    Error error;
    if (builder->error.status == STATUS_OK && function->prepare &&
        function->prepare(call, builder->arena, &call->prepared, &error) != STATUS_OK)
        builder_fail(builder, &error);
    return builder->error.status == STATUS_OK ? case_of_literals(builder, fold(builder, call))
                                              : expr_null(builder, call->type);
}

const Expr *expr_apply_as_is(Builder *builder, const char *name, const Expr *const *args, size_t arg_count) {
    return build_call(builder, pick_function(builder, name, args, arg_count), args, arg_count);
}

const Expr *expr_cast_as_is(Builder *builder, const Expr *expr, ValueType type) {
    static const char *const casts[TYPE_COUNT] = {"to_long", "to_float", "to_double", "to_string",
                                                  "to_bytes"};
    if (expr->type == type)
        return expr;
    if (expr_is_null(expr))
        return expr_null(builder, type);
    if (expr->type == TYPE_BYTES && type == TYPE_STRING)
        return expr_call_as_is(builder, "sketch_encode", expr);
    if (expr->type == TYPE_BYTES) {
        builder_reject(builder, STATUS_INVALID, "a sketch cannot be used as a value of type %s",
                       type_name(type));
        return expr_null(builder, type);
    }
    const Expr *nested = expr_cast_nested(builder, expr, type);
    return nested ? nested : expr_call_as_is(builder, casts[type], expr);
}

const Expr *expr_or_default(Builder *builder, const Expr *expr) {
    if (!builder->default_for_null || type_is_nested(expr->type))
        return expr;
    Value zero = value_null(expr->type);
    zero.is_null = false;
    return expr_call_as_is(builder, "coalesce", expr, expr_constant(builder, zero));
}

const Expr *expr_empty_as_null(Builder *builder, const Expr *expr) {
    if (!builder->default_for_null || expr->type != TYPE_STRING)
        return expr;
    return expr_call_as_is(builder, "null_if", expr, expr_string(builder, ""));
}

static bool may_turn_null(const Expr *expr, const Expr *cast) {
    return expr_is_null(expr) || (cast != expr && type_is_text(expr->type));
}

/* With default_for_null, only a function that asks about nulls gets any, and no result is null. */
const Expr *expr_apply(Builder *builder, const char *name, const Expr *const *args, size_t arg_count) {
    const ScalarFunction *function = pick_function(builder, name, args, arg_count);
    const Expr *mixed =
        function && function->predicate ? expr_compare_mixed(builder, name, args, arg_count) : NULL;
    if (mixed)
        return mixed;
    if (!function || !builder->default_for_null)
        return build_call(builder, function, args, arg_count);
    ValueType result;
    const Expr **fitted = expr_fit_args(builder, &function->signature, args, arg_count, &result);
    for (size_t i = 0; i < arg_count; i++) {
        bool tests_null = function->predicate && expr_is_null(fitted[i]); /* as in x IN (1, NULL) */
        if ((signature_arg(&function->signature, i) & ARG_LITERAL) && !tests_null)
            continue;
        if (function->sees_nulls && fitted[i]->type == TYPE_STRING)
            fitted[i] = expr_empty_as_null(builder, fitted[i]);
        else if (may_turn_null(args[i], fitted[i]))
            fitted[i] = expr_or_default(builder, fitted[i]);
    }
    const Expr *call = build_call(builder, function, fitted, arg_count);
    return call->kind == EXPR_CALL && (function->predicate || function->monotone)
               ? call
               : expr_or_default(builder, call);
}

const Expr *expr_cast(Builder *builder, const Expr *expr, ValueType type) {
    const Expr *cast = expr_cast_as_is(builder, expr, type);
    return may_turn_null(expr, cast) ? expr_or_default(builder, cast) : cast;
}

const Expr *expr_condition(Builder *builder, const Expr *expr) {
    expr = as_boolean(builder, expr);
    if (!expr->list_source)
        return expr;
    if (!expr_is_call(expr, "and") && !expr_is_call(expr, "or") && !expr_is_call(expr, "not"))
        return expr_call_as_is(builder, "any_holds", expr);
    const Expr **args = arena_array(builder->arena, const Expr *, expr->arg_count);
    for (size_t i = 0; i < expr->arg_count; i++)
        args[i] = expr_condition(builder, expr->args[i]);
    return expr_apply_as_is(builder, expr->function->signature.name, args, expr->arg_count);
}
