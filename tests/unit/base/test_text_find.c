/* test_text_find.c: the searches in a text, against the C library's. */
#include "common/base/text/lanes.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

static char *random_letters(uint64_t *seed, size_t size) {
    char *letters = g_malloc(MAX(size, 1)); /* no larger, so that a sanitizer sees a read beyond it */
    for (size_t i = 0; i < size; i++)
        letters[i] = "ab\xe9"[random_below(seed, 3)];
    return letters;
}

TEST(the_first_place_is_found_at_every_length) {
    uint64_t seed = 1;
    for (size_t round = 0; round < 30000; round++) {
        size_t size = round % 300, part_size = random_below(&seed, 7), from = random_below(&seed, size + 1);
        g_autofree char *text = random_letters(&seed, size);
        g_autofree char *part = random_letters(&seed, part_size);
        const char *wanted = memmem(text + from, size - from, part, part_size);
        assert_int_equal(text_find((Text){text, size}, from, (Text){part, part_size}),
                         wanted ? (size_t)(wanted - text) : NOT_IN_TEXT);
    }
}

TEST(a_part_is_found_after_many_false_alarms) {
    g_autofree char *text = g_strnfill(5000, 'a');
    g_autofree char *part = g_strnfill(100, 'a');
    part[1] = 'b';
    assert_int_equal(text_find(text_of(text), 0, text_of(part)), NOT_IN_TEXT);
    text[4901] = 'b';
    assert_int_equal(text_find(text_of(text), 7, text_of(part)), 4900);
}

TEST(a_marked_byte_is_found_and_a_text_copied_at_every_length) {
    for (size_t size = 0; size < 70; size++)
        for (size_t first = 0; first <= size; first++) {
            g_autofree char *text = g_malloc(MAX(size, 1));
            g_autofree char *copy = g_malloc0(MAX(size, 1));
            for (size_t i = 0; i < size; i++)
                text[i] = (char)(i + (i == first || i > first + 2 ? 0x80 : 1));
            assert_int_equal(text_find_any((Text){text, size}, lanes_not_ascii), first);
            assert_ptr_equal(put_short_text(copy, (Text){text, size}), copy + size);
            assert_memory_equal(copy, text, size);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_place_is_found_at_every_length),
        cmocka_unit_test(a_part_is_found_after_many_false_alarms),
        cmocka_unit_test(a_marked_byte_is_found_and_a_text_copied_at_every_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
