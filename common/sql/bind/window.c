/* window.c: binds the window functions of a SELECT. Those that share a partition and an order share a step.
 */
#include <math.h>

#include "common/base/text/number.h"
#include "common/plan/window.h"
#include "common/sql/bind/function.h"

typedef struct {
    WindowPlan plan; /* without the columns that it passes on */
    WindowCall *calls;
    size_t first_column;
} Step;

/* One call with OVER. */
typedef struct {
    Typed value; /* first, for SqlScope.windowed; it has its expression once the steps are planned */
    size_t step, call;
    const Expr *otherwise; /* if not NULL: the value where the next call yields null */
} Use;

typedef struct {
    Binder *binder;
    const Select *select;
    SqlScope scope;
    GHashTable *uses; /* by node */
    Step *steps;
    size_t step_count;
} Windowing;

bool node_has_window(const SqlNode *node) {
    bool found = node->over;
    for (size_t i = 0; i < node->args.count && !found; i++)
        found = node_has_window(node->args.items[i]);
    return found;
}

/* With what it takes from the window that it names, which must be among the first `known_count`. */
static SqlWindow resolve(const Windowing *windowing, const SqlWindow *window, size_t known_count) {
    if (!window->base)
        return *window;
    Binder *binder = windowing->binder;
    const SqlWindow **named = windowing->select->windows;
    Suggestion suggestion = {.typed = window->base};
    size_t index = 0;
    for (; index < known_count && !g_str_equal(named[index]->name, window->base); index++)
        suggestion_offer(&suggestion, named[index]->name);
    if (index == known_count) {
        binder_reject_name(binder, "window", &suggestion);
        binder_locate(binder, window->position);
        return *window;
    }
    SqlWindow base = resolve(windowing, named[index], index), whole = window->has_frame ? *window : base;
    if (window->partition_count || (window->order && base.order) ||
        (base.has_frame && (window->order || window->has_frame)))
        binder_reject(binder, STATUS_INVALID, NULL,
                      "a window can add to \"%.200s\" only an ORDER BY or a frame that it lacks",
                      window->base);
    binder_locate(binder, window->position);
    whole.keys = base.keys;
    whole.partition_count = base.partition_count;
    whole.order = (window->order ? window : &base)->order;
    whole.order_count = (window->order ? window : &base)->order_count;
    return whole;
}

static Typed bind_single_value(const Windowing *windowing, const SqlNode *node) {
    Typed value = bind_expression(windowing->binder, &windowing->scope, node);
    if (value.expr->list_source)
        value.expr = expr_call_as_is(windowing->binder->builder, "list_as_text", value.expr);
    return value;
}

/* A constant that is not negative: a number of rows, or a distance along `key`, in that key's type. */
static Value bind_distance(Binder *binder, const SqlNode *node, const Typed *key, const char *what) {
    Typed distance = bind_constant(binder, node, what);
    Value value = constant_value(binder, distance.expr);
    bool is_time = key && sql_is_time(key->type);
    if (is_time && distance.type == SQL_INTERVAL_MONTHS)
        binder_reject(binder, STATUS_UNSUPPORTED, "Give the distance in days.",
                      "a frame of months or years is not supported");
    bool fits = is_time ? distance.type == SQL_INTERVAL_MILLIS
                        : sql_is_number(distance.type) && (key || value.type == TYPE_LONG);
    if (!fits || value.is_null ||
        (value.type == TYPE_LONG ? value.as_long < 0 : !(value.as_double >= 0) || isinf(value.as_double)))
        binder_reject(binder, STATUS_INVALID, NULL, "%s must be %s that is not negative", what,
                      is_time ? "an INTERVAL"
                      : key   ? "a number"
                              : "a whole number");
    binder_locate(binder, node->position);
    return binder_failed(binder) ? value_long(0) : value;
}

static Value bind_bound(Binder *binder, Bound bound, const Typed *key, bool is_end) {
    if (!bound.distance)
        return bound.kind == BOUND_CURRENT ? value_long(0) : value_null(TYPE_LONG);
    Value distance = bind_distance(binder, bound.distance, key, "the distance of a frame's bound");
    int sign = bound.kind == BOUND_PRECEDING ? -1 : 1;
    bool is_whole = distance.type == TYPE_LONG;
    double real = sign * (is_whole ? (double)distance.as_long : distance.as_double);
    if (key && key->expr->type != TYPE_LONG)
        return value_double(real + 0.0);
    return value_long(is_whole ? sign * distance.as_long
                               : MAX(long_of_double(is_end ? floor(real) : ceil(real)), -INT64_MAX));
}

static WindowFrame bind_frame(Binder *binder, const SqlWindow *window, Typed last_key) {
    bool has_distance = !window->counts_rows && (window->start.distance || window->end.distance);
    if (has_distance &&
        (window->order_count != 1 || !(sql_is_number(last_key.type) || sql_is_time(last_key.type)))) {
        binder_reject(binder, STATUS_INVALID, NULL,
                      "a RANGE with a distance needs an ORDER BY of exactly one number or timestamp");
        return (WindowFrame){0};
    }
    const Typed *key = has_distance ? &last_key : NULL;
    return (WindowFrame){!window->counts_rows, bind_bound(binder, window->start, key, false),
                         bind_bound(binder, window->end, key, true)};
}

static bool sort_alike(const WindowPlan *a, const WindowPlan *b) {
    bool alike = a->partition.count == b->partition.count && a->order_count == b->order_count;
    for (size_t k = 0; alike && k < a->partition.count; k++)
        alike = expr_list_find(&b->partition, a->partition.items[k]) < b->partition.count;
    for (size_t k = 0; alike && k < a->order_count; k++)
        alike = expr_equal(a->order[k].expr, b->order[k].expr) &&
                a->order[k].descending == b->order[k].descending;
    return alike;
}

static size_t bind_step(Windowing *windowing, const SqlWindow *window, WindowFrame *frame) {
    Binder *binder = windowing->binder;
    Builder *builder = binder->builder;
    WindowPlan plan = {0};
    for (size_t k = 0; k < window->partition_count; k++)
        expr_list_intern(builder, &plan.partition, bind_single_value(windowing, window->keys.items[k]).expr);
    SortKey *order = NULL;
    Typed key = {0};
    for (const OrderItem *item = window->order; item && item < window->order + window->order_count; item++) {
        key = bind_single_value(windowing, item->value);
        if (item->nulls_last != item->descending)
            arena_append(binder->arena, order, plan.order_count,
                         (SortKey){expr_call(builder, "is_null", key.expr), item->descending});
        arena_append(binder->arena, order, plan.order_count, (SortKey){key.expr, item->descending});
    }
    plan.order = order;
    *frame = bind_frame(binder, window, key);
    size_t index = 0;
    while (index < windowing->step_count && !sort_alike(&windowing->steps[index].plan, &plan))
        index++;
    if (index == windowing->step_count)
        arena_append(binder->arena, windowing->steps, windowing->step_count, (Step){plan});
    return index;
}

static void add_call(Windowing *windowing, const Use *use, WindowCall call) {
    Step *step = &windowing->steps[use->step];
    arena_append(windowing->binder->arena, step->calls, step->plan.call_count, call);
}

static WindowCall picking(const SqlCall *call, WindowKind kind, const Expr *value, int64_t number,
                          WindowFrame frame) {
    if (value->list_source)
        value = expr_call_as_is(call->builder, "list_as_text", value);
    return (WindowCall){
        kind, {NULL, arena_copy(call->builder->arena, &value, sizeof value), 1, value->type}, number, frame};
}

static int64_t bind_place(const SqlCall *call, size_t arg) {
    const char *what =
        arena_printf(call->builder->arena, "argument %zu of %s", arg + 1, call->function->name);
    int64_t number = bind_distance(call->binder, call->node->args.items[arg], NULL, what).as_long;
    if (number == 0)
        binder_reject(call->binder, STATUS_INVALID, NULL, "%s must be at least 1", what);
    return number;
}

/* LAG and LEAD pick the row of a frame of one. */
static void add_neighbour(Windowing *windowing, Use *use, const SqlCall *call) {
    Binder *binder = call->binder;
    int64_t distance =
        call->count > 1 ? bind_distance(binder, call->node->args.items[1], NULL, "the offset").as_long : 1;
    Value offset = value_long(g_str_equal(call->function->name, "LAG") ? -distance : distance);
    WindowFrame frame = {false, offset, offset};
    Typed value = call->args[0];
    if (call->count > 2) {
        SqlType type = binder_unify(binder, value.type, call->args[2].type);
        value = typed_cast(binder, value, type);
        use->otherwise = typed_cast(binder, call->args[2], type).expr;
    }
    use->value.type = value.type;
    add_call(windowing, use, picking(call, WINDOW_NTH, value.expr, 1, frame));
    if (use->otherwise)
        add_call(windowing, use, picking(call, WINDOW_NTH, expr_long(call->builder, 1), 1, frame));
}

static void add_function(Windowing *windowing, Use *use, const SqlCall *call, WindowFrame frame) {
    const SqlFunction *function = call->function;
    WindowKind kind = function->window;
    use->value.type = function->result;
    if (kind != WINDOW_NTH && kind != WINDOW_LAST) {
        add_call(windowing, use,
                 (WindowCall){kind,
                              {.type = sql_types[function->result].runtime},
                              call->count ? bind_place(call, 0) : 1});
    } else if (function->optional) {
        add_neighbour(windowing, use, call);
    } else {
        use->value.type = call->args[0].type;
        add_call(windowing, use,
                 picking(call, kind, call->args[0].expr, call->count > 1 ? bind_place(call, 1) : 1, frame));
    }
}

static void check_distinct(Binder *binder, const SqlFunction *function, const WindowCall *call) {
    if (!call->frame.start.is_null)
        binder_reject(
            binder, STATUS_UNSUPPORTED, NULL,
            "%s of distinct values is only supported in a frame that starts with UNBOUNDED PRECEDING",
            function->name);
    for (size_t i = 0; i < call->value.arg_count; i++)
        if (aggregate_arg_values(binder->builder, &call->value, i)->list_source)
            binder_reject(binder, STATUS_UNSUPPORTED, "Use UNNEST.",
                          "%s of the distinct values of a multi-value string is not supported in a window",
                          function->name);
}

static void bind_use(Windowing *windowing, const SqlNode *node) {
    Binder *binder = windowing->binder;
    const SqlFunction *function = sql_function_find(node->name);
    if (!function) {
        bind_call(binder, &windowing->scope, node); /* for its error */
        return;
    }
    SqlWindow window = resolve(windowing, node->over, windowing->select->window_count);
    WindowFrame frame;
    Use *use = arena_new(binder->arena, Use);
    use->step = bind_step(windowing, &window, &frame);
    use->call = windowing->steps[use->step].plan.call_count;
    g_hash_table_insert(windowing->uses, (void *)node, use);
    SqlCall call;
    if (function->aggregate) {
        WindowCall total = {WINDOW_AGGREGATE,
                            bind_aggregate(binder, &windowing->scope, node, &use->value.type), 1, frame};
        if (total.value.distinct)
            check_distinct(binder, function, &total);
        add_call(windowing, use, total);
    } else if (!function->window) {
        binder_reject(binder, STATUS_INVALID, NULL,
                      "%s is no aggregate or window function, so it cannot take OVER", function->name);
    } else if (call_prepare(binder, &windowing->scope, function, node, &call)) {
        add_function(windowing, use, &call, frame);
    }
}

static void bind_uses(Windowing *windowing, const SqlNode *node) {
    if (!binder_goes_on(windowing->binder))
        return;
    if (node->over && !g_hash_table_contains(windowing->uses, node))
        bind_use(windowing, node);
    for (size_t i = 0; !node->over && i < node->args.count; i++)
        bind_uses(windowing, node->args.items[i]);
    binder_locate(windowing->binder, node->position);
}

static const Plan *plan_steps(const Windowing *windowing, const Plan *plan) {
    Builder *builder = windowing->binder->builder;
    for (Step *step = windowing->steps; step < windowing->steps + windowing->step_count; step++) {
        step->first_column = plan->schema.count;
        step->plan.passed = plan_columns(builder, plan, plan->schema.count);
        step->plan.calls = step->calls;
        plan = plan_window(builder, plan, step->plan);
    }
    g_assert(windowing->steps);
    GHashTableIter uses;
    g_hash_table_iter_init(&uses, windowing->uses);
    for (Use *use; g_hash_table_iter_next(&uses, NULL, (void **)&use);) {
        size_t column = windowing->steps[use->step].first_column + use->call;
        const Expr *value = plan_column(builder, plan, column);
        if (use->otherwise)
            value = expr_call_as_is(
                builder, "case", expr_call_as_is(builder, "is_null", plan_column(builder, plan, column + 1)),
                use->otherwise, expr_long(builder, 1), value);
        use->value.expr =
            expr_or_default(builder, expr_cast_as_is(builder, value, sql_types[use->value.type].runtime));
    }
    return plan;
}

void bind_windows(Binder *binder, const Select *select, SqlScope *scope, SqlRelation *rows) {
    Windowing windowing = {binder, select, *scope};
    windowing.scope.clause = "a window function";
    windowing.scope.outputs = NULL;
    for (size_t i = 0; i < select->window_count; i++)
        for (size_t j = 0; j < i && binder_goes_on(binder); j++)
            if (g_str_equal(select->windows[i]->name, select->windows[j]->name))
                binder_reject(binder, STATUS_INVALID, NULL, "WINDOW defines \"%.200s\" twice",
                              select->windows[i]->name);
    for (size_t i = 0; i < select->item_count + select->order_count; i++) {
        const SqlNode *node =
            i < select->item_count ? select->items[i].value : select->order[i - select->item_count].value;
        if (!node_has_window(node))
            continue;
        windowing.uses = windowing.uses ? windowing.uses : binder_node_table(binder);
        bind_uses(&windowing, node);
    }
    if (!windowing.uses || binder_failed(binder))
        return;
    rows->plan = plan_steps(&windowing, rows->plan);
    rows->in_order = false;
    scope->windowed = windowing.uses;
}

#define ANY WANT_ANY

const SqlFunction sql_window_functions[] = {
    {"ROW_NUMBER", .result = SQL_BIGINT, .window = WINDOW_ROW_NUMBER, .summary = "The row's place, from 1"},
    {"RANK", .result = SQL_BIGINT, .window = WINDOW_RANK,
     .summary = "The same, but rows that tie share the place of the first"},
    {"DENSE_RANK", .result = SQL_BIGINT, .window = WINDOW_DENSE_RANK,
     .summary = "The same, without gaps after ties"},
    {"PERCENT_RANK", .result = SQL_DOUBLE, .window = WINDOW_PERCENT_RANK,
     .summary = "`(rank - 1) / (rows - 1)`"},
    {"CUME_DIST", .result = SQL_DOUBLE, .window = WINDOW_CUME_DIST,
     .summary = "The share of the rows up to the last that ties"},
    {"NTILE", NULL, TAKES(WANT_NUMBER), SQL_BIGINT, .window = WINDOW_NTILE, .arguments = "n",
     .summary = "Which of `n` nearly equal parts the row is in"},
    {"LAG", NULL, TAKES(ANY, WANT_NUMBER, ANY), .optional = 2, .window = WINDOW_NTH,
     .arguments = "x, offset, default",
     .summary = "`x` so many rows before, by default 1. `default` stands in where there is no such row"},
    {"LEAD", NULL, TAKES(ANY, WANT_NUMBER, ANY), .optional = 2, .window = WINDOW_NTH,
     .arguments = "x, offset, default", .summary = "The same, so many rows after"},
    {"FIRST_VALUE", NULL, TAKES(ANY), .window = WINDOW_NTH, .arguments = "x",
     .summary = "`x` in the first row of the frame"},
    {"NTH_VALUE", NULL, TAKES(ANY, WANT_NUMBER), .window = WINDOW_NTH, .arguments = "x, n",
     .summary = "`x` in row `n` of the frame"},
    {"LAST_VALUE", NULL, TAKES(ANY), .window = WINDOW_LAST, .arguments = "x",
     .summary = "`x` in the last row of the frame"},
    {0},
};
