/* aggregates.c: SQL's aggregate functions. */
#include "common/dialect/expression.h"
#include "common/expr/sketch/calls.h"
#include "common/sql/bind/function.h"

static AggregateCall apply(const SqlCall *call, const char *name, const Expr *const *args, size_t count) {
    return aggregate_call(call->builder, name, args, count, call->function->name);
}

static AggregateCall plain(const SqlCall *call, SqlType *type G_GNUC_UNUSED) {
    return apply(call, call->function->target, call_exprs(call), call->count);
}

/* The engine would fail only when it met a row with several values. */
static AggregateCall of_single_values(const SqlCall *call, const char *name) {
    if (call->args[0].expr->list_source && !call->node->distinct)
        binder_reject(call->binder, STATUS_UNSUPPORTED, "Group by it in a subquery, or use MV_TO_STRING.",
                      "%s of a multi-value string is not supported", call->function->name);
    return apply(call, name, call_exprs(call), call->count);
}

static AggregateCall of_each_row(const SqlCall *call, SqlType *type G_GNUC_UNUSED) {
    return of_single_values(call, call->function->target);
}

/* A multi-value row counts once if it has a value, and with DISTINCT each of its values counts. */
static AggregateCall count(const SqlCall *call, SqlType *type) {
    if (call->count == 1 && call->node->distinct && call->args[0].type == SQL_OTHER)
        return aggregate_sketch_count(call->builder, call->args[0].expr, (SketchForm){0},
                                      call->function->name);
    const Expr *value = call->count == 1 && !call->node->distinct ? call->args[0].expr : NULL;
    if (value && value->kind == EXPR_CONSTANT && !value->value.is_null && value->type == TYPE_LONG)
        return apply(call, "count", NULL, 0);
    if (!value || !value->list_source)
        return plain(call, type);
    Builder *builder = call->builder;
    AggregateCall rows = apply(call, "count", NULL, 0);
    aggregate_restrict(builder, &rows, expr_call(builder, "not", expr_call(builder, "is_null", value)));
    return rows;
}

static AggregateCall extreme(const SqlCall *call, SqlType *type) {
    *type = call->args[0].type;
    const char *name = call->function->target;
    if (type_is_text(call->args[0].expr->type))
        name = arena_printf(call->builder->arena, "%s_string", name);
    return of_single_values(call, name);
}

/* The limit in bytes that these take only makes Druid cut strings short, and is not needed. */
static AggregateCall pick(const SqlCall *call, const Expr *value, const Expr *time, SqlType *type) {
    *type = call->args[0].type;
    if (value->list_source && value->type == TYPE_STRING)
        value = expr_call_as_is(call->builder, "list_as_plain_text", value);
    return apply(call, call->function->target, (const Expr *[]){value, time}, time ? 2 : 1);
}

static AggregateCall pick_by(const SqlCall *call, SqlType *type) {
    return pick(call, call->args[0].expr, call->args[1].expr, type);
}

static const Expr *time_column(const SqlCall *call, const char *name) {
    if (!g_hash_table_contains(call->scope->columns, name))
        return NULL;
    SqlNode column = {NODE_NAME, .position = call->node->position, .name = name};
    return typed_as_wanted(call->binder, bind_expression(call->binder, call->scope, &column), WANT_TIME).expr;
}

static AggregateCall pick_by_time(const SqlCall *call, SqlType *type) {
    Arena *arena = call->builder->arena;
    const char *name = call->function->name;
    const Expr *time = time_column(call, TIME_COLUMN);
    if (!time)
        time = binder_reject(call->binder, STATUS_INVALID, arena_printf(arena, "Use %s_BY.", name),
                             "%s needs a column called " TIME_COLUMN, name)
                   .expr;
    const SqlNode *value = call->node->args.items[0];
    const Expr *picked_at = value->kind == NODE_NAME
                                ? time_column(call, arena_printf(arena, PICK_TIME_PREFIX "%s", value->name))
                                : NULL;
    return pick(call, call->args[0].expr,
                picked_at ? expr_call(call->builder, "coalesce", picked_at, time) : time, type);
}

static AggregateCall pick_any(const SqlCall *call, SqlType *type) {
    const Expr *value = call->args[0].expr, *whole_row = call->count > 2 ? call->args[2].expr : NULL;
    if (whole_row && (whole_row->kind != EXPR_CONSTANT || whole_row->type != TYPE_LONG))
        binder_reject(call->binder, STATUS_INVALID, NULL, "argument 3 of ANY_VALUE must be TRUE or FALSE");
    else if (whole_row && !whole_row->value.as_long && value->list_source)
        value = expression_call(call->builder, "array_offset", value, expr_long(call->builder, 0));
    return pick(call, value, NULL, type);
}

#define ANY WANT_ANY
#define NUMBER WANT_NUMBER

const SqlFunction sql_aggregates[] = {
    {"COUNT", "count", TAKES(ANY), .optional = 1, .repeated = true, .aggregate = count, .arguments = "x",
     .summary = "The number of rows for `COUNT(*)`, or of those in which `x` is not null. With `DISTINCT` it "
                "is exact, unless `x` is a column of sketches"},
    {"SUM", "sum", TAKES(NUMBER), .aggregate = of_each_row, .arguments = "x",
     .summary = "The sum. A long that overflows is an error"},
    {"AVG", "mean", TAKES(NUMBER), .aggregate = of_each_row, .arguments = "x", .summary = "The mean"},
    {"MIN", "min", TAKES(ANY), .aggregate = extreme, .arguments = "x", .summary = "The lowest"},
    {"MAX", "max", TAKES(ANY), .aggregate = extreme, .arguments = "x", .summary = "The highest"},
    {"VAR_POP", "var_pop", TAKES(NUMBER), .aggregate = of_each_row, .arguments = "x",
     .summary =
         "The variance of a population. It is precise also for values that are large and close together"},
    {"VAR_SAMP", "var_samp", TAKES(NUMBER), .aggregate = of_each_row, .arguments = "x",
     .summary = "The variance of a sample. One value gives 0"},
    {"VARIANCE", "var_samp", TAKES(NUMBER), .aggregate = of_each_row, .arguments = "x",
     .summary = "The same as `VAR_SAMP`"},
    {"STDDEV_POP", "stddev_pop", TAKES(NUMBER), .aggregate = of_each_row, .arguments = "x",
     .summary = "The square root of `VAR_POP`"},
    {"STDDEV_SAMP", "stddev_samp", TAKES(NUMBER), .aggregate = of_each_row, .arguments = "x",
     .summary = "The square root of `VAR_SAMP`"},
    {"STDDEV", "stddev_samp", TAKES(NUMBER), .aggregate = of_each_row, .arguments = "x",
     .summary = "The same as `STDDEV_SAMP`"},
    {"BIT_AND", "bit_and", TAKES(NUMBER), .aggregate = of_each_row, .arguments = "x",
     .summary = "The bits that all values have"},
    {"BIT_OR", "bit_or", TAKES(NUMBER), .aggregate = of_each_row, .arguments = "x",
     .summary = "The bits that any value has"},
    {"BIT_XOR", "bit_xor", TAKES(NUMBER), .aggregate = of_each_row, .arguments = "x",
     .summary = "The bits that an odd number of values have"},
    {"STRING_AGG", "string_agg", TAKES(ANY, WANT_STRING, NUMBER), .optional = 2, .aggregate = of_each_row,
     .arguments = "s, separator, bytes",
     .summary = "The values, joined in no promised order. A result longer than `bytes`, by default 1,024, is "
                "an error"},
    {"LISTAGG", "string_agg", TAKES(ANY, WANT_STRING, NUMBER), .optional = 2, .aggregate = of_each_row,
     .arguments = "s, separator, bytes", .summary = "The same as `STRING_AGG`"},
    {"EARLIEST", "earliest", TAKES(ANY, NUMBER), .optional = 1, .aggregate = pick_by_time,
     .arguments = "x, bytes",
     .summary =
         "`x` in the row with the lowest `__time`. `bytes` has no effect here or below: no string is cut"},
    {"LATEST", "latest", TAKES(ANY, NUMBER), .optional = 1, .aggregate = pick_by_time,
     .arguments = "x, bytes", .summary = "`x` in the row with the highest `__time`"},
    {"EARLIEST_BY", "earliest", TAKES(ANY, WANT_TIME, NUMBER), .optional = 1, .aggregate = pick_by,
     .arguments = "x, t, bytes", .summary = "`x` in the row with the lowest `t`"},
    {"LATEST_BY", "latest", TAKES(ANY, WANT_TIME, NUMBER), .optional = 1, .aggregate = pick_by,
     .arguments = "x, t, bytes", .summary = "`x` in the row with the highest `t`"},
    {"ANY_VALUE", "any", TAKES(ANY, NUMBER, WANT_BOOLEAN), .optional = 2, .aggregate = pick_any,
     .arguments = "x, bytes, whole",
     .summary = "`x` in any row. If `whole` is `FALSE`, only the first value of a multi-value string"},
    {0},
};

/* SUM(CASE WHEN c THEN x END) is SUM(x) FILTER (WHERE c). That is faster, and in the legacy null mode it
 * keeps the other rows from counting as zeros. Returns c, or NULL. */
static const SqlNode *lift_case(Binder *binder, const SqlFunction *function, SqlNode *call) {
    const SqlNode *first = call->args.count ? call->args.items[0] : NULL;
    if (!first || !sql_node_is_call(first, "CASE") || first->args.count != 3 ||
        first->args.items[2]->kind != NODE_LITERAL || first->args.items[2]->type != SQL_NULL ||
        function->keeps_nulls || aggregate_find(function->target)->sees_nulls)
        return NULL;
    call->args.items = arena_copy(binder->arena, call->args.items, call->args.count * sizeof first);
    call->args.items[0] = first->args.items[1];
    return first->args.items[0];
}

AggregateCall bind_aggregate(Binder *binder, const SqlScope *scope, const SqlNode *node, SqlType *type) {
    const SqlFunction *function = sql_function_find(node->name);
    SqlScope inside = *scope;
    inside.clause = "another aggregate";
    inside.outputs = NULL;
    inside.in_aggregate = true;
    SqlNode lifted = *node;
    const SqlNode *filters[] = {scope->grouped ? NULL : lift_case(binder, function, &lifted), node->filter};
    SqlCall call;
    AggregateCall aggregate = {0};
    *type = function->result;
    if (call_prepare(binder, &inside, function, &lifted, &call)) {
        /* SQL would make it an aggregate of the outer query. */
        if (call.count == 1 && !node->over && !filters[0] && !filters[1] &&
            is_of_outer_row(binder, call.args[0].expr))
            binder_reject(binder, STATUS_UNSUPPORTED, "Compute it in the outer query.",
                          "%s of only an outer query's columns is not supported", function->name);
        aggregate = function->aggregate(&call, type);
        aggregate.distinct |= node->distinct;
        for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
            if (filters[i])
                aggregate_restrict(binder->builder, &aggregate, bind_condition(binder, &inside, filters[i]));
    }
    if (*type == SQL_NULL)
        *type = sql_type_of_runtime(aggregate.type);
    binder_locate(binder, node->position);
    return aggregate;
}
