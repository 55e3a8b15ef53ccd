/* test_expression_limits.c: expressions too deep, too large or too slow are refused, and long flat ones are
 * not. */
#include "common/dialect/expression.h"
#include "common/expr/evaluate.h"
#include "tests/unit/support/unit.h"

static const Expr *string_column(void *builder, const char *name G_GNUC_UNUSED) {
    return expr_column(builder, 0, TYPE_STRING, false);
}

/* Computes `before` * times, `middle`, `after` * times, for rows in which every column is "a". */
static Status compute(const char *before, const char *middle, const char *after, int times, Budget *budget,
                      Error *error) {
    g_autoptr(GString) source = g_string_new("");
    for (int i = 0; i <= 2 * times; i++)
        g_string_append(source, i < times ? before : i == times ? middle : after);
    g_auto(Arena) arena = {budget};
    Builder builder = {&arena};
    const Expr *expr;
    TRY(expression_parse(&builder, text_of(source->str), &(Scope){string_column, &builder}, &expr, error));
    enum { ROWS = 100 };
    Vector column = vector_constant(&arena, value_string(text_of("a"))), result;
    TRY(vector_flatten(&column, ROWS, &arena, error));
    return evaluator_run(evaluator_new(&arena, expr), &(Batch){ROWS, 1, &column}, &arena, &result, error);
}

TEST(deep_nesting_is_refused) {
    static const char *const shapes[][2] = {{"(", ")"}, {"-", ""},  {"abs(", ")"},     {"[", "]"},
                                            {"x^", ""}, {"", "+x"}, {"map(y->", ",x)"}};
    Error error;
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        assert_fails(compute(shapes[i][0], "x", shapes[i][1], 100000, NULL, &error), STATUS_LIMIT,
                     "deeper than the limit");
    assert_ok(compute("abs(", "x", ")", 190, NULL, &error));
}

TEST(a_long_chain_of_conditions_is_not_nesting) {
    Error error;
    assert_ok(compute("", "x == 'b'", " || x == 'c'", 3000, NULL, &error));
}

TEST(parts_that_are_used_twice_cannot_grow_without_bound) {
    Error error;
    assert_fails(compute("array_append(", "x", ", 'b')", 100, NULL, &error), STATUS_LIMIT,
                 "more than the limit");
}

TEST(two_long_lists_cannot_be_crossed) {
    Error error;
    assert_fails(compute("array_overlap(string_to_array(repeat(x, 1000), ''), ",
                         "string_to_array(repeat(x, 999), '')", ")", 1, NULL, &error),
                 STATUS_LIMIT, "combinations");
}

TEST(backtracking_is_cut_off) {
    Error error;
    assert_fails(compute("", "regexp_like(repeat(x, 60) + '!', '^(a|aa)+$')", "", 0, NULL, &error),
                 STATUS_LIMIT, "limit of 5000000 steps");
}

TEST(large_results_stop_at_the_memory_budget) {
    Budget budget = {.limit_bytes = 32 << 20};
    Error error;
    assert_fails(compute("", "repeat(x, 10000000)", "", 0, &budget, &error), STATUS_LIMIT, "memory setting");
    assert_fails(compute("concat(left(x, 1), ", "x", ", repeat('b', 2000000))", 100, &budget, &error),
                 STATUS_LIMIT, "memory setting");
    assert_int_equal(budget.used_bytes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(a_long_chain_of_conditions_is_not_nesting),
        cmocka_unit_test(parts_that_are_used_twice_cannot_grow_without_bound),
        cmocka_unit_test(two_long_lists_cannot_be_crossed),
        cmocka_unit_test(backtracking_is_cut_off),
        cmocka_unit_test(large_results_stop_at_the_memory_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
