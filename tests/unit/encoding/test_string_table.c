/* test_string_table.c: every form of string table gives back its strings, under every instruction set. */
#include "common/encoding/text/string_table.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

typedef enum { HEX, URLS, LONG_PREFIXES, ANY_BYTES, LONG_TEXTS, KIND_COUNT } Kind;

static Text generate_one(uint64_t *seed, Kind kind, Arena *arena) {
    static const char *const words[] = {"news", "sport", "날씨",     "café", "index",
                                        "a",    "😀",     "products", "2024"};
    g_autoptr(GString) text = g_string_new(kind == URLS ? "https://example.com" : "");
    if (kind == HEX)
        g_string_append_printf(text, "%016" G_GINT64_MODIFIER "x", random_next(seed));
    for (size_t left = random_below(seed, 16); kind == URLS && left; left--)
        g_string_append_printf(text, "/%s", words[random_below(seed, G_N_ELEMENTS(words))]);
    for (size_t left = random_below(seed, 600); kind == LONG_PREFIXES && left; left--)
        g_string_append_c(text, random_below(seed, 100) ? 'x' : 'y');
    for (size_t left = random_below(seed, 40); kind == ANY_BYTES && left; left--)
        g_string_append_c(text, (char)random_next(seed));
    while (kind == LONG_TEXTS && (text->len < 512 || random_below(seed, 20)))
        g_string_append(text, words[random_below(seed, G_N_ELEMENTS(words))]);
    return arena_text(arena, (Text){text->str, text->len});
}

/* Sorted and distinct, but for the empty string in front that a column keeps for null. */
static Text *generate(uint64_t *seed, Kind kind, size_t *count, Arena *arena) {
    Text *strings = arena_array(arena, Text, *count + 1);
    strings[0] = text_of("");
    for (size_t i = 1; i <= *count; i++)
        strings[i] = generate_one(seed, kind, arena);
    *count = 1 + strings_sort(strings + 1, *count, NULL, 0, NULL);
    return strings;
}

static StringTable encode(StringForm form, const Text *strings, size_t count, Arena *arena) {
    g_auto(Buffer) out = {0};
    string_table_put(form, strings, count, arena, &out);
    size_t size = out.size;
    memset(buffer_extend(&out, READ_SLACK_BYTES), 0xff, READ_SLACK_BYTES);
    StringTable table;
    assert_true(string_table_open((Bytes){arena_copy(arena, out.data, out.size), size}, count, &table));
    return table;
}

static void check_get(const StringTable *table, const Text *strings, const uint32_t *indexes, size_t count,
                      Arena *arena) {
    Text *found = arena_array(arena, Text, count);
    string_table_get(table, indexes, count, arena, found);
    for (size_t i = 0; i < count; i++)
        assert_true(text_equal(found[i], strings[indexes[i]]));
}

static void check_seek(const StringTable *table, const Text *strings, Text value) {
    size_t wanted = 1;
    while (wanted < table->count && text_compare(strings[wanted], value) < 0)
        wanted++;
    bool equal;
    assert_int_equal(string_table_seek(table, 1, value, &equal), wanted);
    assert_int_equal(equal, wanted < table->count && text_equal(strings[wanted], value));
}

static void check_table(uint64_t *seed, const StringTable *table, const Text *strings, Kind kind,
                        Arena *arena) {
    uint32_t *indexes = arena_array(arena, uint32_t, table->count);
    for (uint32_t i = 0; i < table->count; i++)
        indexes[i] = i;
    check_get(table, strings, indexes, table->count, arena);
    for (size_t i = 0; i < table->count; i++)
        indexes[i] = (uint32_t)random_below(seed, table->count);
    for (size_t count = 1; count <= table->count; count *= 5)
        check_get(table, strings, indexes, count, arena);
    check_seek(table, strings, text_of(""));
    check_seek(table, strings, text_of("\xff\xff\xff\xff"));
    for (size_t round = 0; round < 5; round++) {
        check_seek(table, strings, strings[random_below(seed, table->count)]);
        check_seek(table, strings, generate_one(seed, kind, arena));
    }
}

TEST(test_every_form_gives_back_its_strings) {
    static const size_t counts[] = {0, 1, 32, 33, 2500};
    uint64_t seed = 1;
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
        for (size_t c = 0; c < G_N_ELEMENTS(counts); c++) {
            g_auto(Arena) arena = {0};
            size_t count = MIN(counts[c], kind == LONG_TEXTS ? 200 : SIZE_MAX);
            const Text *strings = generate(&seed, kind, &count, &arena);
            for (unsigned form = 0; form < 2 * COMPRESSION_COUNT; form++) {
                StringTable table = encode((StringForm){form % 2, form / 2}, strings, count, &arena);
                assert_int_equal(table.compression, MAX(form / 2, COMPRESSION_NONE));
                for (isa_current = 0; isa_current <= isa_best(); isa_current++)
                    check_table(&seed, &table, strings, kind, &arena);
                isa_current = isa_best();
            }
        }
}

TEST(test_symbols_halve_hexadecimal_and_leave_noise_alone) {
    g_auto(Arena) arena = {0};
    uint64_t seed = 2;
    size_t count = 20000;
    const Text *strings = generate(&seed, HEX, &count, &arena);
    size_t plain = encode((StringForm){true, COMPRESSION_NONE}, strings, count, &arena).groups.size;
    assert_true(encode((StringForm){true}, strings, count, &arena).groups.size < plain * 55 / 100);
    strings = generate(&seed, ANY_BYTES, &count, &arena);
    assert_null(encode((StringForm){true}, strings, count, &arena).symbols);
}

TEST(test_long_strings_stand_alone_unless_they_share_much) {
    g_auto(Arena) arena = {0};
    uint64_t seed = 3;
    size_t count = 200;
    Text *strings = generate(&seed, LONG_TEXTS, &count, &arena);
    StringTable table = encode((StringForm){true}, strings, count, &arena);
    assert_true(table.group_bits == 0 && table.symbols);
    for (size_t i = 1; i < count; i++)
        strings[i] = text_of(arena_printf(&arena, "%0900zu", i));
    assert_true(encode((StringForm){true}, strings, count, &arena).group_bits > 0);
}

TEST(test_groups_are_small_where_strings_share_little) {
    g_auto(Arena) arena = {0};
    Text strings[1000];
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        strings[i] = text_of(arena_printf(&arena, "%03zu is followed by its own bytes", i));
    assert_int_equal(encode((StringForm){true}, strings, G_N_ELEMENTS(strings), &arena).group_bits, 3);
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        strings[i] = text_of(arena_printf(&arena, "shared bytes come before %03zu", i));
    assert_int_equal(encode((StringForm){true}, strings, G_N_ELEMENTS(strings), &arena).group_bits, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_form_gives_back_its_strings),
        cmocka_unit_test(test_symbols_halve_hexadecimal_and_leave_noise_alone),
        cmocka_unit_test(test_long_strings_stand_alone_unless_they_share_much),
        cmocka_unit_test(test_groups_are_small_where_strings_share_little),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
