#include "common/plan/comparison.h"

#include "common/base/text/number.h"
#include "common/expr/evaluate.h"
#include "common/expr/functions/time.h"

static const struct {
    const char *name;
    bool below, equal, above;
} operators[] = {
    {"equal", false, true, false},        {"same", false, true, false},      {"not_equal", true, false, true},
    {"less", true, false, false},         {"less_equal", true, true, false}, {"greater", false, false, true},
    {"greater_equal", false, true, true},
};

bool comparison_of(const Expr *expr, Comparison *out) {
    if (expr->arg_count != 2 || !expr->function->predicate)
        return false;
    bool mirrored = expr->args[0]->kind == EXPR_CONSTANT;
    const Expr *constant = expr->args[!mirrored];
    if (constant->kind != EXPR_CONSTANT || constant->value.is_null)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (expr_is_call(expr, operators[i].name)) {
            bool below = operators[i].below, above = operators[i].above;
            *out = (Comparison){expr->args[mirrored], constant->value, mirrored ? above : below,
                                operators[i].equal, mirrored ? below : above};
            return true;
        }
    }
    return false;
}

typedef struct {
    const Expr *function; /* of column 0 */
    Value target;
    bool failed;
} Search;

static int order_at(Search *search, __int128_t x) {
    if (x < INT64_MIN || x > INT64_MAX)
        return x < 0 ? -1 : 1;
    g_auto(Arena) scratch = {0};
    Value value = search->target;
    Error ignored;
    search->failed |=
        expr_evaluate_at(search->function, value_long((int64_t)x), &scratch, &value, &ignored) != STATUS_OK;
    return value_compare(value, search->target);
}

/* The first x whose order against the target is at least `least`. It is usually near the target itself. */
static __int128_t first_reaching(Search *search, int least) {
    __int128_t low =
        type_is_real(search->target.type) ? long_of_double(search->target.as_double) : search->target.as_long;
    __int128_t high = low;
    for (__int128_t step = 1; order_at(search, low) >= least; step *= 16)
        low -= step;
    for (__int128_t step = 1; order_at(search, high) < least; step *= 16)
        high += step;
    while (high - low > 1) {
        __int128_t middle = low + (high - low) / 2;
        *(order_at(search, middle) >= least ? &high : &low) = middle;
    }
    return high;
}

/* Null where x is, so that the result stays three-valued. */
static const Expr *at_least(Builder *builder, const Expr *x, __int128_t bound) {
    return bound > INT64_MAX
               ? expr_call_as_is(builder, "greater", x, expr_long(builder, INT64_MAX))
               : expr_call_as_is(builder, "greater_equal", x, expr_long(builder, (int64_t)bound));
}

/* Only the instants within the window need the test itself. */
static const Expr *tested_within(Builder *builder, const Expr *test, Comparison comparison, Interval window) {
    const Expr *x = comparison.subject->args[0];
    const Expr *started = comparisons_unwrap(builder, at_least(builder, x, window.start)),
               *ended = comparisons_unwrap(builder, at_least(builder, x, window.end));
    const Expr *early = expr_call_as_is(builder, "not", started);
    test = expr_call_as_is(builder, comparison.above ? "or" : "and",
                           comparison.above ? ended : expr_call_as_is(builder, "not", ended), test);
    return expr_call_as_is(builder, comparison.below ? "or" : "and", comparison.below ? early : started,
                           test);
}

static const Expr *unwrap(Builder *builder, const Expr *part, void *context G_GNUC_UNUSED) {
    Comparison comparison;
    if (!comparison_of(part, &comparison) || part->function->sees_nulls)
        return NULL;
    const Expr *call = comparison.subject;
    Interval window;
    if (expr_time_shift_window(call, comparison.constant.as_long, &window))
        return tested_within(builder, part, comparison, window);
    if (call->kind != EXPR_CALL || !call->function->monotone || call->list_source)
        return NULL;
    const Expr *x = call->args[0],
               **args = arena_copy(builder->arena, call->args, call->arg_count * sizeof *args);
    args[0] = expr_column(builder, 0, TYPE_LONG, false);
    Search search = {expr_apply_as_is(builder, call->function->signature.name, args, call->arg_count),
                     comparison.constant};

    /* The outcome can change only where f(x) reaches the constant, and where it passes it. */
    const Expr *reached =
        comparison.below != comparison.equal ? at_least(builder, x, first_reaching(&search, 0)) : NULL;
    const Expr *passed =
        comparison.equal != comparison.above ? at_least(builder, x, first_reaching(&search, 1)) : NULL;
    if (search.failed)
        return part;
    const Expr *changed =
        reached && passed ? expr_call_as_is(builder, "and", reached, expr_call_as_is(builder, "not", passed))
        : reached         ? reached
                          : passed;
    return comparisons_unwrap(builder, comparison.below ? expr_call_as_is(builder, "not", changed) : changed);
}

const Expr *comparisons_unwrap(Builder *builder, const Expr *condition) {
    return expr_rewrite(builder, condition, unwrap, NULL);
}
