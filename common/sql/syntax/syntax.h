/* syntax.h: a SQL statement as a tree. It knows no tables and no functions.
 *
 * Operators and special forms are calls like any other, so that one table gives all of them their meaning:
 *
 *   a NOT BETWEEN b AND c            NOT(BETWEEN(a, b, c))
 *   EXTRACT(HOUR FROM t)             TIME_EXTRACT(t, 'HOUR')
 *   TIMESTAMP '2024-03-01 00:00:00'  a cast of the string
 *   (query) ORDER BY a               SELECT * FROM (query) ORDER BY a
 */
#pragma once

#include "common/base/names.h"
#include "common/base/status.h"
#include "common/sql/type.h"

enum { SQL_NESTING_LIMIT = 400, SQL_TOKEN_LIMIT = 2000000 };

/* An offset into the statement's text. */
typedef uint32_t Position;

/* Adds the line and column to an error that is already set. */
void position_locate(Text source, Position position, Error *error);

typedef enum { NODE_LITERAL, NODE_NAME, NODE_STAR, NODE_CALL, NODE_CAST, NODE_SUBQUERY } NodeKind;

typedef struct SqlNode SqlNode;
typedef struct SqlWindow SqlWindow;
typedef struct Table Table;

typedef struct {
    const SqlNode **items;
    size_t count;
} SqlNodes;

/* An expression. */
struct SqlNode {
    NodeKind kind;
    SqlType type; /* of a literal, or the target of a cast or of RETURNING */
    Position position;
    uint32_t depth;
    uint64_t hash; /* the same for equal nodes */
    Value value;   /* of a literal */

    const char *name;  /* of a column as written, or of a call in upper case */
    const char *table; /* what qualifies a name or a star, or NULL */
    bool quoted;
    uint32_t ordinal; /* from 1 in a name that stands for one column of a star, and otherwise 0 */

    SqlNodes args;
    bool distinct;
    const SqlNode *filter;
    const SqlWindow *over;
    /* Of a subquery. Its name is EXISTS, SCALAR, or the engine's comparison that must hold between its one
     * argument and some row. */
    const Table *query;
};

/* Copies `node` into the arena, and works out its depth and hash. */
const SqlNode *sql_node_new(Arena *arena, SqlNode node);

/* Whether both are written alike, apart from case, layout and a qualifier that one of them leaves out.
 * A window or a subquery is only like itself. */
bool sql_node_equal(const SqlNode *a, const SqlNode *b);

static inline bool sql_node_is_call(const SqlNode *node, const char *name) {
    return node->kind == NODE_CALL && strcmp(node->name, name) == 0;
}

static inline void sql_nodes_add(Arena *arena, SqlNodes *nodes, const SqlNode *node) {
    arena_append(arena, nodes->items, nodes->count, node);
}

typedef struct {
    const SqlNode *value;
    const char *alias; /* or NULL */
} SelectItem;

typedef struct {
    const SqlNode *value;
    bool descending, nulls_last;
} OrderItem;

/* In the order in which they lie. */
typedef enum { BOUND_FIRST, BOUND_PRECEDING, BOUND_CURRENT, BOUND_FOLLOWING, BOUND_LAST } BoundKind;

typedef struct {
    BoundKind kind;
    const SqlNode *distance; /* of PRECEDING and FOLLOWING */
} Bound;

struct SqlWindow {
    Position position;
    const char *name, *base; /* its own in WINDOW, and that of the one it adds to; either may be NULL */
    SqlNodes keys;           /* those of PARTITION BY, and then those of `order` */
    size_t partition_count;
    OrderItem *order;
    size_t order_count;
    bool has_frame, counts_rows;
    Bound start, end;
};
typedef struct Table Table;
typedef struct TableFunction TableFunction; /* these two are in change.h */
typedef struct Change Change;

typedef struct {
    bool distinct;
    SelectItem *items;
    size_t item_count;
    const Table *from; /* NULL if absent, as are the nodes below */
    const SqlNode *where, *having, *limit, *offset;
    /* An expression, or a call of ROW, ROLLUP, CUBE or GROUPING SETS on more of these. */
    const SqlNode *group_by;
    OrderItem *order;
    size_t order_count;
    const SqlWindow **windows;
    size_t window_count;
} Select;

typedef enum {
    TABLE_NAMED,
    TABLE_SELECT,
    TABLE_VALUES,
    TABLE_UNION,
    TABLE_WITH,
    TABLE_ALIAS,
    TABLE_JOIN,
    TABLE_UNNEST,
    TABLE_FUNCTION,
} TableKind;

/* Anything that yields rows. */
struct Table {
    TableKind kind;
    Position position;
    const char *schema, *name; /* of a named table, whose schema may be NULL; `name` also of an alias */
    Names columns;             /* that an alias gives, or that a join is USING */
    const Select *select;
    TableFunction *function;
    SqlNodes rows; /* each a call of ROW; of UNNEST, its array */
    /* An alias has one, a join two, and a union two or more. WITH has its definitions, as aliases, and then
     * its query. */
    const Table **inputs;
    size_t input_count;
    bool by_name; /* a union that matches columns so, as TABLE(APPEND(...)) does */
    /* A comma and CROSS JOIN set none of these. */
    struct {
        bool keeps_left, keeps_right, natural;
        const SqlNode *on;
    } join;
};

typedef enum { STATEMENT_QUERY, STATEMENT_EXPLAIN, STATEMENT_EXPLAIN_ANALYZE } StatementKind;

typedef struct {
    StatementKind kind;
    const Table *query; /* NULL in a statement that only defines a table */
    Change *change;     /* NULL in a query */
} Statement;

/* Skips any SET statements, and puts `parameters` in the places of the question marks. The tree points into
 * `source`, which is UTF-8. */
MUST_USE Status statement_parse(Text source, SqlNodes parameters, Arena *arena, Statement *out, Error *error);

/* Reads only the `SET name = literal;` statements at the start, each as a literal with an alias. */
MUST_USE Status settings_parse(Text source, Arena *arena, SelectItem **out, size_t *count, Error *error);
