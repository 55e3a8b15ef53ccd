#include "common/plan/join/join.h"
#include "common/plan/join/unbind.h"

/* A subquery as some filters and projections on a base. */
typedef struct {
    const Plan *base;
    ExprList conditions, columns; /* on the base, with parameters */
} Peeled;

/* Makes the right input of the join, and expressions on both. */
typedef struct {
    Builder *builder;
    const Subquery *subquery;
    size_t outer_count;
    ExprList right; /* on the base */
} Lifter;

const Expr *expr_parameter(Builder *builder, int64_t number, ValueType type) {
    return expr_call_as_is(builder, "parameter", expr_long(builder, number), expr_null(builder, type));
}

static Peeled peel(Builder *builder, const Subquery *subquery, const Plan *plan) {
    bool is_void = subquery->kind == SUBQUERY_EXISTS && plan->kind == PLAN_LIMIT && plan->limit.offset == 0;
    bool is_thin =
        is_void || plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT || plan->kind == PLAN_SORT;
    if (!is_thin || !plan_has_parameter(builder, plan, subquery->parameters))
        return (Peeled){plan, .columns = plan_columns(builder, plan, plan->schema.count)};
    /* A limit below a filter decides which rows there are. */
    Subquery below = *subquery;
    below.kind = plan->kind == PLAN_FILTER ? SUBQUERY_ANY : below.kind;
    Peeled peeled = peel(builder, &below, plan->inputs[0]);
    if (plan->kind == PLAN_FILTER)
        conjuncts_add(builder, &peeled.conditions,
                      expr_substitute(builder, plan->condition, peeled.columns.items));
    if (plan->kind != PLAN_PROJECT)
        return peeled;
    ExprList columns = {0};
    for (size_t c = 0; c < plan->schema.count; c++)
        expr_list_add(builder, &columns,
                      expr_substitute(builder, plan->projections.items[c], peeled.columns.items));
    peeled.columns = columns;
    return peeled;
}

static const Expr *right_column(Lifter *lifter, const Expr *expr) {
    size_t index = expr_list_intern(lifter->builder, &lifter->right, expr);
    return expr_column(lifter->builder, lifter->outer_count + index, expr->type, expr->list_source);
}

static const Expr *lift_part(Builder *builder, const Expr *part, void *context) {
    Lifter *lifter = context;
    const Subquery *subquery = lifter->subquery;
    if (part->only_column == NO_COLUMN)
        return expr_fill_parameters(builder, part, subquery->parameters, subquery->arguments.items);
    return part->kind == EXPR_COLUMN ? right_column(lifter, part) : NULL;
}

static const Expr *lift(Lifter *lifter, const Expr *expr) {
    return expr_rewrite(lifter->builder, expr, lift_part, lifter);
}

static const Expr *lift_all(Lifter *lifter, ExprList conditions, const Expr *const *columns) {
    Builder *builder = lifter->builder;
    ExprList lifted = {0};
    for (size_t i = 0; i < conditions.count; i++) {
        const Expr *test =
            columns ? expr_substitute(builder, conditions.items[i], columns) : conditions.items[i];
        expr_list_add(builder, &lifted, expr_condition(builder, lift(lifter, test)));
    }
    return conjuncts_join(builder, lifted);
}

/* The rows for which the tests may be unknown: one set for nulls on each side, which a join finds at once. */
static ExprList doubts_of(Lifter *lifter, const Expr *const *columns, const Expr *condition,
                          const Expr *passes) {
    Builder *builder = lifter->builder;
    ExprList tests = lifter->subquery->tests, doubts = {0};
    const Expr *none_fails =
        tests.count > 1 ? expr_call_as_is(builder, "is_null", passes) : expr_long(builder, 1);
    for (size_t side = 0; tests.count && side < 2; side++) {
        ExprList nulls = {0};
        for (size_t i = 0; i < tests.count; i++) {
            /* A string equals a long in two steps, of which the first has all the nulls. */
            const Expr *test = expr_is_call(tests.items[i], "and") ? tests.items[i]->args[0] : tests.items[i];
            const Expr *operand = test->arg_count == 2 ? test->args[side] : test;
            expr_list_add(builder, &nulls, expr_call_as_is(builder, "is_null", operand));
        }
        const Expr *has_null = expr_apply_as_is(builder, "or", nulls.items, nulls.count);
        expr_list_add(builder, &doubts,
                      expr_call_as_is(builder, "and", condition,
                                      lift_all(lifter, (ExprList){&has_null, 1}, columns), none_fails));
    }
    return doubts;
}

/* Only whether there is such a row matters. */
static const Plan *without_repeats(Builder *builder, const Plan *base, ExprList columns) {
    bool is_plain = true;
    for (size_t c = 0; c < columns.count; c++)
        is_plain &= !columns.items[c]->list_source;
    if (columns.count && is_plain)
        return plan_aggregate_node(builder, base, NULL, (AggregatePlan){PHASE_WHOLE, columns});
    return plan_limit(builder, plan_project(builder, base, columns),
                      (LimitPlan){0, columns.count ? NO_LIMIT : 1});
}

static const Plan *with_result(Builder *builder, const Plan *joined, size_t outer_count, const Expr *result) {
    ExprList columns = plan_columns(builder, joined, outer_count);
    expr_list_add(builder, &columns, result);
    return plan_project(builder, joined, columns);
}

static const Expr *result_without_rows(Builder *builder, const AggregateCall *call) {
    Arena *arena = builder->arena;
    States states = {arena_zeroed(arena, uint64_t, call->function->state_bytes / 8 + 1), &(uint32_t){0}, 1,
                     call, arena};
    Vector result = vector_new_nullable(arena, call->type, 1);
    Error error;
    if (call->function->finish(&states, &result, &error) == STATUS_OK)
        return expr_constant(builder, vector_value(&result, 0));
    builder_fail(builder, &error);
    return expr_null(builder, call->type);
}

/* An aggregation without keys has exactly one row for each outer row, so its results become outer columns. */
static const Plan *join_totals(Builder *builder, const Plan *outer, const Subquery *subquery, Peeled peeled) {
    ExprList matches = {0}, totals = {0};
    const Plan *unbound = plan_unbind(builder, outer, subquery, peeled.base, &matches);
    const Plan *right = with_result(builder, unbound, unbound->schema.count, expr_long(builder, 1));
    const Plan *joined =
        plan_join(builder, outer, right, (JoinPlan){JOIN_SINGLE, conjuncts_join(builder, matches)});
    const Expr *is_missing =
        expr_call_as_is(builder, "is_null", plan_column(builder, joined, joined->schema.count - 1));
    for (size_t i = 0; i < peeled.base->aggregate.call_count; i++) {
        const Expr *total = plan_column(builder, joined, outer->schema.count + i);
        const Expr *otherwise = result_without_rows(builder, &peeled.base->aggregate.calls[i]);
        expr_list_add(builder, &totals,
                      expr_is_null(otherwise) ? total
                                              : expr_call_as_is(builder, "case", is_missing, otherwise,
                                                                expr_long(builder, 1), total));
    }
    g_assert(peeled.columns.items);
    const Expr *has_row = conjuncts_join(builder, peeled.conditions), *yes = expr_long(builder, 1);
    const Expr *result =
        subquery->kind == SUBQUERY_SCALAR
            ? peeled.columns.items[0]
            : expr_substitute(builder, conjuncts_join(builder, subquery->tests), peeled.columns.items);
    if (peeled.conditions.count)
        result = expr_call_as_is(builder, "case", has_row, result, yes,
                                 subquery->kind == SUBQUERY_SCALAR ? expr_null(builder, result->type)
                                                                   : expr_long(builder, 0));
    result = expr_fill_parameters(builder, expr_substitute(builder, result, totals.items),
                                  subquery->parameters, subquery->arguments.items);
    return with_result(builder, joined, outer->schema.count,
                       subquery->kind == SUBQUERY_SCALAR ? result : expr_condition(builder, result));
}

typedef struct {
    Lifter *lifter;
    const Plan *base;
} Narrowing;

/* From the outer columns and all those of the base, to the outer ones and those that are lifted. */
static const Expr *narrow_column(Builder *builder, const Expr *part, void *context) {
    const Narrowing *narrowing = context;
    size_t outer_count = narrowing->lifter->outer_count;
    if (part->kind != EXPR_COLUMN || (size_t)part->only_column < outer_count)
        return NULL;
    return right_column(narrowing->lifter,
                        plan_column(builder, narrowing->base, (size_t)part->only_column - outer_count));
}

static const Plan *join_scalar(Lifter *lifter, const Plan *outer, Peeled peeled, const Expr *condition) {
    Builder *builder = lifter->builder;
    g_assert(peeled.columns.items);
    const Expr *value = lift(lifter, peeled.columns.items[0]);
    if (value->kind != EXPR_COLUMN || expr_side(value, lifter->outer_count) != SIDE_RIGHT)
        value = expr_call_as_is(builder, "case", right_column(lifter, expr_long(builder, 1)), value);
    const Plan *right = plan_project(builder, peeled.base, lifter->right);
    /* Two rows are enough to fail with. */
    if (condition->kind == EXPR_CONSTANT)
        right = plan_limit(builder, right, (LimitPlan){0, 2});
    return with_result(builder, plan_join(builder, outer, right, (JoinPlan){JOIN_SINGLE, condition}),
                       lifter->outer_count, value);
}

const Plan *plan_subquery(Builder *builder, const Plan *outer, const Subquery *subquery) {
    Peeled peeled = peel(builder, subquery, subquery->plan);
    ExprList matches = {0}, own = {0}, correlated = {0};
    if (plan_has_parameter(builder, peeled.base, subquery->parameters)) {
        if (peeled.base->kind == PLAN_AGGREGATE && peeled.base->aggregate.keys.count == 0)
            return join_totals(builder, outer, subquery, peeled);
        peeled.base = plan_unbind(builder, outer, subquery, peeled.base, &matches);
    }
    for (size_t i = 0; i < peeled.conditions.count; i++) {
        const Expr *test = peeled.conditions.items[i];
        expr_list_add(builder, expr_has_parameter(test, subquery->parameters) ? &correlated : &own, test);
    }
    peeled.base = plan_filter(builder, peeled.base, conjuncts_join(builder, own));

    Lifter lifter = {builder, subquery, outer->schema.count};
    const Expr *matched = expr_rewrite(builder, conjuncts_join(builder, matches), narrow_column,
                                       &(Narrowing){&lifter, peeled.base});
    const Expr *condition = expr_call_as_is(builder, "and", matched, lift_all(&lifter, correlated, NULL));
    if (subquery->kind == SUBQUERY_SCALAR)
        return join_scalar(&lifter, outer, peeled, condition);
    const Expr *passes = lift_all(&lifter, subquery->tests, peeled.columns.items);
    JoinPlan join = {JOIN_MARK, expr_call_as_is(builder, "and", condition, passes),
                     doubts_of(&lifter, peeled.columns.items, condition, passes)};
    return plan_join(builder, outer, without_repeats(builder, peeled.base, lifter.right), join);
}
