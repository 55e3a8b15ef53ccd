#include "common/sql/bind/function.h"

#include "common/dialect/expression.h"

const SqlFunction *const sql_function_tables[] = {
    sql_operators,       sql_comparisons,    sql_number_functions,   sql_string_functions,
    sql_time_functions,  sql_aggregates,     sql_grouping_functions, sql_window_functions,
    sql_array_functions, sql_json_functions, sql_sketch_functions,   NULL};

static void *index_functions(void *unused G_GNUC_UNUSED) {
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (const SqlFunction *const *table = sql_function_tables; *table; table++)
        for (const SqlFunction *row = *table; row->name; row++)
            g_hash_table_insert(index, (void *)row->name, (void *)row);
    return index;
}

const SqlFunction *sql_function_find(const char *name) {
    static GOnce once = G_ONCE_INIT;
    return g_hash_table_lookup(g_once(&once, index_functions, NULL), name);
}

size_t sql_function_arity(const SqlFunction *function) {
    size_t count = 0;
    while (count < WANTED_ARGS && function->args[count] != WANT_NOTHING)
        count++;
    return count;
}

const char *call_usage(const char *name, const char *const *words, size_t count, size_t optional,
                       bool repeated, Arena *arena) {
    const char *args = "";
    for (size_t i = 0; i < count; i++)
        args =
            arena_printf(arena, "%s%s%s%s", args, i + optional >= count ? "[" : "", i ? ", " : "", words[i]);
    return arena_printf(arena, "%s(%s%s%.*s)", name, args, repeated ? ", ..." : "", (int)optional, "]]]]");
}

const char *sql_function_usage(const SqlFunction *function, Arena *arena) {
    static const char *const words[] = {
        [WANT_ANY] = "value",      [WANT_NUMBER] = "number",   [WANT_STRING] = "string",
        [WANT_TIME] = "timestamp", [WANT_BOOLEAN] = "boolean", [WANT_LIST] = "strings",
        [WANT_ARRAY] = "array",    [WANT_SYNTAX] = "value"};
    size_t arity = sql_function_arity(function);
    const char *types[WANTED_ARGS];
    for (size_t i = 0; i < arity; i++)
        types[i] = words[function->args[i]];
    return call_usage(function->name, types, arity, function->optional, function->repeated, arena);
}

/* What other databases' names are here, where no likeness of spelling would tell. NULL for any other. */
static const char *function_in_place_of(const char *name) {
    static const char *const names[][2] = {
        {"MEDIAN", "APPROX_QUANTILE_DS"},
        {"PERCENTILE*", "APPROX_QUANTILE_DS"},
        {"QUANTILE*", "APPROX_QUANTILE_DS"},
        {"NOW", "CURRENT_TIMESTAMP"},
        {"IFNULL", "COALESCE"},
        {"TIME_BUCKET", "TIME_FLOOR"},
        {"DATE*DIFF", "TIMESTAMPDIFF"},
        {"DATE*ADD", "TIMESTAMPADD"},
        {"STRFTIME", "TIME_FORMAT"},
        {"DATE_FORMAT", "TIME_FORMAT"},
        {"TO_CHAR", "TIME_FORMAT"},
        {"STRPTIME", "TIME_PARSE"},
        {"TO_TIMESTAMP", "TIME_PARSE"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_pattern_match_simple(names[i][0], name))
            return names[i][1];
    return NULL;
}

static Typed reject_function(Binder *binder, const char *name) {
    /* Besides what the expression language lacks. */
    static const char *const lacking[] = {"APPROX_QUANTILE_FIXED_BUCKETS", "TDIGEST_*", "SPECTATOR_*"};
    bool is_lacking = expression_refuses(binder->builder, name);
    for (size_t i = 0; i < G_N_ELEMENTS(lacking); i++)
        is_lacking |= g_pattern_match_simple(lacking[i], name);
    if (is_lacking)
        return binder_reject(binder, STATUS_UNSUPPORTED, NULL, "the function %.100s is not supported", name);
    if (g_str_equal(name, "ROW"))
        return binder_reject(binder, STATUS_INVALID, NULL, "expected one value, but found a row of values");
    Suggestion suggestion = {.typed = name, .best = function_in_place_of(name)};
    for (const SqlFunction *const *table = sql_function_tables; *table; table++)
        for (const SqlFunction *row = *table; row->name; row++)
            if (!row->is_syntax)
                suggestion_offer(&suggestion, row->name);
    return binder_reject_name(binder, "function", &suggestion);
}

Typed typed_as_wanted(Binder *binder, Typed value, Wanted wanted) {
    bool is_time = sql_is_time(value.type);
    if (wanted == WANT_TIME && !is_time && value.type != SQL_NULL)
        return typed_cast(binder, value, SQL_TIMESTAMP);
    if ((wanted == WANT_STRING || wanted == WANT_LIST) && is_time)
        return typed_cast(binder, value, SQL_VARCHAR);
    bool is_misplaced = sql_is_array(value.type) && wanted != WANT_LIST && wanted != WANT_ARRAY;
    if (wanted == WANT_ANY ||
        !(is_misplaced || sql_is_interval(value.type) || (is_time && wanted != WANT_TIME)))
        return value;
    return binder_reject(binder, STATUS_INVALID,
                         is_time ? "Use an INTERVAL, TIMESTAMPDIFF or TIMESTAMP_TO_MILLIS." : NULL,
                         "expected a %s, but found a value of type %s",
                         wanted == WANT_NUMBER    ? "number"
                         : wanted == WANT_BOOLEAN ? "condition"
                                                  : "string",
                         sql_type_describe(value.type));
}

static Typed bind_argument(Binder *binder, const SqlScope *scope, const SqlNode *node, Wanted wanted) {
    Typed value = typed_as_wanted(binder, bind_expression(binder, scope, node), wanted);
    binder_locate(binder, node->position);
    return value;
}

bool call_prepare(Binder *binder, const SqlScope *scope, const SqlFunction *function, const SqlNode *node,
                  SqlCall *out) {
    size_t count = node->args.count, arity = sql_function_arity(function);
    *out = (SqlCall){binder, binder->builder, scope, function, node, arena_array(binder->arena, Typed, count),
                     count};
    if (count + function->optional < arity || (count > arity && !function->repeated))
        binder_reject(binder, STATUS_INVALID,
                      arena_printf(binder->arena, "Write %s.", sql_function_usage(function, binder->arena)),
                      "%s cannot take %zu argument%s", function->name, count, count == 1 ? "" : "s");
    if (!function->aggregate && (node->distinct || node->filter))
        binder_reject(binder, STATUS_INVALID, NULL, "%s is not an aggregate, so it cannot take %s",
                      function->name, node->distinct ? "DISTINCT" : "FILTER");
    for (size_t i = 0; i < count && function->args[0] != WANT_SYNTAX && !binder_failed(binder); i++)
        out->args[i] = bind_argument(binder, scope, node->args.items[i], function->args[MIN(i, arity - 1)]);
    return !binder_failed(binder);
}

const Expr **call_exprs(const SqlCall *call) {
    const Expr **exprs = arena_array(call->builder->arena, const Expr *, MAX(call->count, WANTED_ARGS));
    for (size_t i = 0; i < call->count; i++)
        exprs[i] = call->args[i].expr;
    return exprs;
}

Typed call_result(const SqlCall *call, const Expr *expr) {
    SqlType type = call->function->result;
    if (type == SQL_NULL)
        return (Typed){expr, sql_type_of_runtime(expr->type)};
    return (Typed){expr_cast(call->builder, expr, sql_types[type].runtime), type};
}

Typed call_native(const SqlCall *call) {
    return call_result(
        call, expression_apply(call->builder, call->function->target, call_exprs(call), call->count));
}

Typed call_engine(const SqlCall *call) {
    return call_result(call,
                       expr_apply(call->builder, call->function->target, call_exprs(call), call->count));
}

Typed bind_call(Binder *binder, const SqlScope *scope, const SqlNode *node) {
    const SqlFunction *function = sql_function_find(node->name);
    if (!function)
        return reject_function(binder, node->name);
    if (function->window)
        return binder_reject(binder, STATUS_INVALID, NULL, "the window function %s needs OVER", node->name);
    SqlCall call;
    if (function->aggregate || !call_prepare(binder, scope, function, node, &call))
        return binder_reject(binder, STATUS_INVALID, NULL, "the aggregate %s cannot be used in %s",
                             node->name, scope->clause);
    return (function->bind ? function->bind : call_native)(&call);
}
