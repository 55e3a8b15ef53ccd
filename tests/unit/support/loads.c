#include "tests/unit/support/loads.h"

#include <unistd.h>

#include "common/base/file.h"
#include "common/segment/column.h"
#include "overlord/ingest/convert.h"
#include "overlord/tasks/kinds.h"

json_t *quoted_json(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdelimit(g_strdup_vprintf(format, arguments), "'", '"');
    va_end(arguments);
    json_t *json = json_loads(g_strdelimit(text, "`", '\''), 0, NULL);
    g_assert(json);
    json_kept(arena, json);
    return json;
}

static void append_cell(GString *out, const Cell *cell) {
    char room[NUMBER_TEXT_BYTES];
    if (cell->kind == CELL_LIST && cell->size > 1) {
        for (size_t i = 0; i < cell->size; i++)
            append_cell(g_string_append_c(out, i ? ',' : '['), &cell->items[i]);
        g_string_append_c(out, ']');
    } else if (cell->kind == CELL_LIST) {
        append_cell(out, cell->size ? cell->items : &(Cell){0});
    } else {
        Text text = cell->kind == CELL_NULL ? text_of("null") : cell_spelling(cell, room);
        g_string_append_len(out, text.size ? text.data : "", (gssize)text.size);
    }
}

static Status append_rows(const Segment *segment, size_t page, Rows rows, GString *out, Error *error) {
    g_auto(Arena) arena = {0};
    Schema schema = segment_schema(segment);
    const Cell **cells = arena_array(&arena, const Cell *, schema.count);
    for (size_t c = 0; c < schema.count; c++) {
        RecordColumn column = {0};
        column_read(column_reader_new(&arena, segment_column(segment, schema.columns[c].name)), page, rows,
                    &arena, &column.vector);
        TRY(record_column_cells(&column, rows.count, &arena, &cells[c], error));
    }
    for (size_t row = 0; row < rows.count; row++)
        for (size_t c = 0; c < schema.count; c++) {
            append_cell(out, &cells[c][row]);
            g_string_append_c(out, c + 1 < schema.count ? '|' : '\n');
        }
    return STATUS_OK;
}

typedef struct {
    Trial *trial;
    Arena *arena;
} Collector;

static Status collect(void *context, const BuiltSegment *built, Error *error) {
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    const Collector *collector = context;

    g_autoptr(Segment) segment = NULL;

    TRY(segment_open(built->path, &segment, error));
    unlink(built->path);
    g_autoptr(GString) rows = g_string_new(NULL);
    for (size_t page = 0; page < segment_page_count(segment); page++)
        for (uint32_t start = 0, count = segment_page_rows(segment, page); start < count; start += BATCH_ROWS)
            TRY(append_rows(segment, page, (Rows){NULL, start, MIN(BATCH_ROWS, count - start)}, rows, error));

    Arena *arena = collector->arena;
    TrialSegment kept = {built->chunk, built->partition, arena_string(arena, (Text){rows->str, rows->len})};
    g_ptr_array_add(collector->trial->segments, arena_copy(arena, &kept, sizeof kept));
    return STATUS_OK;
}

static int by_place(const void *a, const void *b) {
    const TrialSegment *first = *(TrialSegment *const *)a, *second = *(TrialSegment *const *)b;
    if (first->chunk.start != second->chunk.start)
        return first->chunk.start < second->chunk.start ? -1 : 1;
    return (int)first->partition - (int)second->partition;
}

static void remove_folder(void *path) {
    Error error;
    g_assert(folder_remove(path, &error) == STATUS_OK);
    g_free(path);
}

Status trial_run(Trial *trial, const char *const *files, Arena *arena, Error *error) {
    json_t *schema = quoted_json(arena, "{'dataSource':'t', 'timestampSpec':{'column':'ts'}}");
    json_object_update(schema, quoted_json(arena, "{%s}", trial->schema ? trial->schema : ""));
    json_t *document =
        quoted_json(arena,
                    "{'type':'index_parallel', 'spec':{'tuningConfig':{%s}, 'ioConfig':{"
                    "'inputSource':{'type':'inline', 'data':''}, 'inputFormat':{%s}}}}",
                    trial->tuning ? trial->tuning : "", trial->format ? trial->format : "'type':'json'");
    json_object_set(json_object_get(document, "spec"), "dataSchema", schema);
    TaskSpec *spec = arena_new(arena, TaskSpec);
    TRY(spec_parse(document, (Access){0}, arena, spec, error));
    Listing listing = {arena};
    for (size_t i = 0; files[i]; i++) {
        TRY(inline_source.list(files[i], &listing, error));
        listing.inputs[i].name = arena_printf(arena, "file-%zu", i + 1);
    }
    char *folder = g_dir_make_tmp("henge-load-XXXXXX", NULL);
    arena_defer(arena, remove_folder, folder);
    trial->load = load_new(spec, (LoadResources){folder, trial->memory_bytes ? trial->memory_bytes : 64 << 20,
                                                 MAX(trial->thread_count, 1)});
    arena_defer(arena, (GDestroyNotify)load_destroy, trial->load);
    if (trial->split_bytes)
        trial->load->split_bytes = trial->split_bytes;
    trial->segments = g_ptr_array_new();
    arena_defer(arena, (GDestroyNotify)g_ptr_array_unref, trial->segments);
    TRY(ingest(trial->load, &listing, (SegmentSink){collect, &(Collector){trial, arena}}, error));
    g_ptr_array_sort(trial->segments, by_place);
    return STATUS_OK;
}

const char *trial_rows(const Trial *trial, Arena *arena) {
    g_autoptr(GString) rows = g_string_new(NULL);
    for (size_t i = 0; i < trial->segments->len; i++)
        g_string_append(rows, ((const TrialSegment *)trial->segments->pdata[i])->rows);
    return arena_string(arena, (Text){rows->str, rows->len});
}
