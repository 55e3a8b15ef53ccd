/* plan.h: the one plan that SQL, native queries and ingestion all become.
 *
 * A plan is an immutable tree in a builder's arena, and may share its parts. Expressions name the columns of
 * a node's input by position. A front end builds the plain meaning of a query and leaves the rest to
 * plan_optimize and plan_distribute. */
#pragma once

#include "common/base/time/period.h"
#include "common/expr/aggregate.h"
#include "common/vector/nested/path.h"

typedef enum {
    PLAN_SCAN,
    PLAN_VALUES,
    PLAN_FILTER,
    PLAN_PROJECT,
    PLAN_AGGREGATE,
    PLAN_SORT,
    PLAN_LIMIT,
    PLAN_UNION,  /* the rows of each input in turn */
    PLAN_GATHER, /* the rows of its input, which the historicals run, in any order */
    PLAN_FACTS,  /* like a scan, but with a row for each column of each segment: see FactsColumn */
    PLAN_JOIN,
    PLAN_WINDOW,
    PLAN_UNNEST, /* a projection with a row for each value of its first expression, a list */
    PLAN_KIND_COUNT,
} PlanKind;

#define NO_LIMIT ((uint64_t)INT64_MAX)

enum { PLAN_DEPTH_LIMIT = 300, PLAN_SIZE_LIMIT = 20000, PLAN_COLUMN_LIMIT = 20000 };

typedef enum {
    READ_STORED,   /* the column of that name, cast if a segment has another type, and null if it has none */
    READ_BUCKET,   /* the start of the row's time bucket */
    READ_POSITION, /* a long that differs among the rows of one instant, and is the same on every replica */
    READ_PATH,     /* what the column of that name has at a path */
} ReadKind;

typedef struct {
    ReadKind kind;
    SchemaColumn column;
    Granularity granularity; /* for READ_BUCKET */
    Text path;               /* for READ_PATH, as is the next */
    PathView view;
} Read;

static inline bool read_is_of_column(const Read *read) {
    return read->kind == READ_STORED || read->kind == READ_PATH;
}

typedef struct {
    const char *datasource;
    Intervals intervals;
    const Read *reads; /* the node's columns, and after them those that only the filter needs */
    size_t read_count;
    const Expr *filter; /* NULL, or a condition on `reads` */
} ScanPlan;

/* A datasource whose name starts with this stands for files that a task reads. They offer only stored
 * columns. */
#define EXTERNAL_MARK '/'
static inline bool scan_is_external(const ScanPlan *scan) { return scan->datasource[0] == EXTERNAL_MARK; }

typedef enum {
    FACT_SEGMENT, /* its key */
    FACT_COLUMN,
    FACT_NULL_COUNT,
    FACT_RAW_BYTES,
    FACT_CARDINALITY, /* this and the next two are null unless the column has strings */
    FACT_MIN,
    FACT_MAX,
    FACT_ORIGIN, /* in the row of TIME_COLUMN: how the segment was ingested, as JSON */
    FACT_COUNT,
} FactsColumn;

typedef enum {
    PHASE_WHOLE,   /* rows -> keys, results */
    PHASE_PARTIAL, /* rows -> keys, and one column of bytes with all the states */
    PHASE_FINAL,   /* what PHASE_PARTIAL made -> keys, results. The arguments of `calls` are not evaluated */
} AggregatePhase;

/* Lets an aggregation drop the rows that do not matter to a top-N: see top.h. */
typedef struct {
    uint64_t top_count; /* 0 for an exact aggregation */
    size_t call;        /* the count or sum that is a group's weight. The last key must be the constant 0 */
    bool by_maximum;    /* instead, the only call is a maximum, and the keys are any */
} Shedding;

enum { LARGEST_SHEDDING_TOP = 2000 };

/* A multi-value key puts its row into the group of each value. Without keys there is exactly one group, even
 * without rows. A second input, if there is one, has keys whose groups exist even without rows. */
typedef struct {
    AggregatePhase phase;
    ExprList keys;
    const AggregateCall *calls;
    size_t call_count;
    Shedding shedding;
} AggregatePlan;

typedef struct {
    const Expr *expr;
    bool descending; /* null is the lowest value */
} SortKey;

/* Keeps the first `limit` rows among those that agree on the first `partition_count` keys. */
typedef struct {
    const SortKey *keys;
    size_t key_count, partition_count;
    uint64_t limit;
    bool is_arbitrary; /* no order was asked for, so any repeatable one will do: see paging.h */
} SortPlan;

typedef struct {
    uint64_t offset, count;
} LimitPlan;

/* The columns of the first five are those of the left input and then those of the right. */
typedef enum {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SINGLE, /* a left join in which a second match is an error */
    JOIN_SEMI,   /* the left rows whose mark would be true */
    JOIN_ANTI,   /* those whose mark would be false */
    JOIN_MARK,   /* the left rows, each with a column that tells whether it has a match */
    JOIN_KIND_COUNT,
} JoinKind;

/* Conditions are on the columns of the left input and then those of the right. join/join.h builds it. */
typedef struct {
    JoinKind kind;
    const Expr *condition;
    ExprList doubts;       /* a mark is null instead of false if one of these conditions has a match */
    ExprList outputs;      /* the columns that it yields, among those of its kind */
    bool right_is_settled; /* plan_settle_joins need not try to fetch that input again */
} JoinPlan;

typedef enum {
    WINDOW_AGGREGATE,
    WINDOW_NTH,  /* the value in one row of the frame */
    WINDOW_LAST, /* in its last row */
    WINDOW_ROW_NUMBER,
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    WINDOW_PERCENT_RANK,
    WINDOW_CUME_DIST,
    WINDOW_NTILE,
    WINDOW_KIND_COUNT,
} WindowKind;

/* Each bound is null for the partition's edge, and otherwise how far it lies after the row; both are
 * included. */
typedef struct {
    /* Distances are along the last key of the order and in its type, and 0 takes in the row's peers.
     * Otherwise they count rows. */
    bool by_value;
    Value start, end;
} WindowFrame;

typedef struct {
    WindowKind kind;
    /* It may be DISTINCT if frames start where the partition does. Other kinds have only a type and any
     * argument. */
    AggregateCall value;
    int64_t number; /* at least 1: which row, or how many tiles */
    WindowFrame frame;
} WindowCall;

/* Yields `passed` and then the results of `calls`, with the rows in any order. window.h builds it. */
typedef struct {
    ExprList passed;
    ExprList partition; /* neither these nor the order's keys have several values */
    const SortKey *order;
    size_t order_count;
    const WindowCall *calls;
    size_t call_count;
    uint64_t
        limit; /* if not 0, the calls only rank, and it may drop rows that have so many before their peers */
} WindowPlan;

typedef struct Plan {
    PlanKind kind;
    Schema schema; /* a computed column has the name "" */
    const struct Plan *const *inputs;
    size_t input_count;
    uint32_t depth, size;
    union {
        ScanPlan scan;
        Batch values; /* of any length */
        const Expr *condition;
        ExprList projections;
        AggregatePlan aggregate;
        SortPlan sort;
        LimitPlan limit;
        JoinPlan join;
        WindowPlan window;
        const void *placement; /* of a gather: whatever plan_distribute's caller said of its scan */
    };
    const char *lookup; /* if set, the values are all of that lookup, and none of them is null */
} Plan;

/* Like expressions, these keep their first failure in the builder. Arrays are kept, not copied. */
const Plan *plan_scan(Builder *builder, ScanPlan scan, size_t column_count);
const Plan *plan_facts(Builder *builder, const char *datasource, Intervals intervals);
const Plan *plan_values(Builder *builder, Schema schema, Batch rows);
const Plan *plan_nothing(Builder *builder, Schema schema); /* no rows */
const Plan *plan_filter(Builder *builder, const Plan *input, const Expr *condition);
const Plan *plan_project(Builder *builder, const Plan *input, ExprList projections);
const Plan *plan_sort(Builder *builder, const Plan *input, SortPlan sort);
const Plan *plan_limit(Builder *builder, const Plan *input, LimitPlan limit);
const Plan *plan_gather(Builder *builder, const Plan *fragment, const void *placement);

/* An empty list gives no row, and a single value, even null, gives one. */
const Plan *plan_unnest(Builder *builder, const Plan *input, ExprList projections);

/* The first `count` columns of `input`, and then each value of `list`, in the builder's null mode. */
const Plan *plan_unnest_after(Builder *builder, const Plan *input, size_t count, const Expr *list);

/* Casts each column to the type that holds it in all inputs, which must be equally wide. */
const Plan *plan_union(Builder *builder, const Plan *const *inputs, size_t input_count);

/* One node, exactly as given. `seeds` is the optional second input. No call may be DISTINCT. */
const Plan *plan_aggregate_node(Builder *builder, const Plan *input, const Plan *seeds,
                                AggregatePlan aggregate);

/* Yields the keys and then the results of `calls`, which may be DISTINCT, in the builder's null mode. */
const Plan *plan_aggregate(Builder *builder, const Plan *input, const Plan *seeds, ExprList keys,
                           const AggregateCall *calls, size_t call_count);

/* GROUPING SETS. Bit k of a set tells whether it has key k; a key that it lacks is null. Yields the keys, the
 * results and then the index of the set, one set after another. */
const Plan *plan_grouping_sets(Builder *builder, const Plan *input, ExprList keys, const uint64_t *sets,
                               size_t set_count, const AggregateCall *calls, size_t call_count);

/* All of a datasource, in the builder's null mode: the columns of `schema`, and then READ_POSITION. */
const Plan *plan_table(Builder *builder, const char *datasource, Schema schema, Intervals intervals);

/* For the constructors in other files: a node as given, and the schema of some computed columns. */
const Plan *plan_node(Builder *builder, Plan node, const Plan *const *inputs, size_t input_count);
Schema plan_schema_of(Builder *builder, ExprList columns);

/* A reference to one column of `plan`, or to the first `count`. The list can be added to. */
const Expr *plan_column(Builder *builder, const Plan *plan, size_t index);
ExprList plan_columns(Builder *builder, const Plan *plan, size_t count);

/* Whether `expr`, on the columns of `plan`, is a scan's READ_POSITION. */
bool plan_is_position(const Plan *plan, const Expr *expr);

/* The same node over other inputs, which have the columns of the old ones. */
const Plan *plan_with_inputs(Builder *builder, const Plan *plan, const Plan *const *inputs);

typedef const Expr *(*ExprMap)(Builder *builder, const Expr *expr, void *context);

/* A copy of the node in which each expression on its first input has been through `map`. Not for a join. */
Plan plan_map_exprs(Builder *builder, const Plan *plan, ExprMap map, void *context);
