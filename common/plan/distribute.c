/* distribute.c: splits a plan between the broker and the historicals. */
#include "common/plan/branches.h"
#include "common/plan/join/join.h"
#include "common/plan/rewrite.h"
#include "common/plan/window.h"

typedef struct {
    Builder *builder;
    PlaceScan place;
    void *context;
} Splitter;

/* A plan that the broker runs or, if place.server_count is not 0, one that those historicals can still run.
 */
typedef struct {
    const Plan *plan;
    ScanPlace place;
} Part;

static const Plan *gathered(Builder *builder, Part part) {
    return part.place.server_count ? plan_gather(builder, part.plan, part.place.placement) : part.plan;
}

static Part place_scan(const Splitter *splitter, const Plan *scan) {
    Builder *builder = splitter->builder;
    ScanPlace place = {0};
    Error error;
    if (builder->error.status == STATUS_OK &&
        splitter->place(splitter->context, &scan->scan, &place, &error) != STATUS_OK)
        builder_fail(builder, &error);
    return (Part){place.server_count ? scan : plan_nothing(builder, scan->schema), place};
}

static Part split(const Splitter *splitter, const Plan *plan);

static bool has_states(const AggregatePlan *aggregate) {
    return aggregate->call_count > 0 || aggregate->keys.count == 0;
}

static const Plan *first_phase(Builder *builder, AggregatePlan aggregate, Part input) {
    aggregate.phase = has_states(&aggregate) ? PHASE_PARTIAL : PHASE_WHOLE;
    return gathered(builder, (Part){plan_aggregate_node(builder, input.plan, NULL, aggregate), input.place});
}

static const Plan *last_phase(Builder *builder, AggregatePlan aggregate, const Plan *partial,
                              const Plan *seeds) {
    aggregate.phase = has_states(&aggregate) ? PHASE_FINAL : PHASE_WHOLE;
    aggregate.shedding = (Shedding){0};
    aggregate.keys = plan_columns(builder, partial, aggregate.keys.count);
    return plan_aggregate_node(builder, partial, seeds, aggregate);
}

/* The first rows of all are among the first rows of each part. Other nodes need all of it. */
static const Plan *what_counts(Builder *builder, const Plan *plan, const Plan *part) {
    if (plan->kind == PLAN_SORT && plan->sort.limit != NO_LIMIT)
        return plan_sort(builder, part, plan->sort);
    if (plan->kind == PLAN_WINDOW && plan->window.limit)
        return window_first_rows(builder, plan, part);
    if (plan->kind == PLAN_LIMIT)
        return plan_limit(builder, part, (LimitPlan){0, plan->limit.offset + plan->limit.count});
    return part;
}

/* Each branch of a union is reduced where its rows are. NULL if `plan` reduces no such union. */
static const Plan *split_by_branch(const Splitter *splitter, const Plan *plan) {
    Builder *builder = splitter->builder;
    bool aggregates = plan->kind == PLAN_AGGREGATE;
    Branches branches = {0};
    if (aggregates || (plan->kind == PLAN_SORT && plan->sort.limit != NO_LIMIT) || plan->kind == PLAN_LIMIT)
        branches = branches_of(builder, plan->inputs[0]);
    if (branches.count == 0)
        return NULL;
    for (const Plan **branch = branches.items; branch < branches.items + branches.count; branch++) {
        const Plan *reduced =
            plan_optimize(builder, aggregates ? plan_aggregate_node(builder, *branch, NULL, plan->aggregate)
                                              : what_counts(builder, plan, *branch));
        if (builder->error.status != STATUS_OK)
            return plan;
        *branch = aggregates ? first_phase(builder, reduced->aggregate, split(splitter, reduced->inputs[0]))
                             : gathered(builder, split(splitter, reduced));
    }
    const Plan *all = plan_union(builder, branches.items, branches.count);
    if (!aggregates)
        return plan_with_inputs(builder, plan, &all);
    return last_phase(builder, plan->aggregate, all,
                      plan->input_count > 1 ? gathered(builder, split(splitter, plan->inputs[1])) : NULL);
}

static Part split(const Splitter *splitter, const Plan *plan) {
    Builder *builder = splitter->builder;
    if (plan->input_count == 0)
        return plan->kind == PLAN_VALUES ? (Part){plan} : place_scan(splitter, plan);
    const Plan *by_branch = split_by_branch(splitter, plan);
    if (by_branch)
        return (Part){by_branch};
    Part first = split(splitter, plan->inputs[0]);
    const Plan **inputs = arena_array(builder->arena, const Plan *, plan->input_count);
    inputs[0] = first.plan;
    for (size_t i = 1; i < plan->input_count; i++)
        inputs[i] = gathered(builder, split(splitter, plan->inputs[i]));

    /* A join's values go along with it. Which of them found no match is known only where all rows meet. */
    bool is_broadcast = plan->kind == PLAN_JOIN && inputs[1]->kind == PLAN_VALUES;
    bool row_by_row = plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT || plan->kind == PLAN_UNNEST ||
                      (is_broadcast && !join_keeps_right_rows(plan->join.kind));
    bool sees_all_rows = first.place.server_count == 1 && (plan->input_count == 1 || is_broadcast);
    if (first.place.server_count == 0 || row_by_row || sees_all_rows)
        return (Part){plan_with_inputs(builder, plan, inputs), first.place};
    if (plan->kind == PLAN_AGGREGATE)
        return (Part){last_phase(builder, plan->aggregate, first_phase(builder, plan->aggregate, first),
                                 plan->input_count > 1 ? inputs[1] : NULL)};
    first.plan = what_counts(builder, plan, first.plan);
    inputs[0] = gathered(builder, first);
    return (Part){plan_with_inputs(builder, plan, inputs)};
}

const Plan *plan_distribute(Builder *builder, const Plan *plan, PlaceScan place, void *context) {
    if (builder->error.status != STATUS_OK)
        return plan;
    return gathered(builder, split(&(Splitter){builder, place, context}, plan));
}
