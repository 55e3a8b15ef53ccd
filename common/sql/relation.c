#include "common/sql/relation.h"

SqlRelation relation_project(Builder *builder, const SqlRelation *rows, ExprList values,
                             const SqlColumn *columns) {
    size_t count = values.count;
    for (size_t i = 0; i < rows->identity.count; i++)
        expr_list_add(builder, &values, rows->identity.items[i]);
    SqlRelation result = {plan_project(builder, rows->plan, values),
                          columns,
                          count,
                          .in_order = rows->in_order,
                          .has_ties = rows->has_ties,
                          .is_timeseries = rows->is_timeseries};
    for (size_t i = count; i < values.count; i++)
        expr_list_add(builder, &result.identity, plan_column(builder, result.plan, i));
    return result;
}

void rows_add_cell(SqlRows *rows, Value value) {
    arena_append(rows->builder->arena, rows->cells, rows->cell_count, value);
}

void rows_add_values(SqlRows *rows, const Value *values, size_t count) {
    for (size_t c = 0; c < rows->count; c++)
        rows_add_cell(rows, c < count ? values[c] : value_null(TYPE_STRING));
}

Value cell_json(Arena *arena, json_t *json) {
    char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(json);
    arena_defer(arena, free, text);
    return cell_string(text);
}

SqlRelation rows_finish(const SqlRows *rows) {
    Arena *arena = rows->builder->arena;
    Schema schema = {arena_array(arena, SchemaColumn, rows->count), rows->count};
    for (size_t c = 0; c < rows->count; c++)
        schema.columns[c] = (SchemaColumn){rows->columns[c].name, sql_types[rows->columns[c].type].runtime};
    Batch batch = batch_new(arena, schema, rows->cell_count / MAX(rows->count, 1));
    for (size_t i = 0; rows->count && i < rows->cell_count; i++) {
        Value cell = rows->cells[i];
        cell.is_null &= !rows->builder->default_for_null; /* what is left is 0 or empty */
        vector_set(&batch.columns[i % rows->count], i / rows->count, cell);
    }
    return (SqlRelation){plan_values(rows->builder, schema, batch), rows->columns, rows->count,
                         .in_order = true};
}
