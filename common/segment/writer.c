#include "common/segment/writer.h"

#include "common/base/file.h"
#include "common/segment/encode.h"
#include "common/vector/sort.h"

struct SegmentWriter {
    Column *columns; /* each is touched only by the thread that adds it */
    size_t column_count;
    GMutex lock; /* guards the rest */
    Arena arena;
    NewFile file;
    Buffer unwritten; /* small columns, which are not worth a call each */
    Text origin;
    size_t size_bytes;
};

size_t strings_sort(Text *strings, size_t string_count, uint32_t *ids, size_t id_count, Budget *budget) {
    enum { AHEAD = 16 };
    g_auto(Arena) arena = {budget};
    uint32_t *order = arena_array(&arena, uint32_t, string_count);
    for (uint32_t i = 0; i < string_count; i++)
        order[i] = i;
    g_auto(Buffer) ties = {budget};
    buffer_append(&ties, &(RowRun){0, (uint32_t)string_count}, sizeof(RowRun));
    sort_ties(&(SortColumn){{.type = TYPE_STRING, .texts = strings}}, 1, order, &ties);
    bool *repeats = arena_zeroed(&arena, bool, string_count);
    for (size_t i = 0; i < ties.size / sizeof(RowRun); i++) {
        RowRun tie = ((const RowRun *)ties.data)[i];
        memset(repeats + tie.start + 1, true, tie.count - 1);
    }
    uint32_t *new_ids = arena_array(&arena, uint32_t, string_count + 1), kept = 0;
    const Text *unsorted = arena_copy(&arena, strings, string_count * sizeof *strings);
    new_ids[NULL_ID] = NULL_ID;
    for (size_t i = 0; i < string_count; i++) {
        __builtin_prefetch(&unsorted[order[MIN(i + AHEAD, string_count - 1)]]);
        kept += !repeats[i];
        strings[kept - 1] = unsorted[order[i]];
        new_ids[order[i] + 1] = kept;
    }
    for (size_t i = 0; i < id_count; i++)
        ids[i] = new_ids[ids[i]];
    return kept;
}

void segment_writer_destroy(SegmentWriter *writer) {
    if (!writer)
        return;
    new_file_clear(&writer->file);
    buffer_clear(&writer->unwritten);
    arena_clear(&writer->arena);
    g_mutex_clear(&writer->lock);
    g_free(writer);
}

static Status flush(SegmentWriter *writer, Error *error) {
    Bytes bytes = buffer_bytes(&writer->unwritten);
    writer->unwritten.size = 0;
    return bytes.size ? file_write_all(writer->file.descriptor, bytes, writer->file.path, error) : STATUS_OK;
}

static Status append(SegmentWriter *writer, const Buffer *bytes, Error *error) {
    enum { MOST_UNWRITTEN_BYTES = 32 << 10 };
    writer->size_bytes += bytes->size;
    if (writer->unwritten.size + bytes->size > MOST_UNWRITTEN_BYTES)
        TRY(flush(writer, error));
    if (bytes->size <= MOST_UNWRITTEN_BYTES) {
        buffer_append(&writer->unwritten, bytes->data, bytes->size);
        return STATUS_OK;
    }
    return file_write_all(writer->file.descriptor, buffer_bytes(bytes), writer->file.path, error);
}

Status segment_writer_open(const char *path, size_t row_count, size_t column_count, SegmentWriter **out,
                           Error *error) {
    g_assert(row_count > 0 && column_count > 0);
    if (row_count > SEGMENT_MAX_ROWS)
        return error_set(error, STATUS_LIMIT, "%zu rows are more than the %d that a segment holds", row_count,
                         SEGMENT_MAX_ROWS);
    g_autoptr(SegmentWriter) writer = g_new0(SegmentWriter, 1);
    g_mutex_init(&writer->lock);
    writer->column_count = column_count;
    writer->columns = arena_array(&writer->arena, Column, column_count);
    size_t page_count = page_count_of(row_count);
    for (size_t i = 0; i < column_count; i++)
        writer->columns[i] = (Column){.row_count = row_count,
                                      .page_count = page_count,
                                      .pages = arena_array(&writer->arena, Page, page_count)};
    TRY(new_file_open(path, &writer->file, error));
    g_auto(Buffer) header = {0};
    buffer_append(&header, SEGMENT_MAGIC, MAGIC_BYTES);
    put_uint(&header, SEGMENT_FORMAT_VERSION, 4);
    TRY(append(writer, &header, error));
    *out = g_steal_pointer(&writer);
    return STATUS_OK;
}

static Status store(SegmentWriter *writer, const ColumnData *column, Column *stored, Budget *budget,
                    Error *error) {
    g_auto(Buffer) bytes = {budget};
    if (column_encode(column, budget, stored, &bytes, error) != STATUS_OK)
        return error_prefix(error, "column \"%s\"", column->name);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&writer->lock);
    stored->schema.name = arena_string(&writer->arena, text_of(column->name));
    stored->offset = writer->size_bytes;
    return append(writer, &bytes, error);
}

Status segment_writer_add(SegmentWriter *writer, size_t position, const ColumnData *column, Budget *budget,
                          Error *error) {
    g_assert(position < writer->column_count && !writer->columns[position].schema.name);
    return store(writer, column, &writer->columns[position], budget, error);
}

Status segment_writer_add_path(SegmentWriter *writer, size_t position, Text path, PathRole role,
                               const ColumnData *column, Budget *budget, Error *error) {
    Column *parent = &writer->columns[position];
    g_mutex_lock(&writer->lock);
    arena_append(&writer->arena, parent->paths, parent->path_count,
                 (Column){.row_count = parent->row_count,
                          .page_count = parent->page_count,
                          .pages = arena_array(&writer->arena, Page, parent->page_count),
                          .path = arena_text(&writer->arena, path),
                          .role = role});
    g_mutex_unlock(&writer->lock);
    Status status = store(writer, column, &parent->paths[parent->path_count - 1], budget, error);
    parent->path_count -= status != STATUS_OK;
    return status;
}

void segment_writer_has_all_paths(SegmentWriter *writer, size_t position) {
    writer->columns[position].has_all_paths = true;
}

/* Files that quote every field have "" for a missing number. */
static bool is_blank(const Column *column) {
    return column->schema.type == TYPE_STRING && !column->schema.multi_value && column->text_bytes == 0;
}

/* Refuses to write what the reader would refuse to open. */
static Status summarize(const SegmentWriter *writer, Arena *arena, SegmentSummary *out, Error *error) {
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    Schema schema = {arena_array(arena, SchemaColumn, writer->column_count), writer->column_count};
    for (size_t i = 0; i < schema.count; i++) {
        const char *name = writer->columns[i].schema.name;
        g_assert(name);
        if (!g_utf8_validate(name, -1, NULL))
            return error_set(error, STATUS_INVALID, "the column name \"%s\" is not valid UTF-8", name);
        if (!g_hash_table_add(names, (char *)name))
            return error_set(error, STATUS_INVALID, "two columns are named \"%s\"", name);
        schema.columns[i] = writer->columns[i].schema;
        schema.columns[i].name = arena_string(arena, text_of(name));
        schema.columns[i].is_blank = is_blank(&writer->columns[i]);
    }
    if (!column_holds_times(&writer->columns[0]))
        return error_set(error, STATUS_INVALID,
                         "the first column is not " TIME_COLUMN " with a valid time in every row");
    *out = (SegmentSummary){writer->columns[0].row_count, 0, column_interval(&writer->columns[0]), schema};
    return STATUS_OK;
}

void segment_writer_set_origin(SegmentWriter *writer, Text json) { writer->origin = json; }

Status segment_writer_finish(SegmentWriter *writer, Arena *arena, SegmentSummary *out, Error *error) {
    SegmentSummary summary;
    TRY(summarize(writer, arena, &summary, error));
    g_auto(Buffer) ending = {0};
    writer->columns[0].origin = writer->origin;
    directory_put(writer->columns, writer->column_count, &ending);
    uint64_t checksum = checksum_of(buffer_bytes(&ending));
    put_uint(&ending, ending.size, 8);
    put_uint(&ending, checksum, 8);
    buffer_append(&ending, SEGMENT_MAGIC, MAGIC_BYTES);
    TRY(append(writer, &ending, error));
    TRY(flush(writer, error));
    TRY(new_file_publish(&writer->file, FILE_CACHED, error));
    summary.size_bytes = writer->size_bytes;
    *out = summary;
    return STATUS_OK;
}
