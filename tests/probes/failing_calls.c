/* failing_calls.c: linked into a node, fails one call to deep storage, to Redis or to a memory budget.
 *
 * The test arms it through the file that PROBE_TRIGGER names, which the node and its tasks all map. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/catalog/redis.h"
#include "common/storage/store.h"
#include "tests/probes/swap.h"

/* As in tests/cluster/failures/test_failing_calls.py. */
typedef enum {
    FAULT_NONE,
    STORAGE_REFUSES,
    STORAGE_ACTS_AND_FAILS,
    REDIS_REFUSES,        /* until the caller gives up */
    REDIS_ACTS_AND_FAILS, /* likewise */
    REDIS_LOSES_A_REPLY,  /* once, so that the command runs twice */
    MEMORY_EXCEEDED,
} Fault;

static struct {
    atomic_int fault;
    atomic_int countdown; /* the call that brings it to 0 fails */
} * trigger;

__attribute__((constructor)) static void map_trigger(void) {
    int file = open(g_getenv("PROBE_TRIGGER"), O_RDWR);
    trigger = mmap(NULL, sizeof *trigger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    g_assert(trigger != MAP_FAILED);
    close(file);
}

static bool strikes(Fault fault) { return trigger->fault == (int)fault && --trigger->countdown == 0; }

static Status storage_fault(Fault fault, Error *error) {
    return strikes(fault) ? error_set(error, STATUS_UNAVAILABLE, "injected fault") : STATUS_OK;
}

#define FAILING(call)                                                                                        \
    TRY(storage_fault(STORAGE_REFUSES, error));                                                              \
    TRY(call);                                                                                               \
    return storage_fault(STORAGE_ACTS_AND_FAILS, error)

SWAP(Status, store_put_bytes, Store *store, const char *key, Bytes bytes, Error *error) {
    FAILING(REAL(store_put_bytes)(store, key, bytes, error));
}
SWAP(Status, store_put_file, Store *store, const char *key, const char *path, Error *error) {
    FAILING(REAL(store_put_file)(store, key, path, error));
}
SWAP(Status, store_move_file, Store *store, const char *key, const char *path, Error *error) {
    FAILING(REAL(store_move_file)(store, key, path, error));
}
SWAP(Status, store_get_bytes, Store *store, const char *key, Buffer *out, Error *error) {
    FAILING(REAL(store_get_bytes)(store, key, out, error));
}
SWAP(Status, store_get_file, Store *store, const char *key, const char *path, Error *error) {
    FAILING(REAL(store_get_file)(store, key, path, error));
}
SWAP(Status, store_get_range, Store *store, const char *key, uint64_t at, size_t size, void *out,
     Error *error) {
    FAILING(REAL(store_get_range)(store, key, at, size, out, error));
}
SWAP(Status, store_size, Store *store, const char *key, uint64_t *size_bytes, Error *error) {
    FAILING(REAL(store_size)(store, key, size_bytes, error));
}
SWAP(Status, store_delete, Store *store, const char *key, Error *error) {
    FAILING(REAL(store_delete)(store, key, error));
}
SWAP(Status, store_list, Store *store, const char *prefix, const char *after, StoreVisit visit, void *context,
     Error *error) {
    FAILING(REAL(store_list)(store, prefix, after, visit, context, error));
}
SWAP(Status, store_local_path, const Store *store, const char *key, char **path, Error *error) {
    TRY(storage_fault(STORAGE_REFUSES, error));
    return REAL(store_local_path)(store, key, path, error);
}

/* A call to Redis lasts, with its retries, from the formatting of its command to the freeing. */
static _Thread_local Fault redis_fault;
static _Thread_local gint64 skipped_us; /* so that the caller's patience runs out at once */

SWAP(int, redisvFormatCommand, char **command, const char *format, va_list arguments) {
    bool is_heartbeat = g_str_has_prefix(format, "PUBLISH henge:presence");
    for (Fault fault = REDIS_REFUSES; fault <= REDIS_LOSES_A_REPLY && !is_heartbeat; fault++)
        if (strikes(fault))
            redis_fault = fault;
    return REAL(redisvFormatCommand)(command, format, arguments);
}

SWAP(int, redisGetReply, redisContext *connection, void **reply) {
    if (!redis_fault)
        return REAL(redisGetReply)(connection, reply);
    if (redis_fault != REDIS_REFUSES && REAL(redisGetReply)(connection, reply) == REDIS_OK)
        g_clear_pointer(reply, freeReplyObject);
    if (redis_fault == REDIS_LOSES_A_REPLY)
        redis_fault = FAULT_NONE;
    else
        skipped_us = G_TIME_SPAN_HOUR;
    connection->err = REDIS_ERR_EOF;
    g_strlcpy(connection->errstr, "injected fault", sizeof connection->errstr);
    return REDIS_ERR;
}

SWAP(void, redisFreeCommand, char *command) {
    redis_fault = FAULT_NONE;
    skipped_us = 0;
    REAL(redisFreeCommand)(command);
}

SWAP(gint64, g_get_monotonic_time, void) { return REAL(g_get_monotonic_time)() + skipped_us; }

SWAP(bool, budget_exceeded, const Budget *budget) {
    return strikes(MEMORY_EXCEEDED) || REAL(budget_exceeded)(budget);
}
SWAP(bool, budget_is_short, const Budget *budget, size_t extra_bytes) {
    return strikes(MEMORY_EXCEEDED) || REAL(budget_is_short)(budget, extra_bytes);
}
