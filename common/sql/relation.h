/* relation.h: a plan whose columns have names and SQL types, and one way to make it: from constants. */
#pragma once

#include <jansson.h>

#include "common/plan/plan.h"
#include "common/sql/type.h"

typedef struct {
    const Plan *plan; /* it may have further columns after those below */
    const SqlColumn *columns;
    size_t count;
    const char *name; /* what may qualify its columns, or NULL */

    /* These make the pages of LIMIT and OFFSET fit together, whichever nodes and threads answer. */
    bool in_order;      /* the rows come in the same order every time */
    ExprList identity;  /* otherwise, if known: columns of the plan in which no two rows agree */
    bool has_ties;      /* rows may agree in those after all, which are then only a cheap start of an order */
    bool is_timeseries; /* its identity is one timestamp */
} SqlRelation;

static inline const char *relation_qualifier(const SqlRelation *relation, const SqlColumn *column) {
    return column->table ? column->table : relation->name;
}

/* `values` of each row, as `columns`. The identity goes along after them, and is pruned unless a LIMIT uses
 * it. */
SqlRelation relation_project(Builder *builder, const SqlRelation *rows, ExprList values,
                             const SqlColumn *columns);

/* Starts with its first three fields. */
typedef struct {
    Builder *builder;
    const SqlColumn *columns;
    size_t count;
    Value *cells;
    size_t cell_count;
} SqlRows;

/* Row by row. A text is not copied. */
void rows_add_cell(SqlRows *rows, Value value);

/* Adds one row. Those of its columns that `values` does not reach are null. */
void rows_add_values(SqlRows *rows, const Value *values, size_t count);
#define rows_add(rows, ...)                                                                                  \
    rows_add_values((rows), (Value[]){__VA_ARGS__}, sizeof((Value[]){__VA_ARGS__}) / sizeof(Value))

/* NULL for null. */
static inline Value cell_string(const char *string) {
    return string ? value_string(text_of(string)) : value_null(TYPE_STRING);
}

/* The compact text of `json`, whose reference it takes. */
Value cell_json(Arena *arena, json_t *json);

/* In the builder's null mode. */
SqlRelation rows_finish(const SqlRows *rows);
