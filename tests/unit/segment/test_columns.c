/* test_columns.c: every type, encoding and compression gives back its values and filters them rightly. */
#include <float.h>
#include <math.h>

#include "common/base/text/number.h"
#include "common/segment/facts.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

typedef enum { EDGES, DECIMALS, ASCENDING, ALL_NULL, ONE_VALUE, MANY_VALUES, LISTS, KIND_COUNT } Kind;

/* A column and what it should read as. Row r has keys[offsets[r], offsets[r + 1]); a null number has none. */
typedef struct {
    ColumnData data;
    Kind kind;
    size_t row_count;
    int64_t *keys; /* for strings, the ids of `data` */
    uint32_t *offsets;
} Model;

static double real_value(uint64_t *seed, Kind kind, size_t row) {
    static const double edges[] = {0.0,      -0.0,    NAN,    INFINITY, -INFINITY, DBL_MAX,
                                   -DBL_MAX, DBL_MIN, 5e-324, FLT_MAX,  0.1,       -1};
    switch (kind) {
    case EDGES: return edges[random_below(seed, G_N_ELEMENTS(edges))];
    case DECIMALS:
        return ((double)random_below(seed, 20000) - 10000) / (random_below(seed, 1000) ? 100 : 10000);
    case ASCENDING: return floor((double)row / 3) / 4 - 50;
    case ONE_VALUE: return 1e15;
    default: return (double)random_next(seed) / 3e9;
    }
}

static int64_t long_value(uint64_t *seed, Kind kind, size_t row) {
    static const int64_t edges[] = {0, -1, 1, INT64_MIN, INT64_MAX, INT64_MIN + 1, INT32_MAX, INT32_MIN};
    switch (kind) {
    case EDGES: return edges[random_below(seed, G_N_ELEMENTS(edges))];
    case DECIMALS: return (int64_t)random_below(seed, 3000) * 5 - 70;
    case ASCENDING: return (int64_t)(row / 3) - 50;
    case ONE_VALUE: return INT64_MIN;
    default: return (int64_t)random_next(seed);
    }
}

static void generate_numbers(uint64_t *seed, Model *model, Arena *arena) {
    int64_t *values = arena_array(arena, int64_t, model->row_count);
    uint8_t *nulls = arena_array(arena, uint8_t, model->row_count);
    size_t rarity = (size_t)2 << random_below(seed, 12), count = 0;
    for (size_t row = 0; row < model->row_count; model->offsets[++row] = (uint32_t)count) {
        int64_t key = values[row] = long_value(seed, model->kind, row);
        if (type_is_real(model->data.type)) {
            double value = real_value(seed, model->kind, row);
            value = model->data.type == TYPE_FLOAT ? (float)value : value;
            memcpy(&values[row], &value, sizeof value);
            key = double_to_key(value);
        }
        bool in_null_page = model->kind == DECIMALS && row >= PAGE_ROWS;
        nulls[row] = model->kind == ALL_NULL || in_null_page ||
                     (model->kind != ASCENDING && !random_below(seed, rarity));
        if (!nulls[row])
            model->keys[count++] = key;
    }
    model->data.longs = values;
    model->data.nulls = model->kind == ASCENDING ? NULL : nulls;
}

static void generate_strings(uint64_t *seed, Model *model, Arena *arena) {
    Kind kind = model->kind;
    size_t distinct = kind == MANY_VALUES ? model->row_count
                      : kind == ONE_VALUE ? 1
                      : kind == EDGES     ? 6
                                          : 300;
    Text *strings = arena_array(arena, Text, distinct);
    for (size_t i = 0; i < distinct; i++)
        strings[i] = text_of(arena_printf(arena, "값 %zx", i * 2654435761u));
    strings[0] = (Text){0};
    if (kind == EDGES) {
        strings[1] = (Text){memset(arena_alloc(arena, 70000), 'x', 70000), 70000};
        strings[2] = (Text){"a\0b", 3};
    }
    strings_sort(strings, distinct, NULL, 0, NULL);
    uint32_t *ids = arena_array(arena, uint32_t, 3 * model->row_count), count = 0;
    for (size_t row = 0; row < model->row_count; model->offsets[++row] = count)
        for (size_t left = kind == LISTS ? random_below(seed, 4) : 1; left; left--, count++)
            model->keys[count] = ids[count] =
                (uint32_t)(kind == ALL_NULL    ? NULL_ID
                           : kind == ASCENDING ? 1 + row * distinct / model->row_count
                                               : random_below(seed, distinct + 1));
    model->data.ids = ids;
    model->data.strings = strings;
    model->data.string_count = distinct;
    model->data.offsets = kind == LISTS ? model->offsets : NULL;
}

static Model generate(uint64_t *seed, ValueType type, Kind kind, size_t row_count, Arena *arena) {
    Model model = {{"c", type},
                   kind,
                   row_count,
                   arena_array(arena, int64_t, 3 * row_count),
                   arena_zeroed(arena, uint32_t, row_count + 1)};
    (type == TYPE_STRING ? generate_strings : generate_numbers)(seed, &model, arena);
    return model;
}

static void check_string(const Model *model, const Vector *texts, size_t index, int64_t id) {
    Value value = vector_value(texts, index);
    if (value.is_null != (id == NULL_ID) ||
        (id != NULL_ID && !text_equal(value.as_text, model->data.strings[id - 1])))
        fail_msg("wrong string for id %d", (int)id);
}

static void check_read(const Model *model, ColumnReader *reader, size_t page, Rows rows, Arena *arena) {
    Error error;
    Vector vector;
    column_read(reader, page, rows, arena, &vector);
    bool is_list = vector.shape == SHAPE_LIST;
    Vector flat = is_list ? *vector.elements : vector;
    assert_ok(vector_flatten(&flat, is_list ? vector.offsets[rows.count] : rows.count, arena, &error));
    for (size_t i = 0; i < rows.count; i++) {
        const uint32_t *span =
            model->offsets + page * PAGE_ROWS + (rows.list ? rows.list[i] : rows.start + i);
        size_t size = span[1] - span[0];
        if (is_list) {
            assert_int_equal(vector.offsets[i + 1] - vector.offsets[i], size);
            for (size_t j = 0; j < size; j++)
                check_string(model, &flat, vector.offsets[i] + j, model->keys[span[0] + j]);
        } else if (flat.type == TYPE_STRING) {
            check_string(model, &flat, i, size ? model->keys[span[0]] : NULL_ID);
        } else {
            int64_t key = flat.type == TYPE_LONG ? flat.longs[i] : double_to_key(flat.doubles[i]);
            bool in_bounds = flat.type != TYPE_LONG || (flat.bounded && flat.min <= key && key <= flat.max);
            if (!in_bounds || (flat.nulls && flat.nulls[i]) != !size || (size && key != model->keys[span[0]]))
                fail_msg("wrong number at %zu", i);
        }
    }
}

/* Strings that no row uses are left out of the file, so its ids are not those of the model. */
static const int64_t *stored_keys(const Model *model, const Column *column, Arena *arena) {
    if (model->data.type != TYPE_STRING)
        return model->keys;
    size_t count = model->offsets[model->row_count], used = 0;
    int64_t *new_ids = arena_zeroed(arena, int64_t, model->data.string_count + 1),
            *keys = arena_array(arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        new_ids[model->keys[i]] = model->keys[i] != NULL_ID;
    for (size_t id = 1; id <= model->data.string_count; id++)
        new_ids[id] = new_ids[id] ? (int64_t)++used : NULL_ID;
    for (size_t i = 0; i < count; i++)
        keys[i] = new_ids[model->keys[i]];
    assert_int_equal(column_dictionary(column)->size, used + 1);
    return keys;
}

static bool row_matches(const Model *model, const int64_t *stored, size_t row, KeySet keys) {
    bool matches = model->offsets[row] == model->offsets[row + 1] && keys.nulls;
    for (size_t i = model->offsets[row]; i < model->offsets[row + 1]; i++)
        matches |= model->data.type == TYPE_STRING && stored[i] == NULL_ID ? keys.nulls
                                                                           : keys_contain(keys, stored[i]);
    return matches;
}

static void check_filter(uint64_t *seed, const Model *model, const int64_t *stored, ColumnReader *reader,
                         size_t range_count, Arena *arena) {
    size_t key_count = model->offsets[model->row_count];
    KeySet keys =
        random_keys(seed, key_count ? stored : &(int64_t){1}, MAX(key_count, 1), range_count, arena);
    while (model->data.type == TYPE_STRING && keys.range_count && keys.ranges[0].min <= NULL_ID)
        keys = (KeySet){keys.ranges + 1, keys.range_count - 1, keys.nulls};
    ColumnFilter *filter = column_filter_new(arena, reader, keys);
    assert_true(column_filter_selectivity(filter) >= 0 && column_filter_selectivity(filter) <= 1);
    for (size_t first = 0; first < model->row_count; first += PAGE_ROWS) {
        Mask before, after;
        random_mask(seed, MIN(model->row_count - first, PAGE_ROWS), &before);
        mask_copy(&after, &before);
        column_filter_apply(filter, first / PAGE_ROWS, mask_count(&after), &after);
        for (size_t row = before.first_word * 64; row < before.end_word * 64; row++) {
            bool kept = row / 64 < after.end_word && bit_test(after.words, row);
            if (kept != (bit_test(before.words, row) && row_matches(model, stored, first + row, keys)))
                fail_msg("wrong match in row %zu of kind %d, type %d", first + row, model->kind,
                         model->data.type);
        }
    }
}

static void check_statistics(const Model *model, const int64_t *stored, const Column *column) {
    KeyStatistics wanted = {INT64_MAX, INT64_MIN, 0}, found = column_statistics(column);
    for (size_t row = 0; row < model->row_count; row++)
        wanted.null_count += row_matches(model, stored, row, (KeySet){.nulls = true});
    for (size_t i = 0; i < model->offsets[model->row_count]; i++)
        if (model->data.type != TYPE_STRING || stored[i] != NULL_ID)
            wanted =
                (KeyStatistics){MIN(wanted.min, stored[i]), MAX(wanted.max, stored[i]), wanted.null_count};
    assert_memory_equal(&found, &wanted, sizeof found);
}

static void check_seek(uint64_t *seed, const int64_t *stored, size_t row_count, ColumnReader *reader) {
    int64_t key = stored[random_below(seed, row_count)] + (int64_t)random_below(seed, 2);
    size_t row = 0;
    while (row < row_count && stored[row] < key)
        row++;
    assert_int_equal(column_seek(reader, 0, key), row);
}

static void check_choices_honoured(const Model *model, const Column *column, Arena *arena) {
    ColumnOptions options = model->data.options;
    ColumnFacts facts = column_facts(column, arena);
    if (options.compression != COMPRESSION_AUTO)
        assert_string_equal(facts.compressions, compression_name(options.compression));
    if (options.encoding != ENCODING_AUTO && model->data.type != TYPE_STRING && !facts.min.is_null)
        assert_true(g_str_has_prefix(facts.encodings, encoding_name(options.encoding)));
    if (options.encoding != ENCODING_AUTO && model->data.type == TYPE_STRING)
        assert_true(g_str_has_prefix(facts.dictionary_form,
                                     options.encoding == ENCODING_PREFIX ? "prefix" : "whole"));
    if (options.bitmaps != BITMAPS_DEFAULT && model->data.type == TYPE_STRING)
        assert_int_equal(facts.index == INDEX_BITMAPS, options.bitmaps == BITMAPS_YES);
}

static void check_round_trip(uint64_t *seed, ValueType type, Kind kind, ColumnOptions options,
                             size_t row_count) {
    g_auto(Arena) arena = {0};
    isa_current = random_below(seed, isa_best() + 1);
    Model model = generate(seed, type, kind, row_count, &arena);
    model.data.options = options;
    const char *path = write_segment(&model.data, 1, row_count, &arena);
    isa_current = random_below(seed, isa_best() + 1);
    const Segment *segment = open_segment(path, &arena);
    const Column *column = segment_column(segment, "c");
    ColumnReader *reader = column_reader_new(&arena, column);
    for (size_t page = 0; page < segment_page_count(segment); page++) {
        uint32_t rows = segment_page_rows(segment, page);
        for (uint32_t start = 0; start < rows; start += BATCH_ROWS)
            check_read(&model, reader, page, (Rows){NULL, start, MIN(BATCH_ROWS, rows - start)}, &arena);
        check_read(&model, reader, page, random_rows(seed, rows, &arena), &arena);
    }
    const int64_t *stored = stored_keys(&model, column, &arena);
    static const size_t range_counts[] = {0, 1, 1, 3, 12};
    for (size_t i = 0; i < G_N_ELEMENTS(range_counts); i++)
        check_filter(seed, &model, stored, reader, range_counts[i], &arena);
    check_statistics(&model, stored, column);
    if (kind == ASCENDING)
        check_seek(seed, stored, segment_page_rows(segment, 0), reader);
    check_choices_honoured(&model, column, &arena);
    isa_current = isa_best();
}

TEST(test_every_valid_choice_round_trips) {
    uint64_t seed = 1;
    for (ValueType type = 0; type <= TYPE_STRING; type++)
        for (Encoding encoding = 0; encoding < ENCODING_COUNT; encoding++)
            for (Compression compression = 0;
                 compression < COMPRESSION_COUNT && encoding_suits(encoding, type); compression++)
                for (Kind kind = 0; kind < (type == TYPE_STRING ? KIND_COUNT : LISTS); kind++) {
                    ColumnOptions options = {encoding, compression, random_below(&seed, 3)};
                    check_round_trip(&seed, type, kind, options,
                                     1 + random_below(&seed, (size_t)1 << random_below(&seed, 13)));
                }
}

TEST(test_columns_of_several_pages_round_trip) {
    static const size_t row_counts[] = {PAGE_ROWS, PAGE_ROWS + 1, 2 * PAGE_ROWS + 777};
    uint64_t seed = 2;
    for (ValueType type = 0; type <= TYPE_STRING; type++)
        for (Kind kind = 0; kind < (type == TYPE_STRING ? KIND_COUNT : LISTS); kind++) {
            ColumnOptions chosen = {random_below(&seed, ENCODING_PREFIX),
                                    random_below(&seed, COMPRESSION_ZLIB), BITMAPS_NO};
            check_round_trip(&seed, type, kind, (ColumnOptions){0}, row_counts[2]);
            if (encoding_suits(chosen.encoding, type))
                check_round_trip(&seed, type, kind, chosen, row_counts[random_below(&seed, 3)]);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_valid_choice_round_trips),
        cmocka_unit_test(test_columns_of_several_pages_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
