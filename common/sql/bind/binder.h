/* binder.h: what the parts of the binder share.
 *
 * As with the builder, the first failure is kept and harmless values are returned, so there is one check at
 * the end. The innermost node that sees a failure adds its line and column. */
#pragma once

#include "common/base/text/suggest.h"
#include "common/plan/join/subquery.h"
#include "common/sql/bind/bind.h"

typedef struct Correlation Correlation;

typedef struct {
    Builder *builder;
    Arena *arena;
    Execution *execution;
    Session session;
    TableOpener tables;
    GHashTable *definitions; /* the SqlRelation of each WITH name in sight */
    bool located;            /* whether the failure has its place, or needs none */
    bool may_be_paged;       /* whether a LIMIT further out may rely on the order of what is being bound */
    size_t step_count;
    Correlation *correlation; /* the innermost subquery in an expression that is being bound, or NULL */
    int64_t parameter_count;
} Binder;

typedef struct {
    const Expr *expr;
    SqlType type;
} Typed;

static inline bool binder_failed(const Binder *binder) { return binder->builder->error.status != STATUS_OK; }

/* `hint` may be NULL. Returns a null to go on with. */
Typed binder_reject(Binder *binder, Status status, const char *hint, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* "WHAT "NAME" not found", with the nearest name as a hint. */
Typed binder_reject_name(Binder *binder, const char *what, const Suggestion *suggestion);

void binder_locate(Binder *binder, Position position);

/* Called for each node. False after a failure, which may be that the query is out of time or memory: a short
 * text can ask for much, as each SELECT * repeats a table's columns. */
bool binder_goes_on(Binder *binder);

/* Hash tables that last as long as the arena: one with strings as keys, and one with nodes. */
GHashTable *binder_name_table(Binder *binder);
GHashTable *binder_node_table(Binder *binder);

/* ---- Expressions ---- */

/* One column of a SELECT's result. */
typedef struct {
    const SqlNode *node;
    const char *name;
    Typed value;
    bool ambiguous; /* another has the same name, and another meaning */
} Output;

typedef struct Grouping Grouping;

/* Each subquery in an expression adds a column to *plan, which holds the rows that the expression is about.
 */
typedef struct {
    const Plan **plan;
    Subquery *items;
    size_t count;
} Subqueries;

/* What the names in an expression can refer to. */
typedef struct {
    const char *clause; /* for errors: "WHERE" */
    const SqlRelation *input;
    GHashTable *columns; /* of `input`, by name */
    /* Once rows have been grouped, only these are left: a Typed for each node that is a key or an aggregate.
     */
    GHashTable *grouped;
    bool distinct;        /* they were grouped by SELECT DISTINCT */
    const Grouping *sets; /* what GROUPING() reports on */
    GHashTable *outputs;  /* by name, where they hide the input's columns */
    bool in_aggregate;
    Subqueries *subqueries; /* NULL where there can be none */
    GHashTable *windowed;   /* once windows have been computed: a Typed for each call with OVER */
} SqlScope;

SqlScope scope_of(Binder *binder, const SqlRelation *input, const char *clause);

/* The input column that a name refers to. NULL after a failure. */
const SqlColumn *scope_resolve(Binder *binder, const SqlScope *scope, const SqlNode *name);

/* Whether a name is one for this scope to resolve or reject, and not for an outer query. */
bool scope_has(const SqlScope *scope, const SqlNode *name);

/* `node` with each name tied to its column, so that it equals no node that means another. */
const SqlNode *scope_pin(Binder *binder, const SqlScope *scope, const SqlNode *node);

/* In a table whose keys have been pinned. */
void *scope_look_up(Binder *binder, const SqlScope *scope, GHashTable *table, const SqlNode *node);

/* The result column that `node` names, if it is a bare name and the scope sees one. */
const Output *scope_output(Binder *binder, const SqlScope *scope, const SqlNode *node);

Typed bind_expression(Binder *binder, const SqlScope *scope, const SqlNode *node);
const Expr *bind_condition(Binder *binder, const SqlScope *scope, const SqlNode *node);

Typed bind_subquery(Binder *binder, const SqlScope *scope, const SqlNode *node);

/* False unless a query around the subquery that is being bound has the name. */
bool bind_outer_name(Binder *binder, const SqlNode *name, Typed *out);

/* Whether `expr` reads the columns of an outer query, and no others. */
bool is_of_outer_row(const Binder *binder, const Expr *expr);

/* An expression that reads no column, and its value. */
Typed bind_constant(Binder *binder, const SqlNode *node, const char *clause);
Value constant_value(Binder *binder, const Expr *constant);

/* CAST(value AS type). */
Typed typed_cast(Binder *binder, Typed value, SqlType type);

/* The type that holds both, or a failure. */
SqlType binder_unify(Binder *binder, SqlType a, SqlType b);

/* The query's time zone, as a function's argument. */
const Expr *binder_zone(Binder *binder);

/* ---- Tables ---- */

/* After a failure, a relation may have no plan. */
SqlRelation bind_table(Binder *binder, const Table *table);
/* If its reader may take pages of it, any ORDER BY within leaves no ties. */
SqlRelation bind_inner_table(Binder *binder, const Table *table, bool may_be_paged);
bool join_unnests(const Table *join);
SqlRelation bind_unnest(Binder *binder, const Table *table); /* alone, or such a join */
SqlRelation bind_select(Binder *binder, const Select *select);
SqlRelation bind_join(Binder *binder, const Table *table);

/* Names the first columns of `plan`: those of `left` and then those of `right`, each under its own table. */
SqlRelation relation_beside(Binder *binder, const Plan *plan, const SqlRelation *left,
                            const SqlRelation *right);

/* If `select` aggregates, groups the rows of *rows, and updates it and the scope. */
void bind_grouping(Binder *binder, const Select *select, const Output *outputs, size_t output_count,
                   SqlScope *scope, SqlRelation *rows);

/* The same if it has window functions. */
void bind_windows(Binder *binder, const Select *select, SqlScope *scope, SqlRelation *rows);
bool node_has_window(const SqlNode *node);

/* The same for SELECT DISTINCT, whose outputs are bound, and are bound anew. */
void bind_distinct(Binder *binder, Output *outputs, size_t output_count, SqlScope *scope, SqlRelation *rows);

/* The output that `node` stands for in GROUP BY or ORDER BY if it is a number; otherwise NULL. */
const Output *output_at(Binder *binder, const SqlNode *node, const Output *outputs, size_t output_count);
