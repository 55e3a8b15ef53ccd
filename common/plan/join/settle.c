#include "common/plan/join/settler.h"
#include "common/plan/rewrite.h"

/* A side is sent to the historicals up to this size, and this share of the node's memory. */
enum { MOST_FETCHED_BYTES = 256 << 20, MEMORY_SHARE = 16 };
/* Running the left side first takes all the right rows that match to the broker, so it must be much smaller.
 */
enum { MUCH_SMALLER = 8 };

static const Plan *settle(const Settler *settler, const Plan *plan);

static bool has_join(const Plan *plan) {
    bool found = plan->kind == PLAN_JOIN;
    for (size_t i = 0; i < plan->input_count && !found; i++)
        found = has_join(plan->inputs[i]);
    return found;
}

static bool has_failed(const Settler *settler) { return settler->builder->error.status != STATUS_OK; }

const Plan *settler_settle(const Settler *settler, const Plan *plan, ExprList conditions) {
    Builder *builder = settler->builder;
    plan = plan_optimize(builder, plan_filter(builder, plan, conjuncts_join(builder, conditions)));
    return has_join(plan) ? plan_optimize(builder, settle(settler, plan)) : plan;
}

static bool seems_to_fit(const Settler *settler, const Plan *plan) {
    double size_bytes =
        settler_estimate(settler, plan).row_count * (double)(plan->schema.count * sizeof(int64_t));
    /* A guess can be far too high, and a try costs little more than what it may fetch. */
    return size_bytes <=
           (double)settler->most_bytes * (plan->kind == PLAN_SCAN && !plan->scan.filter ? 1 : 16);
}

const Plan *settler_fetch(const Settler *settler, const Plan *plan) {
    Builder *builder = settler->builder;
    if (plan->kind == PLAN_VALUES || !settler->host.run || has_failed(settler) ||
        !seems_to_fit(settler, plan))
        return plan;
    Arena *arena = arena_copy(builder->arena, &(Arena){.budget = builder->arena->budget}, sizeof *arena);
    arena_defer(builder->arena, (GDestroyNotify)arena_clear, arena);
    Batch rows;
    bool is_whole = false;
    Error error;
    if (settler->host.run(settler->host.context, plan, arena, settler->most_bytes, &rows, &is_whole,
                          &error) != STATUS_OK)
        builder_fail(builder, &error);
    else if (is_whole)
        return plan_values(builder, plan->schema, rows);
    arena_clear(arena);
    return plan;
}

static bool left_is_much_smaller(const Settler *settler, const Plan *join) {
    return estimate_weight(settler_estimate(settler, join->inputs[0])) * MUCH_SMALLER <
           estimate_weight(settler_estimate(settler, join->inputs[1]));
}

/* Whether some row of `values` meets the terms, as a condition on the left row: true, or else false or null.
 * NULL if no filter says exactly that. */
static const Expr *test_for_match(Builder *builder, const JoinTerms *terms, const Plan *values) {
    g_auto(Arena) scratch = {.budget = builder->arena->budget};
    Batch keys;
    if (terms->rest || terms->left_keys.count > 1 ||
        !values_evaluate(values, terms->right_test, terms->right_keys, &scratch, &keys))
        return NULL;
    KeyFilter filter = keys.column_count
                           ? key_filter_new(builder, terms->left_keys.items[0], keys, terms->nulls_match[0])
                           : (KeyFilter){expr_long(builder, keys.row_count > 0), true};
    if (!filter.is_exact)
        return NULL;
    return terms->left_test ? expr_call_as_is(builder, "and", terms->left_test, filter.condition)
                            : filter.condition;
}

/* The mark of a join with `values` as an expression on the left row, or NULL. */
static const Expr *mark_of(Builder *builder, const Plan *join, const Plan *values) {
    size_t left_count = join->inputs[0]->schema.count;
    JoinTerms terms = join_terms(builder, join->join.condition, left_count);
    const Expr *found = test_for_match(builder, &terms, values), *unknown = expr_long(builder, 0);
    if (!found)
        return NULL;
    const Expr *mark = expr_call_as_is(builder, "is_true", found);
    for (size_t i = 0; i < join->join.doubts.count; i++) {
        JoinTerms doubt_terms = join_terms(builder, join->join.doubts.items[i], left_count);
        const Expr *doubt = test_for_match(builder, &doubt_terms, values);
        if (!doubt)
            return NULL;
        /* A plain IN is unknown for a null by itself, and in that form the scan's indexes can answer NOT IN.
         */
        if ((expr_is_call(found, "in") || expr_is_call(found, "in_bits")) && expr_is_call(doubt, "is_null") &&
            expr_equal(doubt->args[0], found->args[0]))
            mark = found;
        else
            unknown = expr_call_as_is(builder, "or", unknown, expr_call_as_is(builder, "is_true", doubt));
    }
    return expr_call_as_is(builder, "or", mark,
                           expr_call_as_is(builder, "and", unknown, expr_null(builder, TYPE_LONG)));
}

/* All the columns of a subquery's join with `values`, without the join; or NULL. */
static const Plan *without_join(Builder *builder, const Plan *join, const Plan *values) {
    const Plan *left = join->inputs[0];
    ExprList columns = plan_columns(builder, left, left->schema.count);
    JoinKind kind = join->join.kind;
    if (kind != JOIN_SINGLE) {
        const Expr *mark = mark_of(builder, join, values);
        if (mark && kind != JOIN_MARK)
            return plan_filter(builder, left,
                               kind == JOIN_SEMI ? mark : expr_call_as_is(builder, "not", mark));
        expr_list_add(builder, &columns, mark);
        return mark ? plan_project(builder, left, columns) : NULL;
    }
    if (values->values.row_count > 1)
        return NULL;
    for (const Vector *column = values->values.columns;
         column < values->values.columns + values->schema.count; column++) {
        if (column->shape == SHAPE_LIST)
            return NULL;
        expr_list_add(builder, &columns,
                      expr_constant(builder, values->values.row_count ? vector_value(column, 0)
                                                                      : value_null(column->type)));
    }
    return plan_project(builder, left, columns);
}

static bool may_become_expression(const Settler *settler, const Plan *plan) {
    if (plan->kind != PLAN_JOIN || plan->join.kind < JOIN_SINGLE)
        return false;
    JoinTerms terms = join_terms(settler->builder, plan->join.condition, plan->inputs[0]->schema.count);
    if (plan->join.kind == JOIN_SINGLE)
        return terms.left_keys.count == 0 && !terms.left_test && !terms.right_test && !terms.rest;
    return !terms.rest && terms.left_keys.count <= 1 &&
           (terms.left_keys.count == 0 || plan->join.doubts.count || !left_is_much_smaller(settler, plan));
}

static const Plan *over_inputs(const Settler *settler, const Plan *plan,
                               const Plan *(*step)(const Settler *, const Plan *)) {
    const Plan **inputs = arena_array(settler->builder->arena, const Plan *, plan->input_count);
    for (size_t i = 0; i < plan->input_count; i++)
        inputs[i] = step(settler, plan->inputs[i]);
    return plan_with_inputs(settler->builder, plan, inputs);
}

/* Subqueries go first, as the filters that they turn into belong in scans that other joins are about to run.
 */
static const Plan *fold_subqueries(const Settler *settler, const Plan *plan) {
    Builder *builder = settler->builder;
    if (has_failed(settler) || !has_join(plan))
        return plan;
    plan = over_inputs(settler, plan, fold_subqueries);
    if (!may_become_expression(settler, plan))
        return plan;
    const Plan *right = settler_fetch(settler, settler_settle(settler, plan->inputs[1], (ExprList){0}));
    const Plan *folded = right->kind == PLAN_VALUES ? without_join(builder, plan, right) : NULL;
    if (folded)
        return plan_project(builder, folded, plan->join.outputs);
    JoinPlan join = plan->join;
    join.right_is_settled = true;
    return plan_join_node(builder, plan->inputs[0], right, join);
}

/* What the keys of one side, if it is values, ask of the other side's rows. */
static ExprList filters_from(Builder *builder, const Plan *side, const JoinTerms *terms, bool is_left) {
    ExprList own = is_left ? terms->left_keys : terms->right_keys, filters = {0};
    ExprList others = is_left ? terms->right_keys : terms->left_keys;
    for (size_t k = 0; side->kind == PLAN_VALUES && k < own.count && !own.items[k]->list_source; k++) {
        g_auto(Arena) scratch = {.budget = builder->arena->budget};
        Batch keys;
        if (values_evaluate(side, is_left ? terms->left_test : terms->right_test,
                            (ExprList){&own.items[k], 1}, &scratch, &keys))
            expr_list_add(builder, &filters,
                          key_filter_new(builder, others.items[k], keys, terms->nulls_match[k]).condition);
    }
    return filters;
}

/* Any but an inner or a right join. */
static const Plan *settle_join(const Settler *settler, const Plan *plan) {
    Builder *builder = settler->builder;
    const Plan *left = plan->inputs[0], *right = plan->inputs[1];
    JoinPlan join = plan->join;
    JoinTerms terms = join_terms(builder, join.condition, left->schema.count);
    bool may_mirror = join.kind == JOIN_LEFT || join.kind == JOIN_FULL;
    bool left_goes_first = join.kind == JOIN_FULL ? estimate_weight(settler_estimate(settler, left)) <
                                                        estimate_weight(settler_estimate(settler, right))
                                                  : !join.doubts.count && left_is_much_smaller(settler, plan);
    if (left_goes_first && !join.right_is_settled && (may_mirror || terms.left_keys.count)) {
        left = settler_fetch(settler, settler_settle(settler, left, (ExprList){0}));
        right = settler_settle(settler, right,
                               join.kind == JOIN_FULL ? (ExprList){0}
                                                      : filters_from(builder, left, &terms, true));
    } else {
        may_mirror = false;
        if (!join.right_is_settled)
            right = settler_fetch(settler, settler_settle(settler, right, (ExprList){0}));
        left = settler_settle(settler, left,
                              join.kind == JOIN_SEMI ? filters_from(builder, right, &terms, false)
                                                     : (ExprList){0});
    }
    join.right_is_settled = true;
    return plan_project(builder, (may_mirror ? plan_join_mirrored : plan_join)(builder, left, right, join),
                        join.outputs);
}

static const Plan *settle(const Settler *settler, const Plan *plan) {
    Builder *builder = settler->builder;
    if (has_failed(settler) || !has_join(plan))
        return plan;
    if (plan->kind != PLAN_JOIN)
        return over_inputs(settler, plan, settle);
    if (plan->join.kind == JOIN_INNER)
        return settle_inner_joins(settler, plan);
    if (plan->join.kind != JOIN_RIGHT)
        return settle_join(settler, plan);
    JoinPlan join = plan->join;
    join.right_is_settled = false;
    return plan_project(
        builder, settle_join(settler, plan_join_mirrored(builder, plan->inputs[0], plan->inputs[1], join)),
        join.outputs);
}

const Plan *plan_settle_joins(Builder *builder, const Plan *plan, JoinHost host) {
    if (builder->error.status != STATUS_OK || !has_join(plan))
        return plan;
    Settler settler = {builder, host, MOST_FETCHED_BYTES};
    for (const Budget *budget = builder->arena->budget; budget; budget = budget->parent)
        if (budget->limit_bytes)
            settler.most_bytes = MIN(settler.most_bytes, budget->limit_bytes / MEMORY_SHARE);
    return settler_settle(&settler, fold_subqueries(&settler, plan), (ExprList){0});
}
