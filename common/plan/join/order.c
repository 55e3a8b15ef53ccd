/* order.c: settles a nest of inner joins, which can be made in any order.
 *
 * The largest input streams. The others are fetched, the smallest first, and the keys of each filter those
 * that are still to be read. They are then joined one by one: first those that are sure to leave the fewest
 * rows. */
#include <math.h>

#include "common/plan/join/settler.h"
#include "common/vector/key_index.h"

/* What a join costs beside its rows for each left row: the broker must run it, or it must try every pair. */
static const double unfetched_cost = 1e3, keyless_cost = 1e6, unrelated_cost = 1e12;

/* Expressions name the columns of all inputs, one input after another. */
typedef struct {
    const Plan *plan;
    size_t first_column;
    Estimate estimate;
    ExprList filters; /* on its own columns */
    bool is_settled, is_joined;
} Input;

typedef struct {
    const Settler *settler;
    Builder *builder;
    Input *inputs;
    size_t input_count, column_count;
    ExprList conditions; /* one that has been dealt with is NULL */
    ExprList outputs;
} Nest;

static bool only_picks_columns(const Plan *plan) {
    bool only_picks = plan->kind == PLAN_PROJECT;
    for (size_t c = 0; only_picks && c < plan->schema.count; c++)
        only_picks = plan->projections.items[c]->kind != EXPR_CALL;
    return only_picks;
}

/* Adds the inputs and conditions of `plan`, and returns its columns. */
static ExprList flatten(Nest *nest, const Plan *plan) {
    Builder *builder = nest->builder;
    ExprList below = {0}, columns = {0};
    const Plan *join = only_picks_columns(plan) ? plan->inputs[0] : plan;
    if (join->kind != PLAN_JOIN || join->join.kind != JOIN_INNER) {
        for (size_t c = 0; c < plan->schema.count; c++)
            expr_list_add(builder, &columns,
                          expr_shift(builder, plan_column(builder, plan, c), (ptrdiff_t)nest->column_count));
        arena_append(builder->arena, nest->inputs, nest->input_count,
                     (Input){plan, nest->column_count, settler_estimate(nest->settler, plan)});
        nest->column_count += plan->schema.count;
        return columns;
    }
    for (size_t i = 0; i < plan->input_count; i++) {
        ExprList side = flatten(nest, plan->inputs[i]);
        for (size_t c = 0; c < side.count; c++)
            expr_list_add(builder, &below, side.items[c]);
    }
    if (plan == join)
        conjuncts_add(builder, &nest->conditions,
                      expr_substitute(builder, plan->join.condition, below.items));
    ExprList picks = plan == join ? plan->join.outputs : plan->projections;
    for (size_t c = 0; c < picks.count; c++)
        expr_list_add(builder, &columns, expr_substitute(builder, picks.items[c], below.items));
    return columns;
}

static Input *input_at(const Nest *nest, int column) {
    Input *input = nest->inputs + nest->input_count - 1;
    while (input->first_column > (size_t)column)
        input--;
    return input;
}

typedef enum { READS_IT = 1, READS_JOINED = 2, READS_OTHERS = 4 } Reach;

static Reach reach_of(const Nest *nest, const Expr *expr, const Input *input) {
    if (expr->only_column >= 0) {
        const Input *read = input_at(nest, expr->only_column);
        return read == input ? READS_IT : read->is_joined ? READS_JOINED : READS_OTHERS;
    }
    Reach reach = 0;
    for (size_t i = 0; expr->only_column == SEVERAL_COLUMNS && i < expr->arg_count; i++)
        reach |= reach_of(nest, expr->args[i], input);
    return reach;
}

/* The one input that `expr` reads, or NULL. */
static Input *input_of(const Nest *nest, const Expr *expr) {
    const Expr *part = expr;
    for (size_t i = 0; part->only_column == SEVERAL_COLUMNS;)
        if (part->args[i++]->only_column != NO_COLUMN) {
            part = part->args[i - 1];
            i = 0;
        }
    Input *input = part->only_column >= 0 ? input_at(nest, part->only_column) : NULL;
    return input && reach_of(nest, expr, input) == READS_IT ? input : NULL;
}

static const Expr *on_input(const Nest *nest, const Expr *expr, const Input *input) {
    return expr_shift(nest->builder, expr, -(ptrdiff_t)input->first_column);
}

/* What `condition` says of `input` alone, as (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) does of each. */
static const Expr *implied_for(const Nest *nest, const Expr *condition, const Input *input) {
    Builder *builder = nest->builder;
    if (reach_of(nest, condition, input) == READS_IT)
        return condition;
    if (!expr_is_call(condition, "and") && !expr_is_call(condition, "or"))
        return expr_long(builder, 1);
    ExprList parts = {0};
    for (size_t i = 0; i < condition->arg_count; i++)
        expr_list_add(builder, &parts, implied_for(nest, condition->args[i], input));
    return expr_apply_as_is(builder, condition->function->signature.name, parts.items, parts.count);
}

typedef struct {
    const Expr *own,
        *other; /* `own` reads only the input, and has one value a row; `other` does not read it */
    bool nulls_match;
} Link;

static bool link_of(const Nest *nest, const Expr *condition, const Input *input, Link *out) {
    bool is_of_lists = condition && expr_is_call(condition, "any_holds");
    condition = is_of_lists ? condition->args[0] : condition;
    if (!condition ||
        !(expr_is_call(condition, "equal") || (expr_is_call(condition, "same") && !is_of_lists)))
        return false;
    bool is_mirrored = reach_of(nest, condition->args[0], input) != READS_IT;
    *out =
        (Link){condition->args[is_mirrored], condition->args[!is_mirrored], expr_is_call(condition, "same")};
    return reach_of(nest, out->own, input) == READS_IT && !(reach_of(nest, out->other, input) & READS_IT) &&
           !out->own->list_source;
}

static size_t use_count(const Nest *nest, ExprList exprs, const Input *input) {
    size_t count = 0;
    for (size_t i = 0; i < exprs.count; i++)
        count += exprs.items[i] && (reach_of(nest, exprs.items[i], input) & READS_IT);
    return count;
}

/* An input that adds no column, and has one row at most for each key, is no more than its filter. */
static void filter_by_keys(Nest *nest, Input *input) {
    bool is_used_once = use_count(nest, nest->conditions, input) + use_count(nest, nest->outputs, input) == 1;
    for (size_t i = 0; i < nest->conditions.count; i++) {
        g_auto(Arena) scratch = {.budget = nest->builder->arena->budget};
        Link link;
        Input *other =
            link_of(nest, nest->conditions.items[i], input, &link) ? input_of(nest, link.other) : NULL;
        if (!other || other->is_settled)
            continue;
        const Expr *key = on_input(nest, link.own, input);
        Batch keys;
        if (!values_evaluate(input->plan, NULL, (ExprList){&key, 1}, &scratch, &keys))
            continue;
        KeyFilter filter =
            key_filter_new(nest->builder, on_input(nest, link.other, other), keys, link.nulls_match);
        expr_list_add(nest->builder, &other->filters, filter.condition);
        other->estimate.row_count *= MIN(input->estimate.row_count / MAX(input->estimate.read_count, 1), 1);
        if (filter.is_exact && filter.keys_are_unique && !link.other->list_source && is_used_once) {
            nest->conditions.items[i] = NULL;
            input->is_joined = true;
        }
    }
}

static void settle_input(Nest *nest, Input *input) {
    for (size_t i = 0; i < nest->conditions.count; i++)
        if (nest->conditions.items[i] && expr_is_call(nest->conditions.items[i], "or"))
            expr_list_add(nest->builder, &input->filters,
                          on_input(nest, implied_for(nest, nest->conditions.items[i], input), input));
    input->plan = settler_settle(nest->settler, input->plan, input->filters);
    input->is_settled = true;
}

static Input *unsettled_input(const Nest *nest, const Input *excepted, double sign) {
    Input *best = NULL;
    for (Input *input = nest->inputs; input < nest->inputs + nest->input_count; input++)
        if (!input->is_settled && input != excepted &&
            (!best || sign * estimate_weight(input->estimate) > sign * estimate_weight(best->estimate)))
            best = input;
    return best;
}

/* About how many rows come of each that is joined with `input` now, and more if that is costly. */
static double cost_of_joining(const Nest *nest, const Input *input) {
    ExprList keys = {0};
    bool is_related = false;
    for (size_t i = 0; i < nest->conditions.count; i++) {
        const Expr *condition = nest->conditions.items[i];
        Link link;
        if (!condition || reach_of(nest, condition, input) != (READS_IT | READS_JOINED))
            continue;
        is_related = true;
        if (link_of(nest, condition, input, &link))
            expr_list_add(nest->builder, &keys, on_input(nest, link.own, input));
    }
    Estimate size = input->estimate;
    if (keys.count == 0)
        return size.row_count <= 1 ? 1 : size.row_count * (is_related ? keyless_cost : unrelated_cost);
    double share_kept = size.row_count / MAX(size.read_count, 1);
    g_auto(Arena) scratch = {.budget = nest->builder->arena->budget};
    Batch values;
    if (input->plan->kind != PLAN_VALUES || !values_evaluate(input->plan, NULL, keys, &scratch, &values))
        return unfetched_cost + share_kept;
    KeyIndex index = key_index_new(&scratch, values.columns, values.column_count, values.row_count);
    /* A single key has filtered the other side already. */
    return size.row_count / (double)MAX(index.count, 1) - (1 - share_kept) / (keys.count > 1 ? 1 : 100);
}

static Input *cheapest_to_join(const Nest *nest) {
    Input *best = NULL;
    size_t left_count = 0;
    for (Input *input = nest->inputs; input < nest->inputs + nest->input_count; input++)
        left_count += !input->is_joined;
    double lowest = INFINITY;
    for (Input *input = nest->inputs; input < nest->inputs + nest->input_count; input++) {
        double cost = input->is_joined || left_count == 1 ? 0 : cost_of_joining(nest, input);
        if (!input->is_joined && (!best || cost < lowest)) {
            best = input;
            lowest = cost;
        }
    }
    return best;
}

/* `moved` learns where the input's columns are. `plan` is NULL before the first. */
static const Plan *join_input(Nest *nest, const Plan *plan, Input *input, const Expr **moved) {
    Builder *builder = nest->builder;
    for (size_t c = 0; c < input->plan->schema.count; c++)
        moved[input->first_column + c] = expr_shift(builder, plan_column(builder, input->plan, c),
                                                    plan ? (ptrdiff_t)plan->schema.count : 0);
    input->is_joined = true;
    ExprList ready = {0};
    for (const Expr **test = nest->conditions.items; test < nest->conditions.items + nest->conditions.count;
         test++)
        if (*test && !(reach_of(nest, *test, NULL) & READS_OTHERS))
            expr_list_add(builder, &ready, expr_substitute(builder, g_steal_pointer(test), moved));
    const Expr *condition = conjuncts_join(builder, ready);
    return plan ? plan_join(builder, plan, input->plan, (JoinPlan){JOIN_INNER, condition})
                : plan_filter(builder, input->plan, condition);
}

const Plan *settle_inner_joins(const Settler *settler, const Plan *plan) {
    Builder *builder = settler->builder;
    Nest nest = {settler, builder};
    nest.outputs = flatten(&nest, plan);
    if (nest.input_count > PLAN_DEPTH_LIMIT) {
        builder_reject(builder, STATUS_LIMIT, "the query joins more than the limit of %d tables at once",
                       PLAN_DEPTH_LIMIT);
        return plan;
    }
    Input *largest = unsettled_input(&nest, NULL, 1);
    for (Input *input; (input = unsettled_input(&nest, largest, -1));) {
        settle_input(&nest, input);
        input->plan = settler_fetch(settler, input->plan);
        if (input->plan->kind != PLAN_VALUES)
            continue;
        if (input->plan->values.row_count == 0)
            return plan_nothing(builder, plan->schema);
        input->estimate.row_count = (double)input->plan->values.row_count;
        filter_by_keys(&nest, input);
    }
    settle_input(&nest, largest);

    const Expr **moved = arena_zeroed(builder->arena, const Expr *, nest.column_count);
    const Plan *joined = NULL;
    for (Input *input = largest; input; input = cheapest_to_join(&nest))
        joined = join_input(&nest, joined, input, moved);
    ExprList outputs = {0};
    for (size_t c = 0; c < nest.outputs.count; c++)
        expr_list_add(builder, &outputs, expr_substitute(builder, nest.outputs.items[c], moved));
    return plan_project(builder, joined, outputs);
}
