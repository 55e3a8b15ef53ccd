/* build.c: turns the syntax of an expression into a typed one: names, calls and lambdas. */
#include "common/dialect/expression/library.h"
#include "common/dialect/expression/syntax.h"
#include "common/expr/functions/lambda.h"
#include "common/expr/nested.h"

/* Finding the type of a fold builds its body up to three times, and that compounds. */
enum { LAMBDA_NESTING_LIMIT = 5 };

typedef struct Variables {
    const struct Variables *outer;
    const Syntax *lambda;
    const Expr **values;
    size_t depth; /* how many lambdas are around this one */
} Variables;

typedef struct {
    Builder *builder;
    const Scope *scope;
    const Variables *variables;
    const Syntax *culprit; /* the first part after which the builder had failed */
} Walk;

typedef enum { MAP, CARTESIAN_MAP, FILTER, ANY, ALL, FOLD, CARTESIAN_FOLD } LambdaUse;
const DruidFunction druid_lambda_functions[] = {
    [MAP] = {"map", 2, 2, .arguments = "lambda, a", .summary = "The lambda's result for each element"},
    [CARTESIAN_MAP] = {"cartesian_map", 2, MANY_ARGS, .arguments = "lambda, a",
                       .summary = "The same for each combination of the arrays' elements"},
    [FILTER] = {"filter", 2, 2, .arguments = "lambda, a",
                .summary = "The elements for which the lambda is true"},
    [ANY] = {"any", 2, 2, .arguments = "lambda, a", .summary = "Whether it is true for some element"},
    [ALL] = {"all", 2, 2, .arguments = "lambda, a", .summary = "Whether it is true for every element"},
    [FOLD] = {"fold", 3, 3, .arguments = "lambda, a, first",
              .summary = "The accumulator after the last element. It is the lambda's last variable, starts "
                         "as `first`, and may be an array"},
    [CARTESIAN_FOLD] = {"cartesian_fold", 3, MANY_ARGS, .arguments = "lambda, a, ..., first",
                        .summary = "The same over each combination of the arrays' elements"},
    {0},
};

static const Expr *build(Walk *walk, const Syntax *syntax);

static const Expr *build_name(Walk *walk, const char *name) {
    for (const Variables *variables = walk->variables; variables; variables = variables->outer)
        for (size_t i = 0; i + 1 < variables->lambda->part_count; i++)
            if (g_str_equal(variables->lambda->parts[i]->name, name))
                return variables->values[i];
    return walk->scope->find(walk->scope->context, name);
}

static Use build_args(Walk *walk, const Syntax *const *parts, size_t count) {
    const Expr **args = arena_array(walk->builder->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++)
        args[i] = build(walk, parts[i]);
    return (Use){walk->builder, .args = args, .count = count};
}

/* Gives each variable its value for `item`, which stands for one of the list that is returned. With several
 * arrays, that list numbers their combinations, the last changing fastest. */
static const Expr *bind(const Use *arrays, size_t count, Variables *variables, const Expr **item) {
    Builder *builder = arrays->builder;
    const Expr **values = variables->values;
    *item = expr_variable(builder, 2 * variables->depth,
                          count == 1 ? type_element(arrays->args[0]->type) : TYPE_LONG, false);
    if (count == 1) {
        values[0] = expr_or_default(builder, *item);
        return use_array(arrays, 0);
    }
    const Expr *stride = expr_long(builder, 1);
    for (size_t i = count; i-- > 0;) {
        const Expr *array = use_array(arrays, i), *length = CALL("list_length", array);
        values[i] = CALL("list_element", array, CALL("modulo", CALL("divide", *item, stride), length));
        stride = CALL("multiply", stride, length);
    }
    return CALL("list_range", stride);
}

static const Expr *build_body(Walk *walk) {
    const Syntax *lambda = walk->variables->lambda;
    return build(walk, lambda->parts[lambda->part_count - 1]);
}

static const Expr *build_step(void *context, const Expr *accumulator) {
    Walk *walk = context;
    walk->variables->values[walk->variables->lambda->part_count - 2] = accumulator;
    return build_body(walk);
}

static const Expr *build_applied(Walk *walk, LambdaUse use, const Expr *item, const Expr *source) {
    Builder *builder = walk->builder;
    const Expr *body = build_body(walk);
    if (body->list_source)
        return builder_reject(builder, STATUS_UNSUPPORTED,
                              "a lambda that gives several values for one is not supported");
    if (use == MAP || use == CARTESIAN_MAP)
        return array_null_like(builder, expr_map(builder, source, item, body), source);
    const Expr *holds = expr_map(builder, source, item, CALL("is_true", body));
    if (use == FILTER)
        return CALL("list_keep", source, holds);
    holds = use == ANY ? CALL("any_holds", holds) : CALL("not", CALL("any_holds", CALL("not", holds)));
    return CALL("is_true", CALL("and", CALL("list_length", source), holds));
}

/* A list is null if it is empty, but a typed array is not, and what is made from one is one too. */
static const Expr *of_typed_array(Builder *builder, LambdaUse use, const Use *args, const Expr *result) {
    const Expr *length = CALL("array_length", expr_as_array(builder, args->args[0]));
    const Expr *is_empty = CALL("is_true", CALL("equal", length, expr_long(builder, 0)));
    if (use == ANY || use == ALL)
        return use == ALL ? CALL("or", is_empty, result) : result;
    const Expr *start = use == FOLD ? args->args[1] : NULL;
    result = result->list_source ? expr_as_array(builder, result) : result;
    if (use == FILTER)
        return result;
    const Expr *for_none =
        start ? expr_cast_as_is(builder, start, result->type) : expr_array_of(builder, NULL, 0, result->type);
    return CALL("case", is_empty, for_none, expr_long(builder, 1), result);
}

static const Expr *build_lambda_call(Walk *walk, LambdaUse use, const Syntax *call) {
    Builder *builder = walk->builder;
    bool is_fold = use == FOLD || use == CARTESIAN_FOLD,
         is_cartesian = use == CARTESIAN_MAP || use == CARTESIAN_FOLD;
    const DruidFunction *function = &druid_lambda_functions[use];
    if (call->part_count < function->fewest_args || call->part_count > function->most_args ||
        call->parts[0]->kind != SYNTAX_LAMBDA || call->parts[0]->part_count != call->part_count)
        return builder_reject(builder, STATUS_INVALID, "%s takes a lambda, and for its variables %s%s",
                              function->name, is_cartesian ? "an array each" : "an array",
                              is_fold ? " and a first value" : "");
    Use args = build_args(walk, call->parts + 1, call->part_count - 1);
    Variables variables = {walk->variables, call->parts[0],
                           arena_array(builder->arena, const Expr *, args.count),
                           walk->variables ? walk->variables->depth + 1 : 0};
    if (variables.depth == LAMBDA_NESTING_LIMIT)
        return builder_reject(builder, STATUS_LIMIT, "lambdas nest deeper than the limit of %d levels",
                              LAMBDA_NESTING_LIMIT);
    const Expr *item, *source = bind(&args, args.count - is_fold, &variables, &item), *result;
    walk->variables = &variables;
    if (is_fold)
        result = expr_fold_list(
            builder, source, item,
            fold_build(builder, args.args[args.count - 1], 2 * variables.depth + 1, build_step, walk));
    else
        result = build_applied(walk, use, item, source);
    walk->variables = variables.outer;
    if (!is_cartesian && type_is_nested(args.args[0]->type))
        result = of_typed_array(builder, use, &args, result);
    return expr_or_default(builder, result);
}

static const Expr *build_call(Walk *walk, const Syntax *call) {
    for (LambdaUse use = 0; druid_lambda_functions[use].name; use++)
        if (g_ascii_strcasecmp(call->name, druid_lambda_functions[use].name) == 0)
            return build_lambda_call(walk, use, call);
    return library_call(build_args(walk, call->parts, call->part_count), call->name);
}

static const Expr *build(Walk *walk, const Syntax *syntax) {
    Builder *builder = walk->builder;
    const Expr *expr = syntax->kind == SYNTAX_LITERAL ? expr_constant(builder, syntax->value)
                       : syntax->kind == SYNTAX_NAME  ? build_name(walk, syntax->name)
                       : syntax->kind == SYNTAX_CALL
                           ? build_call(walk, syntax)
                           : builder_reject(builder, STATUS_INVALID, "no lambda is expected");
    if (!walk->culprit && builder->error.status != STATUS_OK)
        walk->culprit = syntax;
    return expr;
}

/* A list of strings leaves as a multi-value string, and any other as an array. The null mode applies to a
 * bare null too. */
static const Expr *as_result(Builder *builder, const Expr *expr) {
    const Expr *inner = builder->default_for_null && expr_is_call(expr, "coalesce") ? expr->args[0] : expr;
    if (inner->kind != EXPR_CALL || !inner->function->returns_list)
        return expr_is_null(expr) ? expr_or_default(builder, expr) : expr;
    if (inner->type != TYPE_STRING)
        return expr_as_array(builder, inner == expr ? expr : array_null_like(builder, expr, inner));
    return inner == expr ? expr_or_default(builder, expr) : expr;
}

Status expression_parse(Builder *builder, Text source, const Scope *scope, const Expr **out, Error *error) {
    TRY(builder_check(builder, error));
    const Syntax *syntax;
    Status status = syntax_parse(source, builder->arena, &syntax, error);
    if (status != STATUS_OK) {
        builder_fail(builder, error);
        return status;
    }
    Walk walk = {builder, scope};
    const Expr *expr = as_result(builder, build(&walk, syntax));
    if (walk.culprit)
        syntax_locate(source, walk.culprit->offset, &builder->error);
    TRY(builder_check(builder, error));
    *out = expr;
    return STATUS_OK;
}
