/* serving.h: what brokers and coordinators say to a historical, and what it says of its cache.
 *
 *   fragment  request  [0, timeout ms, plan, slices]      frames: the engine's
 *   watch     request  [1, cluster id, is a coordinator]  frames: [[key, state, bytes, failure], ...]
 *             notes    [lease token, [[kind, key, bytes, rows], ...]]
 *   file      request  [2, key]                           frames: the pieces of the cached file
 *
 * A watch never ends. Its first frame is the whole inventory, and later ones hold the copies whose state has
 * changed. The leading coordinator gives its orders as notes within its watch, so if one is lost the watch is
 * too, and the next starts from the truth.
 *
 * Slices are not msgpack, as a query may have 100,000: each is a ShardKey, a count in 8 bytes, and that many
 * Intervals. */
#pragma once

#include "common/catalog/catalog.h"
#include "common/catalog/model/shard.h"

typedef enum { REQUEST_FRAGMENT, REQUEST_WATCH, REQUEST_FILE, REQUEST_KIND_COUNT } RequestKind;

/* A decoded one points into its message. */
typedef struct {
    RequestKind kind;
    int64_t timeout_ms; /* fragment; 0 for none */
    Bytes plan, slices; /* fragment */
    Text cluster_id;    /* watch */
    bool coordinates;   /* watch */
    ShardKey key;       /* file */
} Request;

void request_encode(const Request *request, Buffer *out);
MUST_USE Status request_decode(Bytes message, Request *out, Error *error);

void slices_append(Buffer *slices, ShardKey key, Intervals visible);

/* Takes the first slice off `slices`. */
MUST_USE Status slices_take(Bytes *slices, Arena *arena, ShardKey *key, Intervals *visible, Error *error);

/* The state of one shard on one historical. */
typedef enum {
    COPY_LOADING,
    COPY_SERVED,
    COPY_FAILING, /* its last load failed, and the historical keeps trying */
    COPY_LEAVING, /* dropped, and answering only the fragments that were already on their way */
    COPY_GONE,
} CopyState;

typedef struct {
    ShardKey key;
    CopyState state;
    uint64_t size_bytes;
    const char *failure; /* if failing, and otherwise NULL */
} CopyReport;

void reports_encode(const CopyReport *reports, size_t count, Buffer *out);
MUST_USE Status reports_decode(Bytes frame, Arena *arena, CopyReport **out, size_t *count, Error *error);

typedef enum {
    ORDER_LOAD,       /* something waits for it */
    ORDER_LOAD_LATER, /* a further replica, or a move */
    ORDER_DROP,
    ORDER_RELEASE, /* to one that is draining: nothing more can be handed over */
} OrderKind;

typedef struct {
    OrderKind kind;
    ShardKey key;
    uint64_t size_bytes, row_count; /* of a load: what the file must turn out to have */
} Order;

void orders_encode(Lease lease, const Order *orders, size_t count, Buffer *out);
MUST_USE Status orders_decode(Bytes note, Arena *arena, Lease *lease, Order **out, size_t *count,
                              Error *error);
