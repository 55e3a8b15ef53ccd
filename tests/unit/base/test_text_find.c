/* test_text_find.c: the search for a part of a text, against the C library's. */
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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_first_place_is_found_at_every_length)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
