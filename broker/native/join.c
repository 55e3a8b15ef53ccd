#include "broker/native/join.h"

#include "broker/native/datasource.h"
#include "common/plan/join/join.h"

/* In the order of JoinKind. */
static const char *const join_types[] = {"INNER", "LEFT", "RIGHT", "FULL"};

/* Narrows the datasource to its own columns, and to its time if it `keeps_time` and has been given one. */
static const Plan *plan_of_side(const Native *side, bool keeps_time) {
    const Relation *input = &side->input;
    ExprList columns = {0};
    for (size_t i = 0; i < (side->table_count || keeps_time ? input->count : side->stored_count); i++)
        expr_list_add(side->builder, &columns, input->columns[i].expr);
    return plan_project(side->builder, input->plan, columns);
}

/* The query's intervals apply to the left side alone, and its time is that of the result. */
Status join_datasource_read(Native *native, const Field *spec, Error *error) {
    Builder *builder = native->builder;
    Field left_spec = field_child(spec, "left"), right_spec = field_child(spec, "right"),
          type = field_child(spec, "joinType");
    Field source = field_child(spec, "condition"), prefix_field = field_child(spec, "rightPrefix");
    const char *prefix;
    size_t kind;
    TRY(field_choose(&type, "join type", join_types, &kind, error));
    TRY(field_as_string(&prefix_field, &prefix, error));
    if (g_str_has_prefix(TIME_COLUMN, prefix))
        return field_mismatch(&prefix_field, "a prefix that is not empty, and not the start of " TIME_COLUMN,
                              error);
    Native right = {native->query, builder, native->spec, .intervals = ALL_TIME, .input = {builder}};
    TRY(datasource_read_from(native, &left_spec, error));
    TRY(relation_filter(&native->input, spec, "leftFilter", error));
    TRY(datasource_read_from(&right, &right_spec, error));

    const Plan *sides[] = {plan_of_side(native, true), plan_of_side(&right, false)};
    ExprList columns = join_input_columns(builder, sides[0], sides[1]);
    size_t left_count = sides[0]->schema.count,
           own_count = native->table_count ? left_count : native->stored_count;
    const NamedColumn *left_columns = native->input.columns;
    Relation both = {builder};
    for (size_t i = 0; i < own_count; i++)
        if (!g_str_has_prefix(left_columns[i].name, prefix))
            relation_add(&both, left_columns[i].name, columns.items[i]);
    for (size_t i = left_count; i < columns.count; i++) {
        const char *name = right.input.columns[i - left_count].name;
        if (column_is_listed(name))
            relation_add(&both, arena_printf(builder->arena, "%s%s", prefix, name), columns.items[i]);
    }
    native->stored_count = both.count;
    for (size_t i = own_count; i < left_count; i++)
        relation_add(&both, left_columns[i].name, columns.items[i]);

    Scope scope = relation_scope(&both);
    const Expr *condition;
    TRY(expression_from_json(builder, &source, &scope, &condition, error));
    both.plan = plan_join(builder, sides[0], sides[1], (JoinPlan){(JoinKind)kind, condition});
    for (size_t i = 0; kind != JOIN_INNER && i < both.count; i++)
        both.columns[i].expr = expr_or_default(builder, both.columns[i].expr);
    native->input = both;
    return STATUS_OK;
}
