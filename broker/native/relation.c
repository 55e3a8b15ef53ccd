#include "broker/native/relation.h"

#include "common/base/text/suggest.h"
#include "common/dialect/dimension.h"
#include "common/dialect/filter.h"
#include "common/dialect/nested.h"

void relation_add(Relation *relation, const char *name, const Expr *expr) {
    arena_append(relation->builder->arena, relation->columns, relation->count, (NamedColumn){name, expr});
    if (!relation->places) {
        relation->places = g_hash_table_new(g_str_hash, g_str_equal);
        arena_defer(relation->builder->arena, (GDestroyNotify)g_hash_table_unref, relation->places);
    }
    g_hash_table_insert(relation->places, (void *)name, GSIZE_TO_POINTER(relation->count));
}

NamedColumn *relation_find(const Relation *relation, const char *name) {
    size_t place = relation->places ? GPOINTER_TO_SIZE(g_hash_table_lookup(relation->places, name)) : 0;
    return place ? &relation->columns[place - 1] : NULL;
}

Status relation_add_output(Relation *relation, const char *name, const Expr *expr, const Field *spec,
                           Error *error) {
    if (relation->count == PLAN_COLUMN_LIMIT)
        return field_error(spec, error, STATUS_LIMIT, "the query has more than the limit of %d columns",
                           PLAN_COLUMN_LIMIT);
    if (relation_find(relation, name))
        return field_error(spec, error, STATUS_INVALID, "the name \"%.200s\" is used a second time", name);
    relation_add(relation, name, expr);
    return STATUS_OK;
}

static Status of_expression(Builder *builder, const Field *spec, const Scope *scope, const Expr **out,
                            Error *error) {
    Field source = field_child(spec, "expression");
    TRY(expression_from_json(builder, &source, scope, out, error));
    return output_type_from_json(builder, spec, out, error);
}

static Status delegate_of(const Field *spec, Builder *builder, const Scope *scope, const Expr **out,
                          Error *error) {
    Field field = field_child(spec, "delegate");
    Dimension delegate;
    TRY(dimension_from_json(builder, &field, scope, &delegate, error));
    *out = delegate.expr;
    return STATUS_OK;
}

static Status of_listed(Builder *builder, const Field *spec, const Scope *scope, const Expr **out,
                        Error *error) {
    TRY(delegate_of(spec, builder, scope, out, error));
    return listed_values_from_json(builder, spec, "isAllowList", out, error);
}

static Status of_matching(Builder *builder, const Field *spec, const Scope *scope, const Expr **out,
                          Error *error) {
    TRY(delegate_of(spec, builder, scope, out, error));
    return matching_values_from_json(builder, spec, field_has(spec, "prefix"), out, error);
}

static const struct {
    const char *name;
    Status (*read)(Builder *builder, const Field *spec, const Scope *scope, const Expr **out, Error *error);
} virtual_columns[] = {
    {"expression", of_expression},
    {"mv-filtered", of_listed},
    {"mv-regex-filtered", of_matching},
    {"mv-prefix-filtered", of_matching},
    {"nested-field", nested_field_from_json},
};

static Status resolve(Relation *relation, NamedColumn *column, Error *error) {
    const Field *spec = column->virtual_spec;
    if (column->resolving)
        return field_error(spec, error, STATUS_INVALID, "the virtual column \"%.200s\" depends on itself",
                           column->name);
    if (relation->resolving_count == EXPR_DEPTH_LIMIT / 8)
        return field_error(spec, error, STATUS_LIMIT,
                           "more than the limit of %d virtual columns wait for later ones",
                           EXPR_DEPTH_LIMIT / 8);
    size_t row;
    TRY(spec_choose(spec, "virtual column", virtual_columns, &row, error));
    Scope scope = relation_scope(relation);
    const Expr *expr;
    column->resolving = true;
    relation->resolving_count++;
    TRY(virtual_columns[row].read(relation->builder, spec, &scope, &expr, error));
    relation->resolving_count--;
    column->expr = expr;
    return STATUS_OK;
}

const Expr *relation_column(Relation *relation, const char *name) {
    Builder *builder = relation->builder;
    NamedColumn *column = relation_find(relation, name);
    if (!column && relation->time && g_str_equal(name, TIME_COLUMN))
        return relation->time;
    Error error;
    if (column && !column->expr && builder->error.status == STATUS_OK &&
        resolve(relation, column, &error) != STATUS_OK)
        builder_fail(builder, &error);
    return column && column->expr ? column->expr : expr_or_default(builder, expr_null(builder, TYPE_STRING));
}

static const Expr *find_in_scope(void *relation, const char *name) { return relation_column(relation, name); }

Scope relation_scope(Relation *relation) { return (Scope){find_in_scope, relation}; }

Status relation_filter(Relation *relation, const Field *spec, const char *key, Error *error) {
    Field filter = field_child(spec, key);
    if (!field_present(&filter))
        return STATUS_OK;
    Scope scope = relation_scope(relation);
    const Expr *condition;
    TRY(filter_from_json(relation->builder, &filter, &scope, &condition, error));
    relation->plan = plan_filter(relation->builder, relation->plan, condition);
    return STATUS_OK;
}

Status relation_require(Relation *relation, const Field *field, const Expr **out, Error *error) {
    const char *name;
    TRY(field_as_string(field, &name, error));
    if (relation_find(relation, name) || (relation->time && g_str_equal(name, TIME_COLUMN))) {
        *out = relation_column(relation, name);
        return STATUS_OK;
    }
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < relation->count; i++)
        suggestion_offer(&suggestion, relation->columns[i].name);
    field_format_error(field, error, STATUS_INVALID,
                       "no dimension, aggregator or post-aggregator is called \"%.200s\"", name);
    suggestion_hint(&suggestion, error);
    return STATUS_INVALID;
}

Status relation_require_rank(Relation *relation, const Field *field, const Expr **out, Error *error) {
    TRY(relation_require(relation, field, out, error));
    const NamedColumn *column = relation_find(relation, json_string_value(field->json));
    *out = column && column->rank ? column->rank : *out;
    return STATUS_OK;
}

static Status read_virtual_name(const Field *spec, const char **out, Error *error) {
    TRY(field_required_string(spec, field_has(spec, "outputName") ? "outputName" : "name", out, error));
    return g_str_equal(*out, TIME_COLUMN)
               ? field_error(spec, error, STATUS_INVALID, "a virtual column cannot be called " TIME_COLUMN)
               : STATUS_OK;
}

Status relation_read_virtual_column(Relation *relation, const Field *spec, NamedColumn *out, Error *error) {
    *out = (NamedColumn){.virtual_spec = spec};
    TRY(read_virtual_name(spec, &out->name, error));
    TRY(resolve(relation, out, error));
    return builder_check(relation->builder, error);
}

Status relation_add_virtual_columns(Relation *relation, const Field *query, Error *error) {
    Arena *arena = relation->builder->arena;
    Field list;
    size_t count, first = relation->count;
    TRY(field_optional_array(query, "virtualColumns", &list, &count, error));
    Relation added = {relation->builder};
    for (size_t i = 0; i < count; i++) {
        Field item = field_item(&list, i);
        const char *name;
        TRY(read_virtual_name(&item, &name, error));
        TRY(relation_add_output(&added, name, NULL, &item, error));
        relation_add(relation, name, NULL);
        relation->columns[first + i].virtual_spec = arena_copy(arena, &item, sizeof item);
    }
    for (size_t i = first; i < relation->count; i++)
        if (!relation->columns[i].expr)
            TRY(resolve(relation, &relation->columns[i], error));
    return builder_check(relation->builder, error);
}

const Plan *relation_plan(const Relation *relation) {
    ExprList columns = {0};
    for (size_t i = 0; i < relation->count; i++)
        expr_list_add(relation->builder, &columns, relation->columns[i].expr);
    if (relation->time)
        expr_list_add(relation->builder, &columns, relation->time);
    return plan_project(relation->builder, relation->plan, columns);
}
