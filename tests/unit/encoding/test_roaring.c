/* test_roaring.c: our bitmaps and those of the CRoaring library can read each other. */
#include <roaring/roaring.h>

#include "common/encoding/bitmap/roaring.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

enum { MOST_PAGES = 9 };

static void check_reads_as(Bytes bitmap, const Mask *masks, size_t row_count) {
    assert_true(roaring_check(bitmap));
    assert_false(roaring_check((Bytes){bitmap.data, bitmap.size - 1}));
    assert_int_equal(roaring_row_count(bitmap), row_count);
    for (isa_current = 0; isa_current <= isa_best(); isa_current++)
        for (size_t page = 0; page < MOST_PAGES; page++) {
            uint64_t words[MASK_WORDS] = {0};
            roaring_add_page_to(bitmap, page, words);
            for (size_t w = 0; w < MASK_WORDS; w++)
                assert_true(
                    words[w] ==
                    (w >= masks[page].first_word && w < masks[page].end_word ? masks[page].words[w] : 0));
        }
    isa_current = isa_best();
}

TEST(test_bitmaps_are_in_the_portable_format) {
    uint64_t seed = 1;
    for (size_t round = 0; round < 60; round++) {
        g_auto(Arena) arena = {0};
        Mask *masks = arena_zeroed(&arena, Mask, MOST_PAGES);
        PageRows pages[MOST_PAGES];
        size_t page_count = 0;
        roaring_bitmap_t *wanted = roaring_bitmap_create();
        for (uint32_t page = 0; page < round % (MOST_PAGES + 1); page++) {
            if (random_below(&seed, 4))
                random_mask(&seed, PAGE_ROWS, &masks[page]);
            uint16_t *rows = arena_array(&arena, uint16_t, PAGE_ROWS + ROW_LIST_SLACK);
            uint32_t count = (uint32_t)mask_list(&masks[page], rows);
            for (size_t i = 0; i < count; i++)
                roaring_bitmap_add(wanted, page * PAGE_ROWS + rows[i]);
            if (count)
                pages[page_count++] = (PageRows){rows, count, page};
        }
        size_t row_count = roaring_bitmap_get_cardinality(wanted);

        g_auto(Buffer) ours = {0};
        roaring_put(pages, page_count, &ours);
        check_reads_as(buffer_bytes(&ours), masks, row_count);
        roaring_bitmap_t *read = roaring_bitmap_portable_deserialize_safe((const char *)ours.data, ours.size);
        assert_true(read && roaring_bitmap_equals(read, wanted));

        if (round % 3)
            roaring_bitmap_run_optimize(wanted);
        char *theirs = arena_alloc(&arena, roaring_bitmap_portable_size_in_bytes(wanted));
        check_reads_as((Bytes){(uint8_t *)theirs, roaring_bitmap_portable_serialize(wanted, theirs)}, masks,
                       row_count);
        roaring_bitmap_free(read);
        roaring_bitmap_free(wanted);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_bitmaps_are_in_the_portable_format)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
