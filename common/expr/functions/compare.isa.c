/* compare.isa.c: comparisons, in the order of value_compare. Two types compare as doubles: see mixed.h. */
#include "common/expr/map.h"

typedef enum { BELOW = 1, SAME = 2, ABOVE = 4 } Outcome;

static ALWAYS_INLINE int64_t accepts(int wanted, bool below, bool above) {
    return ((wanted & BELOW) ? below : 0) | ((wanted & ABOVE) ? above : 0) |
           ((wanted & SAME) ? !(below | above) : 0);
}

static ALWAYS_INLINE bool double_below(double x, double y) { return (x < y) | ((x == x) & (y != y)); }

static ALWAYS_INLINE Status compare(const Call *call, Vector *out, int wanted) {
    const Vector x = call->args[0], y = call->args[1];
    int64_t *restrict results = out->longs;
    size_t count = call->count;
    if (x.type == TYPE_LONG) {
        for (size_t i = 0; i < count; i++)
            results[i] = accepts(wanted, x.longs[i] < y.longs[i], y.longs[i] < x.longs[i]);
    } else if (type_is_real(x.type)) {
        for (size_t i = 0; i < count; i++)
            results[i] = accepts(wanted, double_below(x.doubles[i], y.doubles[i]),
                                 double_below(y.doubles[i], x.doubles[i]));
    } else {
        bool needs_order = !(wanted & BELOW) != !(wanted & ABOVE);
        for (size_t i = 0; i < count; i++) {
            int order =
                needs_order ? text_compare(x.texts[i], y.texts[i]) : !text_equal(x.texts[i], y.texts[i]);
            results[i] = accepts(wanted, order < 0, 0 < order);
        }
    }
    return STATUS_OK;
}

KERNEL(equal) { return compare(call, out, SAME); }
KERNEL(not_equal) { return compare(call, out, BELOW | ABOVE); }
KERNEL(less) { return compare(call, out, BELOW); }
KERNEL(less_equal) { return compare(call, out, BELOW | SAME); }
KERNEL(greater) { return compare(call, out, ABOVE); }
KERNEL(greater_equal) { return compare(call, out, ABOVE | SAME); }

/* IS NOT DISTINCT FROM. */
KERNEL(same) {
    TRY(equal(call, out, error));
    const Vector *x = &call->args[0], *y = &call->args[1];
    for (size_t i = 0; (x->nulls || y->nulls) && i < call->count; i++)
        if (row_is_null(x, i) || row_is_null(y, i))
            out->longs[i] = row_is_null(x, i) == row_is_null(y, i);
    return STATUS_OK;
}

KERNEL(null_if) {
    const Vector *x = &call->args[0], *y = &call->args[1];
    Vector equals = vector_new(call->arena, TYPE_LONG, call->count);
    TRY(equal(call, &equals, error));
    *out = *x;
    out->nulls = arena_alloc(call->arena, call->count);
    for (size_t i = 0; i < call->count; i++)
        out->nulls[i] = row_is_null(x, i) || (equals.longs[i] && !row_is_null(y, i));
    return STATUS_OK;
}

#define OVERLOAD(name, kind, ...)                                                                            \
    { {name, {kind, kind}, .result = TYPE_LONG}, .predicate = true, __VA_ARGS__ }
#define COMPARISON(name, ...)                                                                                \
    OVERLOAD(name, ARG_NESTED, __VA_ARGS__), OVERLOAD(name, ARG_LONG, __VA_ARGS__),                          \
        OVERLOAD(name, ARG_STRING, __VA_ARGS__), OVERLOAD(name, ARG_DOUBLE, __VA_ARGS__)

const ScalarFunction PER_ISA(compare_functions)[] = {
    COMPARISON("equal", .run = equal),
    COMPARISON("not_equal", .run = not_equal),
    COMPARISON("less", .run = less),
    COMPARISON("less_equal", .run = less_equal),
    COMPARISON("greater", .run = greater),
    COMPARISON("greater_equal", .run = greater_equal),
    COMPARISON("same", .run = same, .sees_nulls = true),
    {{"null_if", {ARG_COMMON, ARG_COMMON}, .common_result = true}, .run = null_if, .sees_nulls = true},
    {{0}},
};
