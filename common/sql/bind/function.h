/* function.h: SQL's functions, operators and aggregates. Each is a row that gives SQL's types to a function
 * that the engine has already. */
#pragma once

#include "common/sql/bind/binder.h"

/* What an argument is converted to, where SQL's conversion differs from the engine's. */
typedef enum {
    WANT_NOTHING,
    WANT_ANY,
    WANT_NUMBER,
    WANT_STRING,
    WANT_TIME,
    WANT_BOOLEAN,
    WANT_LIST,   /* a string of any number of values, or an array */
    WANT_ARRAY,  /* the same */
    WANT_SYNTAX, /* left for `bind` to bind, and so are all the other arguments */
} Wanted;

enum { WANTED_ARGS = 4 };

/* The `args` of a row. */
#define TAKES(...)                                                                                           \
    { __VA_ARGS__ }

typedef struct SqlFunction SqlFunction;

typedef struct {
    Binder *binder;
    Builder *builder;
    const SqlScope *scope;
    const SqlFunction *function;
    const SqlNode *node;
    Typed *args;
    size_t count;
} SqlCall;

struct SqlFunction {
    const char *name;
    const char *target; /* the name below: by default, of a function in Druid's expression language */
    Wanted args[WANTED_ARGS];
    SqlType result;   /* SQL_NULL for whatever the target returns */
    uint8_t optional; /* so many of the last arguments may be left out */
    bool repeated;    /* the last may be repeated */
    bool bare;        /* written without parentheses, like PI */
    bool is_syntax;   /* an operator or a form with keywords, which nobody calls by this name */
    bool keeps_nulls; /* an aggregate whose result has the nulls of its argument */
    Typed (*bind)(const SqlCall *call); /* if the call is more than the target on the same arguments */
    /* Makes it an aggregate. *type starts as `result`. */
    AggregateCall (*aggregate)(const SqlCall *call, SqlType *type);
    WindowKind window; /* makes it a window function, unless it is WINDOW_AGGREGATE */
    /* For docs/functions.md, as in a DruidFunction. A row without a summary shares that of a function of the
     * expression language, `twin` or else `target`, and by default its arguments too. For syntax, `arguments`
     * is the whole form, without which the page leaves the row out. */
    const char *arguments, *summary, *twin;
};

/* Each of these tables ends with a zeroed row. */
extern const SqlFunction sql_operators[], sql_comparisons[], sql_number_functions[], sql_string_functions[],
    sql_time_functions[], sql_aggregates[], sql_grouping_functions[], sql_window_functions[],
    sql_array_functions[], sql_json_functions[], sql_sketch_functions[];
extern const SqlFunction *const sql_function_tables[]; /* all of them, and NULL */

/* By its name in upper case, or NULL. */
const SqlFunction *sql_function_find(const char *name);

/* How many arguments the row lists. */
size_t sql_function_arity(const SqlFunction *function);

/* Such as LPAD(s, n[, filler]), where the last `optional` of the `count` words may be left out. */
const char *call_usage(const char *name, const char *const *words, size_t count, size_t optional,
                       bool repeated, Arena *arena);

/* The same with the arguments' types, such as LPAD(string, number[, string]). */
const char *sql_function_usage(const SqlFunction *function, Arena *arena);

Typed bind_call(Binder *binder, const SqlScope *scope, const SqlNode *node);
AggregateCall bind_aggregate(Binder *binder, const SqlScope *scope, const SqlNode *node, SqlType *type);

/* Checks the number of arguments, and binds and converts them. False after a failure. */
bool call_prepare(Binder *binder, const SqlScope *scope, const SqlFunction *function, const SqlNode *node,
                  SqlCall *out);

Typed typed_as_wanted(Binder *binder, Typed value, Wanted wanted);

/* The arguments, with room for WANTED_ARGS at least. */
const Expr **call_exprs(const SqlCall *call);

/* `expr` with the row's result type. */
Typed call_result(const SqlCall *call, const Expr *expr);

/* Two usual values of `bind`: the target as a function of the expression language, or of the engine. */
Typed call_native(const SqlCall *call);
Typed call_engine(const SqlCall *call);

/* One of the engine's comparisons, such as "less", after SQL's conversions. */
const Expr *typed_compare(Binder *binder, const char *comparison, Typed a, Typed b);

/* `time` + `interval`. */
Typed time_add(Binder *binder, Typed time, Typed interval);
