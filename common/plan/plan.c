/* plan.c: the constructors of single nodes. */
#include "common/plan/plan.h"

#include "common/expr/builder_room.h"

static SchemaColumn column_of(const Expr *expr) {
    return (SchemaColumn){"", expr->type, expr->list_source != NULL};
}

static Schema schema_new(Builder *builder, size_t count) {
    if (count > PLAN_COLUMN_LIMIT)
        builder_reject(builder, STATUS_LIMIT, "the query has more than the limit of %d columns",
                       PLAN_COLUMN_LIMIT);
    return (Schema){arena_array(builder->arena, SchemaColumn, count), count};
}

static const Plan *finish(Builder *builder, Plan node, const Plan *const *inputs, size_t input_count) {
    node.inputs = arena_copy(builder->arena, inputs, input_count * sizeof *inputs);
    node.input_count = input_count;
    node.depth = node.size = 1;
    for (size_t i = 0; i < input_count; i++) {
        node.depth = MAX(node.depth, inputs[i]->depth + 1);
        node.size = MIN(node.size + inputs[i]->size, PLAN_SIZE_LIMIT + 1);
    }
    if (node.depth > PLAN_DEPTH_LIMIT)
        builder_reject(builder, STATUS_LIMIT, "the query's steps nest deeper than the limit of %d",
                       PLAN_DEPTH_LIMIT);
    if (node.size > PLAN_SIZE_LIMIT)
        builder_reject(builder, STATUS_LIMIT, "the query has more than the limit of %d steps",
                       PLAN_SIZE_LIMIT);
    /* Grouping sets and DISTINCT aggregates each repeat all the columns. */
    builder_require_room(builder, 0);
    return arena_copy(builder->arena, &node, sizeof node);
}

const Plan *plan_node(Builder *builder, Plan node, const Plan *const *inputs, size_t input_count) {
    return finish(builder, node, inputs, input_count);
}

Schema plan_schema_of(Builder *builder, ExprList columns) {
    Schema schema = schema_new(builder, columns.count);
    for (size_t i = 0; i < columns.count; i++)
        schema.columns[i] = column_of(columns.items[i]);
    return schema;
}

const Plan *plan_with_inputs(Builder *builder, const Plan *plan, const Plan *const *inputs) {
    return finish(builder, *plan, inputs, plan->input_count);
}

const Expr *plan_column(Builder *builder, const Plan *plan, size_t index) {
    const SchemaColumn *column = &plan->schema.columns[index];
    return expr_column(builder, index, column->type, column->multi_value);
}

ExprList plan_columns(Builder *builder, const Plan *plan, size_t count) {
    ExprList columns = {0};
    for (size_t i = 0; i < count; i++)
        expr_list_add(builder, &columns, plan_column(builder, plan, i));
    return columns;
}

bool plan_is_position(const Plan *plan, const Expr *expr) {
    if (expr->kind != EXPR_COLUMN)
        return false;
    if (plan->kind == PLAN_PROJECT)
        return plan_is_position(plan->inputs[0], plan->projections.items[expr->only_column]);
    return plan->kind == PLAN_SCAN && plan->scan.reads[expr->only_column].kind == READ_POSITION;
}

const Plan *plan_scan(Builder *builder, ScanPlan scan, size_t column_count) {
    Schema schema = schema_new(builder, column_count);
    for (size_t i = 0; i < column_count; i++)
        schema.columns[i] = scan.reads[i].column;
    return finish(builder, (Plan){PLAN_SCAN, schema, .scan = scan}, NULL, 0);
}

const Plan *plan_table(Builder *builder, const char *datasource, Schema schema, Intervals intervals) {
    Read *reads = arena_array(builder->arena, Read, schema.count + 1);
    for (size_t i = 0; i < schema.count; i++)
        reads[i] = (Read){READ_STORED, schema.columns[i]};
    reads[schema.count] = (Read){READ_POSITION, {"", TYPE_LONG}};
    const Plan *scan =
        plan_scan(builder, (ScanPlan){datasource, intervals, reads, schema.count + 1}, schema.count + 1);
    if (!builder->default_for_null)
        return scan;
    ExprList columns = plan_columns(builder, scan, schema.count + 1);
    for (size_t i = 0; i < schema.count; i++)
        if (!g_str_equal(schema.columns[i].name, TIME_COLUMN) && column_is_listed(schema.columns[i].name))
            columns.items[i] = expr_or_default(builder, columns.items[i]);
    return finish(builder, (Plan){PLAN_PROJECT, scan->schema, .projections = columns}, &scan, 1);
}

const Plan *plan_facts(Builder *builder, const char *datasource, Intervals intervals) {
    static SchemaColumn columns[FACT_COUNT] = {
        {"segment", TYPE_STRING},   {"column", TYPE_STRING}, {"nulls", TYPE_LONG}, {"bytes", TYPE_LONG},
        {"cardinality", TYPE_LONG}, {"min", TYPE_STRING},    {"max", TYPE_STRING}, {"origin", TYPE_STRING},
    };
    return finish(builder, (Plan){PLAN_FACTS, {columns, FACT_COUNT}, .scan = {datasource, intervals}}, NULL,
                  0);
}

const Plan *plan_values(Builder *builder, Schema schema, Batch rows) {
    return finish(builder, (Plan){PLAN_VALUES, schema, .values = rows}, NULL, 0);
}

const Plan *plan_nothing(Builder *builder, Schema schema) {
    return plan_values(builder, schema, batch_new(builder->arena, schema, 0));
}

const Plan *plan_filter(Builder *builder, const Plan *input, const Expr *condition) {
    condition = expr_condition(builder, condition);
    if (condition->kind == EXPR_CONSTANT)
        return !condition->value.is_null && condition->value.as_long ? input
                                                                     : plan_nothing(builder, input->schema);
    return finish(builder, (Plan){PLAN_FILTER, input->schema, .condition = condition}, &input, 1);
}

const Plan *plan_project(Builder *builder, const Plan *input, ExprList projections) {
    Schema schema = plan_schema_of(builder, projections);
    bool changes_nothing = projections.count == input->schema.count;
    for (size_t i = 0; i < projections.count; i++) {
        changes_nothing &=
            projections.items[i]->kind == EXPR_COLUMN && projections.items[i]->only_column == (int)i;
    }
    return changes_nothing
               ? input
               : finish(builder, (Plan){PLAN_PROJECT, schema, .projections = projections}, &input, 1);
}

const Plan *plan_unnest(Builder *builder, const Plan *input, ExprList projections) {
    Schema schema = schema_new(builder, projections.count);
    for (size_t i = 0; i < projections.count; i++)
        schema.columns[i] =
            i ? column_of(projections.items[i]) : (SchemaColumn){"", projections.items[i]->type};
    return finish(builder, (Plan){PLAN_UNNEST, schema, .projections = projections}, &input, 1);
}

const Plan *plan_unnest_after(Builder *builder, const Plan *input, size_t count, const Expr *list) {
    ExprList projections = {0}, moved = {0};
    for (size_t c = 0; c <= count; c++)
        expr_list_add(builder, &projections, c ? plan_column(builder, input, c - 1) : list);
    const Plan *rows = plan_unnest(builder, input, projections);
    for (size_t c = 0; c <= count; c++)
        expr_list_add(builder, &moved,
                      c < count ? plan_column(builder, rows, c + 1)
                                : expr_or_default(builder, plan_column(builder, rows, 0)));
    return plan_project(builder, rows, moved);
}

const Plan *plan_sort(Builder *builder, const Plan *input, SortPlan sort) {
    SortKey *keys = arena_copy(builder->arena, sort.keys, sort.key_count * sizeof *keys);
    for (size_t i = 0; i < sort.key_count; i++)
        if (keys[i].expr->list_source)
            keys[i].expr = expr_call_as_is(builder, "list_as_text", keys[i].expr);
    sort.keys = keys;
    if (sort.key_count == 0 || sort.limit == 0)
        return plan_limit(builder, input, (LimitPlan){0, sort.limit});
    return finish(builder, (Plan){PLAN_SORT, input->schema, .sort = sort}, &input, 1);
}

const Plan *plan_limit(Builder *builder, const Plan *input, LimitPlan limit) {
    limit = (LimitPlan){MIN(limit.offset, NO_LIMIT), MIN(limit.count, NO_LIMIT)};
    if (limit.count == 0)
        return plan_nothing(builder, input->schema);
    if (limit.offset == 0 && limit.count == NO_LIMIT)
        return input;
    return finish(builder, (Plan){PLAN_LIMIT, input->schema, .limit = limit}, &input, 1);
}

const Plan *plan_gather(Builder *builder, const Plan *fragment, const void *placement) {
    return finish(builder, (Plan){PLAN_GATHER, fragment->schema, .placement = placement}, &fragment, 1);
}

/* A column of nothing but nulls has no say in a union's type. */
static bool is_always_null(const Plan *plan, size_t column) {
    return plan->kind == PLAN_PROJECT && expr_is_null(plan->projections.items[column]);
}

const Plan *plan_union(Builder *builder, const Plan *const *inputs, size_t input_count) {
    if (input_count == 1)
        return inputs[0];
    Schema schema = schema_new(builder, inputs[0]->schema.count);
    for (size_t c = 0; c < schema.count; c++) {
        SchemaColumn *column = &schema.columns[c];
        *column = inputs[0]->schema.columns[c];
        bool settled = !is_always_null(inputs[0], c);
        for (size_t i = 1; i < input_count; i++) {
            const SchemaColumn *other = &inputs[i]->schema.columns[c];
            if (is_always_null(inputs[i], c))
                continue;
            column->type = settled ? type_unify(column->type, other->type) : other->type;
            column->multi_value =
                (column->multi_value || other->multi_value) && !type_is_nested(column->type);
            settled = true;
        }
    }
    const Plan **cast = arena_array(builder->arena, const Plan *, input_count);
    for (size_t i = 0; i < input_count; i++) {
        ExprList columns = plan_columns(builder, inputs[i], schema.count);
        for (size_t c = 0; c < schema.count; c++)
            columns.items[c] = expr_cast_as_is(builder, columns.items[c], schema.columns[c].type);
        cast[i] = plan_project(builder, inputs[i], columns);
    }
    return finish(builder, (Plan){PLAN_UNION, schema}, cast, input_count);
}

const Plan *plan_aggregate_node(Builder *builder, const Plan *input, const Plan *seeds,
                                AggregatePlan aggregate) {
    size_t key_count = aggregate.keys.count;
    bool partial = aggregate.phase == PHASE_PARTIAL;
    Schema schema = schema_new(builder, key_count + (partial ? 1 : aggregate.call_count));
    for (size_t i = 0; i < schema.count; i++) {
        ValueType type = i < key_count ? aggregate.keys.items[i]->type
                         : partial     ? TYPE_BYTES
                                       : aggregate.calls[i - key_count].type;
        schema.columns[i] = (SchemaColumn){"", type};
    }
    return finish(builder, (Plan){PLAN_AGGREGATE, schema, .aggregate = aggregate},
                  (const Plan *[]){input, seeds}, seeds ? 2 : 1);
}

static const Expr *map_optional(Builder *builder, const Expr *expr, ExprMap map, void *context) {
    return expr ? map(builder, expr, context) : NULL;
}

static ExprList map_list(Builder *builder, const Expr *const *items, size_t count, ExprMap map,
                         void *context) {
    ExprList mapped = {0};
    for (size_t i = 0; i < count; i++)
        expr_list_add(builder, &mapped, map(builder, items[i], context));
    return mapped;
}

static const SortKey *map_keys(Builder *builder, const SortKey *keys, size_t count, ExprMap map,
                               void *context) {
    SortKey *mapped = arena_copy(builder->arena, keys, count * sizeof *keys);
    for (size_t i = 0; i < count; i++)
        mapped[i].expr = map(builder, keys[i].expr, context);
    return mapped;
}

static void map_call(Builder *builder, AggregateCall *call, ExprMap map, void *context) {
    call->args = map_list(builder, call->args, call->arg_count, map, context).items;
    call->filter = map_optional(builder, call->filter, map, context);
}

static void map_window(Builder *builder, WindowPlan *window, ExprMap map, void *context) {
    window->passed = map_list(builder, window->passed.items, window->passed.count, map, context);
    window->partition = map_list(builder, window->partition.items, window->partition.count, map, context);
    window->order = map_keys(builder, window->order, window->order_count, map, context);
    WindowCall *calls = arena_copy(builder->arena, window->calls, window->call_count * sizeof *calls);
    for (size_t i = 0; i < window->call_count; i++)
        map_call(builder, &calls[i].value, map, context);
    window->calls = calls;
}

Plan plan_map_exprs(Builder *builder, const Plan *plan, ExprMap map, void *context) {
    Plan node = *plan;
    if (node.kind == PLAN_FILTER) {
        node.condition = map(builder, node.condition, context);
    } else if (node.kind == PLAN_PROJECT || node.kind == PLAN_UNNEST) {
        node.projections = map_list(builder, node.projections.items, node.projections.count, map, context);
    } else if (node.kind == PLAN_SORT) {
        node.sort.keys = map_keys(builder, node.sort.keys, node.sort.key_count, map, context);
    } else if (node.kind == PLAN_WINDOW) {
        map_window(builder, &node.window, map, context);
    } else if (node.kind == PLAN_AGGREGATE) {
        AggregatePlan *aggregate = &node.aggregate;
        aggregate->keys = map_list(builder, aggregate->keys.items, aggregate->keys.count, map, context);
        AggregateCall *calls =
            arena_copy(builder->arena, aggregate->calls, aggregate->call_count * sizeof *calls);
        for (size_t i = 0; i < aggregate->call_count; i++)
            map_call(builder, &calls[i], map, context);
        aggregate->calls = calls;
    }
    return node;
}
