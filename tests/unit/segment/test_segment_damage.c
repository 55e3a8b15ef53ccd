/* test_segment_damage.c: a damaged file is refused, and one that opens is safe to read whatever it holds. */
#include "common/base/file.h"
#include "common/segment/format.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

enum { MOST_ROWS = PAGE_ROWS + 300 };

/* A file with one column of the given kind beside the time. */
static void sample_file(uint64_t *seed, ValueType type, ColumnOptions options, size_t row_count,
                        Buffer *out) {
    g_auto(Arena) arena = {0};
    size_t distinct = row_count > PAGE_ROWS ? 6000 : 40, rarity = (size_t)1 << random_below(seed, 5),
           value = 0;
    bool lists = row_count <= PAGE_ROWS && random_below(seed, 2), runs = random_below(seed, 2);
    int64_t *longs = arena_array(&arena, int64_t, row_count);
    double *doubles = arena_array(&arena, double, row_count);
    uint8_t *nulls = arena_array(&arena, uint8_t, row_count);
    uint32_t *ids = arena_array(&arena, uint32_t, row_count),
             *offsets = arena_zeroed(&arena, uint32_t, row_count + 1);
    Text *strings = arena_array(&arena, Text, distinct);
    for (size_t i = 0; i < distinct; i++)
        strings[i] = text_of(arena_printf(&arena, "%04zu-%08x", i, (unsigned)random_next(seed)));
    for (size_t row = 0; row < row_count; row++) {
        value = row_count > PAGE_ROWS || !random_below(seed, rarity) ? random_below(seed, distinct)
                : runs                                               ? value
                                                                     : 7;
        longs[row] = ids[row] = (uint32_t)value;
        doubles[row] = (double)value / 4;
        nulls[row] = value == 0;
        offsets[row + 1] = (uint32_t)(row + 1 - row % 3 % 2);
    }
    ColumnData column = {"c", type, options, .longs = longs, .nulls = nulls};
    if (type_is_real(type))
        column.doubles = doubles;
    if (type == TYPE_STRING)
        column = (ColumnData){"c",
                              type,
                              options,
                              .ids = ids,
                              .strings = strings,
                              .string_count = distinct,
                              .offsets = lists ? offsets : NULL};
    Error error;
    assert_ok(file_read(write_segment(&column, 1, row_count, &arena), out, &error));
}

static Status open_bytes(Bytes bytes, const char *path, Segment **out, Error *error) {
    TRY(file_write(path, bytes, FILE_CACHED, error));
    return segment_open(path, out, error);
}

TEST(test_any_changed_byte_and_any_truncation_is_refused) {
    g_auto(Arena) arena = {0};
    g_auto(Buffer) file = {0};
    uint64_t seed = 1;
    Error error;
    Segment *segment;
    const char *path = temporary_path(&arena);
    sample_file(&seed, TYPE_STRING, (ColumnOptions){0}, 20, &file);
    for (size_t at = 0; at < file.size; at++) {
        assert_fails(open_bytes((Bytes){file.data, at}, path, &segment, &error), STATUS_CORRUPT,
                     "truncated segment file");
        uint8_t flip = (uint8_t)(1 << random_below(&seed, 8));
        file.data[at] ^= flip;
        assert_fails(open_bytes(buffer_bytes(&file), path, &segment, &error), STATUS_CORRUPT, path);
        file.data[at] ^= flip;
    }
}

TEST(test_errors_say_what_is_wrong) {
    g_auto(Arena) arena = {0};
    g_auto(Buffer) file = {0};
    uint64_t seed = 1;
    Error error;
    Segment *segment;
    const char *path = temporary_path(&arena);
    sample_file(&seed, TYPE_LONG, (ColumnOptions){0}, 20, &file);
    file.data[HEADER_BYTES + 3]++;
    assert_fails(open_bytes(buffer_bytes(&file), path, &segment, &error), STATUS_CORRUPT,
                 "corrupt segment file: column \"c\": page 0 does not match its checksum");
    store_u32(file.data + MAGIC_BYTES, SEGMENT_FORMAT_VERSION + 1);
    assert_fails(open_bytes(buffer_bytes(&file), path, &segment, &error), STATUS_CORRUPT,
                 "is newer than this release");
    assert_fails(open_bytes(bytes_of_text(text_of("ts,n\n")), path, &segment, &error), STATUS_CORRUPT,
                 "not a Henge segment file");
    assert_fails(segment_open("/nonexistent/segment", &segment, &error), STATUS_NOT_FOUND,
                 "/nonexistent/segment");
}

static void change_byte(uint64_t *seed, uint8_t *byte) {
    static const uint8_t telling[] = {0, 1, 2, 57, 64, 0x7f, 0x80, 0xff};
    switch (random_below(seed, 3)) {
    case 0: *byte = telling[random_below(seed, sizeof telling)]; break;
    case 1: *byte ^= (uint8_t)(1 << random_below(seed, 8)); break;
    default: *byte += random_below(seed, 2) ? 1 : 0xff;
    }
}

/* Changes a byte or two of a part or of the directory, most often in a header, and renews the checksums. */
static void craft(uint64_t *seed, Bytes original, Buffer *out) {
    g_auto(Arena) arena = {0};
    Error error;
    size_t directory_size = load_u64(original.data + original.size - TRAILER_BYTES), count;
    size_t body_size = original.size - TRAILER_BYTES - directory_size;
    buffer_append(out, original.data, body_size);
    Column *columns;
    assert_ok(directory_parse((Bytes){original.data + body_size, directory_size}, buffer_bytes(out), &arena,
                              &columns, &count, &error));
    Part *parts[] = {&columns[1].pages[0].part, &columns[1].strings_part, &columns[1].index_part,
                     &columns[0].pages[0].part};
    Part *part = parts[random_below(seed, G_N_ELEMENTS(parts))];
    part = part->bytes.size ? part : parts[0];
    bool in_directory = !random_below(seed, 4) || !part->bytes.size;
    for (size_t left = in_directory ? 0 : 1 + random_below(seed, 2); left; left--) {
        size_t reach = (size_t)32 << random_below(seed, 12);
        change_byte(seed, (uint8_t *)part->bytes.data + random_below(seed, MIN(reach, part->bytes.size)));
        part->checksum = checksum_of(part->bytes);
    }
    directory_put(columns, count, out);
    if (in_directory)
        change_byte(seed, out->data + body_size + random_below(seed, out->size - body_size));
    Bytes directory = {out->data + body_size, out->size - body_size};
    uint64_t trailer[] = {directory.size, checksum_of(directory), load_u64(SEGMENT_MAGIC)};
    buffer_append(out, trailer, sizeof trailer);
}

static void assert_within_promises(const Column *column, Vector vector, size_t count, Arena *arena) {
    if (vector.shape == SHAPE_LIST) {
        count = vector.offsets[count];
        vector = *vector.elements;
    }
    bool within = true;
    for (size_t i = 0; i < count; i++)
        within &= vector.shape == SHAPE_CODED
                      ? vector.ids[i] < column_dictionary(column)->size
                      : !vector.bounded || (vector.min <= vector.longs[i] && vector.longs[i] <= vector.max);
    assert_true(within);
    Error error;
    assert_ok(vector_flatten(&vector, count, arena, &error));
    for (size_t i = 0; vector.type == TYPE_STRING && i < count; i++)
        arena_text(arena, vector.texts[i]);
}

static void use_column(uint64_t *seed, const Column *column) {
    g_auto(Arena) arena = {0};
    ColumnReader *reader = column_reader_new(&arena, column);
    column_facts(column, &arena);
    bool is_string = column->schema.type == TYPE_STRING, equal;
    if (is_string)
        assert_true(column_find(column, text_of("0020"), &equal) <= column_dictionary(column)->size);
    uint32_t row_count = page_rows(column->row_count, 0);
    for (size_t round = 0; round < 3; round++) {
        Vector vector;
        Rows rows =
            round ? random_rows(seed, row_count, &arena) : (Rows){NULL, 0, MIN(row_count, BATCH_ROWS)};
        column_read(reader, 0, rows, &arena, &vector);
        assert_within_promises(column, vector, rows.count, &arena);
        int64_t near[] = {column->statistics.min, column->statistics.max, 3, 9, 14, 20, 25, 30, 35};
        Mask mask;
        random_mask(seed, row_count, &mask);
        KeySet keys = random_keys(seed, near, G_N_ELEMENTS(near), 1 + 8 * round, &arena);
        ColumnFilter *filter = column_filter_new(&arena, reader, keys);
        column_filter_selectivity(filter);
        column_filter_apply(filter, 0, mask_count(&mask), &mask);
        if (!column->schema.multi_value)
            assert_true(column_seek(reader, 0, near[random_below(seed, G_N_ELEMENTS(near))]) <= row_count);
    }
}

/* Returns how many of the changed files opened. */
static size_t try_crafted(uint64_t *seed, ValueType type, ColumnOptions options, size_t row_count,
                          size_t rounds) {
    g_auto(Arena) arena = {0};
    g_auto(Buffer) original = {0};
    const char *path = temporary_path(&arena);
    sample_file(seed, type, options, row_count, &original);
    size_t opened = 0;
    while (rounds--) {
        g_auto(Buffer) crafted = {0};
        g_autoptr(Segment) segment = NULL;
        Error error;
        isa_current = random_below(seed, isa_best() + 1);
        craft(seed, buffer_bytes(&original), &crafted);
        Status status = open_bytes(buffer_bytes(&crafted), path, &segment, &error);
        assert_true(status == STATUS_OK || status == STATUS_CORRUPT);
        for (size_t i = 0; segment && i < segment_schema(segment).count; i++)
            use_column(seed, segment_column(segment, segment_schema(segment).columns[i].name));
        opened += status == STATUS_OK;
    }
    isa_current = isa_best();
    return opened;
}

TEST(test_a_crafted_file_is_refused_or_safe_to_read) {
    uint64_t seed = 2;
    size_t opened = 0;
    for (size_t round = 0; round < 200; round++) {
        ValueType type = random_below(&seed, 2) ? TYPE_STRING : random_below(&seed, TYPE_STRING);
        ColumnOptions options = {random_below(&seed, ENCODING_COUNT),
                                 random_below(&seed, 3) ? 0 : random_below(&seed, COMPRESSION_COUNT)};
        options.encoding =
            encoding_suits(options.encoding, type) && round % 4 ? options.encoding : ENCODING_AUTO;
        opened += try_crafted(&seed, type, options, 1 + random_below(&seed, 2000), 30);
    }
    opened += try_crafted(&seed, TYPE_STRING, (ColumnOptions){0}, MOST_ROWS, 300);
    assert_true(opened > 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_changed_byte_and_any_truncation_is_refused),
        cmocka_unit_test(test_errors_say_what_is_wrong),
        cmocka_unit_test(test_a_crafted_file_is_refused_or_safe_to_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
