#include "overlord/segments/uploader.h"

#include <unistd.h>

#include "common/base/log.h"

/* An upload mostly waits, for a disk's sync or for the network. */
enum { THREAD_COUNT = 4, WAITING_AT_MOST = 16 };

typedef struct {
    Shard shard;
    size_t partition;
    const char *path;
} Upload;

struct Uploader {
    Store *store;
    Attempt attempt;
    GAsyncQueue *queue; /* of Upload. The uploader itself tells a thread to end */
    GThread *threads[THREAD_COUNT];
    GMutex lock; /* guards the rest */
    GCond progressed;
    Arena arena;
    Schema schema; /* of the latest shard, which the next nearly always shares */
    size_t waiting_count;
    GPtrArray *uploaded;
    size_t taken_count;
    Error failure;
};

static Status check(const Uploader *uploader, Error *error) {
    if (uploader->failure.status != STATUS_OK)
        *error = uploader->failure;
    return uploader->failure.status;
}

static void upload_file(Uploader *uploader, Upload *upload) {
    const Shard *shard = &upload->shard;
    Error error;
    g_mutex_lock(&uploader->lock);
    Status status = check(uploader, &error);
    g_mutex_unlock(&uploader->lock);
    if (status == STATUS_OK)
        status = store_move_file(uploader->store, shard_path(shard->key).text, upload->path, &error);
    unlink(upload->path);
    if (status == STATUS_OK)
        log_info("stored a segment", log_text("chunk", interval_format(shard->chunk).text),
                 log_number("rows", (int64_t)shard->row_count),
                 log_number("bytes", (int64_t)shard->size_bytes));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uploader->lock);
    if (status == STATUS_OK)
        g_ptr_array_add(uploader->uploaded, upload);
    else if (uploader->failure.status == STATUS_OK)
        uploader->failure = error;
    uploader->waiting_count--;
    g_cond_broadcast(&uploader->progressed);
}

static void *upload_files(void *context) {
    Uploader *uploader = context;
    for (void *item; (item = g_async_queue_pop(uploader->queue)) != uploader;)
        upload_file(uploader, item);
    return NULL;
}

Uploader *uploader_new(Store *store, Attempt attempt) {
    Uploader *uploader = g_new(Uploader, 1);
    *uploader = (Uploader){store, attempt, g_async_queue_new(), .uploaded = g_ptr_array_new()};
    g_mutex_init(&uploader->lock);
    g_cond_init(&uploader->progressed);
    /* Not a GThreadPool, whose threads cannot be joined: one that ends as the process does races with
     * OpenSSL's clean-up. */
    for (size_t i = 0; i < THREAD_COUNT; i++)
        uploader->threads[i] = g_thread_new("upload", upload_files, uploader);
    return uploader;
}

void uploader_destroy(Uploader *uploader) {
    for (size_t i = 0; i < THREAD_COUNT; i++)
        g_async_queue_push_front(uploader->queue, uploader);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        g_thread_join(uploader->threads[i]);
    g_async_queue_unref(uploader->queue);
    g_ptr_array_unref(uploader->uploaded);
    arena_clear(&uploader->arena);
    g_cond_clear(&uploader->progressed);
    g_mutex_clear(&uploader->lock);
    g_free(uploader);
}

/* A column's type may differ between the segments of a load, and any column between those of a compaction. */
static Schema keep_schema(Uploader *uploader, Schema schema) {
    bool same = schema.count == uploader->schema.count;
    for (size_t c = 0; same && c < schema.count; c++) {
        const SchemaColumn *column = &schema.columns[c], *kept = &uploader->schema.columns[c];
        same = g_str_equal(column->name, kept->name) && column->type == kept->type &&
               column->multi_value == kept->multi_value && column->is_blank == kept->is_blank;
    }
    if (same)
        return uploader->schema;
    Arena *arena = &uploader->arena;
    schema.columns = arena_copy(arena, schema.columns, schema.count * sizeof *schema.columns);
    for (size_t c = 0; c < schema.count; c++)
        schema.columns[c].name = arena_string(arena, text_of(schema.columns[c].name));
    return uploader->schema = schema;
}

static Status take_segment(void *context, const BuiltSegment *segment, Error *error) {
    Uploader *uploader = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uploader->lock);
    while (uploader->waiting_count == WAITING_AT_MOST)
        g_cond_wait(&uploader->progressed, &uploader->lock);
    TRY(check(uploader, error));
    Arena *arena = &uploader->arena;
    Upload *upload = arena_new(arena, Upload);
    *upload =
        (Upload){{.key = attempt_shard_key(uploader->attempt, segment->number),
                  .chunk = segment->chunk,
                  .data = segment->summary.data_interval,
                  .row_count = segment->summary.row_count,
                  .size_bytes = segment->summary.size_bytes,
                  .schema = keep_schema(uploader, segment->summary.schema),
                  .spec = segment->shard_spec ? arena_string(arena, text_of(segment->shard_spec)) : NULL},
                 segment->partition,
                 arena_string(arena, text_of(segment->path))};
    uploader->waiting_count++;
    g_async_queue_push(uploader->queue, upload);
    return STATUS_OK;
}

SegmentSink uploader_sink(Uploader *uploader) { return (SegmentSink){take_segment, uploader}; }

void uploader_adopt(Uploader *uploader, const Shard *shards, size_t count) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uploader->lock);
    for (size_t i = 0; i < count; i++) {
        Upload *upload = arena_copy(&uploader->arena, &(Upload){shards[i], i}, sizeof *upload);
        upload->shard.schema = keep_schema(uploader, shards[i].schema);
        upload->shard.spec = shards[i].spec ? arena_string(&uploader->arena, text_of(shards[i].spec)) : NULL;
        g_ptr_array_add(uploader->uploaded, upload);
    }
}

static Shard *copy_shards(const GPtrArray *uploads, size_t start, Arena *arena) {
    Shard *shards = arena_array(arena, Shard, uploads->len - start);
    for (size_t i = start; i < uploads->len; i++)
        shards[i - start] = ((const Upload *)uploads->pdata[i])->shard;
    return shards;
}

size_t uploader_take_news(Uploader *uploader, Arena *arena, const Shard **out) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uploader->lock);
    size_t start = uploader->taken_count;
    *out = copy_shards(uploader->uploaded, start, arena);
    uploader->taken_count = uploader->uploaded->len;
    return uploader->taken_count - start;
}

static int by_place(const void *a, const void *b) {
    const Upload *first = *(Upload *const *)a, *second = *(Upload *const *)b;
    if (first->shard.chunk.start != second->shard.chunk.start)
        return first->shard.chunk.start < second->shard.chunk.start ? -1 : 1;
    return (first->partition > second->partition) - (first->partition < second->partition);
}

Status uploader_finish(Uploader *uploader, const Shard **shards, size_t *count, Error *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uploader->lock);
    while (uploader->waiting_count)
        g_cond_wait(&uploader->progressed, &uploader->lock);
    TRY(check(uploader, error));
    if (uploader->uploaded->len) /* An attempt's files share a folder. */
        TRY(store_settle_moves(uploader->store, shard_path(attempt_shard_key(uploader->attempt, 0)).text,
                               error));
    g_ptr_array_sort(uploader->uploaded, by_place);
    *shards = copy_shards(uploader->uploaded, 0, &uploader->arena);
    *count = uploader->taken_count = uploader->uploaded->len;
    return STATUS_OK;
}
