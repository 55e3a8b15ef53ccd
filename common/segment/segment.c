#include "common/segment/segment.h"

#include <sys/mman.h>

#include "common/base/file.h"
#include "common/segment/reader.h"

struct Segment {
    /* What every query asks of each of thousands of segments lies together. */
    size_t row_count;
    Interval data;
    bool sorted_by_time;
    Column *columns;
    Schema schema;
    Bytes file; /* mapped, with READ_SLACK_BYTES more */

    GHashTable *by_name;
    Arena arena;
};

void segment_destroy(Segment *segment) {
    if (!segment)
        return;
    if (segment->file.data)
        munmap((void *)segment->file.data, segment->file.size + READ_SLACK_BYTES);
    g_hash_table_unref(segment->by_name);
    arena_clear(&segment->arena);
    g_free(segment);
}

void segment_release_pages(Segment *segment) {
    madvise((void *)segment->file.data, segment->file.size, MADV_DONTNEED);
}

/* Maps the file over the start of a longer stretch of zeroes, which is the kernels' slack. */
static Status map_file(const char *path, Bytes *out, Error *error) {
    g_auto(Descriptor) file = -1;
    uint64_t size;
    TRY(file_open(path, &file, &size, error));
    void *start = mmap(NULL, size + READ_SLACK_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return error_errno(error, "cannot map %s", path);
    *out = (Bytes){start, size};
    if (size && mmap(start, size, PROT_READ, MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0) == MAP_FAILED)
        return error_errno(error, "cannot map %s", path);
    return STATUS_OK;
}

static Status check_header(Bytes file, Error *error) {
    if (memcmp(file.data, SEGMENT_MAGIC, MIN(file.size, MAGIC_BYTES)) != 0)
        return error_set(error, STATUS_CORRUPT, "not a Henge segment file");
    uint32_t version = file.size >= HEADER_BYTES ? load_u32(file.data + MAGIC_BYTES) : SEGMENT_FORMAT_VERSION;
    if (version > SEGMENT_FORMAT_VERSION) {
        error_format(error, STATUS_CORRUPT,
                     "segment format %u is newer than this release, which reads up to %d", version,
                     SEGMENT_FORMAT_VERSION);
        return error_hint(error, "Upgrade Henge to read it.");
    }
    return version ? STATUS_OK
                   : error_set(error, STATUS_CORRUPT, "corrupt segment file: its format version is 0");
}

static Status find_directory(Bytes file, Bytes *out, Error *error) {
    const uint8_t *end = file.data + file.size;
    if (file.size < HEADER_BYTES + TRAILER_BYTES ||
        memcmp(end - MAGIC_BYTES, SEGMENT_MAGIC, MAGIC_BYTES) != 0)
        return error_set(error, STATUS_CORRUPT, "truncated segment file: its %zu bytes lack the end marker",
                         file.size);
    const uint8_t *trailer = end - TRAILER_BYTES;
    uint64_t size = load_u64(trailer);
    if (size > file.size - HEADER_BYTES - TRAILER_BYTES ||
        checksum_of((Bytes){trailer - size, size}) != load_u64(trailer + 8))
        return error_set(error, STATUS_CORRUPT,
                         "corrupt segment file: the directory does not match its checksum");
    *out = (Bytes){trailer - size, size};
    return STATUS_OK;
}

/* Found out, and not stored, because whoever seeks by time relies on it. */
static bool time_ascends(const Column *time, Arena *scratch) {
    ColumnReader *reader = column_reader_new(scratch, time);
    int64_t times[BATCH_ROWS + 1] = {INT64_MIN};
    bool ascends = true;
    for (size_t row = 0; ascends && row < time->row_count; row += BATCH_ROWS) {
        Rows rows = {NULL, row % PAGE_ROWS, (uint32_t)MIN(BATCH_ROWS, time->row_count - row)};
        reader_turn_to(reader, row / PAGE_ROWS);
        block_read(&reader->block, rows, integers_wide(times + 1));
        for (size_t i = 0; i < rows.count; i++)
            ascends &= times[i] <= times[i + 1];
        times[0] = times[rows.count];
    }
    return ascends;
}

static Status open_columns(Segment *segment, Bytes directory, Error *error) {
    Bytes body = {segment->file.data, (size_t)(directory.data - segment->file.data)};
    TRY(directory_parse(directory, body, &segment->arena, &segment->columns, &segment->schema.count, error));
    segment->schema.columns = arena_array(&segment->arena, SchemaColumn, segment->schema.count);
    g_auto(Arena) scratch = {0};
    for (size_t i = 0; i < segment->schema.count; i++) {
        Column *column = &segment->columns[i];
        segment->schema.columns[i] = column->schema;
        if (!g_hash_table_insert(segment->by_name, (char *)column->schema.name, column))
            return error_set(error, STATUS_CORRUPT, "two columns are named \"%s\"", column->schema.name);
        if (column_open(column, &scratch, error) != STATUS_OK)
            return error_prefix(error, "column \"%s\"", column->schema.name);
        arena_reset(&scratch);
    }
    const Column *time = &segment->columns[0];
    if (!column_holds_times(time))
        return error_set(error, STATUS_CORRUPT,
                         "the first column is not " TIME_COLUMN " with a valid time in every row");
    segment->row_count = time->row_count;
    segment->data = column_interval(time);
    segment->sorted_by_time = time_ascends(time, &scratch);
    return STATUS_OK;
}

Status segment_open(const char *path, Segment **out, Error *error) {
    g_autoptr(Segment) segment = g_new0(Segment, 1);
    segment->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    TRY(map_file(path, &segment->file, error));
    Bytes directory;
    if (check_header(segment->file, error) != STATUS_OK ||
        find_directory(segment->file, &directory, error) != STATUS_OK)
        return error_prefix(error, "%s", path);
    if (open_columns(segment, directory, error) != STATUS_OK)
        return error_prefix(error, "%s: corrupt segment file", path);
    *out = g_steal_pointer(&segment);
    return STATUS_OK;
}

uint64_t segment_checksum(const Segment *segment) { return checksum_of(segment->file); }
size_t segment_size_bytes(const Segment *segment) { return segment->file.size; }
size_t segment_memory_bytes(const Segment *segment) {
    enum { NAME_ENTRY_BYTES = 48 };
    return sizeof *segment + segment->arena.held_bytes + segment->schema.count * NAME_ENTRY_BYTES;
}
size_t segment_row_count(const Segment *segment) { return segment->row_count; }
size_t segment_page_count(const Segment *segment) { return page_count_of(segment->row_count); }
uint32_t segment_page_rows(const Segment *segment, size_t page) {
    return page_rows(segment_row_count(segment), page);
}
Interval segment_data_interval(const Segment *segment) { return segment->data; }
bool segment_sorted_by_time(const Segment *segment) { return segment->sorted_by_time; }
Schema segment_schema(const Segment *segment) { return segment->schema; }

const Column *segment_column(const Segment *segment, const char *name) {
    return g_hash_table_lookup(segment->by_name, name);
}

const Column *segment_time(const Segment *segment) { return segment->columns; }

const Column *segment_column_near(const Segment *segment, const char *name, size_t *place) {
    if (*place < segment->schema.count && g_str_equal(segment->columns[*place].schema.name, name))
        return &segment->columns[*place];
    const Column *found = segment_column(segment, name);
    *place = found ? (size_t)(found - segment->columns) : *place;
    return found;
}

/* Each step follows the pointers that the one before has fetched. */
enum { PREFETCH_STEP_COUNT = 3 };

static ALWAYS_INLINE void prefetch_column(const Column *column, int step) {
    if (step == 0) {
        for (size_t at = 0; at < sizeof *column; at += 64)
            __builtin_prefetch((const char *)column + at);
    } else if (step == 1) {
        __builtin_prefetch(column->schema.name);
        __builtin_prefetch(column->pages);
        __builtin_prefetch(&column->pages->keys.max);
        for (size_t at = 0; at < MIN(column->strings_part.bytes.size, 256); at += 64)
            __builtin_prefetch(column->strings_part.bytes.data + at);
    } else {
        __builtin_prefetch(column->pages->part.bytes.data);
        __builtin_prefetch(column->pages->part.bytes.data + MIN(column->pages->part.bytes.size, 64));
    }
}

void segments_prefetch(const Segment *const *segments, size_t count, const size_t *places,
                       size_t place_count) {
    for (int step = 0; step < PREFETCH_STEP_COUNT; step++)
        for (size_t i = 0; i < count; i++)
            for (size_t p = 0; p < place_count; p++)
                if (places[p] < segments[i]->schema.count)
                    prefetch_column(&segments[i]->columns[places[p]], step);
}
