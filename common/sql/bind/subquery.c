/* subquery.c: binds subqueries in expressions, and the names in them that refer to an outer query. */
#include "common/plan/join/unbind.h"
#include "common/sql/bind/function.h"

struct Correlation {
    const SqlScope *scope; /* in which the subquery stands */
    Correlation *outer;
    Subquery subquery;
};

/* What stands for a value of the outer row within the subquery. */
static Typed as_parameter(Binder *binder, Subquery *subquery, Typed value) {
    if (value.expr->only_column == NO_COLUMN && !value.expr->list_source)
        return value;
    size_t index = expr_list_intern(binder->builder, &subquery->arguments, value.expr);
    if (index == subquery->parameters.count)
        expr_list_add(binder->builder, &subquery->parameters,
                      expr_parameter(binder->builder, binder->parameter_count++, value.expr->type));
    return (Typed){subquery->parameters.items[index], value.type};
}

bool bind_outer_name(Binder *binder, const SqlNode *name, Typed *out) {
    Correlation *nearest = binder->correlation, *owner = nearest;
    while (owner && !scope_has(owner->scope, name))
        owner = owner->outer;
    if (!owner)
        return false;
    /* There, as in a subquery's own clauses, the result's names are out of sight. */
    SqlScope scope = *owner->scope;
    scope.outputs = NULL;
    binder->correlation = NULL;
    *out = as_parameter(binder, &owner->subquery, bind_expression(binder, &scope, name));
    binder->correlation = nearest;
    return true;
}

bool is_of_outer_row(const Binder *binder, const Expr *expr) {
    bool found = false;
    for (const Correlation *around = binder->correlation; around && !found; around = around->outer)
        found = expr->only_column == NO_COLUMN && expr_has_parameter(expr, around->subquery.parameters);
    return found;
}

/* Each value of a multi-value row is a candidate of its own. */
static const Plan *candidates_of(Binder *binder, const SqlRelation *rows) {
    Builder *builder = binder->builder;
    ExprList columns = plan_columns(builder, rows->plan, rows->count);
    for (size_t c = 0; c < columns.count; c++)
        if (columns.items[c]->list_source)
            return plan_aggregate(builder, rows->plan, NULL, columns, NULL, 0);
    return rows->plan;
}

Typed bind_subquery(Binder *binder, const SqlScope *scope, const SqlNode *node) {
    Builder *builder = binder->builder;
    if (!scope->subqueries)
        return binder_reject(binder, STATUS_UNSUPPORTED, NULL, "a subquery is not supported in %s",
                             scope->clause);
    SubqueryKind kind = node->args.count                    ? SUBQUERY_ANY
                        : g_str_equal(node->name, "EXISTS") ? SUBQUERY_EXISTS
                                                            : SUBQUERY_SCALAR;
    SqlNodes subjects = kind == SUBQUERY_ANY && sql_node_is_call(node->args.items[0], "ROW")
                            ? node->args.items[0]->args
                            : node->args;
    if (subjects.count > 1 && !g_str_equal(node->name, "equal"))
        return binder_reject(binder, STATUS_UNSUPPORTED, NULL,
                             "a row of values is only supported with IN and NOT IN");
    Correlation correlation = {scope, binder->correlation, {kind}};
    Subquery *subquery = &correlation.subquery;
    Typed *values = arena_array(binder->arena, Typed, subjects.count);
    for (size_t i = 0; i < subjects.count; i++)
        values[i] = as_parameter(binder, subquery, bind_expression(binder, scope, subjects.items[i]));

    binder->correlation = &correlation;
    SqlRelation rows = bind_table(binder, node->query);
    binder->correlation = correlation.outer;
    size_t wanted = kind == SUBQUERY_ANY ? subjects.count : 1;
    if (binder_failed(binder) || (kind != SUBQUERY_EXISTS && rows.count != wanted))
        return binder_reject(binder, STATUS_INVALID, NULL,
                             "this subquery must have %zu column%s, but has %zu", wanted,
                             wanted == 1 ? "" : "s", rows.count);
    subquery->plan = kind == SUBQUERY_ANY ? candidates_of(binder, &rows) : rows.plan;
    for (size_t i = 0; i < subjects.count; i++)
        expr_list_add(builder, &subquery->tests,
                      typed_compare(binder, node->name, values[i],
                                    (Typed){plan_column(builder, subquery->plan, i), rows.columns[i].type}));

    Subqueries *all = scope->subqueries;
    arena_append(binder->arena, all->items, all->count, *subquery);
    const Plan *plan = *all->plan = plan_subquery(builder, *all->plan, subquery);
    const Expr *result = plan_column(builder, plan, plan->schema.count - 1);
    return kind == SUBQUERY_SCALAR ? (Typed){expr_or_default(builder, result), rows.columns[0].type}
                                   : (Typed){result, SQL_BOOLEAN};
}
