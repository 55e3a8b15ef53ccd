#include "tests/unit/support/segments.h"

#include <stdlib.h>
#include <unistd.h>

#include "tests/unit/support/unit.h"

void random_mask(uint64_t *seed, size_t count, Mask *out) {
    size_t start = random_below(seed, 2) ? 0 : random_below(seed, count);
    size_t end = random_below(seed, 2) ? count : start + 1 + random_below(seed, count - start);
    mask_set_range(out, (uint32_t)start, (uint32_t)end);
    size_t halvings = random_below(seed, 2) ? 0 : random_below(seed, 10);
    for (size_t w = out->first_word; w < out->end_word; w++)
        for (size_t i = 0; i < halvings; i++)
            out->words[w] &= random_next(seed);
}

Rows random_rows(uint64_t *seed, size_t count, Arena *arena) {
    size_t start = random_below(seed, count), wanted = 1 + random_below(seed, BATCH_ROWS);
    if (random_below(seed, 2))
        return (Rows){NULL, (uint32_t)start, (uint32_t)MIN(wanted, count - start)};
    uint16_t *list = arena_array(arena, uint16_t, wanted);
    uint32_t found = 0;
    for (size_t gap = (size_t)1 << random_below(seed, 9); found < wanted && start < count;
         start += 1 + random_below(seed, gap))
        list[found++] = (uint16_t)start;
    return (Rows){list, 0, found};
}

static int compare_longs(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

KeySet random_keys(uint64_t *seed, const int64_t *keys, size_t key_count, size_t count, Arena *arena) {
    int64_t *ends = arena_array(arena, int64_t, 2 * count);
    bool points = random_below(seed, 2);
    for (size_t i = 0; i < 2 * count; i++) {
        uint64_t near = (uint64_t)keys[random_below(seed, key_count)] +
                        (random_below(seed, 4) ? 0 : random_below(seed, 3) - 1);
        ends[i] = random_below(seed, 16) ? (int64_t)near : random_below(seed, 2) ? INT64_MIN : INT64_MAX;
    }
    qsort(ends, 2 * count, sizeof *ends, compare_longs);
    KeyRange *ranges = arena_array(arena, KeyRange, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || ranges[kept - 1].max < ends[2 * i])
            ranges[kept++] = (KeyRange){ends[2 * i], ends[2 * i + !points]};
    return (KeySet){ranges, kept, random_below(seed, 2)};
}

bool keys_contain(KeySet keys, int64_t key) {
    for (size_t i = 0; i < keys.range_count; i++)
        if (keys.ranges[i].min <= key && key <= keys.ranges[i].max)
            return true;
    return false;
}

static void remove_file(void *path) { unlink(path); }

const char *temporary_path(Arena *arena) {
    char *path = arena_printf(arena, "%s/henge-test-XXXXXX", g_get_tmp_dir());
    int file = mkstemp(path);
    assert_true(file >= 0);
    close(file);
    arena_defer(arena, remove_file, path);
    return path;
}

const char *write_segment(const ColumnData *columns, size_t column_count, size_t row_count, Arena *arena) {
    Error error;
    const char *path = temporary_path(arena);
    size_t added = strcmp(columns[0].name, TIME_COLUMN) != 0;
    g_autoptr(SegmentWriter) writer = NULL;
    assert_ok(segment_writer_open(path, row_count, added + column_count, &writer, &error));
    for (size_t i = column_count; i--;)
        assert_ok(segment_writer_add(writer, added + i, &columns[i], NULL, &error));
    if (added) {
        int64_t *times = arena_array(arena, int64_t, row_count);
        for (size_t row = 0; row < row_count; row++)
            times[row] = (int64_t)row;
        assert_ok(segment_writer_add(writer, 0, &(ColumnData){TIME_COLUMN, TYPE_LONG, .longs = times}, NULL,
                                     &error));
    }
    SegmentSummary summary;
    assert_ok(segment_writer_finish(writer, arena, &summary, &error));
    return path;
}

static void close_segment(void *segment) { segment_destroy(segment); }

const Segment *open_segment(const char *path, Arena *arena) {
    Error error;
    Segment *segment = NULL;
    assert_ok(segment_open(path, &segment, &error));
    arena_defer(arena, close_segment, segment);
    return segment;
}
