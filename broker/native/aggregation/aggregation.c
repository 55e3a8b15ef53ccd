#include "broker/native/aggregation/aggregation.h"

#include "broker/native/aggregation/fold.h"
#include "broker/native/aggregation/post_aggregator.h"
#include "common/dialect/aggregator.h"
#include "common/dialect/filter.h"
#include "common/expr/functions/bucket.h"

enum { MOST_SUBTOTAL_DIMENSIONS = 63 };

/* What the aggregation has, before its plan is built. */
typedef struct {
    Native *native;
    Relation dimensions;
    ExprList keys; /* the dimensions, and then perhaps the time bucket */
    uint64_t *sets;
    size_t set_count;
    Aggregates aggregates;
} Parts;

int64_t first_interval_start(const Native *native) {
    return native->intervals.count ? native->intervals.items[0].start : TIME_MIN;
}

int64_t first_row_time(const Native *native, Interval data) {
    Intervals touching = intervals_touching(native->intervals, data);
    return touching.count ? MAX(touching.items[0].start, data.start) : first_interval_start(native);
}

const Expr *time_bucket(Native *native) {
    return granularity_is_all(&native->granularity)
               ? NULL
               : expr_bucket_start(native->builder, relation_column(&native->input, TIME_COLUMN),
                                   &native->granularity);
}

void sort_keys_add(Builder *builder, SortKeys *keys, const Expr *expr, bool descending) {
    if (expr->kind != EXPR_CONSTANT)
        arena_append(builder->arena, keys->items, keys->count, (SortKey){expr, descending});
}

Status limit_from_json(const Field *spec, LimitPlan *out, Error *error) {
    int64_t offset = 0, count = NO_LIMIT;
    TRY(field_optional_long(spec, "offset", 0, INT64_MAX, &offset, error));
    TRY(field_optional_long(spec, "limit", 0, INT64_MAX, &count, error));
    *out = (LimitPlan){(uint64_t)offset, count ? (uint64_t)count : NO_LIMIT}; /* to Druid, 0 means no limit */
    return STATUS_OK;
}

static Status read_dimensions(Parts *parts, const Field *specs, Error *error) {
    Scope scope = relation_scope(&parts->native->input);
    bool is_list = json_is_array(specs->json);
    for (size_t i = 0; i < (is_list ? json_array_size(specs->json) : 1); i++) {
        Field spec = is_list ? field_item(specs, i) : *specs;
        Dimension dimension;
        TRY(dimension_from_json(parts->native->builder, &spec, &scope, &dimension, error));
        TRY(relation_add_output(&parts->dimensions, dimension.name, dimension.expr, &spec, error));
        expr_list_add(parts->native->builder, &parts->keys, dimension.expr);
    }
    return STATUS_OK;
}

static Status dimension_index(Parts *parts, const Field *name, size_t *index, Error *error) {
    const Expr *found;
    TRY(relation_require(&parts->dimensions, name, &found, error));
    for (*index = 0; !g_str_equal(parts->dimensions.columns[*index].name, json_string_value(name->json));)
        ++*index;
    return STATUS_OK;
}

static Status read_subtotals(Parts *parts, const Field *subtotals, Error *error) {
    TRY(field_as_array(subtotals, &parts->set_count, error));
    if (parts->dimensions.count > MOST_SUBTOTAL_DIMENSIONS)
        return field_error(subtotals, error, STATUS_LIMIT, "subtotals take at most %d dimensions",
                           MOST_SUBTOTAL_DIMENSIONS);
    parts->sets = arena_array(parts->native->builder->arena, uint64_t, parts->set_count);
    for (size_t s = 0; s < parts->set_count; s++) {
        Field set = field_item(subtotals, s);
        size_t count, index;
        TRY(field_as_array(&set, &count, error));
        parts->sets[s] = UINT64_C(1) << parts->dimensions.count; /* the time bucket */
        for (size_t i = 0; i < count; i++) {
            Field name = field_item(&set, i);
            TRY(dimension_index(parts, &name, &index, error));
            parts->sets[s] |= UINT64_C(1) << index;
        }
    }
    return STATUS_OK;
}

/* A bit for each of the listed dimensions, the first highest, which is set if the row's subtotal lacks it. */
static Status grouping_value(Parts *parts, const Field *spec, const Expr *subtotal, const Expr **out,
                             Error *error) {
    Builder *builder = parts->native->builder;
    Field names = field_child(spec, "groupings");
    size_t count = json_array_size(names.json), index;
    if (count == 0 || count > MOST_SUBTOTAL_DIMENSIONS)
        return field_mismatch(&names, "a list of dimensions", error);
    int64_t *values = arena_zeroed(builder->arena, int64_t, parts->set_count);
    for (size_t i = 0; i < count; i++) {
        Field name = field_item(&names, i);
        TRY(dimension_index(parts, &name, &index, error));
        for (size_t s = 0; s < parts->set_count; s++)
            values[s] = 2 * values[s] + !(parts->sets[s] >> index & 1);
    }
    ExprList branches = {0};
    for (size_t s = 0; s < parts->set_count; s++) {
        expr_list_add(builder, &branches,
                      expr_call(builder, "equal", subtotal, expr_long(builder, (int64_t)s)));
        expr_list_add(builder, &branches, expr_long(builder, values[s]));
    }
    *out =
        branches.count ? expr_apply(builder, "case", branches.items, branches.count) : expr_long(builder, 0);
    return STATUS_OK;
}

static bool has_type(const Field *spec, const char *type) {
    return g_strcmp0(json_string_value(field_child(spec, "type").json), type) == 0;
}

static Status read_fold(Parts *parts, const Field *spec, NamedColumn *out, Error *error) {
    Relation *input = &parts->native->input;
    bool is_filtered = has_type(spec, "filtered");
    Field fold = is_filtered ? field_child(spec, "aggregator") : *spec, filter = field_child(spec, "filter");
    size_t first = parts->aggregates.count;
    TRY(field_required_string(field_has(spec, "name") ? spec : &fold, "name", &out->name, error));
    TRY(fold_from_json(input, &fold, &parts->aggregates, out, error));
    if (!is_filtered)
        return STATUS_OK;
    Scope scope = relation_scope(input);
    const Expr *condition;
    TRY(filter_from_json(input->builder, &filter, &scope, &condition, error));
    for (size_t i = first; i < parts->aggregates.count; i++)
        aggregate_restrict(input->builder, &parts->aggregates.calls[i], condition);
    return STATUS_OK;
}

static Status read_call(Parts *parts, const Field *spec, NamedColumn *out, Error *error) {
    Builder *builder = parts->native->builder;
    Scope scope = relation_scope(&parts->native->input);
    Aggregator aggregator;
    TRY(aggregator_from_json(builder, spec, &scope, &aggregator, error));
    out->name = aggregator.name;
    out->aggregate = aggregator.call.function->signature.name;
    out->expr =
        expr_cast(builder, aggregates_add(builder, &parts->aggregates, aggregator.call), aggregator.type);
    if (!aggregator.sketch.form.kind)
        return STATUS_OK;
    bool finalizes = true;
    TRY(field_optional_bool(&parts->native->context, "finalize", &finalizes, error));
    out->rank = sketch_finalized(builder, &aggregator.sketch, out->expr, false);
    if (finalizes && aggregator.sketch.finalizes)
        out->expr = sketch_finalized(builder, &aggregator.sketch, out->expr, true);
    return STATUS_OK;
}

/* A "grouping" aggregator is left without a value, which takes knowing the subtotal's column. */
static Status read_aggregator(Parts *parts, const Field *spec, Error *error) {
    Relation *result = &parts->native->result;
    Field inner = field_child(spec, "aggregator");
    NamedColumn column = {0};
    if (has_type(spec, "grouping"))
        TRY(field_required_string(spec, "name", &column.name, error));
    else if (has_type(has_type(spec, "filtered") ? &inner : spec, "expression"))
        TRY(read_fold(parts, spec, &column, error));
    else
        TRY(read_call(parts, spec, &column, error));
    TRY(relation_add_output(result, column.name, column.expr, spec, error));
    result->columns[result->count - 1] = column;
    return STATUS_OK;
}

static Status aggregate(Parts *parts, const Plan *seeds, const Expr **subtotal, Error *error) {
    Builder *builder = parts->native->builder;
    Relation *result = &parts->native->result;
    Field list;
    size_t count, first = result->count;
    TRY(field_optional_array(parts->native->spec, "aggregations", &list, &count, error));
    parts->aggregates.first_column = parts->keys.count;
    for (size_t i = 0; i < count; i++) {
        Field spec = field_item(&list, i);
        TRY(read_aggregator(parts, &spec, error));
    }
    const Plan *input = parts->native->input.plan;
    Aggregates all = parts->aggregates;
    result->plan = parts->set_count
                       ? plan_grouping_sets(builder, input, parts->keys, parts->sets, parts->set_count,
                                            all.calls, all.count)
                       : plan_aggregate(builder, input, seeds, parts->keys, all.calls, all.count);
    *subtotal = parts->set_count ? plan_column(builder, result->plan, result->plan->schema.count - 1) : NULL;
    for (size_t i = 0; i < count; i++) {
        Field spec = field_item(&list, i);
        if (!result->columns[first + i].expr)
            TRY(grouping_value(parts, &spec, *subtotal, &result->columns[first + i].expr, error));
    }
    return STATUS_OK;
}

Status aggregation_translate(Native *native, Grouping grouping, Grouped *out, Error *error) {
    Builder *builder = native->builder;
    Parts parts = {native, {builder}};
    if (grouping.dimension_specs)
        TRY(read_dimensions(&parts, grouping.dimension_specs, error));
    if (grouping.subtotals)
        TRY(read_subtotals(&parts, grouping.subtotals, error));
    out->dimension_count = parts.dimensions.count;
    native->result = (Relation){builder, .time = expr_long(builder, grouping.all_time)};
    for (size_t i = 0; i < parts.dimensions.count; i++)
        relation_add(&native->result, parts.dimensions.columns[i].name,
                     expr_column(builder, i, parts.keys.items[i]->type, false));

    const Expr *bucket = time_bucket(native);
    if (bucket)
        native->result.time = expr_column(builder, parts.keys.count, TYPE_LONG, false);
    /* Unlike no key at all, a constant one makes a group only where there are rows. */
    if (bucket || grouping.skips_empty)
        expr_list_add(builder, &parts.keys, bucket ? bucket : expr_long(builder, 0));
    TRY(aggregate(&parts, grouping.seeds, &out->subtotal, error));
    return post_aggregators_add(native, error);
}
