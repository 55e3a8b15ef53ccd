/* pushdown.c: the first half of plan_optimize, which moves work toward the scans. */
#include "common/expr/functions/bucket.h"
#include "common/expr/nested.h"
#include "common/plan/comparison.h"
#include "common/plan/join/join.h"
#include "common/plan/key_set.h"
#include "common/plan/paths.h"
#include "common/plan/prune.h"
#include "common/plan/rewrite.h"
#include "common/plan/window.h"

/* Writing a projection into its users repeats it, and through nested queries that compounds. */
enum { INLINED_SIZE_LIMIT = 2000 };

static const Plan *push(Builder *builder, const Plan *plan, ExprList conditions);

static void add_conjuncts(Builder *builder, ExprList *list, const Expr *condition) {
    bool is_and = expr_is_call(condition, "and");
    for (size_t i = 0; i < (is_and ? condition->arg_count : 1); i++)
        expr_list_add(builder, list, is_and ? condition->args[i] : condition);
}

static const Expr *conjunction(Builder *builder, ExprList conditions) {
    return expr_apply_as_is(builder, "and", conditions.items, conditions.count);
}

static const Plan *filtered(Builder *builder, const Plan *plan, ExprList conditions) {
    return conditions.count ? plan_filter(builder, plan, conjunction(builder, conditions)) : plan;
}

static bool can_inline(ExprList projections) {
    for (size_t i = 0; i < projections.count; i++)
        if (projections.items[i]->size > INLINED_SIZE_LIMIT ||
            projections.items[i]->depth > EXPR_DEPTH_LIMIT / 8)
            return false;
    return true;
}

static const Expr *inline_projections(Builder *builder, const Expr *expr, void *projections) {
    return expr_substitute(builder, expr, projections);
}

static bool is_time(const ScanPlan *scan, int column) {
    return column >= 0 && scan->reads[column].kind == READ_STORED &&
           g_str_equal(scan->reads[column].column.name, TIME_COLUMN);
}

static Intervals intervals_of(Arena *arena, KeySet keys) {
    Interval *items = arena_array(arena, Interval, keys.range_count);
    for (size_t i = 0; i < keys.range_count; i++)
        items[i] = (Interval){keys.ranges[i].min, MIN(keys.ranges[i].max, TIME_MAX - 1) + 1};
    return intervals_condense(items, keys.range_count);
}

/* The instants outside which `condition` cannot hold. *exact is cleared unless that is all that it says. */
static KeySet implied_times(Arena *arena, const ScanPlan *scan, const Expr *condition, bool *exact) {
    KeySet times;
    if (is_time(scan, condition->only_column) && key_set_of(arena, &NUMBER_KEYS, condition, true, &times))
        return times;
    *exact = false;
    if (!expr_is_call(condition, "and") && !expr_is_call(condition, "or"))
        return key_set_complement(arena, &NUMBER_KEYS, (KeySet){0});
    KeySet *parts = arena_array(arena, KeySet, condition->arg_count);
    for (size_t i = 0; i < condition->arg_count; i++)
        parts[i] = implied_times(arena, scan, condition->args[i], exact);
    return key_set_combine(arena, &NUMBER_KEYS, parts, condition->arg_count, expr_is_call(condition, "or"));
}

static const Plan *push_into_scan(Builder *builder, const Plan *plan, ExprList conditions) {
    ScanPlan scan = plan->scan;
    ExprList rest = {0};
    if (scan.filter)
        add_conjuncts(builder, &rest, scan.filter);
    KeySet *times = arena_array(builder->arena, KeySet, conditions.count);
    for (size_t i = 0; i < conditions.count; i++) {
        const Expr *condition = comparisons_unwrap(builder, conditions.items[i]);
        bool exact = true;
        times[i] = implied_times(builder->arena, &scan, condition, &exact);
        if (!exact)
            add_conjuncts(builder, &rest, condition);
    }
    if (conditions.count) {
        KeySet all = key_set_combine(builder->arena, &NUMBER_KEYS, times, conditions.count, false);
        scan.intervals =
            intervals_intersect(builder->arena, scan.intervals, intervals_of(builder->arena, all));
    }
    scan.filter = rest.count ? conjunction(builder, rest) : NULL;
    if (scan.filter && scan.filter->kind == EXPR_CONSTANT)
        return plan_filter(builder,
                           plan_scan(builder,
                                     (ScanPlan){scan.datasource, scan.intervals, scan.reads, scan.read_count},
                                     plan->schema.count),
                           scan.filter);
    return plan_scan(builder, scan, plan->schema.count);
}

static const Plan *push_into_project(Builder *builder, const Plan *plan, ExprList conditions) {
    ExprList below = {0}, above = can_inline(plan->projections) ? (ExprList){0} : conditions;
    for (size_t i = above.count; i < conditions.count; i++)
        add_conjuncts(builder, &below,
                      expr_substitute(builder, conditions.items[i], plan->projections.items));
    const Plan *input = push(builder, plan->inputs[0], below);
    ExprList projections = plan->projections;
    if (input->kind == PLAN_PROJECT && can_inline(input->projections)) {
        projections = plan_map_exprs(builder, plan, inline_projections, input->projections.items).projections;
        input = input->inputs[0];
    }
    return filtered(builder, plan_project(builder, input, projections), above);
}

/* Anything but a plain comparison might fail on a row that an earlier condition drops. */
static bool may_go_before(ExprList earlier, const Expr *condition) {
    Comparison comparison;
    return earlier.count == 0 ||
           (comparison_of(condition, &comparison) && comparison.subject->kind == EXPR_COLUMN);
}

/* Whether a stored list has an element that an equality wants, which its index can tell. Otherwise NULL. */
static const Expr *test_of_lists(Builder *builder, const Expr *list, const Expr *condition) {
    list = expr_is_call(list, "list_or_null") ? list->args[0] : list;
    Extraction extraction;
    bool is_equality = expr_is_call(condition, "equal") || expr_is_call(condition, "in");
    if (!is_equality || condition->only_column != 0 || condition->depth != 2 ||
        !(list->kind == EXPR_COLUMN || expr_is_extraction(list, &extraction)))
        return NULL;
    return expr_condition(builder, expr_substitute(builder, condition, &list));
}

/* A test that does not read the elements picks the rows before they multiply. */
static const Plan *push_into_unnest(Builder *builder, const Plan *plan, ExprList conditions) {
    ExprList below = {0}, above = {0}, projections = plan->projections;
    bool *used = arena_zeroed(builder->arena, bool, plan->schema.count), may_pass = can_inline(projections);
    for (size_t i = 0; i < conditions.count; i++) {
        used[0] = false;
        expr_mark_columns(conditions.items[i], used);
        if (used[0] || !may_pass || !may_go_before(above, conditions.items[i]))
            expr_list_add(builder, &above, conditions.items[i]);
        else
            add_conjuncts(builder, &below, expr_substitute(builder, conditions.items[i], projections.items));
    }
    for (size_t i = 0; i < above.count; i++) {
        const Expr *test = test_of_lists(builder, projections.items[0], above.items[i]);
        if (test)
            expr_list_add(builder, &below, test);
    }
    const Plan *input = push(builder, plan->inputs[0], below);
    if (input->kind == PLAN_PROJECT && can_inline(input->projections)) {
        projections = plan_map_exprs(builder, plan, inline_projections, input->projections.items).projections;
        input = input->inputs[0];
    }
    return filtered(builder, plan_unnest(builder, input, projections), above);
}

typedef struct {
    ScanPlan scan;
    Read *reads;
    size_t read_count;
} BucketReads;

static const Expr *read_bucket(Builder *builder, const Expr *part, void *context) {
    BucketReads *buckets = context;
    const Granularity *granularity = expr_bucket_granularity(part);
    if (!granularity || part->args[0]->kind != EXPR_COLUMN || !is_time(&buckets->scan, part->only_column))
        return NULL;
    size_t index = buckets->scan.read_count;
    while (index < buckets->read_count &&
           memcmp(&buckets->reads[index].granularity, granularity, sizeof *granularity) != 0)
        index++;
    if (index == buckets->read_count)
        arena_append(builder->arena, buckets->reads, buckets->read_count,
                     (Read){READ_BUCKET, {"", TYPE_LONG}, *granularity});
    return expr_column(builder, index, TYPE_LONG, false);
}

static const Expr *read_buckets(Builder *builder, const Expr *expr, void *buckets) {
    return expr_rewrite(builder, expr, read_bucket, buckets);
}

/* Lets the scan supply the time buckets that `user` asks for, and returns the new scan. */
static const Plan *scan_with_buckets(Builder *builder, const Plan *scan, Plan *user) {
    BucketReads buckets = {scan->scan};
    for (size_t i = 0; i < scan->scan.read_count; i++)
        arena_append(builder->arena, buckets.reads, buckets.read_count, scan->scan.reads[i]);
    *user = plan_map_exprs(builder, user, read_buckets, &buckets);
    buckets.scan.reads = buckets.reads;
    buckets.scan.read_count = buckets.read_count;
    return plan_scan(builder, buckets.scan, buckets.read_count);
}

/* The earliest and latest instants are in the first and last row, which a scan finds without reading the
 * rest. */
static const Plan *scan_of_ends(Builder *builder, const Plan *scan, const AggregatePlan *aggregate) {
    const Plan *ends[2];
    size_t end_count = 0;
    for (size_t i = 0; i < aggregate->call_count; i++) {
        const AggregateCall *call = &aggregate->calls[i];
        bool is_max = g_str_equal(call->function->signature.name, "max");
        if (end_count == 2 || call->filter ||
            !(is_max || g_str_equal(call->function->signature.name, "min")) ||
            call->args[0]->kind != EXPR_COLUMN || !is_time(&scan->scan, call->args[0]->only_column))
            return scan;
        ends[end_count++] = plan_sort(builder, scan, (SortPlan){&(SortKey){call->args[0], is_max}, 1, 0, 1});
    }
    return end_count ? plan_union(builder, ends, end_count) : scan;
}

/* A test of keys picks whole groups, so it can pick their rows instead. That fails for a multi-value key. */
static bool tests_only_keys(ExprList keys, const Expr *condition) {
    if (condition->only_column >= 0)
        return (size_t)condition->only_column < keys.count &&
               !keys.items[condition->only_column]->list_source;
    for (size_t i = 0; condition->only_column == SEVERAL_COLUMNS && i < condition->arg_count; i++)
        if (!tests_only_keys(keys, condition->args[i]))
            return false;
    return true;
}

static const Plan *push_into_aggregate(Builder *builder, const Plan *plan, ExprList conditions) {
    ExprList below = {0}, above = {0}, keys = plan->aggregate.keys;
    bool may_pass = keys.count > 0 && plan->input_count == 1 && can_inline(keys);
    for (size_t i = 0; i < conditions.count; i++) {
        const Expr *condition = conditions.items[i];
        if (may_pass && may_go_before(above, condition) && tests_only_keys(keys, condition))
            add_conjuncts(builder, &below, expr_substitute(builder, condition, keys.items));
        else
            expr_list_add(builder, &above, condition);
    }
    Plan node = *plan;
    const Plan *input = push(builder, plan->inputs[0], below);
    if (input->kind == PLAN_PROJECT && can_inline(input->projections)) {
        node = plan_map_exprs(builder, &node, inline_projections, input->projections.items);
        input = input->inputs[0];
    }
    if (input->kind == PLAN_SCAN)
        input = scan_with_buckets(builder, input, &node);
    if (input->kind == PLAN_SCAN && node.aggregate.keys.count == 0)
        input = scan_of_ends(builder, input, &node.aggregate);
    const Plan *seeds = plan->input_count > 1 ? push(builder, plan->inputs[1], (ExprList){0}) : NULL;
    return filtered(builder, plan_aggregate_node(builder, input, seeds, node.aggregate), above);
}

static const Plan *push_into_join(Builder *builder, const Plan *plan, ExprList conditions) {
    JoinPushdown pushed = join_push_down(builder, plan, conditions);
    const Plan *looked_up = join_as_lookup(builder, plan, &pushed);
    if (looked_up)
        return push(builder, looked_up, (ExprList){0});
    const Plan *left = push(builder, plan->inputs[0], pushed.left);
    const Plan *join = plan_join(builder, left, push(builder, plan->inputs[1], pushed.right), pushed.join);
    return plan_project(builder, filtered(builder, join, pushed.above), pushed.outputs);
}

static const Plan *push_into_window(Builder *builder, const Plan *plan, ExprList conditions) {
    ExprList below = {0}, above = {0};
    for (size_t i = 0; i < conditions.count; i++) {
        const Expr *test = window_partition_test(builder, plan, conditions.items[i]);
        add_conjuncts(builder, test ? &below : &above, test ? test : conditions.items[i]);
    }
    const Plan *input = push(builder, plan->inputs[0], below), *joined = window_as_join(builder, plan, input);
    return joined ? push(builder, joined, above)
                  : filtered(builder, window_under(builder, plan, above, input), above);
}

/* A constant first key, such as the number of a union's part, would keep the next from a scan. */
static const Plan *without_constant_keys(Builder *builder, const Plan *plan) {
    const Plan *input = plan->inputs[0];
    SortPlan sort = plan->sort;
    for (; input->kind == PLAN_PROJECT && sort.partition_count == 0 && sort.key_count > 1;
         sort.keys++, sort.key_count--) {
        const Expr *key = sort.keys[0].expr;
        if (key->kind != EXPR_COLUMN || input->projections.items[key->only_column]->kind != EXPR_CONSTANT)
            break;
    }
    return sort.key_count == plan->sort.key_count ? plan : plan_sort(builder, input, sort);
}

/* Tells a sort, also one under projections, that only its first rows are wanted. */
static const Plan *wanting_only(Builder *builder, const Plan *plan, uint64_t row_count) {
    if (plan->kind == PLAN_PROJECT)
        return plan_project(builder, wanting_only(builder, plan->inputs[0], row_count), plan->projections);
    if (plan->kind != PLAN_SORT || (plan->sort.partition_count > 0 && plan->sort.limit != NO_LIMIT))
        return plan;
    SortPlan sort = plan->sort;
    sort.partition_count = 0;
    sort.limit = MIN(sort.limit, row_count);
    return plan_sort(builder, plan->inputs[0], sort);
}

static const Plan *push(Builder *builder, const Plan *plan, ExprList conditions) {
    switch (plan->kind) {
    case PLAN_SCAN: return push_into_scan(builder, plan, conditions);
    case PLAN_PROJECT: return push_into_project(builder, plan, conditions);
    case PLAN_UNNEST: return push_into_unnest(builder, plan, conditions);
    case PLAN_AGGREGATE: return push_into_aggregate(builder, plan, conditions);
    case PLAN_JOIN: return push_into_join(builder, plan, conditions);
    case PLAN_WINDOW: return push_into_window(builder, plan, conditions);
    case PLAN_FILTER: {
        ExprList all = {0};
        add_conjuncts(builder, &all, plan->condition);
        for (size_t i = 0; i < conditions.count; i++)
            expr_list_add(builder, &all, conditions.items[i]);
        return push(builder, plan->inputs[0], all);
    }
    default: break;
    }
    bool passes = plan->kind == PLAN_UNION || (plan->kind == PLAN_SORT && plan->sort.limit == NO_LIMIT);
    const Plan **inputs = arena_array(builder->arena, const Plan *, plan->input_count);
    for (size_t i = 0; i < plan->input_count; i++) {
        inputs[i] = push(builder, plan->inputs[i], passes ? conditions : (ExprList){0});
        if (plan->kind == PLAN_LIMIT)
            inputs[i] = wanting_only(builder, inputs[i], plan->limit.offset + plan->limit.count);
    }
    plan = plan_with_inputs(builder, plan, inputs);
    plan = plan->kind == PLAN_SORT ? without_constant_keys(builder, plan) : plan;
    return filtered(builder, plan, passes ? (ExprList){0} : conditions);
}

const Plan *plan_optimize(Builder *builder, const Plan *plan) {
    return builder->error.status == STATUS_OK
               ? plan_prune(builder, plan_read_paths(builder, push(builder, plan, (ExprList){0})))
               : plan;
}
