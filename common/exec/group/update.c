#include "common/exec/group/update.h"

#include "common/expr/interner.h"

const CallInputs *call_inputs_new(Builder *builder, const AggregateCall *calls, size_t call_count,
                                  ExprList *inputs) {
    CallInputs *all = arena_array(builder->arena, CallInputs, call_count);
    Interner interner = {inputs};
    for (size_t i = 0; i < call_count; i++) {
        const AggregateCall *call = &calls[i];
        CallInputs *own = &all[i];
        *own = (CallInputs){arena_array(builder->arena, size_t, call->arg_count), call->arg_count,
                            call->filter ? interner_add(builder, &interner, call->filter) : SIZE_MAX};
        while (own->arg_count > 0 &&
               (signature_arg(&call->function->signature, own->arg_count - 1) & ARG_LITERAL))
            own->arg_count--;
        for (size_t a = 0; a < own->arg_count; a++)
            own->args[a] = interner_add(builder, &interner, call->args[a]);
    }
    return all;
}

static const Read *read_of(const Expr *expr, const Plan *scan, ReadKind kind) {
    const Read *read = expr->kind == EXPR_COLUMN ? &scan->scan.reads[expr->only_column] : NULL;
    return read && read->kind == kind ? read : NULL;
}

const SummaryNeed *summary_needs(const Plan *aggregation, Arena *arena) {
    const AggregatePlan *plan = &aggregation->aggregate;
    const Plan *scan = aggregation->inputs[0];
    if (scan->kind != PLAN_SCAN || plan->shedding.top_count)
        return NULL;
    for (size_t k = 0; k < plan->keys.count; k++)
        if (plan->keys.items[k]->kind != EXPR_CONSTANT && !read_of(plan->keys.items[k], scan, READ_BUCKET))
            return NULL;
    SummaryNeed *needs = arena_zeroed(arena, SummaryNeed, scan->schema.count);
    for (const AggregateCall *call = plan->calls; call < plan->calls + plan->call_count; call++) {
        if (!call->function->absorb || call->filter || call->arg_count > 1 ||
            (call->arg_count && !read_of(call->args[0], scan, READ_STORED)))
            return NULL;
        if (call->arg_count)
            needs[call->args[0]->only_column] =
                MAX(needs[call->args[0]->only_column], call->function->summary_need);
    }
    return needs;
}

/* Some rows of a batch, with their groups. */
typedef struct {
    const uint32_t *rows;
    const uint32_t *groups;
    size_t count;
} Subset;

static Subset subset_of(const States *states, const uint32_t *rows, size_t count, Arena *arena) {
    uint32_t *groups = states->groups ? arena_array(arena, uint32_t, count) : NULL;
    for (size_t i = 0; groups && i < count; i++)
        groups[i] = states->groups[rows[i]];
    return (Subset){rows, groups, count};
}

static void narrow(Subset subset, States *states, Vector *args, size_t arg_count, Arena *arena) {
    if (subset.count == states->count)
        return;
    for (size_t a = 0; a < arg_count; a++)
        args[a] = vector_take(&args[a], subset.rows, subset.count, arena);
    states->groups = subset.groups;
    states->count = subset.count;
}

static void drop_null_rows(States *states, Vector *args, size_t arg_count, Arena *arena) {
    for (size_t a = 0; a < arg_count; a++) {
        const uint8_t *nulls = g_steal_pointer(&args[a].nulls);
        if (!nulls)
            continue;
        uint32_t *rows = arena_array(arena, uint32_t, states->count);
        size_t kept = 0;
        for (size_t i = 0; i < states->count; i++) {
            rows[kept] = (uint32_t)i;
            kept += !nulls[i];
        }
        narrow(subset_of(states, rows, kept, arena), states, args, arg_count, arena);
    }
}

static Status passing_rows(const States *states, Vector *truth, Arena *arena, Subset *out, Error *error) {
    TRY(vector_flatten(truth, states->count, arena, error));
    uint32_t *rows = arena_array(arena, uint32_t, states->count);
    *out = subset_of(states, rows, rows_where_true(truth, states->count, rows), arena);
    return STATUS_OK;
}

typedef struct {
    uint32_t group, rank;
} Leader;

/* Ids of a sorted dictionary tell which rows are outdone by an earlier one of their group, before any is
 * looked up. Groups that share a slot only let more rows through. */
static Subset contenders(const States *states, const uint32_t *ids, Arena *arena) {
    enum { SLOT_BITS = 8 };
    Leader slots[1 << SLOT_BITS] = {0};
    uint32_t *rows = arena_array(arena, uint32_t, states->count),
             sign = (uint32_t)states->call->function->favours;
    size_t kept = 0;
    for (size_t i = 0; i < states->count; i++) {
        uint32_t group = states->groups ? states->groups[i] : 0, rank = ids[i] * sign; /* 0 for null */
        Leader *slot = &slots[group * 0x9e3779b9u >> (32 - SLOT_BITS)];
        if (slot->group != group || rank > slot->rank) {
            *slot = (Leader){group, rank};
            rows[kept++] = (uint32_t)i;
        }
    }
    return subset_of(states, rows, kept, arena);
}

static bool compares_ids(const AggregateFunction *function, const Vector *arg) {
    return function->favours && arg->shape == SHAPE_CODED && arg->dictionary->seek;
}

static Status update_call(const CallInputs *call, States states, Batch *inputs, Subset *passing, Arena *arena,
                          Error *error) {
    const AggregateFunction *function = states.call->function;
    const Vector *first = call->arg_count ? &inputs->columns[call->args[0]] : &(Vector){0};
    if (first->shape == SHAPE_SUMMARY) {
        if (first->summary->count)
            function->absorb(states.words, first->summary);
        return STATUS_OK;
    }
    Vector *args = arena_array(arena, Vector, call->arg_count);
    for (size_t a = 0; a < call->arg_count; a++) {
        /* In place, for the other calls that take it. */
        if (call->filter == SIZE_MAX && !compares_ids(function, first))
            TRY(vector_flatten(&inputs->columns[call->args[a]], states.count, arena, error));
        args[a] = inputs->columns[call->args[a]];
    }
    if (call->filter != SIZE_MAX) {
        if (!passing[call->filter].rows)
            TRY(passing_rows(&states, &inputs->columns[call->filter], arena, &passing[call->filter], error));
        narrow(passing[call->filter], &states, args, call->arg_count, arena);
    }
    if (compares_ids(function, args))
        narrow(contenders(&states, args[0].ids, arena), &states, args, 1, arena);
    for (size_t a = 0; a < call->arg_count && states.count; a++)
        TRY(vector_flatten(&args[a], states.count, arena, error));
    if (!function->sees_nulls)
        drop_null_rows(&states, args, call->arg_count, arena);
    if (states.count == 0)
        return STATUS_OK;
    if (!states.groups && function->reduce)
        return function->reduce(&states, args, error);
    if (!states.groups)
        states.groups = arena_zeroed(arena, uint32_t, states.count);
    return function->update(&states, args, error);
}

Status states_update(const Layout *layout, const CallInputs *calls, States states, Batch *inputs,
                     Arena *arena, Error *error) {
    Subset *passing = arena_zeroed(arena, Subset, inputs->column_count);
    uint64_t *first = states.words;
    for (size_t i = 0; i < layout->call_count; i++) {
        states.words = first + layout->state_offsets[i];
        states.call = &layout->calls[i];
        TRY(update_call(&calls[i], states, inputs, passing, arena, error));
    }
    return STATUS_OK;
}
