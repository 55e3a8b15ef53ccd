#include "common/sql/tables.h"

#include "common/plan/lookup.h"

static SqlType type_of_declared(const DeclaredColumn *column) {
    SqlType type = sql_type_of_runtime(column->type->stored);
    if (column->type->stored == TYPE_LONG)
        sql_type_parse(column->type->name, &type);
    return type;
}

/* Ends with the time if that is not declared. */
static Schema declared_schema(const Declaration *declared, Schema stored, Arena *arena) {
    Schema schema = {0};
    for (size_t c = 0; c < declared->column_count; c++) {
        const DeclaredColumn *column = &declared->columns[c];
        const SchemaColumn *found = schema_find(stored, column->name);
        arena_append(arena, schema.columns, schema.count,
                     (SchemaColumn){column->name, column->type->stored, found && found->multi_value});
    }
    /* First and last metrics need the times that they were picked at. */
    for (size_t c = 0; c < stored.count; c++)
        if (!column_is_listed(stored.columns[c].name))
            arena_append(arena, schema.columns, schema.count, stored.columns[c]);
    if (!declaration_find(declared, TIME_COLUMN))
        arena_append(arena, schema.columns, schema.count, (SchemaColumn){TIME_COLUMN, TYPE_LONG});
    return schema;
}

SqlRelation datasource_relation(Builder *builder, const char *name, Schema stored,
                                const Declaration *declared) {
    Schema schema = declared ? declared_schema(declared, stored, builder->arena) : stored;
    SqlColumn *columns = arena_array(builder->arena, SqlColumn, schema.count);
    SqlRelation relation = {plan_table(builder, name, schema, ALL_TIME), columns,
                            schema.count - (declared && !declaration_find(declared, TIME_COLUMN))};
    for (size_t c = 0; c < schema.count; c++) {
        const SchemaColumn *column = &schema.columns[c];
        columns[c] = (SqlColumn){column->name, declared && c < declared->column_count
                                                   ? type_of_declared(&declared->columns[c])
                                                   : sql_type_of_column(column)};
        if (g_str_equal(column->name, TIME_COLUMN))
            expr_list_add(builder, &relation.identity, plan_column(builder, relation.plan, c));
    }
    expr_list_add(builder, &relation.identity, plan_column(builder, relation.plan, schema.count));
    return relation;
}

const SqlColumn lookup_columns[2] = {{"k", SQL_VARCHAR}, {"v", SQL_VARCHAR}};

Status lookup_relation(Builder *builder, const char *name, SqlRelation *out, Error *error) {
    *out = (SqlRelation){.columns = lookup_columns, .count = G_N_ELEMENTS(lookup_columns), .in_order = true};
    return plan_lookup(builder, name, &out->plan, error);
}
