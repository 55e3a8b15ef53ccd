/* build.c: turns the syntax of an expression into a typed one: names, calls and lambdas.
 *
 * A lambda is not called. Its variable stands for the list of all its values, over which the evaluator maps
 * the body. */
#include "common/dialect/expression/library.h"
#include "common/dialect/expression/syntax.h"

#define CALL(...) expr_call_as_is(builder, __VA_ARGS__)

typedef struct Variables {
    const struct Variables *outer;
    const Syntax *lambda;
    const Expr **values; /* NULL for the accumulator of a fold */
    size_t use_count;
} Variables;

typedef struct {
    Builder *builder;
    const Scope *scope;
    Variables *variables;
    const Syntax *culprit; /* the first part after which the builder had failed */
} Walk;

typedef enum { MAP, CARTESIAN_MAP, FILTER, ANY, ALL, FOLD, CARTESIAN_FOLD } LambdaUse;
const char *const druid_lambda_functions[] = {"map", "cartesian_map", "filter",         "any",
                                              "all", "fold",          "cartesian_fold", NULL};

static const Expr *build(Walk *walk, const Syntax *syntax);

static const Expr *reject_fold(Builder *builder) {
    return builder_reject(builder, STATUS_UNSUPPORTED,
                          "a fold is supported only if it adds or concatenates a term to its accumulator");
}

static const Expr *build_name(Walk *walk, const char *name) {
    for (const Variables *variables = walk->variables; variables; variables = variables->outer) {
        for (size_t i = 0; i + 1 < variables->lambda->part_count; i++) {
            if (!g_str_equal(variables->lambda->parts[i]->name, name))
                continue;
            if (variables != walk->variables)
                return builder_reject(walk->builder, STATUS_UNSUPPORTED,
                                      "using the variable %.100s of an outer lambda is not supported", name);
            walk->variables->use_count++;
            return variables->values[i] ? variables->values[i] : reject_fold(walk->builder);
        }
    }
    return walk->scope->find(walk->scope->context, name);
}

static Use build_args(Walk *walk, const Syntax *const *parts, size_t count) {
    const Expr **args = arena_array(walk->builder->arena, const Expr *, count);
    bool *of_variable = arena_array(walk->builder->arena, bool, count);
    for (size_t i = 0; i < count; i++) {
        size_t before = walk->variables ? walk->variables->use_count : 0;
        args[i] = build(walk, parts[i]);
        of_variable[i] = walk->variables && walk->variables->use_count > before;
    }
    return (Use){walk->builder, .args = args, .count = count, .of_variable = of_variable};
}

/* Gives each variable its values, in all combinations with the last changing fastest. Returns their source.
 */
static const Expr *bind(const Use *arrays, size_t count, const Expr **values) {
    Builder *builder = arrays->builder;
    if (count == 1)
        return values[0] = CALL("list_each", use_array(arrays, 0));
    const Expr **strides = arena_array(builder->arena, const Expr *, count + 1);
    strides[count] = expr_long(builder, 1);
    for (size_t i = count; i-- > 0;) {
        values[i] = use_array(arrays, i);
        strides[i] = CALL("multiply", strides[i + 1], CALL("list_length", values[i]));
    }
    const Expr *combinations = CALL("list_each", CALL("list_range", strides[0]));
    for (size_t i = 0; i < count; i++)
        values[i] = CALL("list_element", values[i],
                         CALL("divide", CALL("modulo", combinations, strides[i]), strides[i + 1]));
    return combinations;
}

/* One result for each value of `source`, also from a body that ignores its variables. */
static const Expr *for_each_value(Builder *builder, const Expr *body, const Expr *source) {
    if (!body->list_source)
        return CALL("case", CALL("is_null", source), body, expr_long(builder, 1), body);
    if (!expr_equal(body->list_source, source->list_source ? source : body->list_source))
        return builder_reject(builder, STATUS_UNSUPPORTED,
                              "a lambda that gives several values for one is not supported");
    return body;
}

static bool is_name(const Syntax *syntax, const char *name) {
    return syntax->kind == SYNTAX_NAME && g_str_equal(syntax->name, name);
}

/* The body is `acc + TERM`, `TERM + acc` or concat(acc, TERM, ...), so the terms can be computed apart. */
static const Expr *build_fold(Walk *walk, const Syntax *lambda, const Expr *source, const Expr *start) {
    Builder *builder = walk->builder;
    const Syntax *body = lambda->parts[lambda->part_count - 1];
    const char *accumulator = lambda->parts[lambda->part_count - 2]->name;
    bool is_sum = body->kind == SYNTAX_CALL && g_str_equal(body->name, "+");
    if (!is_sum &&
        (body->kind != SYNTAX_CALL || g_ascii_strcasecmp(body->name, "concat") != 0 || body->part_count < 2))
        return reject_fold(builder);
    bool leads = is_name(body->parts[0], accumulator);
    if (!leads && !(is_sum && start->type != TYPE_STRING && is_name(body->parts[1], accumulator)))
        return reject_fold(builder);
    Use args = build_args(walk, body->parts + leads, body->part_count - 1);
    const Expr *terms = for_each_value(builder, is_sum ? args.args[0] : library_call(args, "concat"), source);
    if (is_sum && (start->type != TYPE_STRING || terms->type != TYPE_STRING)) {
        terms = terms->type == TYPE_STRING ? expr_cast(builder, terms, TYPE_DOUBLE) : terms;
        return CALL("add", start, CALL("list_sum", array_null_like(builder, terms, source)));
    }
    const Expr *joined = CALL("list_join", array_null_like(builder, terms, source), expr_string(builder, ""));
    return CALL("case", CALL("not", CALL("any_holds", CALL("is_null", terms))),
                CALL("concat", start, joined));
}

static const Expr *build_applied(Walk *walk, LambdaUse use, const Syntax *lambda, const Expr *source) {
    Builder *builder = walk->builder;
    const Expr *body = for_each_value(builder, build(walk, lambda->parts[lambda->part_count - 1]), source);
    if (use == FILTER)
        return CALL("list_keep", source, body);
    if (use != ANY && use != ALL)
        return array_null_like(builder, body, source);
    const Expr *holds = CALL("is_true", body);
    holds = use == ANY ? CALL("any_holds", holds) : CALL("not", CALL("any_holds", CALL("not", holds)));
    return CALL("is_true", CALL("and", CALL("list_length", source), holds));
}

static const Expr *build_lambda_call(Walk *walk, LambdaUse use, const Syntax *call) {
    Builder *builder = walk->builder;
    bool is_fold = use == FOLD || use == CARTESIAN_FOLD,
         is_cartesian = use == CARTESIAN_MAP || use == CARTESIAN_FOLD;
    size_t fewest = 2 + (size_t)is_fold;
    if (call->part_count < fewest || (call->part_count > fewest && !is_cartesian) ||
        call->parts[0]->kind != SYNTAX_LAMBDA || call->parts[0]->part_count != call->part_count)
        return builder_reject(builder, STATUS_INVALID, "%s takes a lambda, and for its variables %s%s",
                              druid_lambda_functions[use], is_cartesian ? "an array each" : "an array",
                              is_fold ? " and a first value" : "");
    Use args = build_args(walk, call->parts + 1, call->part_count - 1);
    Variables variables = {walk->variables, call->parts[0],
                           arena_zeroed(builder->arena, const Expr *, args.count)};
    const Expr *source = bind(&args, args.count - is_fold, variables.values);
    Variables *outer = walk->variables;
    walk->variables = &variables;
    const Expr *result = is_fold ? build_fold(walk, call->parts[0], source, args.args[args.count - 1])
                                 : build_applied(walk, use, call->parts[0], source);
    walk->variables = outer;
    return expr_or_default(builder, result);
}

static const Expr *build_call(Walk *walk, const Syntax *call) {
    for (LambdaUse use = 0; druid_lambda_functions[use]; use++)
        if (g_ascii_strcasecmp(call->name, druid_lambda_functions[use]) == 0)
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

/* An array leaves as a multi-value string, and the null mode applies to a bare null too. */
static const Expr *as_result(Builder *builder, const Expr *expr) {
    const Expr *inner = builder->default_for_null && expr_is_call(expr, "coalesce") ? expr->args[0] : expr;
    if (inner->kind == EXPR_CALL && inner->function->returns_list &&
        (inner == expr || inner->type != TYPE_STRING))
        return expr_or_default(
            builder,
            array_cast(builder, inner == expr ? expr : array_null_like(builder, expr, inner), TYPE_STRING));
    return expr_is_null(expr) ? expr_or_default(builder, expr) : expr;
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
