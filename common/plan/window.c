#include "common/plan/window.h"

#include "common/plan/comparison.h"
#include "common/plan/join/join.h"

enum { MOST_ROWS_TO_TRIM_TO = 1000 };

static const WindowCall row_number = {WINDOW_ROW_NUMBER, {.type = TYPE_LONG}, 1},
                        rank = {WINDOW_RANK, {.type = TYPE_LONG}, 1};

const Plan *plan_window(Builder *builder, const Plan *input, WindowPlan window) {
    if (window.call_count == 0)
        return plan_project(builder, input, window.passed);
    ExprList columns = {0};
    for (size_t i = 0; i < window.passed.count + window.call_count; i++)
        expr_list_add(builder, &columns,
                      i < window.passed.count
                          ? window.passed.items[i]
                          : expr_null(builder, window.calls[i - window.passed.count].value.type));
    return plan_node(builder, (Plan){PLAN_WINDOW, plan_schema_of(builder, columns), .window = window}, &input,
                     1);
}

const Plan *plan_row_numbers(Builder *builder, const Plan *input, ExprList partition, SortPlan order) {
    return plan_window(builder, input,
                       (WindowPlan){plan_columns(builder, input, input->schema.count), partition, order.keys,
                                    order.key_count, &row_number, 1});
}

const char *window_call_name(const WindowCall *call) {
    static const char *const names[WINDOW_KIND_COUNT] = {NULL,           "nth_value", "last_value",
                                                         "row_number",   "rank",      "dense_rank",
                                                         "percent_rank", "cume_dist", "ntile"};
    return call->kind == WINDOW_AGGREGATE ? call->value.function->signature.name : names[call->kind];
}

ExprList window_call_inputs(Builder *builder, const WindowCall *call) {
    const AggregateCall *value = &call->value;
    size_t count = value->arg_count;
    while (value->function && count > 0 &&
           (signature_arg(&value->function->signature, count - 1) & ARG_LITERAL))
        count--;
    ExprList inputs = {0};
    for (size_t i = 0; i < count; i++)
        expr_list_add(builder, &inputs, value->args[i]);
    if (value->filter)
        expr_list_add(builder, &inputs, value->filter);
    return inputs;
}

static bool reads_only_partition_keys(const WindowPlan *window, const Expr *expr) {
    if (expr->only_column >= 0)
        return (size_t)expr->only_column < window->passed.count &&
               expr_list_find(&window->partition, window->passed.items[expr->only_column]) <
                   window->partition.count;
    for (size_t i = 0; expr->only_column == SEVERAL_COLUMNS && i < expr->arg_count; i++)
        if (!reads_only_partition_keys(window, expr->args[i]))
            return false;
    return true;
}

const Expr *window_partition_test(Builder *builder, const Plan *plan, const Expr *condition) {
    return reads_only_partition_keys(&plan->window, condition)
               ? expr_substitute(builder, condition, plan->window.passed.items)
               : NULL;
}

const Plan *window_as_join(Builder *builder, const Plan *plan, const Plan *input) {
    const WindowPlan *window = &plan->window;
    if ((input->kind == PLAN_PROJECT ? input->inputs[0] : input)->kind != PLAN_SCAN)
        return NULL;
    AggregateCall *calls = arena_array(builder->arena, AggregateCall, window->call_count);
    for (size_t i = 0; i < window->call_count; i++) {
        const WindowCall *call = &window->calls[i];
        bool is_whole = call->frame.by_value || (call->frame.start.is_null && call->frame.end.is_null);
        if (call->kind != WINDOW_AGGREGATE || call->value.distinct || window->order_count || !is_whole)
            return NULL;
        calls[i] = call->value;
    }
    const Plan *groups = plan_aggregate_node(
        builder, input, NULL, (AggregatePlan){PHASE_WHOLE, window->partition, calls, window->call_count});
    const Expr **grouped = join_input_columns(builder, input, groups).items + input->schema.count;
    ExprList matches = {0}, columns = {0};
    for (size_t k = 0; k < window->partition.count; k++)
        expr_list_add(builder, &matches,
                      expr_call_as_is(builder, "same", window->partition.items[k], grouped[k]));
    for (size_t c = 0; c < plan->schema.count; c++)
        expr_list_add(builder, &columns,
                      c < window->passed.count ? window->passed.items[c]
                                               : grouped[window->partition.count + c - window->passed.count]);
    JoinPlan join = {JOIN_SINGLE, conjuncts_join(builder, matches)};
    return plan_project(builder, plan_join(builder, input, groups, join), columns);
}

/* The highest result that `condition` lets through, or NO_LIMIT. */
static uint64_t highest_rank(const WindowPlan *window, const Expr *condition) {
    Comparison test;
    if (!comparison_of(condition, &test) || test.above || test.subject->kind != EXPR_COLUMN ||
        (size_t)test.subject->only_column < window->passed.count)
        return NO_LIMIT;
    return (uint64_t)MAX(test.constant.as_long, 1);
}

static bool has_only(const WindowPlan *window, WindowKind a, WindowKind b) {
    bool only = true;
    for (size_t i = 0; i < window->call_count; i++)
        only &= window->calls[i].kind == a || window->calls[i].kind == b;
    return only;
}

const Plan *window_under(Builder *builder, const Plan *plan, ExprList conditions, const Plan *input) {
    WindowPlan window = plan->window;
    uint64_t limit = NO_LIMIT;
    for (size_t i = 0; i < conditions.count; i++)
        limit = MIN(limit, highest_rank(&window, conditions.items[i]));
    if (limit > MOST_ROWS_TO_TRIM_TO || window.limit || !has_only(&window, WINDOW_ROW_NUMBER, WINDOW_RANK))
        return plan_window(builder, input, window);
    window.limit = limit;
    if (window.partition.count == 0 && has_only(&window, WINDOW_ROW_NUMBER, WINDOW_ROW_NUMBER))
        input = plan_sort(builder, input, (SortPlan){window.order, window.order_count, 0, limit});
    return plan_window(builder, input, window);
}

const Plan *window_first_rows(Builder *builder, const Plan *plan, const Plan *input) {
    WindowPlan window = plan->window;
    window.passed = plan_columns(builder, input, input->schema.count);
    window.calls = has_only(&window, WINDOW_ROW_NUMBER, WINDOW_ROW_NUMBER) ? &row_number : &rank;
    window.call_count = 1;
    const Plan *ranked = plan_window(builder, input, window);
    const Expr *is_first =
        expr_call_as_is(builder, "less_equal", plan_column(builder, ranked, input->schema.count),
                        expr_long(builder, (int64_t)window.limit));
    return plan_project(builder, plan_filter(builder, ranked, is_first), window.passed);
}
