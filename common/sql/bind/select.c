/* select.c: binds one SELECT, clause by clause in the order in which they act. */
#include <inttypes.h>

#include "common/sql/bind/binder.h"

typedef struct {
    Output *items;
    size_t count;
} Outputs;

static void add_output(Binder *binder, Outputs *outputs, const SqlNode *node, const char *alias) {
    const char *name = alias                     ? alias
                       : node->kind == NODE_NAME ? node->name
                                                 : arena_printf(binder->arena, "EXPR$%zu", outputs->count);
    if (outputs->count == PLAN_COLUMN_LIMIT)
        binder_reject(binder, STATUS_LIMIT, NULL, "a SELECT has more than the limit of %d columns",
                      PLAN_COLUMN_LIMIT);
    arena_append(binder->arena, outputs->items, outputs->count, (Output){node, name});
}

/* As in Druid, the second "n" of a join's star is "n0", and the third "n1". `taken` has each name's next
 * suffix. */
static const char *unique_name(Binder *binder, GHashTable *taken, const char *name) {
    const char *unique = name;
    unsigned suffix = GPOINTER_TO_UINT(g_hash_table_lookup(taken, name));
    while (g_hash_table_contains(taken, unique))
        unique = arena_printf(binder->arena, "%s%u", name, suffix++);
    g_hash_table_insert(taken, (void *)unique, NULL);
    g_hash_table_insert(taken, (void *)name, GUINT_TO_POINTER(suffix));
    return unique;
}

static void expand_star(Binder *binder, const SqlScope *scope, const SqlNode *star, Outputs *outputs) {
    scope_resolve(binder, scope, star);
    if (scope->input->count == 0)
        binder_reject(binder, STATUS_INVALID, NULL, "SELECT * needs a table in FROM");
    GHashTable *taken = binder_name_table(binder);
    for (uint32_t i = 0; i < scope->input->count; i++) {
        const SqlColumn *listed = &scope->input->columns[i];
        SqlNode column = {NODE_NAME, .position = star->position, .name = listed->name, .quoted = true,
                          .ordinal = i + 1};
        bool is_meant = star->table ? g_strcmp0(star->table, relation_qualifier(scope->input, listed)) == 0
                                    : !listed->merged;
        if (is_meant && column_is_listed(column.name))
            add_output(binder, outputs, sql_node_new(binder->arena, column),
                       unique_name(binder, taken, column.name));
    }
}

static Outputs list_outputs(Binder *binder, const SqlScope *scope, const Select *select) {
    Outputs outputs = {0};
    for (size_t i = 0; i < select->item_count && !binder_failed(binder); i++) {
        const SelectItem *item = &select->items[i];
        if (item->value->kind == NODE_STAR)
            expand_star(binder, scope, item->value, &outputs);
        else
            add_output(binder, &outputs, item->value, item->alias);
        binder_locate(binder, item->value->position);
    }
    return outputs;
}

static GHashTable *index_outputs(Binder *binder, Outputs outputs) {
    GHashTable *index = binder_name_table(binder);
    for (size_t i = 0; i < outputs.count; i++) {
        Output *first = g_hash_table_lookup(index, outputs.items[i].name);
        if (first)
            first->ambiguous |= !sql_node_equal(first->node, outputs.items[i].node);
        else
            g_hash_table_insert(index, (void *)outputs.items[i].name, &outputs.items[i]);
    }
    return index;
}

const Output *output_at(Binder *binder, const SqlNode *node, const Output *outputs, size_t output_count) {
    if (node->kind != NODE_LITERAL || (node->type != SQL_INTEGER && node->type != SQL_BIGINT))
        return NULL;
    int64_t ordinal = node->value.as_long;
    if (ordinal >= 1 && (uint64_t)ordinal <= output_count)
        return &outputs[ordinal - 1];
    binder_reject(binder, STATUS_INVALID, NULL, "there is no column %" PRId64 " among the %zu of the result",
                  ordinal, output_count);
    binder_locate(binder, node->position);
    return NULL;
}

static uint64_t bind_row_count(Binder *binder, const SqlNode *node, const char *clause, uint64_t otherwise) {
    if (!node)
        return otherwise;
    Typed count = bind_constant(binder, node, clause);
    Value value = constant_value(binder, count.expr);
    if (!sql_is_number(count.type) || value.type != TYPE_LONG || value.is_null || value.as_long < 0)
        binder_reject(binder, STATUS_INVALID, NULL, "%s must be a whole number that is not negative", clause);
    binder_locate(binder, node->position);
    return binder_failed(binder) ? otherwise : (uint64_t)value.as_long;
}

typedef struct {
    SortKey *items;
    size_t count;
    GHashTable *columns; /* the indices of those that are keys already */
} SortKeys;

static void add_sort_key(Binder *binder, SortKeys *keys, const Expr *expr, bool descending) {
    if (expr->kind == EXPR_CONSTANT ||
        (expr->kind == EXPR_COLUMN && !g_hash_table_add(keys->columns, (void *)&expr->only_column)))
        return;
    arena_append(binder->arena, keys->items, keys->count, (SortKey){expr, descending});
}

static void bind_order_item(Binder *binder, const SqlScope *scope, const OrderItem *item, Outputs outputs,
                            SortKeys *keys) {
    Builder *builder = binder->builder;
    const Output *output = output_at(binder, item->value, outputs.items, outputs.count);
    const Expr *key = (output ? output->value : bind_expression(binder, scope, item->value)).expr;
    if (item->nulls_last != item->descending) {
        const Expr *whole = key->list_source ? expr_call_as_is(builder, "list_as_text", key) : key;
        add_sort_key(binder, keys, expr_call(builder, "is_null", whole), item->descending);
    }
    add_sort_key(binder, keys, key, item->descending);
}

/* Rows that tie could fall on either side of a page's edge, so a limited sort goes on until none do. Rows
 * that agree in every output need no order. */
static void break_ties(Binder *binder, const SqlRelation *rows, Outputs outputs, SortKeys *keys) {
    bool descending = keys->count > 0 && keys->items[0].descending &&
                      keys->items[0].expr->kind == EXPR_COLUMN && rows->identity.count > 0 &&
                      expr_equal(keys->items[0].expr, rows->identity.items[0]);
    for (size_t i = 0; i < rows->identity.count; i++)
        add_sort_key(binder, keys, rows->identity.items[i], descending);
    for (size_t i = 0; (rows->identity.count == 0 || rows->has_ties) && i < outputs.count; i++)
        add_sort_key(binder, keys, outputs.items[i].value.expr, false);
}

static void bind_order_and_limit(Binder *binder, const SqlScope *scope, const Select *select, Outputs outputs,
                                 SqlRelation *rows) {
    g_autoptr(GHashTable) columns = g_hash_table_new(g_int_hash, g_int_equal);
    SortKeys keys = {.columns = columns};
    for (size_t i = 0; select->order && i < select->order_count; i++)
        bind_order_item(binder, scope, &select->order[i], outputs, &keys);
    if (keys.count > PLAN_COLUMN_LIMIT)
        binder_reject(binder, STATUS_LIMIT, NULL, "ORDER BY has more than the limit of %d keys",
                      PLAN_COLUMN_LIMIT);
    LimitPlan limit = {bind_row_count(binder, select->offset, "OFFSET", 0),
                       bind_row_count(binder, select->limit, "LIMIT", NO_LIMIT)};
    bool is_limited = select->limit || select->offset, is_arbitrary = keys.count == 0;
    if (keys.count > 0 ? is_limited || binder->may_be_paged : is_limited && !rows->in_order)
        break_ties(binder, rows, outputs, &keys);
    if (keys.count > 0)
        *rows = (SqlRelation){plan_sort(binder->builder, rows->plan,
                                        (SortPlan){keys.items, keys.count, 0, NO_LIMIT, is_arbitrary}),
                              .in_order = true};
    rows->plan = plan_limit(binder->builder, rows->plan, limit);
}

static SqlRelation project(Binder *binder, SqlRelation rows, Outputs outputs) {
    Builder *builder = binder->builder;
    SqlColumn *columns = arena_array(binder->arena, SqlColumn, outputs.count);
    ExprList exprs = {0};
    for (size_t i = 0; i < outputs.count; i++) {
        columns[i] = (SqlColumn){outputs.items[i].name, outputs.items[i].value.type};
        expr_list_add(builder, &exprs, outputs.items[i].value.expr);
    }
    return relation_project(builder, &rows, exprs, columns);
}

static void bind_filter(Binder *binder, SqlScope *scope, const SqlNode *condition, const char *clause,
                        SqlRelation *rows) {
    scope->clause = clause;
    const Expr *test = condition ? bind_condition(binder, scope, condition) : NULL;
    if (test)
        rows->plan = plan_filter(binder->builder, rows->plan, test);
}

/* Those with a window function come after HAVING, which can use the others. */
static void bind_outputs(Binder *binder, SqlScope scope, Outputs outputs, bool with_windows) {
    scope.outputs = NULL;
    scope.clause = "SELECT";
    for (size_t i = 0; i < outputs.count; i++)
        if (node_has_window(outputs.items[i].node) == with_windows)
            outputs.items[i].value = bind_expression(binder, &scope, outputs.items[i].node);
}

/* Rows without an identity, such as a join's, tie in time less often than in most columns. */
static void identify_by_time(Builder *builder, SqlRelation *rows) {
    rows->has_ties = true;
    for (size_t c = 0; c < rows->count; c++)
        if (g_str_equal(rows->columns[c].name, TIME_COLUMN))
            expr_list_add(builder, &rows->identity, plan_column(builder, rows->plan, c));
}

SqlRelation bind_select(Binder *binder, const Select *select) {
    SqlRelation input =
        select->from ? bind_inner_table(binder, select->from, select->limit || select->offset)
                     : (SqlRelation){plan_values(binder->builder, (Schema){0}, (Batch){1}), .in_order = true};
    if (binder_failed(binder))
        return input;
    SqlScope scope = scope_of(binder, &input, "SELECT");
    Outputs outputs = list_outputs(binder, &scope, select);
    GHashTable *named =
        select->group_by || select->having || select->order ? index_outputs(binder, outputs) : NULL;

    SqlRelation rows = input;
    if (rows.identity.count == 0)
        identify_by_time(binder->builder, &rows);
    scope.subqueries = &(Subqueries){&rows.plan};
    bind_filter(binder, &scope, select->where, "WHERE", &rows);
    scope.outputs = named;
    bind_grouping(binder, select, outputs.items, outputs.count, &scope, &rows);
    bind_outputs(binder, scope, outputs, false);
    bind_filter(binder, &scope, select->having, "HAVING", &rows);
    bind_windows(binder, select, &scope, &rows);
    bind_outputs(binder, scope, outputs, true);
    if (select->distinct && !binder_failed(binder))
        bind_distinct(binder, outputs.items, outputs.count, &scope, &rows);
    if (!binder_failed(binder))
        bind_order_and_limit(binder, &scope, select, outputs, &rows);
    return binder_failed(binder) ? rows : project(binder, rows, outputs);
}
