#include "broker/query/spool.h"

#include "common/base/charge.h"
#include "common/base/time/timestamp.h"
#include "common/exec/spill.h"

enum {
    SLICE_BYTES = 60 << 10, /* all that a stalled reader keeps in memory */
    USUAL_PIECE_BYTES = 1 << 20,
    PATIENCE_US = 1000000,
    CHECK_PERIOD_US = 50000,
    MOST_FILE_BYTES = 1 << 30, /* bounds the work that is done for a client that never reads */
    DISK_SHARE = 2,            /* the rest of the spill-limit is for queries that cannot do without */
};

typedef struct {
    GThread *thread;
    /* The thread's own. */
    HttpStream source;
    bool source_done;
    int64_t patience_us, client_timeout_ms;

    GMutex lock; /* guards all below */
    GCond changed;
    Execution *execution; /* NULL once the source has ended */
    Error failure;
    int64_t taken_ms; /* when the reader last took something */
    /* The reader is owed the file from file_offset to file_end, and then the piece from piece_offset. */
    SpillFile file;
    uint64_t file_offset, file_end;
    Buffer piece;
    size_t piece_offset;
} Spool;

static Bytes unread_of_piece(const Spool *spool) {
    size_t size_bytes = spool->piece.size - spool->piece_offset;
    return (Bytes){size_bytes ? spool->piece.data + spool->piece_offset : NULL, size_bytes};
}

static bool file_has_room(const Spool *spool, size_t size_bytes) {
    const SpillArea *area = spool->file.spill_area;
    bool last_write_failed = spool->file.size_bytes != spool->file_end;
    return area && !last_write_failed && spool->file_end + size_bytes <= MOST_FILE_BYTES &&
           area->disk.used_bytes + size_bytes <= area->disk.limit_bytes / DISK_SHARE;
}

static bool move_piece_to_file(Spool *spool) {
    Bytes unread = unread_of_piece(spool);
    if (!file_has_room(spool, unread.size) && spool->file_end && spool->file_offset == spool->file_end) {
        spill_file_clear(&spool->file);
        spool->file_offset = spool->file_end = 0;
    }
    Error ignored; /* a full disk only makes the query wait for its reader */
    if (!file_has_room(spool, unread.size) || spill_write(&spool->file, unread, &ignored) != STATUS_OK)
        return false;
    spool->file_end += unread.size;
    spool->piece_offset = spool->piece.size;
    return true;
}

/* Returns once the piece has gone to the reader or to the file. */
static Status await_empty_piece(Spool *spool, Error *error) {
    for (int64_t start_ms = monotonic_ms(); unread_of_piece(spool).size;) {
        if (spool->patience_us <= 0 && move_piece_to_file(spool))
            break;
        if (!spool->source_done || spool->execution->cancelled)
            TRY(execution_check_wanted(spool->execution, error));
        if (monotonic_ms() - MAX(start_ms, spool->taken_ms) > spool->client_timeout_ms)
            return error_set(error, STATUS_TIMEOUT, "the client read nothing for the client-timeout");
        int64_t start_us = g_get_monotonic_time();
        g_cond_wait_until(&spool->changed, &spool->lock, start_us + CHECK_PERIOD_US);
        spool->patience_us -= g_get_monotonic_time() - start_us;
    }
    return STATUS_OK;
}

/* Exchanges `next` for the piece before it. */
static Status offer(Spool *spool, Buffer *next, Error *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spool->lock);
    TRY(await_empty_piece(spool, error));
    Buffer spent = spool->piece;
    spool->piece = *next;
    *next = spent;
    next->size = spool->piece_offset = 0;
    g_cond_broadcast(&spool->changed);
    return STATUS_OK;
}

static Status pull_all(Spool *spool, Error *error) {
    g_auto(Buffer) next = {.budget = spool->execution->budget.parent};
    while (!spool->source_done) {
        TRY(spool->source.next(spool->source.state, &next, &spool->source_done, error));
        TRY(offer(spool, &next, error));
        if (next.capacity > USUAL_PIECE_BYTES) /* as the first is */
            buffer_clear(&next);
    }
    return offer(spool, &next, error); /* the query's slot stands for the last piece's memory too */
}

static void *run_source(void *context) {
    Spool *spool = context;
    Error error;
    Status status = pull_all(spool, &error);
    g_mutex_lock(&spool->lock);
    spool->execution = NULL;
    buffer_clear(&spool->piece);
    spool->piece_offset = 0;
    if (status != STATUS_OK) {
        spool->failure = error;
        spill_file_clear(&spool->file);
    }
    g_cond_broadcast(&spool->changed);
    g_mutex_unlock(&spool->lock);
    spool->source.destroy(spool->source.state);
    return NULL;
}

static Status take_slice(void *state, Buffer *out, bool *done, Error *error) {
    Spool *spool = state;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spool->lock);
    while (spool->execution && spool->file_offset == spool->file_end && !unread_of_piece(spool).size)
        g_cond_wait(&spool->changed, &spool->lock);
    spool->taken_ms = monotonic_ms();
    if (spool->failure.status != STATUS_OK) {
        *error = spool->failure;
        return error->status;
    }
    if (spool->file_offset < spool->file_end) {
        Extent slice = {spool->file_offset, MIN(SLICE_BYTES, spool->file_end - spool->file_offset)};
        spool->file_offset += slice.size_bytes;
        return spill_read(&spool->file, slice, buffer_extend(out, slice.size_bytes), error);
    }
    Bytes unread = unread_of_piece(spool);
    buffer_append(out, unread.data, MIN(SLICE_BYTES, unread.size));
    spool->piece_offset += out->size;
    if (out->size == unread.size)
        g_cond_broadcast(&spool->changed);
    *done = unread.size == 0;
    return STATUS_OK;
}

static void spool_destroy(void *state) {
    Spool *spool = state;
    g_mutex_lock(&spool->lock);
    if (spool->execution)
        spool->execution->cancelled = true;
    g_cond_broadcast(&spool->changed);
    g_mutex_unlock(&spool->lock);
    g_thread_join(spool->thread);
    spill_file_clear(&spool->file);
    g_cond_clear(&spool->changed);
    g_mutex_clear(&spool->lock);
    g_free(spool);
}

HttpStream spool_start(Buffer *first, HttpStream rest, bool is_done, Execution *execution,
                       int64_t client_timeout_ms) {
    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){.source = rest,
                     .source_done = is_done,
                     .patience_us = PATIENCE_US,
                     .client_timeout_ms = client_timeout_ms,
                     .execution = execution,
                     .file.spill_area = execution->spill_area,
                     .piece = buffer_hand_over(first, execution->budget.parent)};
    g_mutex_init(&spool->lock);
    g_cond_init(&spool->changed);
    spool->thread = g_thread_new("spool", run_source, spool);
    return (HttpStream){spool, take_slice, spool_destroy};
}
