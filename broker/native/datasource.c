#include "broker/native/datasource.h"

#include "broker/native/join.h"
#include "common/dialect/filter.h"
#include "common/dialect/nested.h"
#include "common/expr/mixed.h"
#include "common/expr/nested.h"
#include "common/plan/lookup.h"

Status table_name_from_json(const Field *spec, const char **out, Error *error) {
    if (json_is_object(spec->json))
        return field_required_string(spec, "name", out, error);
    return json_is_string(spec->json) ? field_as_string(spec, out, error)
                                      : field_mismatch(spec, "the name of a datasource", error);
}

static void name_columns(Relation *relation, const Plan *plan, Schema schema) {
    relation->plan = plan;
    for (size_t i = 0; i < schema.count; i++)
        relation_add(relation, schema.columns[i].name, plan_column(relation->builder, plan, i));
}

static Status read_tables(Native *native, Error *error) {
    static SchemaColumn time = {TIME_COLUMN, TYPE_LONG};
    Builder *builder = native->builder;
    /* The types are those of the segments that are asked about, so a later load cannot change them. */
    Selection selection;
    TRY(native_selection(native, &selection, error));
    Schema schema = selection.schema.count ? selection.schema : (Schema){&time, 1};
    const Plan **scans = arena_array(builder->arena, const Plan *, native->table_count);
    for (size_t i = 0; i < native->table_count; i++)
        scans[i] = plan_table(builder, native->tables[i], schema, native->intervals);
    name_columns(&native->input, plan_union(builder, scans, native->table_count), schema);
    native->input.position = plan_column(builder, native->input.plan, schema.count);
    return STATUS_OK;
}

static Status add_table(Native *native, const Field *spec, Error *error) {
    const char *name;
    TRY(table_name_from_json(spec, &name, error));
    arena_append(native->builder->arena, native->tables, native->table_count, name);
    return STATUS_OK;
}

static Status of_table(Native *native, const Field *spec, Error *error) {
    TRY(add_table(native, spec, error));
    return read_tables(native, error);
}

static Status of_union(Native *native, const Field *spec, Error *error) {
    Field list = field_child(spec, "dataSources");
    if (json_array_size(list.json) == 0)
        return field_mismatch(&list, "a list of at least one table", error);
    for (size_t i = 0; i < json_array_size(list.json); i++) {
        Field item = field_item(&list, i);
        TRY(add_table(native, &item, error));
    }
    return read_tables(native, error);
}

/* As in Druid, rows without a time are all at instant 0. */
static void restrict_to_intervals(Native *native) {
    Relation *input = &native->input;
    const Expr *time = relation_column(input, TIME_COLUMN);
    time = time->kind == EXPR_CONSTANT && time->type == TYPE_STRING
               ? expr_long(native->builder, 0)
               : expr_cast(native->builder, time, TYPE_LONG);
    native->stored_count = input->count;
    relation_add(input, TIME_COLUMN, time);
    if (native->intervals.count != 1 || !interval_covers(native->intervals.items[0], ETERNITY))
        input->plan = plan_filter(native->builder, input->plan,
                                  intervals_test(native->builder, time, native->intervals));
}

static Status of_query(Native *native, const Field *spec, Error *error) {
    Field query = field_child(spec, "query");
    Native *inner = arena_new(native->builder->arena, Native);
    TRY(native_translate(native->query, &query, inner, error));
    native->input.plan = inner->result.plan;
    if (inner->result.time)
        relation_add(&native->input, TIME_COLUMN, inner->result.time);
    for (size_t i = 0; i < inner->result.count; i++)
        relation_add(&native->input, inner->result.columns[i].name, inner->result.columns[i].expr);
    restrict_to_intervals(native);
    return STATUS_OK;
}

/* Without a declared type, a column has the one that holds all its values. */
static Status read_inline_column(Builder *builder, const Field *rows, size_t column, const char *name,
                                 const Field *declared, Vector *out, Error *error) {
    size_t count = json_array_size(rows->json);
    const Expr **cells = arena_array(builder->arena, const Expr *, count), *typical = NULL;
    for (size_t r = 0; r < count; r++) {
        Field row = field_item(rows, r), cell = field_item(&row, column);
        TRY(json_is_array(cell.json) || json_is_object(cell.json)
                ? nested_literal_from_json(builder, &cell, TYPE_JSON, &cells[r], error)
                : literal_from_json(builder, &cell, &cells[r], error));
        if (!expr_is_null(cells[r]) && (!typical || typical->type != cells[r]->type))
            typical = typical ? expr_null(builder, type_unify(typical->type, cells[r]->type)) : cells[r];
    }
    ValueType type = typical ? typical->type : TYPE_STRING;
    if (field_present(declared) &&
        !(json_is_string(declared->json) && type_parse(json_string_value(declared->json), &type)))
        return field_mismatch(declared, "a type such as LONG, DOUBLE, STRING or ARRAY<STRING>", error);
    *out = vector_new_nullable(builder->arena, type, count);
    for (size_t r = 0; r < count; r++) {
        if (!field_present(declared))
            cells[r] = expr_kept_exact(builder, cells[r], type, name, "Give its type in columnTypes.");
        vector_set(out, r, expr_cast(builder, cells[r], type)->value);
    }
    return STATUS_OK;
}

static Status of_inline(Native *native, const Field *spec, Error *error) {
    Builder *builder = native->builder;
    Field names = field_child(spec, "columnNames"), types = field_child(spec, "columnTypes"),
          rows = field_child(spec, "rows");
    Batch values;
    TRY(field_as_array(&names, &values.column_count, error));
    TRY(field_as_array(&rows, &values.row_count, error));
    for (size_t r = 0; r < values.row_count; r++) {
        Field row = field_item(&rows, r);
        if (!json_is_array(row.json) || json_array_size(row.json) != values.column_count)
            return field_mismatch(&row, "a list with one value for each of columnNames", error);
    }
    values.columns = arena_array(builder->arena, Vector, values.column_count);
    Schema schema = {arena_zeroed(builder->arena, SchemaColumn, values.column_count), values.column_count};
    for (size_t c = 0; c < schema.count; c++) {
        Field name = field_item(&names, c), type = field_item(&types, c);
        TRY(field_as_string(&name, &schema.columns[c].name, error));
        TRY(read_inline_column(builder, &rows, c, schema.columns[c].name, &type, &values.columns[c], error));
        schema.columns[c].type = values.columns[c].type;
    }
    name_columns(&native->input, plan_values(builder, schema, values), schema);
    restrict_to_intervals(native);
    return STATUS_OK;
}

static Status of_lookup(Native *native, const Field *spec, Error *error) {
    const char *name;
    const Plan *rows;
    TRY(field_required_string(spec, "lookup", &name, error));
    TRY(plan_lookup(native->builder, name, &rows, error));
    name_columns(&native->input, rows, rows->schema);
    restrict_to_intervals(native);
    return STATUS_OK;
}

/* The elements take the place of a column of their name. */
static Status of_unnest(Native *native, const Field *spec, Error *error) {
    Builder *builder = native->builder;
    Field base = field_child(spec, "base"), column = field_child(spec, "virtualColumn");
    TRY(datasource_read_from(native, &base, error));
    Relation *input = &native->input, rows = {builder};
    NamedColumn unnested;
    TRY(relation_read_virtual_column(input, &column, &unnested, error));
    ExprList projections = {0};
    expr_list_add(builder, &projections, expr_unnested(builder, unnested.expr));
    for (size_t i = 0; i < (native->table_count ? input->count : native->stored_count); i++) {
        if (g_str_equal(input->columns[i].name, unnested.name))
            continue;
        expr_list_add(builder, &projections, input->columns[i].expr);
        relation_add(&rows, input->columns[i].name, NULL);
    }
    if (input->position)
        expr_list_add(builder, &projections, input->position);
    rows.plan = plan_unnest(builder, input->plan, projections);
    for (size_t i = 0; i < rows.count; i++)
        rows.columns[i].expr = plan_column(builder, rows.plan, i + 1);
    rows.position = input->position ? plan_column(builder, rows.plan, projections.count - 1) : NULL;
    relation_add(&rows, unnested.name, expr_or_default(builder, plan_column(builder, rows.plan, 0)));
    *input = rows;
    native->table_count = 0;
    TRY(relation_filter(input, spec, "unnestFilter", error));
    restrict_to_intervals(native);
    return STATUS_OK;
}

static const struct {
    const char *name;
    Status (*read)(Native *native, const Field *spec, Error *error);
} datasources[] = {
    {"table", of_table},
    {"union", of_union},
    {"query", of_query},
    {"inline", of_inline},
    {"join", join_datasource_read},
    {"lookup", of_lookup},
    {"unnest", of_unnest},
};

Status datasource_read_from(Native *native, const Field *spec, Error *error) {
    size_t row = 0;
    if (json_is_object(spec->json))
        TRY(spec_choose(spec, "datasource", datasources, &row, error));
    return datasources[row].read(native, spec, error);
}

Status datasource_read(Native *native, Error *error) {
    Field spec = field_child(native->spec, "dataSource");
    return datasource_read_from(native, &spec, error);
}
