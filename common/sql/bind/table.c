/* table.c: binds whatever yields rows: tables by name, WITH, VALUES and UNION ALL. */
#include "common/expr/mixed.h"
#include "common/sql/bind/binder.h"
#include "common/sql/syntax/change.h"
#include "common/sql/tables.h"

static SqlRelation bind_named(Binder *binder, const Table *table) {
    const SqlRelation *defined =
        binder->definitions && !table->schema ? g_hash_table_lookup(binder->definitions, table->name) : NULL;
    if (defined)
        return *defined;
    SqlRelation relation = {0};
    Error error;
    Status status =
        g_strcmp0(table->schema, LOOKUP_SCHEMA) == 0
            ? lookup_relation(binder->builder, table->name, &relation, &error)
            : binder->tables.open(binder->tables.context, table->schema, table->name, &relation, &error);
    if (status != STATUS_OK) {
        builder_fail(binder->builder, &error);
        binder->located = error.status != STATUS_INVALID && error.status != STATUS_UNSUPPORTED;
    }
    relation.name = table->name;
    return relation;
}

static SqlRelation bind_table_function(Binder *binder, const TableFunction *function) {
    /* Under their own names, one called __time would be taken for a datasource's. */
    Schema schema = *function->signature;
    schema.columns = arena_copy(binder->arena, schema.columns, schema.count * sizeof *schema.columns);
    for (size_t c = 0; c < schema.count; c++)
        schema.columns[c].name = arena_printf(binder->arena, "%zu", c);
    const char *name = arena_printf(binder->arena, "%c%zu", EXTERNAL_MARK, function->number);
    return (SqlRelation){plan_table(binder->builder, name, schema, ALL_TIME), function->columns,
                         schema.count};
}

static SqlRelation bind_alias(Binder *binder, const Table *alias) {
    SqlRelation relation = bind_table(binder, alias->inputs[0]);
    relation.name = alias->name;
    if (alias->columns.count > 0 && alias->columns.count != relation.count)
        binder_reject(binder, STATUS_INVALID, NULL, "\"%.200s\" names %zu columns, but its query has %zu",
                      alias->name, alias->columns.count, relation.count);
    if (binder_failed(binder))
        return relation;
    SqlColumn *columns = arena_copy(binder->arena, relation.columns, relation.count * sizeof *columns);
    for (size_t i = 0; i < relation.count; i++) {
        columns[i].name = alias->columns.count ? alias->columns.items[i] : columns[i].name;
        columns[i].table = NULL;
    }
    relation.columns = columns;
    return relation;
}

/* Each definition is bound once, and its plan is shared by those that read it. */
static SqlRelation bind_with(Binder *binder, const Table *with) {
    size_t count = with->input_count - 1;
    if (!binder->definitions)
        binder->definitions = binder_name_table(binder);
    SqlRelation *defined = arena_array(binder->arena, SqlRelation, count);
    void **hidden = arena_array(binder->arena, void *, count);
    for (size_t i = 0; i < count; i++) {
        void *name = (void *)with->inputs[i]->name;
        defined[i] = bind_inner_table(binder, with->inputs[i], true);
        hidden[i] = g_hash_table_lookup(binder->definitions, name);
        if ((uintptr_t)hidden[i] - (uintptr_t)defined < count * sizeof *defined)
            binder_reject(binder, STATUS_INVALID, NULL, "WITH defines \"%.200s\" twice",
                          with->inputs[i]->name);
        binder_locate(binder, with->inputs[i]->position);
        g_hash_table_insert(binder->definitions, name, &defined[i]);
    }
    SqlRelation relation = bind_table(binder, with->inputs[count]);
    for (size_t i = count; i-- > 0;)
        g_hash_table_insert(binder->definitions, (void *)with->inputs[i]->name, hidden[i]);
    return relation;
}

/* As the type that the column has for holding other rows' values too. */
static const Expr *fit_to_column(Binder *binder, Typed value, const SqlColumn *column) {
    value.expr = expr_kept_exact(binder->builder, value.expr, sql_types[column->type].runtime, column->name,
                                 "CAST its values to one type.");
    return typed_cast(binder, value, column->type).expr;
}

static SqlRelation bind_values(Binder *binder, const Table *table) {
    size_t width = table->rows.items[0]->args.count, cell_count = 0;
    SqlColumn *columns = arena_array(binder->arena, SqlColumn, width);
    for (size_t c = 0; c < width; c++)
        columns[c] = (SqlColumn){arena_printf(binder->arena, "EXPR$%zu", c), SQL_NULL};
    Typed *cells = NULL;
    for (size_t r = 0; r < table->rows.count && !binder_failed(binder); r++) {
        const SqlNode *row = table->rows.items[r];
        if (row->args.count != width || width == 0)
            binder_reject(binder, STATUS_INVALID, NULL, "a row of VALUES has %zu values, and needs %zu",
                          row->args.count, MAX(width, 1));
        for (size_t c = 0; c < width && !binder_failed(binder); c++) {
            arena_append(binder->arena, cells, cell_count,
                         bind_constant(binder, row->args.items[c], "VALUES"));
            columns[c].type = binder_unify(binder, columns[c].type, cells[cell_count - 1].type);
        }
        binder_locate(binder, row->position);
    }
    SqlRows rows = {binder->builder, columns, width};
    for (size_t i = 0; i < cell_count && !binder_failed(binder); i++)
        rows_add_cell(&rows, constant_value(binder, fit_to_column(binder, cells[i], &columns[i % width])));
    return binder_failed(binder) ? (SqlRelation){0} : rows_finish(&rows);
}

/* Gives each part the columns of them all, in the order in which they first appear. Those it lacks are null.
 */
static void align_by_name(Binder *binder, SqlRelation *parts, size_t part_count) {
    Builder *builder = binder->builder;
    GHashTable *places = binder_name_table(binder);
    SqlColumn *all = NULL;
    size_t count = 0;
    for (const SqlRelation *part = parts; part < parts + part_count; part++) {
        for (const SqlColumn *column = part->columns; column < part->columns + part->count; column++) {
            if (g_hash_table_contains(places, column->name))
                continue;
            g_hash_table_insert(places, (void *)column->name, GSIZE_TO_POINTER(count));
            arena_append(binder->arena, all, count, (SqlColumn){column->name, SQL_NULL});
        }
    }
    for (SqlRelation *part = parts; part < parts + part_count && binder_goes_on(binder); part++) {
        SqlColumn *columns = arena_copy(binder->arena, all, count * sizeof *all);
        ExprList values = {0};
        for (size_t c = 0; c < count; c++)
            expr_list_add(builder, &values, expr_null(builder, TYPE_STRING));
        g_assert(values.items);
        for (size_t c = 0; c < part->count; c++) {
            size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, part->columns[c].name));
            columns[place].type = part->columns[c].type;
            values.items[place] = plan_column(builder, part->plan, c);
        }
        *part = relation_project(builder, part, values, columns);
    }
}

/* A union tells its rows apart by their part's number, and then as a table does: by two longs. */
enum { ORIGIN_COLUMNS = 3 };

static bool identifies_like_table(const SqlRelation *part) {
    bool fits = part->identity.count > 0 && part->identity.count < ORIGIN_COLUMNS;
    for (size_t i = 0; i < part->identity.count; i++)
        fits &= part->identity.items[i]->type == TYPE_LONG;
    return fits;
}

static void add_origin(Builder *builder, const SqlRelation *part, size_t number, ExprList *columns) {
    expr_list_add(builder, columns, expr_long(builder, (int64_t)number));
    size_t own_count = identifies_like_table(part) ? part->identity.count : 0;
    for (size_t i = 0; i < ORIGIN_COLUMNS - 1; i++)
        expr_list_add(builder, columns, i < own_count ? part->identity.items[i] : expr_long(builder, 0));
}

static SqlRelation union_of(Builder *builder, const SqlRelation *parts, const Plan *const *plans,
                            size_t part_count, const SqlColumn *columns) {
    SqlRelation all = {plan_union(builder, plans, part_count), columns, parts[0].count, .in_order = true};
    for (size_t i = 0; i < part_count; i++) {
        all.in_order &= parts[i].in_order;
        all.has_ties |= parts[i].has_ties || !identifies_like_table(&parts[i]);
    }
    for (size_t i = 0; i < ORIGIN_COLUMNS; i++)
        expr_list_add(builder, &all.identity, plan_column(builder, all.plan, all.count + i));
    return all;
}

static SqlRelation bind_union(Binder *binder, const Table *table) {
    Builder *builder = binder->builder;
    SqlRelation *parts = arena_array(binder->arena, SqlRelation, table->input_count);
    for (size_t i = 0; i < table->input_count; i++)
        parts[i] = bind_table(binder, table->inputs[i]);
    if (table->by_name && !binder_failed(binder))
        align_by_name(binder, parts, table->input_count);
    SqlRelation first = parts[0];
    if (binder_failed(binder))
        return first;
    SqlColumn *columns = arena_copy(binder->arena, first.columns, first.count * sizeof *columns);
    for (size_t i = 1; i < table->input_count && !binder_failed(binder); i++) {
        if (parts[i].count != first.count)
            binder_reject(binder, STATUS_INVALID, NULL, "the queries of a UNION have %zu and %zu columns",
                          first.count, parts[i].count);
        for (size_t c = 0; c < first.count && !binder_failed(binder); c++)
            columns[c].type = binder_unify(binder, columns[c].type, parts[i].columns[c].type);
        binder_locate(binder, table->inputs[i]->position);
    }
    const Plan **plans = arena_array(binder->arena, const Plan *, table->input_count);
    for (size_t i = 0; i < table->input_count && !binder_failed(binder); i++) {
        ExprList cast = plan_columns(builder, parts[i].plan, first.count);
        for (size_t c = 0; c < first.count; c++)
            cast.items[c] =
                fit_to_column(binder, (Typed){cast.items[c], parts[i].columns[c].type}, &columns[c]);
        add_origin(builder, &parts[i], i, &cast);
        plans[i] = plan_project(builder, parts[i].plan, cast);
    }
    if (binder_failed(binder))
        return first;
    return union_of(builder, parts, plans, table->input_count, columns);
}

static SqlRelation bind_kind(Binder *binder, const Table *table) {
    switch (table->kind) {
    case TABLE_NAMED: return bind_named(binder, table);
    case TABLE_SELECT: return bind_select(binder, table->select);
    case TABLE_VALUES: return bind_values(binder, table);
    case TABLE_UNION: return bind_union(binder, table);
    case TABLE_WITH: return bind_with(binder, table);
    case TABLE_ALIAS: return bind_alias(binder, table);
    case TABLE_JOIN: return (join_unnests(table) ? bind_unnest : bind_join)(binder, table);
    case TABLE_FUNCTION: return bind_table_function(binder, table->function);
    case TABLE_UNNEST: return bind_unnest(binder, table);
    }
    g_assert_not_reached();
}

SqlRelation bind_table(Binder *binder, const Table *table) {
    SqlRelation relation = binder_goes_on(binder) ? bind_kind(binder, table) : (SqlRelation){0};
    binder_locate(binder, table->position);
    return relation;
}

SqlRelation bind_inner_table(Binder *binder, const Table *table, bool may_be_paged) {
    bool outer = binder->may_be_paged;
    binder->may_be_paged |= may_be_paged;
    SqlRelation relation = bind_table(binder, table);
    binder->may_be_paged = outer;
    return relation;
}
