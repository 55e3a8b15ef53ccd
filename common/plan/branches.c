#include "common/plan/branches.h"

/* Each branch gets copies of the steps above the union, and the plan must stay within its limits. */
enum { MOST_STEPS = PLAN_SIZE_LIMIT / 16, MOST_DEPTH = PLAN_DEPTH_LIMIT / 8 };

static bool maps_rows(const Plan *plan) {
    return plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER || plan->kind == PLAN_UNNEST;
}

static bool yields_table_rows(const Plan *plan) {
    if (maps_rows(plan) || plan->kind == PLAN_JOIN)
        return yields_table_rows(plan->inputs[0]);
    bool found = plan->kind == PLAN_SCAN;
    for (size_t i = 0; plan->kind == PLAN_UNION && i < plan->input_count && !found; i++)
        found = yields_table_rows(plan->inputs[i]);
    return found;
}

static void add_branches(Builder *builder, const Plan *plan, Branches *branches) {
    if (plan->kind == PLAN_UNION) {
        for (size_t i = 0; i < plan->input_count; i++)
            add_branches(builder, plan->inputs[i], branches);
    } else if (maps_rows(plan)) {
        size_t first = branches->count;
        add_branches(builder, plan->inputs[0], branches);
        for (size_t i = first; i < branches->count; i++)
            branches->items[i] = plan_with_inputs(builder, plan, (const Plan *[]){branches->items[i]});
    } else {
        arena_append(builder->arena, branches->items, branches->count, plan);
    }
}

Branches branches_of(Builder *builder, const Plan *plan) {
    const Plan *all = plan;
    size_t steps_above = 0;
    for (; maps_rows(all); steps_above++)
        all = all->inputs[0];
    Branches branches = {0};
    if (all->kind == PLAN_UNION && all->size * (1 + steps_above) <= MOST_STEPS && plan->depth <= MOST_DEPTH &&
        yields_table_rows(all))
        add_branches(builder, plan, &branches);
    return branches;
}
