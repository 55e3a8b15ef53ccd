/* scan.c: raw rows. */
#include "broker/native/aggregation/aggregation.h"

static const char *const orders[] = {"none", "ascending", "descending"};
enum { ORDER_NONE, ORDER_ASCENDING, ORDER_DESCENDING };

static Status read_order(const Field *spec, size_t *order, Error *error) {
    Field field = field_child(spec, "order");
    return field_present(&field) ? field_choose(&field, "order", orders, order, error) : STATUS_OK;
}

static Status read_order_by(Native *native, SortKeys *keys, Error *error) {
    Field list;
    size_t count;
    TRY(field_optional_array(native->spec, "orderBy", &list, &count, error));
    for (size_t i = 0; i < count; i++) {
        Field item = field_item(&list, i);
        const char *name;
        size_t order = ORDER_ASCENDING;
        TRY(field_required_string(&item, "columnName", &name, error));
        TRY(read_order(&item, &order, error));
        sort_keys_add(native->builder, keys, relation_column(&native->input, name),
                      order == ORDER_DESCENDING);
    }
    return STATUS_OK;
}

static bool comes_in_order(const Plan *plan) {
    bool keeps_order = plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT || plan->kind == PLAN_UNNEST ||
                       plan->kind == PLAN_LIMIT;
    return keeps_order ? comes_in_order(plan->inputs[0])
                       : plan->kind == PLAN_VALUES || plan->kind == PLAN_SORT;
}

/* The pages of a limit and an offset, an outer scan's too, line up only if no two different rows tie. */
static Status order_and_limit(Native *native, Error *error) {
    Builder *builder = native->builder;
    size_t order = ORDER_NONE;
    SortKeys keys = {0};
    LimitPlan limit;
    TRY(read_order(native->spec, &order, error));
    TRY(read_order_by(native, &keys, error));
    TRY(limit_from_json(native->spec, &limit, error));
    bool is_limited = limit.offset || limit.count != NO_LIMIT, is_inner = native->spec->parent;
    bool is_arbitrary = keys.count == 0 && order == ORDER_NONE;
    bool paged = is_arbitrary ? is_limited && !comes_in_order(native->input.plan) : is_limited || is_inner;
    if (keys.count == 0 && (order != ORDER_NONE || paged))
        sort_keys_add(builder, &keys, relation_column(&native->input, TIME_COLUMN),
                      order == ORDER_DESCENDING);
    if (keys.count && native->input.position)
        sort_keys_add(builder, &keys, native->input.position, keys.items[0].descending);
    bool is_table = native->table_count && native->input.position;
    for (size_t i = 0; paged && !is_table && i < native->result.count; i++)
        sort_keys_add(builder, &keys, native->result.columns[i].expr, false);
    native->result.plan = plan_limit(
        builder,
        plan_sort(builder, native->input.plan, (SortPlan){keys.items, keys.count, 0, NO_LIMIT, is_arbitrary}),
        limit);
    return STATUS_OK;
}

static void add_column(Native *native, const char *name) {
    relation_add(&native->result, name, relation_column(&native->input, name));
}

static Status add_all_columns(Native *native, Error *error) {
    Selection selection;
    TRY(native_selection(native, &selection, error));
    for (size_t i = 0; i < selection.schema.count; i++)
        if (column_is_listed(selection.schema.columns[i].name))
            add_column(native, selection.schema.columns[i].name);
    for (size_t i = 0; i < native->input.count; i++) {
        const NamedColumn *column = &native->input.columns[i];
        if ((column->virtual_spec || i < native->stored_count) &&
            !schema_find(selection.schema, column->name))
            add_column(native, column->name);
    }
    return STATUS_OK;
}

Status scan_translate(Native *native, Error *error) {
    static const char *const formats[] = {"list", "compactedList"};
    Field columns, format = field_child(native->spec, "resultFormat");
    size_t count, compact = 0;
    TRY(field_optional_array(native->spec, "columns", &columns, &count, error));
    TRY(field_optional_long(native->spec, "batchSize", 0, INT64_MAX, &native->batch_rows, error));
    if (field_present(&format))
        TRY(field_choose(&format, "result format", formats, &compact, error));
    if (count > PLAN_COLUMN_LIMIT)
        return field_error(&columns, error, STATUS_LIMIT, "the query has more than the limit of %d columns",
                           PLAN_COLUMN_LIMIT);
    for (size_t i = 0; i < count; i++) {
        Field item = field_item(&columns, i);
        const char *name;
        TRY(field_as_string(&item, &name, error));
        add_column(native, name);
    }
    if (count == 0)
        TRY(add_all_columns(native, error));
    native->shape = AS_BATCHES;
    native->compact = compact;
    /* Grafana reads only the first batch. As they are streamed, a batch of all rows costs nothing. */
    native->batch_rows = native->batch_rows ? native->batch_rows : INT64_MAX;
    return order_and_limit(native, error);
}
