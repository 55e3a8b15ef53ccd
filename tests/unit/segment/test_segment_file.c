/* test_segment_file.c: what a segment as a whole promises: its summary, its indexes and its limits. */
#include <unistd.h>

#include "common/encoding/bitmap/roaring.h"
#include "common/segment/facts.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

static const Column *only_column(ColumnData data, size_t row_count, Arena *arena) {
    return segment_column(open_segment(write_segment(&data, 1, row_count, arena), arena), data.name);
}

/* `rows` has a digit for each row. */
static void assert_bitmap(const Column *column, const char *value, const char *rows) {
    bool equal;
    uint64_t words[MASK_WORDS] = {0}, wanted[MASK_WORDS] = {0};
    roaring_add_page_to(column_bitmap(column, column_find(column, text_of(value), &equal)), 0, words);
    assert_true(equal);
    for (size_t row = 0; rows[row]; row++)
        wanted[0] |= (uint64_t)(rows[row] == '1') << row;
    assert_memory_equal(words, wanted, sizeof words);
}

static const Column *languages(uint32_t *ids, size_t id_count, const uint32_t *offsets, Arena *arena) {
    Text names[] = {text_of("python"), text_of("java"), text_of("nodejs")};
    strings_sort(names, 3, ids, id_count, NULL);
    return only_column((ColumnData){"language", TYPE_STRING, .ids = ids, .strings = names, .string_count = 3,
                                    .offsets = offsets},
                       6, arena);
}

TEST(test_each_value_has_a_bitmap_of_its_rows) {
    g_auto(Arena) arena = {0};
    const Column *column = languages((uint32_t[]){1, 1, 3, 2, 2, 3}, 6, NULL, &arena);
    assert_false(column_schema(column)->multi_value);
    assert_bitmap(column, "python", "110000");
    assert_bitmap(column, "java", "000110");
    assert_bitmap(column, "nodejs", "001001");
}

TEST(test_a_multi_value_row_is_in_each_of_its_bitmaps) {
    g_auto(Arena) arena = {0};
    const Column *column =
        languages((uint32_t[]){1, 1, 2, 3, 2, 2, 3}, 7, (uint32_t[]){0, 1, 2, 4, 5, 6, 7}, &arena);
    assert_true(column_schema(column)->multi_value);
    assert_bitmap(column, "python", "110000");
    assert_bitmap(column, "java", "001110");
    assert_bitmap(column, "nodejs", "001001");
}

TEST(test_lists_of_at_most_one_value_are_stored_as_single_values) {
    g_auto(Arena) arena = {0};
    const Column *column = languages((uint32_t[]){1, 3, 1}, 3, (uint32_t[]){0, 1, 1, 2, 2, 2, 3}, &arena);
    ColumnFacts facts = column_facts(column, &arena);
    assert_false(column_schema(column)->multi_value);
    assert_int_equal(facts.null_count, 3);
    assert_int_equal(facts.cardinality, 3);
    assert_int_equal(facts.raw_bytes, 18);
    assert_true(text_equal(facts.min.as_text, text_of("nodejs")) &&
                text_equal(facts.max.as_text, text_of("python")));
    assert_bitmap(column, "python", "100001");
}

TEST(test_a_nearly_unique_value_is_looked_up_in_its_pages_alone) {
    enum { PAGES = 6, ROWS = PAGES * PAGE_ROWS, DISTINCT = ROWS / 2 };
    g_auto(Arena) arena = {0};
    uint64_t seed = 1;
    Text *strings = arena_array(&arena, Text, DISTINCT);
    uint32_t *ids = arena_array(&arena, uint32_t, ROWS);
    uint8_t *pages = arena_zeroed(&arena, uint8_t, DISTINCT + 1);
    for (size_t i = 0; i < DISTINCT; i++)
        strings[i] = text_of(arena_printf(&arena, "user-%06zu", i));
    for (size_t row = 0; row < ROWS; row++) {
        ids[row] = 1 + (uint32_t)random_below(&seed, DISTINCT);
        pages[ids[row]] |= 1 << row / PAGE_ROWS;
    }
    const Column *column = only_column(
        (ColumnData){"user", TYPE_STRING, .ids = ids, .strings = strings, .string_count = DISTINCT}, ROWS,
        &arena);
    assert_int_equal(column_facts(column, &arena).index, INDEX_PAGES);
    assert_true(column_facts(column, &arena).index_bytes < ROWS);
    for (size_t id = 1; id <= DISTINCT; id += 1 + random_below(&seed, 200)) {
        bool equal;
        int64_t found = column_find(column, strings[id - 1], &equal);
        assert_int_equal(equal, pages[id] != 0);
        ColumnFilter *filter = column_filter_new(&arena, column_reader_new(&arena, column),
                                                 (KeySet){&(KeyRange){found, found}, equal});
        for (size_t page = 0; page < PAGES; page++)
            assert_int_equal(column_filter_match(filter, page),
                             pages[id] >> page & 1 ? MATCH_SOME : MATCH_NONE);
    }
}

TEST(test_rows_are_written_in_the_given_order) {
    g_auto(Arena) arena = {0};
    const uint32_t order[] = {3, 0, 2};
    const Text names[] = {text_of("a"), text_of("b"), text_of("c")};
    const ColumnData columns[] = {
        {TIME_COLUMN, TYPE_LONG, .longs = (int64_t[]){10, 99, 20, 30}, .order = order},
        {"n", TYPE_DOUBLE, .doubles = (double[]){0, 9, 2.5, 3.5}, .nulls = (uint8_t[]){1, 0, 0, 0},
         .order = order},
        {"tags", TYPE_STRING, .ids = (uint32_t[]){1, 2, 3, 1}, .strings = names, .string_count = 3,
         .offsets = (uint32_t[]){0, 1, 2, 2, 4}, .order = order},
    };
    const Segment *segment = open_segment(write_segment(columns, 3, 3, &arena), &arena);
    assert_false(segment_sorted_by_time(segment));
    assert_true(interval_equal(segment_data_interval(segment), (Interval){10, 31}));
    assert_null(segment_column(segment, "absent"));
    Vector read[3];
    for (size_t i = 0; i < 3; i++) {
        assert_string_equal(segment_schema(segment).columns[i].name, columns[i].name);
        column_read(column_reader_new(&arena, segment_column(segment, columns[i].name)), 0,
                    (Rows){NULL, 0, 3}, &arena, &read[i]);
    }
    assert_memory_equal(read[0].longs, ((int64_t[]){30, 10, 20}), 3 * sizeof(int64_t));
    assert_true(read[1].doubles[0] == 3.5 && read[1].nulls[1] && read[1].doubles[2] == 2.5);
    assert_memory_equal(read[2].offsets, ((uint32_t[]){0, 2, 3, 3}), 4 * sizeof(uint32_t));
    assert_memory_equal(read[2].elements->ids, ((uint32_t[]){2, 1, 1}), 3 * sizeof(uint32_t));
}

TEST(test_auto_adds_lz4_only_where_it_saves_much) {
    g_auto(Arena) arena = {0};
    uint64_t seed = 1;
    int64_t *values = arena_array(&arena, int64_t, PAGE_ROWS);
    for (size_t row = 0; row < PAGE_ROWS; row++)
        values[row] = (int64_t)random_below(&seed, 1 << 20);
    ColumnData data = {"n", TYPE_LONG, .longs = values};
    assert_string_equal(column_facts(only_column(data, PAGE_ROWS, &arena), &arena).compressions, "none");
    for (size_t row = 0; row < PAGE_ROWS; row++)
        values[row] = values[row % 5000];
    assert_string_equal(column_facts(only_column(data, PAGE_ROWS, &arena), &arena).compressions, "lz4");
}

TEST(test_a_choice_that_makes_no_sense_names_the_valid_ones) {
    Error error;
    Encoding encoding;
    Compression compression;
    assert_ok(encoding_parse("Prefix", &encoding, &error));
    assert_fails(column_options_check((ColumnOptions){encoding}, TYPE_LONG, &error), STATUS_INVALID,
                 "\"prefix\" does not suit a LONG");
    assert_string_equal(error.hint, "Use one of: auto, plain, bitshuffle, rle, dictionary, bitpack, delta.");
    assert_fails(encoding_parse("gorilla", &encoding, &error), STATUS_INVALID,
                 "unknown encoding \"gorilla\"");
    assert_fails(compression_parse("lzf", &compression, &error), STATUS_INVALID,
                 "unknown compression \"lzf\"");
    assert_string_equal(error.hint, "Use one of: auto, none, lz4, snappy, zlib, zstd.");
}

TEST(test_a_failed_write_leaves_no_file) {
    g_auto(Arena) arena = {0};
    Error error;
    const char *path = temporary_path(&arena);
    unlink(path);
    SegmentWriter *writer = NULL;
    assert_fails(segment_writer_open(path, SEGMENT_MAX_ROWS + 1u, 1, &writer, &error), STATUS_LIMIT,
                 "rows are more than");
    assert_ok(segment_writer_open(path, 1, 2, &writer, &error));
    Text huge = {arena_alloc(&arena, SEGMENT_MAX_STRING_BYTES + 1), SEGMENT_MAX_STRING_BYTES + 1};
    ColumnData body = {"body", TYPE_STRING, .ids = (uint32_t[]){1}, .strings = &huge, .string_count = 1};
    assert_fails(segment_writer_add(writer, 1, &body, NULL, &error), STATUS_LIMIT,
                 "column \"body\": a string of 16777217 bytes");
    segment_writer_destroy(writer);
    assert_int_equal(access(path, F_OK), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_value_has_a_bitmap_of_its_rows),
        cmocka_unit_test(test_a_multi_value_row_is_in_each_of_its_bitmaps),
        cmocka_unit_test(test_lists_of_at_most_one_value_are_stored_as_single_values),
        cmocka_unit_test(test_a_nearly_unique_value_is_looked_up_in_its_pages_alone),
        cmocka_unit_test(test_rows_are_written_in_the_given_order),
        cmocka_unit_test(test_auto_adds_lz4_only_where_it_saves_much),
        cmocka_unit_test(test_a_choice_that_makes_no_sense_names_the_valid_ones),
        cmocka_unit_test(test_a_failed_write_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
