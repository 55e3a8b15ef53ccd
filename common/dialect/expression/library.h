/* library.h: Druid's functions, each as a translation to the engine's. */
#pragma once

#include "common/dialect/expression.h"

typedef struct DruidFunction DruidFunction;

/* One call of a function, with an allowed number of arguments. */
typedef struct {
    Builder *builder;
    const DruidFunction *function;
    const Expr *const *args;
    size_t count;
} Use;

enum { MANY_ARGS = INT32_MAX };

struct DruidFunction {
    const char *name;
    size_t fewest_args, most_args;
    const char *target;                   /* the engine's function; by default, that of the same name */
    const Expr *(*build)(const Use *use); /* by default, a call of `target` */
    int variant;                          /* for `build` */
    /* For docs/functions.md: the arguments' names, as "x, places", and a line of Markdown on the result. An
     * operator has neither. */
    const char *arguments, *summary;
};

/* The variants of the functions that join arrays, or an array and a value. */
enum { AS_PAIR = 1, IN_FRONT = 2, AS_SET = 4 };

/* Each ends with a zeroed row. */
extern const DruidFunction druid_logic_functions[], druid_number_functions[], druid_string_functions[],
    druid_time_functions[], druid_array_functions[], druid_json_functions[], druid_sketch_functions[];

/* The functions that take a lambda, which build.c handles. Ends with a zeroed row too. */
extern const DruidFunction druid_lambda_functions[];

/* By its name in any case, or NULL. It does not find those that take a lambda. */
const DruidFunction *druid_function_find(const char *name);

/* `use` has no function yet. */
const Expr *library_call(Use use, const char *name);

/* The call, if it is of an array function on a typed array. Otherwise NULL, and the arguments are left in the
 * form that the function takes. */
const Expr *typed_array_call(Use *use);

#define BUILD(name) static const Expr *name(const Use *use)
#define CALL(...) expr_call_as_is(builder, __VA_ARGS__)

/* The argument, which must be a literal string, or `otherwise` if it is absent or null. */
const char *use_literal(const Use *use, size_t index, const char *otherwise);

/* The argument as an array, in which a null row has no values in either null mode. */
const Expr *use_array(const Use *use, size_t index);

const Expr *array_cast(Builder *builder, const Expr *array, ValueType type);

/* `values`, computed from those of `array`, with none in the rows in which that has none. */
const Expr *array_null_like(Builder *builder, const Expr *values, const Expr *array);
