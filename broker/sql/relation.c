#include "broker/sql/relation.h"

void rows_add_cell(Rows *rows, Value value) {
    arena_append(rows->builder->arena, rows->cells, rows->cell_count, value);
}

void rows_add_values(Rows *rows, const Value *values, size_t count) {
    for (size_t c = 0; c < rows->count; c++)
        rows_add_cell(rows, c < count ? values[c] : value_null(TYPE_STRING));
}

Value cell_json(Arena *arena, json_t *json) {
    char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(json);
    arena_defer(arena, free, text);
    return cell_string(text);
}

static Vector column_of(const Rows *rows, size_t column, size_t row_count) {
    Arena *arena = rows->builder->arena;
    Vector vector = vector_new(arena, sql_types[rows->columns[column].type].runtime, row_count);
    size_t width = type_width(vector.type);
    for (size_t r = 0; r < row_count; r++) {
        const Value *cell = &rows->cells[r * rows->count + column];
        memcpy((char *)vector.values + r * width, &cell->as_text, width);
        if (!cell->is_null || rows->builder->default_for_null)
            continue;
        if (!vector.nulls)
            vector.nulls = arena_zeroed(arena, uint8_t, row_count);
        vector.nulls[r] = 1;
    }
    return vector;
}

SqlRelation rows_finish(const Rows *rows) {
    Arena *arena = rows->builder->arena;
    Schema schema = {arena_array(arena, SchemaColumn, rows->count), rows->count};
    Batch batch = {rows->cell_count / rows->count, rows->count, arena_array(arena, Vector, rows->count)};
    for (size_t c = 0; c < rows->count; c++) {
        batch.columns[c] = column_of(rows, c, batch.row_count);
        schema.columns[c] = (SchemaColumn){rows->columns[c].name, batch.columns[c].type};
    }
    return (SqlRelation){plan_values(rows->builder, schema, batch), rows->columns, rows->count,
                         .in_order = true};
}
