/* unnest.c: binds UNNEST, alone in FROM or joined to the tables before it, whose columns it may use. */
#include "common/expr/nested.h"
#include "common/sql/bind/function.h"

static const Table *unnest_in(const Table *table) {
    table = table->kind == TABLE_ALIAS ? table->inputs[0] : table;
    return table->kind == TABLE_UNNEST ? table : NULL;
}

bool join_unnests(const Table *join) { return unnest_in(join->inputs[1]); }

/* `table` is the UNNEST, or its alias. */
static SqlRelation unnest_beside(Binder *binder, const SqlRelation *left, const Table *table) {
    Builder *builder = binder->builder;
    const Table *unnest = unnest_in(table);
    SqlScope scope = scope_of(binder, left, "UNNEST");
    Typed array = typed_as_wanted(binder, bind_expression(binder, &scope, unnest->rows.items[0]), WANT_ARRAY);
    if (table->columns.count > 1)
        binder_reject(binder, STATUS_INVALID, NULL, "UNNEST gives one column, but its alias names %zu",
                      table->columns.count);
    binder_locate(binder, unnest->position);
    if (binder_failed(binder))
        return *left;
    const Expr *elements = expr_unnested(builder, array.expr);
    SqlColumn *column = arena_new(binder->arena, SqlColumn);
    column->name = table->columns.count ? table->columns.items[0] : table->name ? table->name : "EXPR$0";
    column->type =
        sql_is_array(array.type) ? sql_element_of(array.type) : sql_type_of_runtime(elements->type);
    const Plan *plan = plan_unnest_after(builder, left->plan, left->count, elements);
    return relation_beside(binder, plan, left, &(SqlRelation){NULL, column, 1, table->name});
}

SqlRelation bind_unnest(Binder *binder, const Table *table) {
    Builder *builder = binder->builder;
    if (table->kind == TABLE_UNNEST) {
        SqlRelation rows =
            unnest_beside(binder, &(SqlRelation){plan_values(builder, (Schema){0}, (Batch){1})}, table);
        rows.in_order = true;
        return rows;
    }
    if (table->join.keeps_left || table->join.keeps_right || table->join.natural || table->columns.count)
        binder_reject(binder, STATUS_UNSUPPORTED, "Use CROSS JOIN UNNEST.",
                      "UNNEST in an outer or natural join, or with USING, is not supported");
    SqlRelation left = bind_table(binder, table->inputs[0]);
    if (binder_failed(binder))
        return left;
    SqlRelation both = unnest_beside(binder, &left, table->inputs[1]);
    if (table->join.on && !binder_failed(binder)) {
        SqlScope scope = scope_of(binder, &both, "ON");
        both.plan = plan_filter(builder, both.plan, bind_condition(binder, &scope, table->join.on));
    }
    return both;
}
