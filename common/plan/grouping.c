/* grouping.c: DISTINCT aggregates and grouping sets, spelled out in plain aggregations. */
#include "common/plan/plan.h"

#include "common/expr/interner.h"
#include "common/plan/shared_sketch.h"

static bool is_literal(const AggregateCall *call, size_t arg) {
    return signature_arg(&call->function->signature, arg) & ARG_LITERAL;
}

/* An argument must not fail in a row that the call's filter leaves out. */
static const Expr *guarded(Builder *builder, const AggregateCall *call, const Expr *arg) {
    return call->filter && arg->kind == EXPR_CALL ? expr_call_as_is(builder, "case", call->filter, arg) : arg;
}

static AggregateCall simplified(Builder *builder, AggregateCall call) {
    const Expr **args = arena_array(builder->arena, const Expr *, call.arg_count);
    for (size_t i = 0; i < call.arg_count; i++)
        args[i] = guarded(builder, &call, call.args[i]);
    call.args = args;
    /* Asking each dictionary entry whether it is null beats looking up each row's string. */
    bool counts = g_str_equal(call.function->signature.name, "count");
    for (; counts && call.arg_count > 0 && type_is_text(args[call.arg_count - 1]->type); call.arg_count--) {
        const Expr *is_null = expr_call_as_is(builder, "is_null", args[call.arg_count - 1]);
        aggregate_restrict(builder, &call, expr_call_as_is(builder, "not", is_null));
    }
    return call;
}

static const Plan *aggregate_plainly(Builder *builder, const Plan *input, const Plan *seeds, ExprList keys,
                                     const AggregateCall *calls, size_t call_count) {
    AggregateCall *own = arena_array(builder->arena, AggregateCall, call_count);
    for (size_t i = 0; i < call_count; i++)
        own[i] = simplified(builder, calls[i]);
    return plan_aggregate_node(builder, input, seeds, (AggregatePlan){PHASE_WHOLE, keys, own, call_count});
}

/* The values of a multi-value row each count, though a plain aggregate would pass over the row. */
static const Expr *distinct_key(Builder *builder, const AggregateCall *call, size_t index) {
    const Expr *arg = aggregate_arg_values(builder, call, index);
    return call->filter ? expr_call_as_is(builder, "case", call->filter, arg) : arg;
}

/* Groups by the keys and the arguments, and then aggregates those groups. */
static const Plan *aggregate_distinctly(Builder *builder, const Plan *input, const Plan *seeds, ExprList keys,
                                        const AggregateCall *calls, size_t call_count) {
    /* An argument is a key of its own even if it equals one: of a multi-value row, each has all the values.
     */
    ExprList arguments = {0}, fine_keys = {0};
    Interner interner = {&arguments};
    AggregateCall *outer = arena_copy(builder->arena, calls, call_count * sizeof *calls);
    for (size_t i = 0; i < call_count; i++) {
        const Expr **args = arena_copy(builder->arena, calls[i].args, calls[i].arg_count * sizeof *args);
        for (size_t a = 0; a < calls[i].arg_count; a++)
            if (!is_literal(&calls[i], a))
                args[a] = expr_column(
                    builder,
                    keys.count + interner_add(builder, &interner, distinct_key(builder, &calls[i], a)),
                    args[a]->type, false);
        outer[i] = (AggregateCall){calls[i].function, args, calls[i].arg_count, calls[i].type,
                                   .label = calls[i].label};
    }
    for (size_t k = 0; k < keys.count + arguments.count; k++)
        expr_list_add(builder, &fine_keys, k < keys.count ? keys.items[k] : arguments.items[k - keys.count]);
    const Plan *fine = aggregate_plainly(builder, input, NULL, fine_keys, NULL, 0);
    return aggregate_plainly(builder, fine, seeds, plan_columns(builder, fine, keys.count), outer,
                             call_count);
}

static bool same_optional(const Expr *a, const Expr *b) { return a && b ? expr_equal(a, b) : a == b; }

/* Whether one pass over the input serves both. */
static bool share_pass(const AggregateCall *a, const AggregateCall *b) {
    if (!a->distinct || !b->distinct)
        return a->distinct == b->distinct;
    for (size_t i = 0; i < MAX(a->arg_count, b->arg_count); i++)
        if (!same_optional(i < a->arg_count && !is_literal(a, i) ? a->args[i] : NULL,
                           i < b->arg_count && !is_literal(b, i) ? b->args[i] : NULL))
            return false;
    return same_optional(a->filter, b->filter);
}

/* The keys and all the results, of which only those of the calls that share a pass with `leader` are not
 * null. */
static const Plan *one_pass(Builder *builder, const Plan *input, const Plan *seeds, ExprList keys,
                            const AggregateCall *calls, size_t call_count, const AggregateCall *leader) {
    AggregateCall *own = NULL;
    size_t own_count = 0;
    for (size_t i = 0; i < call_count; i++)
        if (share_pass(&calls[i], leader))
            arena_append(builder->arena, own, own_count, calls[i]);
    const Plan *pass = (leader->distinct ? aggregate_distinctly : aggregate_plainly)(builder, input, seeds,
                                                                                     keys, own, own_count);
    ExprList columns = plan_columns(builder, pass, keys.count);
    for (size_t i = 0, next = keys.count; i < call_count; i++)
        expr_list_add(builder, &columns,
                      share_pass(&calls[i], leader) ? plan_column(builder, pass, next++)
                                                    : expr_null(builder, calls[i].type));
    return plan_project(builder, pass, columns);
}

static const Plan *aggregate_in_passes(Builder *builder, const Plan *input, const Plan *seeds, ExprList keys,
                                       const AggregateCall *calls, size_t call_count) {
    const Plan **passes = NULL;
    size_t pass_count = 0;
    for (size_t i = 0; i < call_count && builder->error.status == STATUS_OK; i++) {
        size_t leader = 0;
        while (!share_pass(&calls[leader], &calls[i]))
            leader++;
        if (leader == i)
            arena_append(builder->arena, passes, pass_count,
                         one_pass(builder, input, seeds, keys, calls, call_count, &calls[i]));
    }
    if (pass_count <= 1)
        return pass_count ? passes[0] : aggregate_plainly(builder, input, seeds, keys, calls, call_count);

    const Plan *all = plan_union(builder, passes, pass_count);
    AggregateCall *picks = arena_array(builder->arena, AggregateCall, call_count);
    for (size_t i = 0; i < call_count; i++)
        picks[i] = aggregate_call_as_is(
            builder, "any", (const Expr *[]){plan_column(builder, all, keys.count + i)}, 1, calls[i].label);
    return aggregate_plainly(builder, all, NULL, plan_columns(builder, all, keys.count), picks, call_count);
}

const Plan *plan_aggregate(Builder *builder, const Plan *input, const Plan *seeds, ExprList keys,
                           const AggregateCall *calls, size_t call_count) {
    const Plan *sharing = plan_sharing_sketches(builder, input, seeds, keys, calls, call_count);
    if (sharing)
        return sharing;
    /* Longs group as their texts do, so it is enough to print each group's. */
    ExprList plain_keys = {0};
    for (size_t k = 0; k < keys.count; k++) {
        const Expr *key = keys.items[k];
        expr_list_add(
            builder, &plain_keys,
            !seeds && expr_is_call(key, "to_string") && key->args[0]->type == TYPE_LONG ? key->args[0] : key);
    }
    const Plan *plan = aggregate_in_passes(builder, input, seeds, plain_keys, calls, call_count);
    ExprList columns = plan_columns(builder, plan, plan->schema.count);
    for (size_t i = 0; i < columns.count; i++)
        columns.items[i] = i < keys.count ? expr_cast_as_is(builder, columns.items[i], keys.items[i]->type)
                                          : expr_or_default(builder, columns.items[i]);
    return plan_project(builder, plan, columns);
}

const Plan *plan_grouping_sets(Builder *builder, const Plan *input, ExprList keys, const uint64_t *sets,
                               size_t set_count, const AggregateCall *calls, size_t call_count) {
    if (keys.count > 64) {
        builder_reject(builder, STATUS_LIMIT, "grouping sets have more than the limit of 64 keys");
        keys.count = 64;
    }
    const Plan **branches = arena_array(builder->arena, const Plan *, set_count);
    for (size_t s = 0; s < set_count; s++) {
        if (s > 0 && builder->error.status != STATUS_OK)
            return branches[0];
        ExprList own = {0}, columns = {0};
        for (size_t k = 0; k < keys.count; k++)
            if (sets[s] >> k & 1)
                expr_list_add(builder, &own, keys.items[k]);
        const Plan *branch = plan_aggregate(builder, input, NULL, own, calls, call_count);
        size_t next = 0;
        for (size_t k = 0; k < keys.count + call_count; k++) {
            bool present = k >= keys.count || (sets[s] >> k & 1);
            expr_list_add(builder, &columns,
                          present ? plan_column(builder, branch, next++)
                                  : expr_or_default(builder, expr_null(builder, keys.items[k]->type)));
        }
        expr_list_add(builder, &columns, expr_long(builder, (int64_t)s));
        branches[s] = plan_project(builder, branch, columns);
    }
    return plan_union(builder, branches, set_count);
}
