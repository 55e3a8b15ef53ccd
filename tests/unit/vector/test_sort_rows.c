#include <math.h>

#include "common/vector/sort.h"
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

TEST(test_rows_come_out_in_order_and_ties_keep_theirs) {
    static const ValueType types[] = {TYPE_LONG, TYPE_DOUBLE, TYPE_STRING};
    for (uint64_t round = 0; round < 200; round++) {
        g_auto(Arena) arena = {0};
        uint64_t seed = round;
        size_t count = random_below(&seed, round % 10 ? 200 : 20000), column_count = 1 + round % 3;
        SortColumn columns[3];
        for (size_t c = 0; c < column_count; c++) {
            columns[c] = (SortColumn){vector_new_nullable(&arena, types[random_below(&seed, 3)], count),
                                      random_below(&seed, 2)};
            size_t spread = 2 + random_below(&seed, round % 2 ? 9 : 90000);
            for (size_t i = 0; i < count; i++)
                vector_set(&columns[c].values, i,
                           random_value(&seed, columns[c].values.type, spread, &arena));
        }
        uint32_t *order = arena_array(&arena, uint32_t, count);
        sort_rows(columns, column_count, count, NULL, order);
        for (size_t i = 1; i < count; i++) {
            int outcome = 0;
            for (size_t c = 0; c < column_count && outcome == 0; c++)
                outcome = value_compare(vector_value(&columns[c].values, order[i - 1]),
                                        vector_value(&columns[c].values, order[i])) *
                          (columns[c].descending ? -1 : 1);
            assert_true(order[i] < count && (outcome < 0 || (outcome == 0 && order[i - 1] < order[i])));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_rows_come_out_in_order_and_ties_keep_theirs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
