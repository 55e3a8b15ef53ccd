/* relation.h: a plan whose columns go by name, as a native query sees its input and its result. */
#pragma once

#include "broker/query/query.h"
#include "common/dialect/spec.h"

typedef struct {
    const char *name;
    const Expr *expr; /* on the plan's columns; NULL for a virtual column that nothing has used yet */
    const Expr *rank; /* NULL, or what it is sorted by instead */
    const Field *virtual_spec;
    bool resolving;
    const char *aggregate; /* NULL, or the name of the function whose result it is */
} NamedColumn;

typedef struct {
    Builder *builder;
    const Plan *plan;
    NamedColumn *columns;
    size_t count;
    size_t resolving_count;
    GHashTable *places; /* by name, of the last such column, plus one; lives in the builder's arena */
    const Expr *time;   /* NULL, or what TIME_COLUMN means if no column has that name: a result's timestamp */
    const Expr *position; /* READ_POSITION, if the rows come straight from segments */
} Relation;

/* A later column hides an earlier one of the same name. */
void relation_add(Relation *relation, const char *name, const Expr *expr);

/* The same for a column of the result, whose name must be new. `spec` is where the user gave it. */
MUST_USE Status relation_add_output(Relation *relation, const char *name, const Expr *expr, const Field *spec,
                                    Error *error);

/* NULL if there is none. */
NamedColumn *relation_find(const Relation *relation, const char *name);

/* A column that is not there is null, as in Druid. */
const Expr *relation_column(Relation *relation, const char *name);
Scope relation_scope(Relation *relation);

/* Keeps the rows that pass the filter under `key` of `spec`, if it has one. */
MUST_USE Status relation_filter(Relation *relation, const Field *spec, const char *key, Error *error);

/* The column that the string `field` names, which must be there. */
MUST_USE Status relation_require(Relation *relation, const Field *field, const Expr **out, Error *error);

/* The same, for sorting by it. */
MUST_USE Status relation_require_rank(Relation *relation, const Field *field, const Expr **out, Error *error);

/* Adds the "virtualColumns" of `query`. They may refer to each other in any order. */
MUST_USE Status relation_add_virtual_columns(Relation *relation, const Field *query, Error *error);

/* One virtual column, which is not added. */
MUST_USE Status relation_read_virtual_column(Relation *relation, const Field *spec, NamedColumn *out,
                                             Error *error);

/* The plan with exactly the relation's columns, and then its time if it has one. */
const Plan *relation_plan(const Relation *relation);
