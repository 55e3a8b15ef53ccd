/* nested.c: the functions of arrays, multi-value strings and JSON. */
#include "common/expr/nested.h"

#include "common/dialect/expression.h"
#include "common/sql/bind/function.h"

static const Expr *apply(const SqlCall *call, const Expr *const *args) {
    return expression_apply(call->builder, call->function->target, args, call->count);
}

static Typed array_of(const SqlCall *call) {
    SqlType element = SQL_NULL;
    for (size_t i = 0; i < call->count; i++)
        element = binder_unify(call->binder, element, call->args[i].type);
    const Expr **items = call_exprs(call);
    bool has_list = false;
    for (size_t i = 0; i < call->count; i++) {
        if (call->args[i].type != SQL_NULL)
            items[i] = typed_cast(call->binder, call->args[i], element).expr;
        has_list |= items[i]->list_source != NULL;
    }
    SqlType type = sql_array_of(element);
    if (has_list && type != SQL_VARCHAR_ARRAY)
        return binder_reject(call->binder, STATUS_INVALID, "Use MV_TO_ARRAY.",
                             "a multi-value row can only be put in an array of strings");
    if (has_list)
        return (Typed){expr_array_of_values(call->builder, items, call->count), type};
    return (Typed){expr_array_of(call->builder, items, call->count, sql_types[type].runtime), type};
}

/* The argument whose type the result has. */
static size_t subject_of(const SqlCall *call) { return call->function->args[0] != WANT_ARRAY; }

/* Booleans and times are longs to the engine. */
static Typed like_subject(const SqlCall *call, const Expr *result) {
    SqlType type = call->args[subject_of(call)].type;
    type = type_is_array(result->type) ? type : sql_element_of(type);
    return (Typed){result, sql_types[type].runtime == result->type && type != SQL_NULL
                               ? type
                               : sql_type_of_runtime(result->type)};
}

static Typed of_array(const SqlCall *call) {
    const Expr **args = call_exprs(call);
    args[subject_of(call)] = expr_as_array(call->builder, args[subject_of(call)]);
    return like_subject(call, apply(call, args));
}

static Typed as_array(const SqlCall *call) {
    const Expr *values = call->function->target ? apply(call, call_exprs(call)) : call->args[0].expr;
    return call_result(call, expr_as_array(call->builder, values));
}

static Typed as_multi_value(const SqlCall *call) {
    const Expr *result = apply(call, call_exprs(call));
    return call_result(
        call, type_is_array(result->type) ? expression_call(call->builder, "array_to_mv", result) : result);
}

static Typed json_value(const SqlCall *call) {
    return typed_cast(call->binder, (Typed){apply(call, call_exprs(call)), SQL_JSON},
                      call->node->type ? call->node->type : SQL_VARCHAR);
}

/* DISTINCT drops equal arrays, and the engine's aggregate then equal elements. */
static AggregateCall collect(const SqlCall *call, SqlType *type) {
    Builder *builder = call->builder;
    Typed value = call->args[0];
    bool is_concat = call->function->args[0] == WANT_ARRAY;
    const Expr *one = value.expr->list_source && !is_concat
                          ? expr_call_as_is(builder, "list_as_text", value.expr)
                          : value.expr;
    const Expr *args[] = {
        is_concat ? expr_as_array(builder, one) : expr_array_of(builder, &one, 1, type_array_of(one->type)),
        expr_long(builder, call->node->distinct), call->count > 1 ? call->args[1].expr : NULL};
    *type = is_concat && sql_is_array(value.type) ? value.type : sql_array_of(value.type);
    return aggregate_call_as_is(builder, "array_concat_agg", args, call->count + 1, call->function->name);
}

#define ANY WANT_ANY
#define ARRAY WANT_ARRAY
#define NUMBER WANT_NUMBER
#define STRING WANT_STRING
#define LIST WANT_LIST

const SqlFunction sql_array_functions[] = {
    {"ARRAY", NULL, TAKES(ANY), .optional = 1, .repeated = true, .is_syntax = true, .bind = array_of,
     .arguments = "ARRAY[x, ...]", .twin = "array"},
    {"ARRAY_APPEND", "array_append", TAKES(ARRAY, ANY), .bind = of_array},
    {"ARRAY_CONCAT", "array_concat", TAKES(ARRAY, ARRAY), .bind = of_array},
    {"ARRAY_CONTAINS", "array_contains", TAKES(ARRAY, ANY), SQL_BOOLEAN},
    {"ARRAY_LENGTH", "array_length", TAKES(ARRAY), SQL_INTEGER},
    {"ARRAY_OFFSET", "array_offset", TAKES(ARRAY, NUMBER), .bind = of_array},
    {"ARRAY_OFFSET_OF", "array_offset_of", TAKES(ARRAY, ANY), SQL_INTEGER},
    {"ARRAY_ORDINAL", "array_ordinal", TAKES(ARRAY, NUMBER), .bind = of_array},
    {"ARRAY_ORDINAL_OF", "array_ordinal_of", TAKES(ARRAY, ANY), SQL_INTEGER},
    {"ARRAY_OVERLAP", "array_overlap", TAKES(ARRAY, ARRAY), SQL_BOOLEAN},
    {"ARRAY_PREPEND", "array_prepend", TAKES(ANY, ARRAY), .bind = of_array},
    {"ARRAY_SLICE", "array_slice", TAKES(ARRAY, NUMBER, NUMBER), .optional = 1, .bind = of_array},
    {"ARRAY_TO_MV", "array_to_mv", TAKES(ARRAY), SQL_VARCHAR},
    {"ARRAY_TO_STRING", "array_to_string", TAKES(ARRAY, STRING), SQL_VARCHAR},
    {"STRING_TO_ARRAY", "string_to_array", TAKES(STRING, STRING), SQL_VARCHAR_ARRAY, .bind = as_array},
    {"ARRAY_AGG", "array_concat_agg", TAKES(ANY, NUMBER), .optional = 1, .aggregate = collect,
     .keeps_nulls = true, .arguments = "x, bytes",
     .summary = "A group's values, nulls too. In no promised order, or with `DISTINCT` ascending. An array "
                "larger than `bytes`, by default 1,024, is an error"},
    {"ARRAY_CONCAT_AGG", "array_concat_agg", TAKES(ARRAY, NUMBER), .optional = 1, .aggregate = collect,
     .keeps_nulls = true, .arguments = "a, bytes",
     .summary = "The same for the elements of a group's arrays"},

    {"MV_APPEND", "array_append", TAKES(LIST, ANY), SQL_VARCHAR, .bind = as_multi_value},
    {"MV_CONCAT", "array_concat", TAKES(LIST, LIST), SQL_VARCHAR, .bind = as_multi_value},
    {"MV_CONTAINS", "mv_contains", TAKES(LIST, LIST), SQL_BOOLEAN},
    {"MV_FILTER_NONE", "mv_filter_none", TAKES(LIST, LIST), SQL_VARCHAR},
    {"MV_FILTER_ONLY", "mv_filter_only", TAKES(LIST, LIST), SQL_VARCHAR},
    {"MV_FILTER_PREFIX", "mv_filter_prefix", TAKES(LIST, STRING), SQL_VARCHAR},
    {"MV_FILTER_REGEX", "mv_filter_regex", TAKES(LIST, STRING), SQL_VARCHAR},
    {"MV_LENGTH", "array_length", TAKES(LIST), SQL_INTEGER},
    {"MV_OFFSET", "array_offset", TAKES(LIST, NUMBER), SQL_VARCHAR},
    {"MV_OFFSET_OF", "array_offset_of", TAKES(LIST, STRING), SQL_INTEGER},
    {"MV_ORDINAL", "array_ordinal", TAKES(LIST, NUMBER), SQL_VARCHAR},
    {"MV_ORDINAL_OF", "array_ordinal_of", TAKES(LIST, STRING), SQL_INTEGER},
    {"MV_OVERLAP", "mv_overlap", TAKES(LIST, LIST), SQL_BOOLEAN},
    {"MV_PREPEND", "array_prepend", TAKES(ANY, LIST), SQL_VARCHAR, .bind = as_multi_value},
    {"MV_SLICE", "array_slice", TAKES(LIST, NUMBER, NUMBER), SQL_VARCHAR, .optional = 1,
     .bind = as_multi_value},
    {"MV_TO_ARRAY", NULL, TAKES(LIST), SQL_VARCHAR_ARRAY, .bind = as_array, .twin = "mv_to_array"},
    {"MV_TO_STRING", "array_to_string", TAKES(LIST, STRING), SQL_VARCHAR},
    {"STRING_TO_MV", "string_to_array", TAKES(STRING, STRING), SQL_VARCHAR},
    {0},
};

const SqlFunction sql_json_functions[] = {
    {"JSON_KEYS", "json_keys", TAKES(ANY, STRING)},
    {"JSON_MERGE", "json_merge", TAKES(ANY, ANY), SQL_JSON, .repeated = true},
    {"JSON_OBJECT", "json_object", TAKES(ANY, ANY), SQL_JSON, .optional = 2, .repeated = true,
     .arguments = "KEY k VALUE v, ..."},
    {"JSON_PATHS", "json_paths", TAKES(ANY)},
    {"JSON_QUERY", "json_query", TAKES(ANY, STRING)},
    {"JSON_QUERY_ARRAY", "json_query_array", TAKES(ANY, STRING)},
    {"JSON_VALUE", "json_query", TAKES(ANY, STRING), .bind = json_value, .twin = "json_value",
     .arguments = "j, path[ RETURNING type]"},
    {"PARSE_JSON", "parse_json", TAKES(ANY), SQL_JSON},
    {"TO_JSON_STRING", "to_json_string", TAKES(ANY), SQL_VARCHAR},
    {"TRY_PARSE_JSON", "try_parse_json", TAKES(ANY), SQL_JSON},
    {0},
};
