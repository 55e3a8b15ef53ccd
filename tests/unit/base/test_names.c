/* test_names.c: lists of names and of columns that are long enough to be indexed. */
#include "common/base/names.h"
#include "common/vector/type.h"
#include "tests/unit/support/unit.h"

enum { COUNT = 100 };

static const char *name_of(Arena *arena, size_t number) { return arena_printf(arena, "c%zu", number); }

TEST(a_copy_has_only_the_names_that_came_before_it) {
    g_auto(Arena) arena = {0};
    Names names = {0}, copies[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        copies[i] = names;
        if (i % 7 == 0)
            arena_append(&arena, names.items, names.count, name_of(&arena, i));
        names_add(&arena, &names, name_of(&arena, i));
        names_add(&arena, &names, name_of(&arena, i / 2));
    }
    assert_int_equal(names.count, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        for (size_t j = 0; j <= COUNT; j++)
            assert_int_equal(names_contain(copies[i], name_of(&arena, j)), j < i);
}

TEST(columns_merge_by_name_in_any_order) {
    g_auto(Arena) arena = {0};
    SchemaColumn first[COUNT], second[COUNT];
    for (size_t c = 0; c < COUNT; c++) {
        first[c] = (SchemaColumn){name_of(&arena, c), TYPE_LONG};
        second[c] = (SchemaColumn){name_of(&arena, 2 * (COUNT - 1 - c)), TYPE_DOUBLE};
    }
    Schema merged = {0};
    schema_merge(&arena, &merged, (Schema){first, COUNT});
    schema_merge(&arena, &merged, (Schema){second, COUNT});
    assert_int_equal(merged.count, COUNT + COUNT / 2);
    for (size_t c = 0; c < merged.count; c++) {
        assert_string_equal(merged.columns[c].name, (c < COUNT ? first[c] : second[c - COUNT]).name);
        assert_int_equal(merged.columns[c].type, c < COUNT && c % 2 ? TYPE_LONG : TYPE_DOUBLE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_has_only_the_names_that_came_before_it),
        cmocka_unit_test(columns_merge_by_name_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
