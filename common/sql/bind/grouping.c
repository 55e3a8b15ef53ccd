/* grouping.c: binds GROUP BY, its grouping sets, the aggregates of a SELECT, and SELECT DISTINCT.
 *
 * The keys and the aggregates are bound first. What comes after finds them by their syntax, in a hash table
 * of nodes, so an expression costs the same however many there are. */
#include "common/sql/bind/function.h"

enum { GROUPING_SET_LIMIT = 4096, GROUPING_KEY_LIMIT = 64 };

/* Bit k of a set tells whether it has key k. */
typedef struct {
    uint64_t *items;
    size_t count;
} Sets;

/* A key or an aggregate. */
typedef struct {
    Typed value; /* first, for SqlScope.grouped; it has its expression once the rows are grouped */
    size_t index;
    bool is_key;
} Slot;

struct Grouping {
    Binder *binder;
    SqlScope scope; /* before the rows are grouped */
    const Output *outputs;
    size_t output_count;

    GHashTable *slots; /* by node */
    ExprList keys;
    AggregateCall *calls;
    size_t call_count;
    Sets sets;
    const Expr *set_index; /* among the grouped rows' columns; NULL if there is one set */
};

static Grouping *grouping_new(Binder *binder, const SqlScope *scope) {
    Grouping *grouping = arena_new(binder->arena, Grouping);
    *grouping = (Grouping){binder, *scope, .slots = binder_node_table(binder)};
    return grouping;
}

static Slot *add_slot(Grouping *grouping, const SqlNode *node, Slot slot) {
    Slot *copy = arena_copy(grouping->binder->arena, &slot, sizeof slot);
    g_hash_table_insert(grouping->slots, (void *)scope_pin(grouping->binder, &grouping->scope, node), copy);
    return copy;
}

static Slot *find_slot(const Grouping *grouping, const SqlNode *node) {
    return scope_look_up(grouping->binder, &grouping->scope, grouping->slots, node);
}

static Slot *add_key(Grouping *grouping, const SqlNode *node, Typed value) {
    expr_list_add(grouping->binder->builder, &grouping->keys, value.expr);
    return add_slot(grouping, node, (Slot){{.type = value.type}, grouping->keys.count - 1, true});
}

static bool is_aggregate(const SqlNode *node) {
    const SqlFunction *function =
        node->kind == NODE_CALL && !node->over ? sql_function_find(node->name) : NULL;
    return function && function->aggregate;
}

/* The parts that are computed before the node, and so may be aggregates; NULL after the last. */
static const SqlNode *part_of(const SqlNode *node, size_t index) {
    if (index < node->args.count)
        return node->args.items[index];
    index -= node->args.count;
    return !node->over                       ? NULL
           : index < node->over->keys.count  ? node->over->keys.items[index]
           : index == node->over->keys.count ? node->filter
                                             : NULL;
}

static bool has_aggregate(const SqlNode *node) {
    for (size_t i = 0; node && part_of(node, i); i++)
        if (has_aggregate(part_of(node, i)))
            return true;
    return node && is_aggregate(node);
}

/* What an item of GROUP BY or GROUPING() stands for. As in Druid, a result's name hides a column's. */
static const SqlNode *key_node(const Grouping *grouping, const SqlNode *node) {
    const Output *output = output_at(grouping->binder, node, grouping->outputs, grouping->output_count);
    if (output)
        return output->node;
    output = scope_output(grouping->binder, &grouping->scope, node);
    bool is_column = output && g_hash_table_contains(grouping->scope.columns, node->name);
    return output && !(is_column && has_aggregate(output->node)) ? output->node : node;
}

static size_t bind_key(Grouping *grouping, const SqlNode *item) {
    const SqlNode *node = key_node(grouping, item);
    const Slot *slot = find_slot(grouping, node);
    SqlScope scope = {"GROUP BY", grouping->scope.input, grouping->scope.columns,
                      .subqueries = grouping->scope.subqueries};
    return (slot ? slot : add_key(grouping, node, bind_expression(grouping->binder, &scope, node)))->index;
}

static void add_set(Grouping *grouping, Sets *sets, uint64_t set) {
    if (sets->count == GROUPING_SET_LIMIT)
        binder_reject(grouping->binder, STATUS_LIMIT, NULL,
                      "GROUP BY has more than the limit of %d grouping sets", GROUPING_SET_LIMIT);
    else
        arena_append(grouping->binder->arena, sets->items, sets->count, set);
}

/* Each of `a` with each of `b`. */
static Sets combine(Grouping *grouping, Sets a, Sets b) {
    Sets sets = {0};
    for (size_t i = 0; i < a.count && !binder_failed(grouping->binder); i++)
        for (size_t j = 0; j < b.count; j++)
            add_set(grouping, &sets, a.items[i] | b.items[j]);
    return sets;
}

/* A key, or keys in parentheses. */
static uint64_t bind_set(Grouping *grouping, const SqlNode *node) {
    if (!sql_node_is_call(node, "ROW"))
        return UINT64_C(1) << bind_key(grouping, node) % GROUPING_KEY_LIMIT;
    uint64_t set = 0;
    for (size_t i = 0; i < node->args.count; i++)
        set |= bind_set(grouping, node->args.items[i]);
    return set;
}

static Sets bind_rollup(Grouping *grouping, SqlNodes items) {
    uint64_t *prefixes = arena_zeroed(grouping->binder->arena, uint64_t, items.count + 1);
    for (size_t i = 0; i < items.count; i++)
        prefixes[i + 1] = prefixes[i] | bind_set(grouping, items.items[i]);
    Sets sets = {0};
    for (size_t i = 0; i <= items.count; i++)
        add_set(grouping, &sets, prefixes[items.count - i]);
    return sets;
}

static Sets bind_sets(Grouping *grouping, const SqlNode *node) {
    Sets sets = {0};
    if (sql_node_is_call(node, "ROLLUP"))
        return bind_rollup(grouping, node->args);
    if (sql_node_is_call(node, "GROUPING SETS")) {
        for (size_t i = 0; i < node->args.count && !binder_failed(grouping->binder); i++) {
            Sets part = bind_sets(grouping, node->args.items[i]);
            for (size_t j = 0; j < part.count; j++)
                add_set(grouping, &sets, part.items[j]);
        }
        return sets;
    }
    bool is_cube = sql_node_is_call(node, "CUBE"), is_list = is_cube || sql_node_is_call(node, "ROW");
    add_set(grouping, &sets, is_list ? 0 : bind_set(grouping, node));
    for (size_t i = 0; is_list && i < node->args.count && binder_goes_on(grouping->binder); i++) {
        const SqlNode *item = node->args.items[i];
        Sets part = is_cube ? bind_rollup(grouping, (SqlNodes){&item, 1}) : bind_sets(grouping, item);
        if (part.count > 1)
            sets = combine(grouping, sets, part);
        for (size_t j = 0; part.count == 1 && j < sets.count; j++)
            sets.items[j] |= part.items[0];
    }
    return sets;
}

/* Such as SUM(n) AS total, for the message if it overflows. */
static const char *label_of(Arena *arena, const SqlNode *node, const Output *output) {
    const SqlNode *first = node->args.count ? node->args.items[0] : NULL;
    bool is_whole = output && output->node == node && !g_str_has_prefix(output->name, "EXPR$");
    return arena_printf(arena, "%s(%.100s)%s%.100s", node->name,
                        !first                     ? "*"
                        : first->kind == NODE_NAME ? first->name
                                                   : "...",
                        is_whole ? " AS " : "", is_whole ? output->name : "");
}

static void bind_aggregates(Grouping *grouping, const SqlNode *node, const Output *output) {
    Binder *binder = grouping->binder;
    if (!node || binder_failed(binder))
        return;
    if (is_aggregate(node) && !find_slot(grouping, node)) {
        Slot *slot = add_slot(grouping, node, (Slot){.index = grouping->keys.count + grouping->call_count});
        AggregateCall call = bind_aggregate(binder, &grouping->scope, node, &slot->value.type);
        call.label = label_of(binder->arena, node, output);
        arena_append(binder->arena, grouping->calls, grouping->call_count, call);
    }
    for (size_t i = 0; part_of(node, i); i++)
        bind_aggregates(grouping, part_of(node, i), output);
}

static void group_rows(Grouping *grouping, SqlScope *scope, SqlRelation *rows) {
    Builder *builder = grouping->binder->builder;
    ExprList keys = grouping->keys;
    bool has_sets = grouping->sets.count > 1;
    const Plan *plan =
        has_sets ? plan_grouping_sets(builder, rows->plan, keys, grouping->sets.items, grouping->sets.count,
                                      grouping->calls, grouping->call_count)
                 : plan_aggregate(builder, rows->plan, NULL, keys, grouping->calls, grouping->call_count);
    if (binder_failed(grouping->binder))
        return;
    *rows = (SqlRelation){plan, .in_order = keys.count == 0};
    if (has_sets) {
        grouping->set_index = plan_column(builder, plan, plan->schema.count - 1);
        expr_list_add(builder, &rows->identity, grouping->set_index);
    }
    for (size_t i = 0; i < keys.count; i++)
        expr_list_add(builder, &rows->identity, plan_column(builder, plan, i));

    GHashTableIter slots;
    g_hash_table_iter_init(&slots, grouping->slots);
    for (Slot *slot; g_hash_table_iter_next(&slots, NULL, (void **)&slot);) {
        SqlType type = slot->value.type;
        slot->value.expr =
            expr_cast_as_is(builder, plan_column(builder, plan, slot->index), sql_types[type].runtime);
        rows->is_timeseries |= slot->is_key && sql_is_time(type) && rows->identity.count == 1;
    }
    scope->grouped = grouping->slots;
}

static bool aggregates(const Select *select) {
    bool found = select->group_by || select->having;
    for (size_t i = 0; i < select->item_count && !found; i++)
        found = has_aggregate(select->items[i].value);
    for (size_t i = 0; i < select->order_count && !found; i++)
        found = has_aggregate(select->order[i].value);
    for (size_t i = 0; i < select->window_count && !found; i++)
        found = has_aggregate(&(SqlNode){.over = select->windows[i]});
    return found;
}

void bind_grouping(Binder *binder, const Select *select, const Output *outputs, size_t output_count,
                   SqlScope *scope, SqlRelation *rows) {
    if (!aggregates(select))
        return;
    Grouping *grouping = grouping_new(binder, scope);
    grouping->outputs = outputs;
    grouping->output_count = output_count;
    if (select->group_by) {
        grouping->sets = bind_sets(grouping, select->group_by);
        binder_locate(binder, select->group_by->position);
    }
    for (size_t i = 0; i < output_count; i++)
        bind_aggregates(grouping, outputs[i].node, &outputs[i]);
    bind_aggregates(grouping, select->having, NULL);
    for (size_t i = 0; i < select->order_count; i++)
        bind_aggregates(grouping, select->order[i].value, NULL);
    for (size_t i = 0; i < select->window_count; i++)
        bind_aggregates(grouping, &(SqlNode){.over = select->windows[i]}, NULL);
    if (!binder_failed(binder))
        group_rows(grouping, scope, rows);
    scope->sets = grouping;
}

void bind_distinct(Binder *binder, Output *outputs, size_t output_count, SqlScope *scope, SqlRelation *rows) {
    Grouping *grouping = grouping_new(binder, scope);
    for (size_t i = 0; i < output_count; i++)
        if (!find_slot(grouping, outputs[i].node))
            add_key(grouping, outputs[i].node, outputs[i].value);
    group_rows(grouping, scope, rows);
    for (size_t i = 0; i < output_count; i++)
        outputs[i].value = find_slot(grouping, outputs[i].node)->value;
    scope->distinct = true;
    scope->sets = NULL;
    scope->windowed = NULL;
    scope->clause = "the ORDER BY of a SELECT DISTINCT that does not select it";
}

/* 1 in the rows of the sets that lack the key. */
static const Expr *key_is_absent(const Grouping *grouping, size_t key) {
    Builder *builder = grouping->binder->builder;
    if (!grouping->set_index)
        return expr_long(builder, 0);
    ExprList args = {0};
    expr_list_add(builder, &args, grouping->set_index);
    for (size_t s = 0; s < grouping->sets.count; s++)
        if (!(grouping->sets.items[s] >> key & 1))
            expr_list_add(builder, &args, expr_long(builder, (int64_t)s));
    return expr_apply(builder, "in", args.items, args.count);
}

static Typed report_absent_keys(const SqlCall *call) {
    const Grouping *grouping = call->scope->sets;
    Builder *builder = call->builder;
    if (call->count >= GROUPING_KEY_LIMIT)
        return binder_reject(call->binder, STATUS_LIMIT, NULL,
                             "GROUPING has more than the limit of %d arguments", GROUPING_KEY_LIMIT - 1);
    const Expr *bits = expr_long(builder, 0);
    for (size_t i = 0; i < call->count; i++) {
        const SqlNode *arg = call->node->args.items[i];
        const Slot *slot = grouping ? find_slot(grouping, arg) : NULL;
        if (grouping && !slot && arg->kind == NODE_NAME)
            slot = find_slot(grouping, key_node(grouping, arg));
        if (!slot || !slot->is_key)
            return binder_reject(call->binder, STATUS_INVALID, NULL,
                                 "argument %zu of GROUPING is not being grouped", i + 1);
        bits = expr_call(builder, "add", expr_call(builder, "multiply", bits, expr_long(builder, 2)),
                         key_is_absent(grouping, slot->index));
    }
    return call_result(call, bits);
}

const SqlFunction sql_grouping_functions[] = {
    {"GROUPING", NULL, TAKES(WANT_SYNTAX), SQL_BIGINT, .repeated = true, .bind = report_absent_keys,
     .arguments = "key",
     .summary =
         "A bit for each key, with the last lowest, which is 1 if the row's grouping set lacks that key"},
    {0},
};
