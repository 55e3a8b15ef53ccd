#include "common/plan/top.h"

#include <math.h>

#include "common/plan/prune.h"

enum {
    LARGEST_TOP = 2000,
    /* With this many aggregates, computing only the ranking one at first saves more than a second pass costs.
     */
    MANY_CALLS = 5,
};

#define ROUNDING_MARGIN 1e-9

typedef struct {
    const Plan *aggregate;
    SortKey *keys; /* on the aggregate's columns */
    size_t key_count;
    Shedding shedding;
    bool lean; /* the first pass has only the ranking aggregate */
} Top;

static bool ranks_by_sum(const Plan *aggregate, SortKey key, size_t *call) {
    size_t key_count = aggregate->aggregate.keys.count;
    /* The legacy null mode's: a null weighs nothing here too. */
    if (expr_is_call(key.expr, "coalesce") && key.expr->arg_count == 2 &&
        key.expr->args[1]->kind == EXPR_CONSTANT && key.expr->args[1]->value.as_long == 0)
        key.expr = key.expr->args[0];
    if (!key.descending || key.expr->kind != EXPR_COLUMN || (size_t)key.expr->only_column < key_count)
        return false;
    *call = (size_t)key.expr->only_column - key_count;
    const char *name = aggregate->aggregate.calls[*call].function->signature.name;
    return g_str_equal(name, "count") || g_str_equal(name, "sum");
}

static bool find_top(Builder *builder, const Plan *plan, Top *top) {
    const SortPlan *sort = &plan->sort;
    if (plan->kind != PLAN_SORT || sort->limit > LARGEST_TOP || sort->partition_count)
        return false;
    const Plan *input = plan->inputs[0], *aggregate = input->kind == PLAN_PROJECT ? input->inputs[0] : input;
    if (aggregate->kind != PLAN_AGGREGATE || aggregate->input_count != 1 ||
        aggregate->inputs[0]->kind != PLAN_SCAN)
        return false;
    ExprList keys = aggregate->aggregate.keys;
    for (size_t k = 0; k < keys.count; k++)
        if (keys.items[k]->list_source)
            return false;
    *top = (Top){aggregate,
                 arena_copy(builder->arena, sort->keys, sort->key_count * sizeof(SortKey)),
                 sort->key_count,
                 {sort->limit}};
    for (size_t k = 0; input != aggregate && k < top->key_count; k++)
        top->keys[k].expr = expr_substitute(builder, top->keys[k].expr, input->projections.items);
    top->lean = aggregate->aggregate.call_count >= MANY_CALLS;
    /* The slack would gather the payloads of many groups. */
    for (size_t i = 0; i < aggregate->aggregate.call_count; i++)
        top->lean |= aggregate->aggregate.calls[i].function->has_payload;
    return keys.count > 0 && ranks_by_sum(aggregate, top->keys[0], &top->shedding.call);
}

static size_t first_pass_limit(const Top *top) { return 4 * top->shedding.top_count + 256; }

/* Its columns are the keys, whether the row is the slack, and the results. The slack comes first. */
static const Plan *first_pass_plan(Builder *builder, const Top *top) {
    AggregatePlan aggregate = top->aggregate->aggregate;
    size_t key_count = aggregate.keys.count;
    aggregate.keys = (ExprList){0};
    for (size_t k = 0; k <= key_count; k++)
        expr_list_add(builder, &aggregate.keys,
                      k < key_count ? top->aggregate->aggregate.keys.items[k] : expr_long(builder, 0));
    aggregate.shedding = top->shedding;
    if (top->lean) {
        aggregate.calls += aggregate.shedding.call;
        aggregate.call_count = 1;
        aggregate.shedding.call = 0;
    }
    const Plan *plan = plan_aggregate_node(builder, top->aggregate->inputs[0], NULL, aggregate);

    SortKey *order = NULL;
    size_t order_count = 0;
    arena_append(builder->arena, order, order_count, (SortKey){plan_column(builder, plan, key_count), true});
    if (top->lean)
        arena_append(builder->arena, order, order_count,
                     (SortKey){plan_column(builder, plan, key_count + 1), true});
    ExprList moved = {0};
    for (size_t c = 0; c + 1 < plan->schema.count; c++)
        expr_list_add(builder, &moved, plan_column(builder, plan, c + (c >= key_count)));
    for (size_t k = 0; !top->lean && k < top->key_count; k++)
        arena_append(
            builder->arena, order, order_count,
            (SortKey){expr_substitute(builder, top->keys[k].expr, moved.items), top->keys[k].descending});
    return plan_prune(builder,
                      plan_sort(builder, plan, (SortPlan){order, order_count, 0, first_pass_limit(top)}));
}

static double weight_at(const Vector *weights, size_t row) {
    Value weight = vector_value(weights, row);
    return weight.is_null ? 0 : weight.type == TYPE_LONG ? (double)weight.as_long : weight.as_double;
}

/* The end of the rows, after the slack's, that could place; 0 if some group that is not among them could. */
static size_t end_of_candidates(const Top *top, const Batch *rows, size_t first) {
    const Vector *weights =
        &rows->columns[top->aggregate->aggregate.keys.count + 1 + (top->lean ? 0 : top->shedding.call)];
    size_t end = first + top->shedding.top_count;
    if (rows->row_count < end)
        return first ? 0 : rows->row_count;
    double slack = first ? weight_at(weights, 0) : 0;
    double needed = weight_at(weights, end - 1) * (1 - ROUNDING_MARGIN) - slack;
    if (!(needed > 0) || isinf(needed))
        return 0;
    while (end < rows->row_count && weight_at(weights, end) >= needed)
        end++;
    return end < first_pass_limit(top) ? end : 0;
}

/* With several keys it lets through more groups than the candidates, but each of them whole. */
static const Plan *only_candidates(Builder *builder, const Top *top, const Batch *rows, size_t first,
                                   size_t end) {
    const Plan *scan = top->aggregate->inputs[0];
    const AggregatePlan *aggregate = &top->aggregate->aggregate;
    ScanPlan narrowed = scan->scan;
    for (size_t k = 0; k < aggregate->keys.count; k++) {
        ExprList args = {0};
        const Expr *key = aggregate->keys.items[k], *null_passes = expr_long(builder, 0);
        expr_list_add(builder, &args, key);
        for (size_t row = first; row < end; row++) {
            Value value = vector_value(&rows->columns[k], row);
            if (value.is_null)
                null_passes = expr_call_as_is(builder, "is_null", key);
            else
                expr_list_add(builder, &args, expr_constant(builder, value));
        }
        const Expr *test = expr_call_as_is(builder, "or", null_passes,
                                           expr_apply_as_is(builder, "in", args.items, args.count));
        narrowed.filter = narrowed.filter ? expr_call_as_is(builder, "and", narrowed.filter, test) : test;
    }
    return plan_aggregate_node(builder, plan_scan(builder, narrowed, scan->schema.count), NULL, *aggregate);
}

/* What stands for the aggregate. */
static const Plan *narrowed_aggregate(Builder *builder, const Top *top, FirstPass first_pass) {
    Batch rows;
    Error error;
    Status status = first_pass.run(first_pass.context, first_pass_plan(builder, top), &rows, &error);
    /* A sum may overflow only because parts of it are missing. Any other such fault will recur. */
    if (status != STATUS_OK && status != STATUS_INVALID)
        builder_fail(builder, &error);
    if (status != STATUS_OK)
        return top->aggregate;
    size_t key_count = top->aggregate->aggregate.keys.count;
    size_t first = rows.row_count && rows.columns[key_count].longs[0];
    if (rows.row_count == 0)
        return plan_nothing(builder, top->aggregate->schema);
    if (first == 0 && !top->lean) {
        memmove(rows.columns + key_count, rows.columns + key_count + 1,
                (--rows.column_count - key_count) * sizeof(Vector));
        return plan_values(builder, top->aggregate->schema, rows);
    }
    size_t end = end_of_candidates(top, &rows, first);
    return end ? only_candidates(builder, top, &rows, first, end) : top->aggregate;
}

const Plan *plan_narrow_tops(Builder *builder, const Plan *plan, FirstPass first_pass) {
    Top top;
    if (builder->error.status != STATUS_OK || plan->input_count == 0)
        return plan;
    const Plan **inputs = arena_array(builder->arena, const Plan *, plan->input_count);
    if (find_top(builder, plan, &top) &&
        first_pass.is_large(first_pass.context, &top.aggregate->inputs[0]->scan)) {
        const Plan *narrowed = narrowed_aggregate(builder, &top, first_pass);
        inputs[0] = plan->inputs[0] == top.aggregate ? narrowed
                                                     : plan_with_inputs(builder, plan->inputs[0], &narrowed);
    } else {
        for (size_t i = 0; i < plan->input_count; i++)
            inputs[i] = plan_narrow_tops(builder, plan->inputs[i], first_pass);
    }
    return plan_with_inputs(builder, plan, inputs);
}
