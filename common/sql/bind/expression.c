/* expression.c: binds expressions, and resolves the names in them. */
#include "common/expr/evaluate.h"
#include "common/sql/bind/function.h"

/* Stands in the table of columns for a name that several have. */
static const SqlColumn several_columns;

SqlScope scope_of(Binder *binder, const SqlRelation *input, const char *clause) {
    SqlScope scope = {clause, input, binder_name_table(binder)};
    for (size_t i = 0; i < input->count; i++) {
        void *name = (void *)input->columns[i].name;
        if (!input->columns[i].merged &&
            !g_hash_table_insert(scope.columns, name, (void *)&input->columns[i]))
            g_hash_table_insert(scope.columns, name, (void *)&several_columns);
    }
    return scope;
}

static bool is_from(const SqlRelation *input, const SqlColumn *column, const char *table) {
    return g_strcmp0(relation_qualifier(input, column), table) == 0;
}

static bool has_table(const SqlRelation *input, const char *table) {
    bool found = false;
    for (size_t i = 0; i < input->count && !found; i++)
        found = is_from(input, &input->columns[i], table);
    return found;
}

static const SqlColumn *find_column(const SqlScope *scope, const SqlNode *name) {
    const SqlRelation *input = scope->input;
    if (name->ordinal)
        return &input->columns[name->ordinal - 1];
    const SqlColumn *found = scope->columns ? g_hash_table_lookup(scope->columns, name->name) : NULL;
    if (!found || !name->table || (found != &several_columns && is_from(input, found, name->table)))
        return found;
    found = NULL;
    for (const SqlColumn *column = input->columns; column < input->columns + input->count; column++)
        if (g_str_equal(column->name, name->name) && is_from(input, column, name->table))
            found = found ? &several_columns : column;
    return found;
}

bool scope_has(const SqlScope *scope, const SqlNode *name) {
    return name->table ? has_table(scope->input, name->table) : find_column(scope, name) != NULL;
}

const SqlNode *scope_pin(Binder *binder, const SqlScope *scope, const SqlNode *node) {
    SqlNode *pinned = arena_copy(binder->arena, node, sizeof *node);
    if (node->kind == NODE_NAME) {
        const SqlColumn *column = scope_has(scope, node) ? find_column(scope, node) : NULL;
        pinned->ordinal = column && column != &several_columns
                              ? (uint32_t)(column - scope->input->columns) + 1
                              : UINT32_MAX;
    }
    pinned->args.items = arena_array(binder->arena, const SqlNode *, node->args.count);
    for (size_t i = 0; i < node->args.count; i++)
        pinned->args.items[i] = scope_pin(binder, scope, node->args.items[i]);
    pinned->filter = node->filter ? scope_pin(binder, scope, node->filter) : NULL;
    return pinned;
}

/* A node that is not pinned equals more, so the copy is made only if it may be there. */
void *scope_look_up(Binder *binder, const SqlScope *scope, GHashTable *table, const SqlNode *node) {
    return table && g_hash_table_contains(table, node)
               ? g_hash_table_lookup(table, scope_pin(binder, scope, node))
               : NULL;
}

static void offer_key(void *name, void *value G_GNUC_UNUSED, void *suggestion) {
    suggestion_offer(suggestion, name);
}

const SqlColumn *scope_resolve(Binder *binder, const SqlScope *scope, const SqlNode *name) {
    const SqlRelation *input = scope->input;
    const SqlColumn *column = name->kind == NODE_NAME ? find_column(scope, name) : NULL;
    if (!column && name->table && !has_table(input, name->table)) {
        Suggestion suggestion = {name->table, input->name};
        for (size_t i = 0; i < input->count; i++)
            if (input->columns[i].table)
                suggestion_offer(&suggestion, input->columns[i].table);
        binder_reject_name(binder, "table", &suggestion);
    } else if (column == &several_columns) {
        binder_reject(binder, STATUS_INVALID, NULL, "column \"%.200s\" is ambiguous", name->name);
    } else if (!column && name->kind == NODE_NAME) {
        Suggestion suggestion = {.typed = name->name};
        for (size_t i = 0; input->columns && i < input->count; i++)
            if (!name->table || is_from(input, &input->columns[i], name->table))
                suggestion_offer(&suggestion, input->columns[i].name);
        if (scope->outputs)
            g_hash_table_foreach(scope->outputs, offer_key, &suggestion);
        if (name->quoted && !name->table && !suggestion.best)
            binder_reject(binder, STATUS_INVALID, "If you meant text, put it in single quotes.",
                          "column \"%.200s\" not found", name->name);
        else
            binder_reject_name(binder, "column", &suggestion);
    }
    binder_locate(binder, name->position);
    return binder_failed(binder) ? NULL : column;
}

const Output *scope_output(Binder *binder, const SqlScope *scope, const SqlNode *node) {
    if (node->kind != NODE_NAME || node->table || !scope->outputs)
        return NULL;
    const Output *output = g_hash_table_lookup(scope->outputs, node->name);
    if (output && output->ambiguous)
        binder_reject(binder, STATUS_INVALID, NULL, "several columns of the result are called \"%.200s\"",
                      node->name);
    binder_locate(binder, node->position);
    return output;
}

/* PI or CURRENT_DATE, unless a column has the name. */
static const SqlFunction *bare_function(const SqlScope *scope, const SqlNode *name) {
    if (name->quoted || name->table || find_column(scope, name))
        return NULL;
    g_autofree char *upper = g_ascii_strup(name->name, -1);
    const SqlFunction *function = sql_function_find(upper);
    return function && function->bare ? function : NULL;
}

static Typed reject_ungrouped(Binder *binder, const SqlScope *scope, const char *name) {
    if (scope->distinct)
        return binder_reject(binder, STATUS_INVALID, NULL,
                             "SELECT DISTINCT cannot be ordered by \"%.200s\", which it does not select",
                             name);
    return binder_reject(binder, STATUS_INVALID, "Add it to GROUP BY, or use an aggregate such as ANY_VALUE.",
                         "column \"%.200s\" is not being grouped", name);
}

static Typed bind_name(Binder *binder, const SqlScope *scope, const SqlNode *name) {
    const Output *output = scope_output(binder, scope, name);
    if (output && !output->value.expr)
        return binder_reject(binder, STATUS_INVALID, NULL,
                             "\"%.200s\" is a window function's result, which %s cannot use", name->name,
                             scope->clause);
    if (output)
        return output->value;
    Typed outer;
    if (binder->correlation && !scope_has(scope, name) && bind_outer_name(binder, name, &outer))
        return outer;
    const SqlFunction *function = bare_function(scope, name);
    if (function)
        return bind_call(binder, scope, &(SqlNode){NODE_CALL, .name = function->name});
    const SqlColumn *column = scope_resolve(binder, scope, name);
    if (!column || scope->grouped)
        return reject_ungrouped(binder, scope, name->name);
    const SqlRelation *input = scope->input;
    return (Typed){plan_column(binder->builder, input->plan, (size_t)(column - input->columns)),
                   column->type};
}

static Typed bind_node(Binder *binder, const SqlScope *scope, const SqlNode *node) {
    if (node->kind == NODE_LITERAL)
        return (Typed){expr_constant(binder->builder, node->value), node->type};
    const Typed *grouped = scope_look_up(binder, scope, scope->grouped, node);
    if (grouped && !scope_output(binder, scope, node))
        return *grouped;
    const Typed *windowed = node->over && scope->windowed ? g_hash_table_lookup(scope->windowed, node) : NULL;
    if (node->over)
        return windowed ? *windowed
                        : binder_reject(binder, STATUS_INVALID, NULL,
                                        "a window function cannot be used in %s", scope->clause);
    switch (node->kind) {
    case NODE_SUBQUERY: return bind_subquery(binder, scope, node);
    case NODE_NAME: return bind_name(binder, scope, node);
    case NODE_CALL: return bind_call(binder, scope, node);
    case NODE_CAST:
        return typed_cast(binder, bind_expression(binder, scope, node->args.items[0]), node->type);
    default: return binder_reject(binder, STATUS_INVALID, NULL, "* cannot be part of an expression");
    }
}

Typed bind_expression(Binder *binder, const SqlScope *scope, const SqlNode *node) {
    Typed value = binder_goes_on(binder) ? bind_node(binder, scope, node) : (Typed){0};
    binder_locate(binder, node->position);
    return binder_failed(binder) ? (Typed){expr_null(binder->builder, TYPE_STRING), SQL_NULL} : value;
}

const Expr *bind_condition(Binder *binder, const SqlScope *scope, const SqlNode *node) {
    Typed condition = typed_as_wanted(binder, bind_expression(binder, scope, node), WANT_BOOLEAN);
    binder_locate(binder, node->position);
    return condition.expr;
}

Typed bind_constant(Binder *binder, const SqlNode *node, const char *clause) {
    return bind_expression(binder, &(SqlScope){clause, &(SqlRelation){0}}, node);
}

/* What has not been folded either fails, and this finds out why, or is a list. */
Value constant_value(Binder *binder, const Expr *constant) {
    Value value = constant->value;
    Error error;
    if (constant->list_source)
        binder_reject(binder, STATUS_UNSUPPORTED, NULL,
                      "a constant with several values is not supported here");
    else if (constant->kind != EXPR_CONSTANT &&
             expr_evaluate_at(constant, value_null(TYPE_LONG), binder->arena, &value, &error) != STATUS_OK)
        builder_fail(binder->builder, &error);
    return binder_failed(binder) ? value_null(constant->type) : value;
}
