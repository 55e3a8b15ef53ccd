/* join.c: binds the joins of a FROM clause. */
#include "common/plan/join/join.h"
#include "common/sql/bind/function.h"

SqlRelation relation_beside(Binder *binder, const Plan *plan, const SqlRelation *left,
                            const SqlRelation *right) {
    SqlRelation both = {plan, .count = left->count + right->count};
    SqlColumn *columns = arena_array(binder->arena, SqlColumn, both.count);
    for (size_t c = 0; c < both.count; c++) {
        const SqlRelation *side = c < left->count ? left : right;
        columns[c] = side->columns[c < left->count ? c : c - left->count];
        columns[c].table = relation_qualifier(side, &columns[c]);
    }
    both.columns = columns;
    return both;
}

static void require_different_names(Binder *binder, const SqlRelation *left, const SqlRelation *right) {
    const char *checked = NULL;
    for (size_t r = 0; r < right->count; r++) {
        const char *name = relation_qualifier(right, &right->columns[r]);
        for (size_t l = 0; name && name != checked && l < left->count; l++)
            if (g_strcmp0(name, relation_qualifier(left, &left->columns[l])) == 0)
                binder_reject(binder, STATUS_INVALID, "Give one of them another name with AS.",
                              "FROM has two tables called \"%.200s\"", name);
        checked = name;
    }
}

/* The columns that USING or NATURAL pairs, by their places among those of both sides. */
typedef struct {
    size_t (*items)[2];
    size_t count;
} Shared;

static Shared find_shared(Binder *binder, const Table *table, const SqlRelation sides[2]) {
    if (!table->join.natural && table->columns.count == 0)
        return (Shared){0};
    SqlScope scopes[] = {scope_of(binder, &sides[0], "USING"), scope_of(binder, &sides[1], "USING")};
    Names names = table->columns;
    for (const SqlColumn *column = sides[0].columns;
         table->join.natural && column < sides[0].columns + sides[0].count; column++)
        if (!column->merged && column_is_listed(column->name) &&
            g_hash_table_contains(scopes[1].columns, column->name))
            arena_append(binder->arena, names.items, names.count, column->name);
    Shared shared = {arena_alloc(binder->arena, names.count * sizeof *shared.items), names.count};
    for (size_t i = 0; i < names.count; i++) {
        for (size_t side = 0; side < 2; side++) {
            const SqlColumn *column =
                scope_resolve(binder, &scopes[side],
                              &(SqlNode){NODE_NAME, .position = table->position, .name = names.items[i]});
            if (!column)
                return (Shared){0};
            shared.items[i][side] = side * sides[0].count + (size_t)(column - sides[side].columns);
        }
    }
    return shared;
}

static Typed column_at(const SqlRelation *both, const ExprList *columns, size_t index) {
    return (Typed){columns->items[index], both->columns[index].type};
}

/* Each pair becomes one column, and those come first. Theirs stay within reach of a qualified name. */
static SqlRelation merge_shared(Binder *binder, const SqlRelation *both, ExprList columns, Shared shared,
                                JoinKind kind) {
    Builder *builder = binder->builder;
    SqlColumn *named = arena_array(binder->arena, SqlColumn, shared.count + both->count);
    memcpy(named + shared.count, both->columns, both->count * sizeof *named);
    ExprList exprs = {0};
    for (size_t i = 0; i < shared.count; i++) {
        Typed left = column_at(both, &columns, shared.items[i][0]);
        Typed right = column_at(both, &columns, shared.items[i][1]);
        Typed value = kind == JOIN_RIGHT ? right : left;
        if (kind == JOIN_FULL) {
            value.type = binder_unify(binder, left.type, right.type);
            value.expr = expr_call_as_is(builder, "coalesce", typed_cast(binder, left, value.type).expr,
                                         typed_cast(binder, right, value.type).expr);
        }
        named[i] = (SqlColumn){both->columns[shared.items[i][0]].name, value.type};
        named[shared.count + shared.items[i][0]].merged = named[shared.count + shared.items[i][1]].merged =
            true;
        expr_list_add(builder, &exprs, value.expr);
    }
    for (size_t c = 0; c < both->count; c++) {
        bool is_padded = kind != JOIN_INNER && column_is_listed(both->columns[c].name);
        expr_list_add(builder, &exprs,
                      is_padded ? expr_or_default(builder, columns.items[c]) : columns.items[c]);
    }
    return (SqlRelation){plan_project(builder, both->plan, exprs), named, exprs.count};
}

/* An outer join cannot leave its condition to a filter above it, so each subquery in that joins the side that
 * it refers to. Returns where the columns of the condition are then. */
static ExprList attach_subqueries(Binder *binder, const Subqueries *subqueries, const Plan *sides[2]) {
    Builder *builder = binder->builder;
    const size_t left_count = sides[0]->schema.count;
    ExprList own = plan_columns(builder, sides[0], left_count); /* each on its own side */
    bool *is_right =
        arena_zeroed(binder->arena, bool, left_count + sides[1]->schema.count + subqueries->count);
    for (size_t c = 0; c < sides[1]->schema.count; c++) {
        is_right[own.count] = true;
        expr_list_add(builder, &own, plan_column(builder, sides[1], c));
    }
    for (size_t i = 0; i < subqueries->count; i++) {
        Subquery subquery = subqueries->items[i];
        bool *used = arena_zeroed(binder->arena, bool, own.count), reads[2] = {0};
        for (size_t a = 0; a < subquery.arguments.count; a++) {
            expr_mark_columns(subquery.arguments.items[a], used);
            subquery.arguments.items[a] = expr_substitute(builder, subquery.arguments.items[a], own.items);
        }
        for (size_t c = 0; c < own.count; c++)
            reads[is_right[c]] |= used[c];
        if (reads[0] && reads[1]) {
            binder_reject(binder, STATUS_UNSUPPORTED, NULL,
                          "a subquery that refers to both sides of an outer join is not supported in its ON");
            return own;
        }
        const Plan **side = &sides[is_right[own.count] = reads[1]];
        *side = plan_subquery(builder, *side, &subquery);
        expr_list_add(builder, &own, plan_column(builder, *side, (*side)->schema.count - 1));
    }
    for (size_t c = 0; c < own.count; c++)
        own.items[c] = expr_shift(builder, own.items[c], is_right[c] ? (ptrdiff_t)sides[0]->schema.count : 0);
    return own;
}

SqlRelation bind_join(Binder *binder, const Table *table) {
    Builder *builder = binder->builder;
    SqlRelation sides[2];
    const Plan *plans[2];
    for (size_t i = 0; i < 2; i++) {
        sides[i] = bind_table(binder, table->inputs[i]);
        if (binder_failed(binder))
            return sides[i];
        plans[i] = plan_project(builder, sides[i].plan, plan_columns(builder, sides[i].plan, sides[i].count));
    }
    require_different_names(binder, &sides[0], &sides[1]);
    JoinKind kind = table->join.keeps_left    ? (table->join.keeps_right ? JOIN_FULL : JOIN_LEFT)
                    : table->join.keeps_right ? JOIN_RIGHT
                                              : JOIN_INNER;
    const Plan *pairs = plan_join(builder, plans[0], plans[1], (JoinPlan){JOIN_INNER, expr_long(builder, 1)});
    SqlRelation both = relation_beside(binder, pairs, &sides[0], &sides[1]);
    ExprList columns = plan_columns(builder, pairs, both.count), tests = {0};

    Shared shared = find_shared(binder, table, sides);
    for (size_t i = 0; i < shared.count; i++)
        expr_list_add(builder, &tests,
                      typed_compare(binder, "equal", column_at(&both, &columns, shared.items[i][0]),
                                    column_at(&both, &columns, shared.items[i][1])));
    Subqueries subqueries = {&both.plan};
    if (table->join.on) {
        SqlScope scope = scope_of(binder, &both, "ON");
        scope.subqueries = &subqueries;
        expr_list_add(builder, &tests, bind_condition(binder, &scope, table->join.on));
    }
    if (kind != JOIN_INNER && !binder_failed(binder))
        columns = attach_subqueries(binder, &subqueries, plans);
    if (binder_failed(binder))
        return both;
    const Expr *condition = conjuncts_join(builder, tests);
    both.plan = kind == JOIN_INNER
                    ? plan_filter(builder, both.plan, condition)
                    : plan_join(builder, plans[0], plans[1],
                                (JoinPlan){kind, expr_substitute(builder, condition, columns.items)});
    return merge_shared(binder, &both, columns, shared, kind);
}
