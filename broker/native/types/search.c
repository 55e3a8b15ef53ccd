/* search.c: the values of some dimensions that match a pattern, with their row counts. */
#include "common/dialect/search.h"
#include "broker/native/aggregation/aggregation.h"
#include "common/dialect/filter.h"
#include "common/plan/prune.h"

enum { DEFAULT_LIMIT = 1000, DIMENSIONS_PER_INPUT = 64 };
enum { HIT_DIMENSION, HIT_VALUE, HIT_COUNT, HIT_TIME };

/* The test comes after the grouping, so that it picks values of a multi-value row and not whole rows. */
static Status hits_of(Native *native, const Plan *input, Dimension dimension, const Expr *bucket,
                      const Plan **out, Error *error) {
    Builder *builder = native->builder;
    ExprList keys = {0}, columns = {0};
    expr_list_add(builder, &keys, dimension.expr);
    if (bucket)
        expr_list_add(builder, &keys, bucket);
    AggregateCall count = aggregate_call(builder, "count", NULL, 0, "count");
    const Plan *plan = plan_aggregate(builder, input, NULL, keys, &count, 1);

    Field pattern = field_child(native->spec, "query");
    const Expr *value = plan_column(builder, plan, 0), *matches = expr_long(builder, 1);
    if (field_present(&pattern))
        TRY(search_spec_from_json(builder, &pattern, value, &matches, error));
    expr_list_add(builder, &columns, expr_string(builder, dimension.name));
    expr_list_add(builder, &columns, value);
    expr_list_add(builder, &columns, plan_column(builder, plan, keys.count));
    expr_list_add(builder, &columns,
                  bucket ? plan_column(builder, plan, 1) : expr_long(builder, first_interval_start(native)));
    *out = plan_project(builder, plan_filter(builder, plan, matches), columns);
    return STATUS_OK;
}

/* Planning a dimension takes a step for each column of its input, so a few share one that has no others. */
static Status hits_of_several(Native *native, const Dimension *dimensions, size_t count, const Plan **out,
                              Error *error) {
    Builder *builder = native->builder;
    const Expr *bucket = time_bucket(native);
    ExprList columns = {0};
    for (size_t i = 0; i < count; i++)
        expr_list_add(builder, &columns, expr_cast(builder, dimensions[i].expr, TYPE_STRING));
    if (bucket)
        expr_list_add(builder, &columns, bucket);
    const Plan *input = plan_project(builder, native->input.plan, columns);
    TRY(builder_check(builder, error));
    input = plan_prune(builder, input);
    for (size_t i = 0; i < count; i++)
        TRY(hits_of(native, input, (Dimension){dimensions[i].name, plan_column(builder, input, i)},
                    bucket ? plan_column(builder, input, count) : NULL, &out[i], error));
    return STATUS_OK;
}

/* By default, every column of strings. */
static Status read_dimensions(Native *native, Dimension **out, size_t *count, Error *error) {
    Arena *arena = native->builder->arena;
    Scope scope = relation_scope(&native->input);
    Field list;
    size_t listed_count;
    TRY(field_optional_array(native->spec, "searchDimensions", &list, &listed_count, error));
    for (size_t i = 0; i < listed_count; i++) {
        Field item = field_item(&list, i);
        Dimension dimension;
        TRY(dimension_from_json(native->builder, &item, &scope, &dimension, error));
        arena_append(arena, *out, *count, dimension);
    }
    for (size_t i = 0; listed_count == 0 && i < native->input.count; i++) {
        const NamedColumn *column = &native->input.columns[i];
        if (column->expr->type == TYPE_STRING && !column->virtual_spec)
            arena_append(arena, *out, *count, (Dimension){column->name, column->expr});
    }
    if (*count == 0)
        arena_append(arena, *out, *count, (Dimension){"", expr_null(native->builder, TYPE_STRING)});
    return STATUS_OK;
}

Status search_translate(Native *native, Error *error) {
    Builder *builder = native->builder;
    Field sort = field_child(native->spec, "sort");
    StringOrder order = ORDER_LEXICOGRAPHIC;
    int64_t limit = DEFAULT_LIMIT;
    Dimension *dimensions = NULL;
    size_t count = 0;
    TRY(string_order_from_json(&sort, &order, error));
    TRY(field_optional_long(native->spec, "limit", 0, INT64_MAX, &limit, error));
    TRY(read_dimensions(native, &dimensions, &count, error));
    const Plan **parts = arena_array(builder->arena, const Plan *, count);
    for (size_t i = 0; i < count; i += DIMENSIONS_PER_INPUT)
        TRY(hits_of_several(native, dimensions + i, MIN(count - i, DIMENSIONS_PER_INPUT), parts + i, error));
    const Plan *hits = plan_union(builder, parts, count);

    ExprList columns = plan_columns(builder, hits, hits->schema.count);
    SortKeys keys = {0};
    if (!granularity_is_all(&native->granularity))
        sort_keys_add(builder, &keys, columns.items[HIT_TIME], false);
    size_t partition_count = keys.count;
    sort_keys_add(builder, &keys, string_order_key(builder, columns.items[HIT_VALUE], order), false);
    sort_keys_add(builder, &keys, columns.items[HIT_DIMENSION], false);
    Relation *result = &native->result;
    result->plan = plan_sort(
        builder, hits,
        (SortPlan){keys.items, keys.count, partition_count, limit ? (uint64_t)limit : DEFAULT_LIMIT});
    result->time = columns.items[HIT_TIME];
    relation_add(result, "dimension", columns.items[HIT_DIMENSION]);
    relation_add(result, "value", columns.items[HIT_VALUE]);
    relation_add(result, "count", columns.items[HIT_COUNT]);
    native->shape = AS_RANKS;
    return STATUS_OK;
}
