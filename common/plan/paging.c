#include "common/plan/paging.h"

#include "common/plan/join/join.h"
#include "common/plan/rewrite.h"

/* Of rows that are not a table's. */
enum { MOST_LEADING_COLUMNS = 8 };

/* The leading keys are columns of `plan`, which starts with those of the plan that it was made from. */
typedef struct {
    const Plan *plan;
    ExprList keys;      /* the last is null exactly in leftovers */
    bool is_stored;     /* the last two are a time and a position */
    bool is_united;     /* the rows pass a union */
    bool is_joined;     /* the rows pass a join or an UNNEST */
    bool has_leftovers; /* some are right rows without a match, or come of those */
} Stream;

typedef struct {
    Builder *builder;
    bool drops_leftovers;
} Tracer;

static Stream trace(const Tracer *tracer, const Plan *plan);

/* Adds `keys` to `columns` where they are missing, and returns references to them. */
static ExprList carry(Builder *builder, ExprList keys, ExprList *columns, size_t first_usable) {
    ExprList carried = {0};
    for (size_t k = 0; k < keys.count; k++) {
        const Expr *key = keys.items[k];
        ExprList usable = {columns->items + first_usable, columns->count - first_usable};
        size_t place = first_usable + expr_list_find(&usable, key);
        if (place == columns->count)
            expr_list_add(builder, columns, key);
        expr_list_add(builder, &carried, expr_column(builder, place, key->type, key->list_source));
    }
    return carried;
}

static ExprList copy_of(Builder *builder, ExprList exprs) {
    ExprList copy = {0};
    for (size_t i = 0; i < exprs.count; i++)
        expr_list_add(builder, &copy, exprs.items[i]);
    return copy;
}

static Stream projected(Builder *builder, Stream stream, ExprList columns) {
    stream.keys = carry(builder, stream.keys, &columns, 0);
    stream.plan = plan_project(builder, stream.plan, columns);
    return stream;
}

static Stream trace_scan(Builder *builder, const Plan *plan) {
    static const Read identity[] = {{READ_STORED, {TIME_COLUMN, TYPE_LONG}},
                                    {READ_POSITION, {"", TYPE_LONG}}};
    ScanPlan scan = plan->scan;
    Read *reads = arena_array(builder->arena, Read, scan.read_count + G_N_ELEMENTS(identity));
    for (size_t i = 0; i < scan.read_count; i++)
        reads[i] = scan.reads[i];
    ExprList keys = {0};
    for (const Read *key = identity; key < identity + G_N_ELEMENTS(identity); key++) {
        size_t i = 0;
        while (i < scan.read_count &&
               (reads[i].kind != key->kind || !g_str_equal(reads[i].column.name, key->column.name)))
            i++;
        if (i == scan.read_count)
            reads[scan.read_count++] = *key;
        expr_list_add(builder, &keys, expr_column(builder, i, TYPE_LONG, false));
    }
    scan.reads = reads;
    return projected(builder, (Stream){plan_scan(builder, scan, scan.read_count), keys, .is_stored = true},
                     plan_columns(builder, plan, plan->schema.count));
}

/* An aggregation's keys are its first columns. */
static Stream trace_values(Builder *builder, const Plan *plan) {
    Stream stream = {plan, plan_columns(builder, plan, MIN(plan->schema.count, MOST_LEADING_COLUMNS))};
    ExprList columns = plan_columns(builder, plan, plan->schema.count);
    expr_list_add(builder, &stream.keys, expr_column(builder, columns.count, TYPE_LONG, false));
    expr_list_add(builder, &columns, expr_long(builder, 0));
    stream.plan = plan_project(builder, plan, columns);
    return stream;
}

/* Part by part, and then by time and position where a part has those. */
static Stream trace_union(const Tracer *tracer, const Plan *plan) {
    Builder *builder = tracer->builder;
    const Plan **parts = arena_array(builder->arena, const Plan *, plan->input_count);
    Stream all = {.is_stored = true, .is_united = true};
    for (size_t i = 0; i < plan->input_count; i++) {
        Stream part = trace(tracer, plan->inputs[i]);
        const Expr *const *last = &part.keys.items[part.keys.count - 1];
        ExprList columns = plan_columns(builder, part.plan, plan->schema.count);
        expr_list_add(builder, &columns, expr_long(builder, (int64_t)i));
        expr_list_add(builder, &columns, part.is_stored ? last[-1] : expr_long(builder, 0));
        expr_list_add(builder, &columns, last[0]);
        parts[i] = plan_project(builder, part.plan, columns);
        all.is_joined |= part.is_joined;
        all.has_leftovers |= part.has_leftovers;
    }
    all.plan = plan_union(builder, parts, plan->input_count);
    for (size_t c = plan->schema.count; c < all.plan->schema.count; c++)
        expr_list_add(builder, &all.keys, plan_column(builder, all.plan, c));
    return all;
}

typedef struct {
    size_t left_count, added_count;
} Widening;

static const Expr *move_column(Builder *builder, const Expr *part, void *context) {
    const Widening *widening = context;
    if (part->kind != EXPR_COLUMN)
        return NULL;
    return (size_t)part->only_column < widening->left_count
               ? part
               : expr_shift(builder, part, (ptrdiff_t)widening->added_count);
}

static const Expr *move_right_columns(Builder *builder, const Expr *expr, void *widening) {
    return expr_rewrite(builder, expr, move_column, widening);
}

static Stream trace_join(const Tracer *tracer, const Plan *plan) {
    Builder *builder = tracer->builder;
    Stream stream = trace(tracer, plan->inputs[0]);
    size_t left_count = plan->inputs[0]->schema.count;
    Widening widening = {left_count, stream.plan->schema.count - left_count};
    JoinPlan join = join_map_conditions(builder, plan->join, move_right_columns, &widening);
    join.outputs = (ExprList){0};
    for (size_t c = 0; c < plan->schema.count; c++)
        expr_list_add(builder, &join.outputs,
                      move_right_columns(builder, plan->join.outputs.items[c], &widening));
    stream.keys = carry(builder, stream.keys, &join.outputs, 0);
    if (tracer->drops_leftovers && join_keeps_right_rows(join.kind))
        join.kind = join.kind == JOIN_FULL ? JOIN_LEFT : JOIN_INNER;
    stream.plan = plan_join_node(builder, stream.plan, plan->inputs[1], join);
    stream.is_joined = true;
    stream.has_leftovers |= join_keeps_right_rows(join.kind);
    return stream;
}

static Stream trace(const Tracer *tracer, const Plan *plan) {
    Builder *builder = tracer->builder;
    switch (plan->kind) {
    case PLAN_SCAN:
        return scan_is_external(&plan->scan) ? trace_values(builder, plan) : trace_scan(builder, plan);
    case PLAN_JOIN: return trace_join(tracer, plan);
    case PLAN_UNION: return trace_union(tracer, plan);
    case PLAN_PROJECT:
        return projected(builder, trace(tracer, plan->inputs[0]), copy_of(builder, plan->projections));
    case PLAN_FILTER: {
        Stream stream = trace(tracer, plan->inputs[0]);
        stream.plan = plan_filter(builder, stream.plan, plan->condition);
        return stream;
    }
    case PLAN_UNNEST: {
        Stream stream = trace(tracer, plan->inputs[0]);
        ExprList columns = copy_of(builder, plan->projections);
        stream.keys = carry(builder, stream.keys, &columns, 1);
        stream.plan = plan_unnest(builder, stream.plan, columns);
        stream.is_joined = true;
        return stream;
    }
    default: return trace_values(builder, plan);
    }
}

/* Stops at the last of them, as no order is asked for. */
static bool has_rows(Builder *builder, const Plan *plan, uint64_t count, FirstPass first_pass) {
    const Expr *nothing = expr_long(builder, 0);
    const Plan *last =
        plan_limit(builder, plan_project(builder, plan, (ExprList){&nothing, 1}), (LimitPlan){count - 1, 1});
    Batch rows = {0};
    Error error;
    if (first_pass.run(first_pass.context, plan_optimize(builder, last), &rows, &error) != STATUS_OK)
        builder_fail(builder, &error);
    return rows.row_count > 0;
}

static const Plan *sorted_by(Builder *builder, const Plan *plan, Stream stream) {
    SortKey *keys = NULL;
    size_t count = 0;
    if (stream.has_leftovers)
        arena_append(
            builder->arena, keys, count,
            (SortKey){expr_call_as_is(builder, "is_null", stream.keys.items[stream.keys.count - 1])});
    for (size_t k = 0; k < stream.keys.count; k++)
        arena_append(builder->arena, keys, count, (SortKey){stream.keys.items[k]});
    for (size_t k = 0; stream.is_joined && k < plan->sort.key_count; k++)
        if (expr_list_find(&stream.keys, plan->sort.keys[k].expr) == stream.keys.count)
            arena_append(builder->arena, keys, count, plan->sort.keys[k]);
    const Plan *sorted = plan_sort(builder, stream.plan, (SortPlan){keys, count, 0, plan->sort.limit});
    return plan_optimize(builder,
                         plan_project(builder, sorted, plan_columns(builder, sorted, plan->schema.count)));
}

static const Plan *reordered(Builder *builder, const Plan *plan, FirstPass first_pass) {
    const Plan *input = plan->inputs[0];
    if (plan->sort.key_count == 2 && plan_is_position(input, plan->sort.keys[1].expr))
        return plan;
    Stream stream = trace(&(Tracer){builder}, input);
    if (!stream.is_joined && (!stream.is_stored || stream.is_united))
        return plan;
    if (stream.has_leftovers && first_pass.run && plan->sort.limit != NO_LIMIT) {
        Stream early = trace(&(Tracer){builder, .drops_leftovers = true}, input);
        stream = has_rows(builder, early.plan, plan->sort.limit, first_pass) ? early : stream;
    }
    return sorted_by(builder, plan, stream);
}

const Plan *plan_order_pages(Builder *builder, const Plan *plan, FirstPass first_pass) {
    if (builder->error.status != STATUS_OK || plan->input_count == 0)
        return plan;
    const Plan **inputs = arena_array(builder->arena, const Plan *, plan->input_count);
    for (size_t i = 0; i < plan->input_count; i++)
        inputs[i] = plan_order_pages(builder, plan->inputs[i], first_pass);
    plan = plan_with_inputs(builder, plan, inputs);
    return plan->kind == PLAN_SORT && plan->sort.is_arbitrary ? reordered(builder, plan, first_pass) : plan;
}
