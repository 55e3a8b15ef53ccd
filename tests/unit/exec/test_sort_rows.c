#include <math.h>

#include "common/exec/sort/pooled.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

static Value random_value(uint64_t *seed, ValueType type, size_t spread, Arena *arena) {
    static const double reals[] = {NAN, INFINITY, -INFINITY, 0.0, -0.0, 1e-300, -2.5};
    static const int64_t longs[] = {INT64_MIN, INT64_MAX, 0, -1};
    size_t pick = random_below(seed, spread);
    if (random_below(seed, 8) == 0)
        return value_null(type);
    if (type == TYPE_LONG)
        return value_long(pick < G_N_ELEMENTS(longs) ? longs[pick] : (int64_t)(pick * pick * pick));
    if (type == TYPE_DOUBLE)
        return value_double(pick < G_N_ELEMENTS(reals) ? reals[pick] : (double)pick / 3 - 50);
    /* Long shared prefixes, prefixes of each other, and NULs. */
    size_t size = pick % 23;
    char *text = arena_alloc(arena, size);
    for (size_t i = 0; i < size; i++)
        text[i] = "a\0\xc3"[i + 3 < size ? 0 : random_below(seed, 3)];
    return value_string((Text){text, size});
}

/* Each column has about `spreads[c]` values. */
static void check_sort(uint64_t *seed, size_t count, const ValueType *types, const size_t *spreads,
                       size_t column_count) {
    g_auto(Arena) arena = {0};
    SortColumn columns[3];
    for (size_t c = 0; c < column_count; c++) {
        columns[c] = (SortColumn){vector_new_nullable(&arena, types[c], count), random_below(seed, 2)};
        for (size_t i = 0; i < count; i++)
            vector_set(&columns[c].values, i, random_value(seed, types[c], spreads[c], &arena));
    }
    uint32_t *order = arena_array(&arena, uint32_t, count);
    uint8_t *differs = arena_alloc(&arena, count);
    sort_rows_pooled(columns, column_count, count, 2, NULL, order, differs);
    assert_true(count == 0 || differs[0]);
    for (size_t i = 1; i < count; i++) {
        int outcome = 0;
        for (size_t c = 0; c < column_count && outcome == 0; c++)
            outcome = value_compare(vector_value(&columns[c].values, order[i - 1]),
                                    vector_value(&columns[c].values, order[i])) *
                      (columns[c].descending ? -1 : 1);
        assert_true(order[i] < count && (outcome < 0 || (outcome == 0 && order[i - 1] < order[i])));
        assert_int_equal(differs[i], outcome != 0);
    }
}

static const ValueType all_types[] = {TYPE_LONG, TYPE_DOUBLE, TYPE_STRING};

TEST(test_rows_come_out_in_order_and_ties_keep_theirs) {
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round;
        ValueType types[3];
        size_t spreads[3];
        for (size_t c = 0; c < 3; c++) {
            types[c] = all_types[random_below(&seed, 3)];
            spreads[c] = 2 + random_below(&seed, round % 2 ? 9 : 90000);
        }
        check_sort(&seed, random_below(&seed, round % 10 ? 200 : 20000), types, spreads, 1 + round % 3);
    }
}

TEST(test_rows_that_are_cut_into_ranges_come_out_alike) {
    for (uint64_t round = 0; round < 6; round++) {
        uint64_t seed = round;
        const ValueType types[] = {all_types[round % 3], all_types[(round + 1) % 3]};
        const size_t spreads[] = {round < 3 ? 1 : 90000, 90000};
        check_sort(&seed, 620000, types, spreads, 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_rows_come_out_in_order_and_ties_keep_theirs),
                                       cmocka_unit_test(test_rows_that_are_cut_into_ranges_come_out_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
