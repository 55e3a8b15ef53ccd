#include "common/plan/wire.h"

#include "common/expr/packed.h"
#include "common/plan/join/join.h"
#include "common/plan/top.h"
#include "common/plan/window.h"
#include "common/vector/frame.h"

enum { WIRE_VERSION = 1 };

static void pack_exprs(Buffer *out, const Expr *const *exprs, size_t count) {
    pack_array(out, count);
    for (size_t i = 0; i < count; i++)
        expr_pack(out, exprs[i]);
}

static void pack_scan(Buffer *out, const Plan *plan) {
    pack_array(out, 4);
    pack_uint(out, plan->kind);
    pack_uint(out, plan->schema.count);
    pack_array(out, plan->scan.read_count);
    for (size_t i = 0; i < plan->scan.read_count; i++) {
        const Read *read = &plan->scan.reads[i];
        pack_array(out, 11);
        pack_uint(out, read->kind);
        pack_string(out, read->column.name);
        pack_uint(out, read->column.type);
        pack_bool(out, read->column.multi_value);
        pack_string(out, zone_name(read->granularity.zone));
        pack_int(out, read->granularity.period.months);
        pack_int(out, read->granularity.period.days);
        pack_int(out, read->granularity.period.millis);
        pack_int(out, read->granularity.origin);
        pack_text(out, read->path);
        pack_uint(out, read->view);
    }
    expr_pack(out, plan->scan.filter);
}

static void pack_call(Buffer *out, const AggregateCall *call) {
    pack_array(out, 5);
    pack_uint(out, aggregate_overload(call->function));
    pack_string(out, call->function->signature.name);
    pack_string(out, call->label ? call->label : "");
    pack_exprs(out, call->args, call->arg_count);
    expr_pack(out, call->filter);
}

static void pack_aggregate(Buffer *out, const AggregatePlan *aggregate) {
    pack_uint(out, aggregate->phase);
    pack_exprs(out, aggregate->keys.items, aggregate->keys.count);
    pack_array(out, aggregate->call_count);
    for (size_t i = 0; i < aggregate->call_count; i++)
        pack_call(out, &aggregate->calls[i]);
    pack_uint(out, aggregate->shedding.top_count);
    pack_uint(out, aggregate->shedding.call);
    pack_bool(out, aggregate->shedding.by_maximum);
}

static void pack_keys(Buffer *out, const SortKey *keys, size_t count) {
    pack_array(out, 2 * count);
    for (size_t i = 0; i < count; i++) {
        expr_pack(out, keys[i].expr);
        pack_bool(out, keys[i].descending);
    }
}

static void pack_sort(Buffer *out, const SortPlan *sort) {
    pack_keys(out, sort->keys, sort->key_count);
    pack_uint(out, sort->partition_count);
    pack_uint(out, sort->limit);
}

static void pack_join(Buffer *out, const JoinPlan *join, const Plan *values) {
    g_assert(values->kind == PLAN_VALUES);
    pack_array(out, 2 * values->schema.count);
    for (size_t c = 0; c < values->schema.count; c++) {
        pack_uint(out, values->schema.columns[c].type);
        pack_bool(out, values->schema.columns[c].multi_value);
    }
    batch_pack(out, &values->values);
    pack_uint(out, join->kind);
    expr_pack(out, join->condition);
    pack_exprs(out, join->doubts.items, join->doubts.count);
    pack_array(out, join->outputs.count);
    for (size_t i = 0; i < join->outputs.count; i++)
        pack_int(out, join->outputs.items[i]->only_column);
}

static void pack_window(Buffer *out, const WindowPlan *window) {
    pack_exprs(out, window->passed.items, window->passed.count);
    pack_exprs(out, window->partition.items, window->partition.count);
    pack_keys(out, window->order, window->order_count);
    pack_uint(out, window->limit);
    pack_array(out, window->call_count);
    for (const WindowCall *call = window->calls; call < window->calls + window->call_count; call++) {
        pack_array(out, 9);
        pack_uint(out, call->kind);
        if (call->kind == WINDOW_AGGREGATE)
            pack_call(out, &call->value);
        else
            pack_exprs(out, call->value.args, call->value.arg_count);
        pack_bool(out, call->value.distinct);
        pack_int(out, call->number);
        pack_bool(out, call->frame.by_value);
        const Value bounds[] = {call->frame.start, call->frame.end};
        for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
            pack_bool(out, bounds[i].is_null);
            pack_int(out, bounds[i].as_long);
        }
    }
}

static void pack_chain(Buffer *out, const Plan *plan) {
    static const size_t field_counts[PLAN_KIND_COUNT] = {
        [PLAN_FILTER] = 1, [PLAN_PROJECT] = 1, [PLAN_AGGREGATE] = 6, [PLAN_SORT] = 3,
        [PLAN_LIMIT] = 2,  [PLAN_JOIN] = 6,    [PLAN_WINDOW] = 5,    [PLAN_UNNEST] = 1};
    if (plan->kind == PLAN_SCAN || plan->kind == PLAN_FACTS) {
        pack_scan(out, plan);
        return;
    }
    g_assert(field_counts[plan->kind] && plan->input_count == 1u + (plan->kind == PLAN_JOIN));
    pack_chain(out, plan->inputs[0]);
    pack_array(out, 1 + field_counts[plan->kind]);
    pack_uint(out, plan->kind);
    switch (plan->kind) {
    case PLAN_FILTER: expr_pack(out, plan->condition); break;
    case PLAN_UNNEST:
    case PLAN_PROJECT: pack_exprs(out, plan->projections.items, plan->projections.count); break;
    case PLAN_AGGREGATE: pack_aggregate(out, &plan->aggregate); break;
    case PLAN_SORT: pack_sort(out, &plan->sort); break;
    case PLAN_JOIN: pack_join(out, &plan->join, plan->inputs[1]); break;
    case PLAN_WINDOW: pack_window(out, &plan->window); break;
    default: pack_uint(out, plan->limit.offset); pack_uint(out, plan->limit.count);
    }
}

void fragment_pack(Buffer *out, const Plan *fragment) {
    pack_array(out, 1 + fragment->depth);
    pack_uint(out, WIRE_VERSION);
    pack_chain(out, fragment);
}

static const Expr *unpack_expr(Builder *builder, Record *record, const Plan *input) {
    const Expr *expr = expr_unpack(builder, record, input->schema);
    record_require(record, expr != NULL);
    return expr ? expr : expr_null(builder, TYPE_LONG);
}

static ExprList unpack_exprs(Builder *builder, Record *record, const Plan *input) {
    ExprList list = {0};
    for (Record exprs = record_array(record); record_remaining(&exprs);)
        expr_list_add(builder, &list, unpack_expr(builder, &exprs, input));
    return list;
}

static Read unpack_read(Builder *builder, Record fields) {
    Read read = {.kind = record_index(&fields, READ_PATH + 1)};
    read.column.name = arena_string(builder->arena, record_text(&fields));
    read.column.type = record_index(
        &fields, read.kind == READ_STORED || read.kind == READ_PATH ? TYPE_COUNT : TYPE_LONG + 1);
    read.column.multi_value = record_bool(&fields);
    Text zone = record_text(&fields);
    Granularity *granularity = &read.granularity;
    granularity->period.months = record_int(&fields);
    granularity->period.days = record_int(&fields);
    granularity->period.millis = record_int(&fields);
    granularity->origin = record_int(&fields);
    read.path = arena_text(builder->arena, record_text(&fields));
    read.view = record_index(&fields, read.kind == READ_PATH ? VIEW_COUNT : VIEW_VALUE + 1);
    record_require(&fields,
                   read.kind == READ_STORED || read.column.multi_value == (read.view == VIEW_ELEMENTS));
    Error error;
    if (read.kind == READ_BUCKET && zone_find(zone, &granularity->zone, &error) != STATUS_OK)
        builder_fail(builder, &error);
    record_require(&fields, (granularity_is_all(granularity) || period_cuts_time(granularity->period)) &&
                                granularity->origin >= TIME_MIN && granularity->origin <= TIME_MAX);
    return read;
}

static const Plan *unpack_scan(Builder *builder, Record fields) {
    if (record_uint(&fields) == PLAN_FACTS)
        return plan_facts(builder, "", (Intervals){0});
    size_t column_count = record_uint(&fields);
    Record list = record_array(&fields);
    ScanPlan scan = {.datasource = "", .read_count = record_remaining(&list)};
    Read *reads = arena_array(builder->arena, Read, scan.read_count);
    for (size_t i = 0; i < scan.read_count; i++)
        reads[i] = unpack_read(builder, record_array(&list));
    scan.reads = reads;
    const Expr *filter = expr_unpack(builder, &fields, plan_scan(builder, scan, scan.read_count)->schema);
    scan.filter = filter ? expr_condition(builder, filter) : NULL;
    return plan_scan(builder, scan,
                     record_require(&fields, column_count <= scan.read_count) ? column_count : 0);
}

static AggregateCall unpack_call(Builder *builder, Record packed, const Plan *input) {
    size_t overload = record_uint(&packed);
    const char *name = arena_string(builder->arena, record_text(&packed));
    const char *label = arena_string(builder->arena, record_text(&packed));
    ExprList args = unpack_exprs(builder, &packed, input);
    AggregateCall call = aggregate_call_again(builder, name, overload, args.items, args.count, label);
    const Expr *filter = expr_unpack(builder, &packed, input->schema);
    if (filter)
        aggregate_restrict(builder, &call, filter);
    return call;
}

static const Plan *unpack_aggregate(Builder *builder, Record *fields, const Plan *input) {
    AggregatePlan aggregate = {.phase = record_index(fields, PHASE_FINAL)};
    aggregate.keys = unpack_exprs(builder, fields, input);
    AggregateCall *calls = NULL;
    for (Record list = record_array(fields); record_remaining(&list);)
        arena_append(builder->arena, calls, aggregate.call_count,
                     unpack_call(builder, record_array(&list), input));
    aggregate.calls = calls;
    aggregate.shedding.top_count = record_uint(fields);
    aggregate.shedding.call = record_index(fields, MAX(aggregate.call_count, 1));
    aggregate.shedding.by_maximum = record_bool(fields);
    record_require(fields, shedding_is_possible(&aggregate));
    return plan_aggregate_node(builder, input, NULL, aggregate);
}

static const SortKey *unpack_keys(Builder *builder, Record list, const Plan *input, size_t *count) {
    SortKey *keys = NULL;
    while (record_remaining(&list)) {
        const Expr *expr = unpack_expr(builder, &list, input);
        arena_append(builder->arena, keys, *count, (SortKey){expr, record_bool(&list)});
    }
    return keys;
}

static const Plan *unpack_sort(Builder *builder, Record *fields, const Plan *input) {
    SortPlan sort = {0};
    sort.keys = unpack_keys(builder, record_array(fields), input, &sort.key_count);
    sort.partition_count = record_index(fields, sort.key_count + 1);
    sort.limit = record_index(fields, NO_LIMIT + 1);
    return plan_sort(builder, input, sort);
}

/* The texts of its values point into the request. */
static const Plan *unpack_join(Builder *builder, Record *fields, const Plan *left) {
    Schema schema = {0};
    for (Record list = record_array(fields); record_remaining(&list);) {
        ValueType type = record_index(&list, TYPE_COUNT);
        arena_append(builder->arena, schema.columns, schema.count,
                     (SchemaColumn){"", type, record_bool(&list)});
    }
    const Plan *right =
        plan_values(builder, schema, batch_unpack(record_array(fields), schema, builder->arena));
    const Plan *pairs = plan_join(builder, left, right, (JoinPlan){JOIN_INNER, expr_long(builder, 1)});
    JoinPlan join = {record_index(fields, JOIN_KIND_COUNT)};
    join.condition = unpack_expr(builder, fields, pairs);
    join.doubts = unpack_exprs(builder, fields, pairs);
    join = plan_join(builder, left, right, join)->join;
    ExprList outputs = {0};
    for (Record list = record_array(fields); record_remaining(&list);) {
        size_t index = record_index(&list, join.outputs.count);
        if (index < join.outputs.count)
            expr_list_add(builder, &outputs, join.outputs.items[index]);
    }
    join.outputs = outputs;
    return plan_join_node(builder, left, right, join);
}

static Value unpack_bound(Record *fields, const WindowPlan *window, bool by_value) {
    Value bound = {.is_null = record_bool(fields)};
    bound.as_long = record_int(fields);
    if (by_value && !bound.is_null && bound.as_long)
        record_require(fields, window->order_count &&
                                   !type_is_text(window->order[window->order_count - 1].expr->type));
    return bound;
}

static WindowCall unpack_window_call(Builder *builder, Record fields, const WindowPlan *window,
                                     const Plan *input) {
    WindowCall call = {record_index(&fields, WINDOW_KIND_COUNT)};
    if (call.kind == WINDOW_AGGREGATE) {
        call.value = unpack_call(builder, record_array(&fields), input);
    } else {
        ExprList args = unpack_exprs(builder, &fields, input);
        bool is_share = call.kind == WINDOW_PERCENT_RANK || call.kind == WINDOW_CUME_DIST;
        record_require(&fields, call.kind > WINDOW_LAST ? args.count == 0
                                                        : args.count == 1 && !args.items[0]->list_source);
        call.value = (AggregateCall){NULL, args.items, args.count,
                                     args.count ? args.items[0]->type
                                     : is_share ? TYPE_DOUBLE
                                                : TYPE_LONG};
    }
    call.value.distinct = record_bool(&fields);
    call.number = record_int(&fields);
    record_require(&fields, call.number > 0);
    call.frame.by_value = record_bool(&fields);
    call.frame.start = unpack_bound(&fields, window, call.frame.by_value);
    call.frame.end = unpack_bound(&fields, window, call.frame.by_value);
    return call;
}

static const Plan *unpack_window(Builder *builder, Record *fields, const Plan *input) {
    WindowPlan window = {unpack_exprs(builder, fields, input)};
    window.partition = unpack_exprs(builder, fields, input);
    window.order = unpack_keys(builder, record_array(fields), input, &window.order_count);
    window.limit = record_uint(fields);
    for (size_t k = 0; k < window.partition.count; k++)
        record_require(fields, !window.partition.items[k]->list_source);
    for (size_t k = 0; k < window.order_count; k++)
        record_require(fields, !window.order[k].expr->list_source);
    WindowCall *calls = NULL;
    for (Record list = record_array(fields); record_remaining(&list);)
        arena_append(builder->arena, calls, window.call_count,
                     unpack_window_call(builder, record_array(&list), &window, input));
    window.calls = calls;
    return plan_window(builder, input, window);
}

static const Plan *unpack_node(Builder *builder, Record fields, const Plan *input) {
    switch (record_index(&fields, PLAN_KIND_COUNT)) {
    case PLAN_FILTER: return plan_filter(builder, input, unpack_expr(builder, &fields, input));
    case PLAN_PROJECT: return plan_project(builder, input, unpack_exprs(builder, &fields, input));
    case PLAN_UNNEST: {
        ExprList projections = unpack_exprs(builder, &fields, input);
        return record_require(&fields, projections.count > 0) ? plan_unnest(builder, input, projections)
                                                              : input;
    }
    case PLAN_AGGREGATE: return unpack_aggregate(builder, &fields, input);
    case PLAN_SORT: return unpack_sort(builder, &fields, input);
    case PLAN_JOIN: return unpack_join(builder, &fields, input);
    case PLAN_WINDOW: return unpack_window(builder, &fields, input);
    case PLAN_LIMIT: {
        uint64_t offset = record_uint(&fields);
        return plan_limit(builder, input, (LimitPlan){offset, record_uint(&fields)});
    }
    default: record_require(&fields, false); return input;
    }
}

Status fragment_unpack(Builder *builder, Record *record, const Plan **out, Error *error) {
    Record chain = record_array(record);
    uint64_t version = record_uint(&chain);
    if (version > WIRE_VERSION)
        return error_set(error, STATUS_CORRUPT,
                         "the broker's plan has a newer format than this historical reads");
    const Plan *plan = unpack_scan(builder, record_array(&chain));
    while (record_remaining(&chain) && builder->error.status == STATUS_OK)
        plan = unpack_node(builder, record_array(&chain), plan);
    TRY(unpacker_check(record->unpacker, "plan", error));
    TRY(builder_check(builder, error));
    *out = plan;
    return STATUS_OK;
}
