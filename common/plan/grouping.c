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

/* The values of a multi-value row each count, though a plain aggregate would fail at the row. */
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

/* Its plan has the keys, and then the results of some of the calls. */
typedef struct {
    const Plan *plan;
    size_t *calls; /* their places, ascending */
    size_t call_count;
} Pass;

typedef struct {
    Builder *builder;
    const AggregateCall *calls;
    size_t key_count;
} Merging;

/* A union repeats the columns of all its passes in each, so many are merged in stages. */
enum { MOST_MERGED_PASSES = 16 };

static int compare_places(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* With nulls for the calls of `whole` that it lacks. */
static const Plan *widened(const Merging *merging, const Pass *pass, const Pass *whole) {
    Builder *builder = merging->builder;
    ExprList columns = plan_columns(builder, pass->plan, merging->key_count);
    for (size_t i = 0, own = 0; i < whole->call_count; i++)
        expr_list_add(builder, &columns,
                      own < pass->call_count && pass->calls[own] == whole->calls[i]
                          ? plan_column(builder, pass->plan, merging->key_count + own++)
                          : expr_null(builder, merging->calls[whole->calls[i]].type));
    return plan_project(builder, pass->plan, columns);
}

static Pass merge_passes(const Merging *merging, const Pass *passes, size_t count) {
    Builder *builder = merging->builder;
    if (count == 1)
        return passes[0];
    Pass parts[MOST_MERGED_PASSES], whole = {0};
    size_t part_count = 0, step = 1;
    while (step * MOST_MERGED_PASSES < count)
        step *= MOST_MERGED_PASSES;
    for (size_t first = 0; first < count; first += step) {
        Pass part = parts[part_count++] = merge_passes(merging, passes + first, MIN(step, count - first));
        for (size_t i = 0; i < part.call_count; i++)
            arena_append(builder->arena, whole.calls, whole.call_count, part.calls[i]);
    }
    g_qsort_with_data(whole.calls, (int)whole.call_count, sizeof *whole.calls, compare_places, NULL);
    const Plan *branches[MOST_MERGED_PASSES];
    for (size_t p = 0; p < part_count; p++)
        branches[p] = widened(merging, &parts[p], &whole);
    const Plan *all = plan_union(builder, branches, part_count);
    AggregateCall *picks = arena_array(builder->arena, AggregateCall, whole.call_count);
    for (size_t i = 0; i < whole.call_count; i++)
        picks[i] = aggregate_call_as_is(builder, "any",
                                        (const Expr *[]){plan_column(builder, all, merging->key_count + i)},
                                        1, merging->calls[whole.calls[i]].label);
    whole.plan = aggregate_plainly(builder, all, NULL, plan_columns(builder, all, merging->key_count), picks,
                                   whole.call_count);
    return whole;
}

static guint hash_pass(gconstpointer pointer) {
    const AggregateCall *call = pointer;
    uint64_t hash = call->filter ? call->filter->hash : 0;
    for (size_t i = 0; i < call->arg_count; i++)
        hash += is_literal(call, i) ? 0 : call->args[i]->hash * (2 * i + 3);
    return call->distinct ? (guint)hash : 0;
}

static gboolean equal_passes(gconstpointer a, gconstpointer b) { return share_pass(a, b); }

static const Plan *aggregate_in_passes(Builder *builder, const Plan *input, const Plan *seeds, ExprList keys,
                                       const AggregateCall *calls, size_t call_count) {
    Pass *passes = arena_zeroed(builder->arena, Pass, call_count);
    size_t pass_count = 0;
    g_autoptr(GHashTable) by_call = g_hash_table_new(hash_pass, equal_passes);
    for (size_t i = 0; i < call_count && builder->error.status == STATUS_OK; i++) {
        Pass *pass = g_hash_table_lookup(by_call, &calls[i]);
        if (!pass)
            g_hash_table_insert(by_call, (void *)&calls[i], pass = &passes[pass_count++]);
        arena_append(builder->arena, pass->calls, pass->call_count, i);
    }
    for (Pass *pass = passes; pass < passes + pass_count && builder->error.status == STATUS_OK; pass++) {
        AggregateCall *own = arena_array(builder->arena, AggregateCall, pass->call_count);
        for (size_t i = 0; i < pass->call_count; i++)
            own[i] = calls[pass->calls[i]];
        pass->plan = (own->distinct ? aggregate_distinctly : aggregate_plainly)(builder, input, seeds, keys,
                                                                                own, pass->call_count);
    }
    if (pass_count == 0 || builder->error.status != STATUS_OK)
        return aggregate_plainly(builder, input, seeds, keys, calls, call_count);
    return merge_passes(&(Merging){builder, calls, keys.count}, passes, pass_count).plan;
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
