#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

static bool has_row(const Mask *mask, size_t row) {
    return row / 64 >= mask->first_word && row / 64 < mask->end_word &&
           (mask->words[row / 64] >> (row % 64) & 1);
}

static void assert_lists_its_rows(const Mask *mask, uint16_t *list) {
    size_t count = mask_list(mask, list), found = 0;
    for (size_t row = 0; row < PAGE_ROWS; row++)
        if (has_row(mask, row))
            assert_int_equal(list[found++], row);
    assert_int_equal(count, found);
    assert_int_equal(mask_count(mask), found);
}

TEST(test_each_instruction_set_lists_and_drops_the_same_rows) {
    static Mask mask, before;
    static uint16_t list[PAGE_ROWS + ROW_LIST_SLACK];
    static uint8_t passes[PAGE_ROWS];
    for (uint64_t round = 0; round < 90; round++) {
        uint64_t seed = round;
        isa_current = round % (isa_best() + 1);
        random_mask(&seed, PAGE_ROWS, &mask);
        if (round % 5 == 0)
            mask_set_range(&mask, (uint32_t)random_below(&seed, 300),
                           PAGE_ROWS - (uint32_t)random_below(&seed, 2));
        assert_lists_its_rows(&mask, list);
        size_t count = mask_count(&mask), passing_count = 0;
        for (size_t i = 0; i < count; i++)
            passing_count += passes[i] = random_below(&seed, 3) != 0;
        mask_copy(&before, &mask);
        mask_drop_failing(&mask, list, passes, count);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(has_row(&mask, list[i]), passes[i]);
        mask_subtract(&before, mask.words);
        assert_int_equal(mask_count(&before), count - passing_count);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_instruction_set_lists_and_drops_the_same_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
