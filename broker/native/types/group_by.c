/* group_by.c: groups by any dimensions, with having and limit specs. */
#include "broker/native/aggregation/aggregation.h"
#include "common/dialect/filter.h"

typedef struct HavingType HavingType;

struct HavingType {
    const char *name;
    Status (*read)(Relation *row, const Field *spec, const HavingType *type, const Expr **out, Error *error);
    const char *function;
};

static Status having_from_json(Relation *row, const Field *spec, const Expr **out, Error *error);

static Status comparison(Relation *row, const Field *spec, const HavingType *type, const Expr **out,
                         Error *error) {
    Field name = field_child(spec, "aggregation"), number = field_child(spec, "value");
    const Expr *metric, *value;
    double checked;
    TRY(relation_require(row, &name, &metric, error));
    TRY(field_as_double(&number, &checked, error));
    TRY(literal_from_json(row->builder, &number, &value, error));
    if (value->type == TYPE_STRING || metric->type == TYPE_FLOAT)
        value = expr_cast(row->builder, value, metric->type == TYPE_FLOAT ? TYPE_FLOAT : TYPE_DOUBLE);
    *out = expr_call(row->builder, type->function, metric, value);
    return STATUS_OK;
}

static Status by_filter(Relation *row, const Field *spec, const HavingType *type G_GNUC_UNUSED,
                        const Expr **out, Error *error) {
    Field filter = field_child(spec, "filter");
    Scope scope = relation_scope(row);
    return filter_from_json(row->builder, &filter, &scope, out, error);
}

/* It has the keys of the filter called `function`. */
static Status as_filter(Relation *row, const Field *spec, const HavingType *type, const Expr **out,
                        Error *error) {
    g_autoptr(json_t) renamed = json_copy(spec->json);
    json_object_set_new(renamed, "type", json_string(type->function));
    Scope scope = relation_scope(row);
    return filter_from_json(row->builder, &(Field){renamed, spec->parent, spec->key, spec->index}, &scope,
                            out, error);
}

static Status junction(Relation *row, const Field *spec, const HavingType *type, const Expr **out,
                       Error *error) {
    Field list = field_child(spec, "havingSpecs");
    size_t count;
    TRY(field_as_array(&list, &count, error));
    const Expr **parts = arena_array(row->builder->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        Field item = field_item(&list, i);
        TRY(having_from_json(row, &item, &parts[i], error));
    }
    *out = expr_apply(row->builder, type->function, parts, count);
    return STATUS_OK;
}

/* Unlike a filter, a having spec is never unknown. */
static Status negation(Relation *row, const Field *spec, const HavingType *type, const Expr **out,
                       Error *error) {
    Field inner = field_child(spec, "havingSpec");
    TRY(having_from_json(row, &inner, out, error));
    *out = expr_call(row->builder, type->function, expr_call(row->builder, "is_true", *out));
    return STATUS_OK;
}

static Status having_from_json(Relation *row, const Field *spec, const Expr **out, Error *error) {
    static const HavingType types[] = {
        {"filter", by_filter},
        {"equalTo", comparison, "equal"},
        {"greaterThan", comparison, "greater"},
        {"lessThan", comparison, "less"},
        {"dimSelector", as_filter, "selector"},
        {"always", as_filter, "true"},
        {"never", as_filter, "false"},
        {"and", junction, "and"},
        {"or", junction, "or"},
        {"not", negation, "not"},
    };
    size_t index;
    TRY(spec_choose(spec, "having spec", types, &index, error));
    return types[index].read(row, spec, &types[index], out, error);
}

static Status read_direction(const Field *spec, bool *descending, Error *error) {
    static const char *const directions[] = {"ascending", "descending", "asc", "desc"};
    Field field = field_child(spec, "direction");
    size_t row = 0;
    if (field_present(&field))
        TRY(field_choose(&field, "direction", directions, &row, error));
    *descending = row % 2;
    return STATUS_OK;
}

static Field order_column_name(const Field *spec) {
    return json_is_object(spec->json) ? field_child(spec, "dimension") : *spec;
}

/* A metric goes by its value whatever the order says, as in Druid. */
static Status add_order_column(Relation *result, size_t dimension_count, const Field *spec, SortKeys *keys,
                               Error *error) {
    Field name = order_column_name(spec), ordering = field_child(spec, "dimensionOrder");
    const Expr *value;
    bool descending;
    StringOrder order = ORDER_LEXICOGRAPHIC;
    TRY(relation_require_rank(result, &name, &value, error));
    TRY(read_direction(spec, &descending, error));
    TRY(string_order_from_json(&ordering, &order, error));
    for (size_t i = 0; i < dimension_count; i++)
        if (value == result->columns[i].expr)
            value = string_order_key(result->builder, value, order);
    sort_keys_add(result->builder, keys, value, descending);
    return STATUS_OK;
}

static Status apply_limit_spec(Native *native, Grouped grouped, Error *error) {
    Builder *builder = native->builder;
    Relation *result = &native->result;
    Field spec = field_child(native->spec, "limitSpec"), columns;
    size_t column_count;
    LimitPlan limit;
    bool dimensions_first = false;
    if (field_present(&spec))
        TRY(field_as_object(&spec, error));
    TRY(field_optional_array(&spec, "columns", &columns, &column_count, error));
    TRY(limit_from_json(&spec, &limit, error));
    TRY(field_optional_bool(&native->context, "sortByDimsFirst", &dimensions_first, error));

    SortKeys order = {0};
    if (grouped.subtotal && column_count == 0)
        sort_keys_add(builder, &order, grouped.subtotal, false);
    for (size_t i = 0; i < column_count; i++) {
        Field column = field_item(&columns, i);
        dimensions_first |= g_strcmp0(json_string_value(order_column_name(&column).json), TIME_COLUMN) == 0;
    }
    if (!dimensions_first)
        sort_keys_add(builder, &order, result->time, false);
    for (size_t i = 0; i < column_count; i++) {
        Field column = field_item(&columns, i);
        TRY(add_order_column(result, grouped.dimension_count, &column, &order, error));
    }
    for (size_t i = 0; i < grouped.dimension_count; i++)
        sort_keys_add(builder, &order, result->columns[i].expr, false);
    if (dimensions_first)
        sort_keys_add(builder, &order, result->time, false);
    /* Nothing sees the order of a subquery that keeps all its rows. */
    if (native->spec == &native->query->root || limit.offset || limit.count != NO_LIMIT)
        result->plan = plan_limit(
            builder, plan_sort(builder, result->plan, (SortPlan){order.items, order.count, 0, NO_LIMIT}),
            limit);
    return STATUS_OK;
}

Status group_by_translate(Native *native, Error *error) {
    Field dimensions, subtotals = field_child(native->spec, "subtotalsSpec"),
                      having = field_child(native->spec, "having");
    size_t dimension_count;
    bool as_arrays = false;
    Grouped grouped;
    TRY(field_optional_array(native->spec, "dimensions", &dimensions, &dimension_count, error));
    TRY(field_optional_bool(&native->context, "resultAsArray", &as_arrays, error));
    Grouping grouping = {dimension_count ? &dimensions : NULL, field_present(&subtotals) ? &subtotals : NULL,
                         .all_time = first_interval_start(native)};
    TRY(aggregation_translate(native, grouping, &grouped, error));
    if (field_present(&having)) {
        const Expr *condition;
        TRY(having_from_json(&native->result, &having, &condition, error));
        native->result.plan = plan_filter(native->builder, native->result.plan, condition);
    }
    native->shape = as_arrays ? AS_ARRAYS : AS_EVENTS;
    return apply_limit_spec(native, grouped, error);
}
