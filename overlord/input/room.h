/* room.h: keeps what a task's threads hold of their files within its memory, whatever sizes a file claims.
 *
 * A thread needs one Parquet page of every column at once, or a window for decompression, and learns their
 * sizes only as it goes. Threads draw on a
 * pool of half the limit. When that is empty, one of them at a time may go on up to the whole limit, and the
 * others wait. That one never waits, so neither can all of them. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/status.h"

/* Zeroed, it is ready. */
typedef struct {
    GMutex lock; /* guards the rest */
    GCond returned;
    size_t drawn_bytes;
    bool overdrawn;
} RoomPool;

/* One thread's, or one stream's. It must not wait for another reading thread while it has any. */
typedef struct {
    Budget budget; /* for all that the thread allocates */
    RoomPool *pool;
    size_t limit_bytes;
    size_t drawn_bytes;
    bool overdraws;
} Room;

void room_leave(Room *room);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Room, room_leave)

/* Waits until the thread may allocate `extra_bytes` more. STATUS_LIMIT if it never may. */
MUST_USE Status room_make(Room *room, size_t extra_bytes, Error *error);

/* Lets `buffer` hold `size_bytes` in all, and READ_SLACK_BYTES after them. It keeps its content. */
MUST_USE Status room_fit(Room *room, Buffer *buffer, size_t size_bytes, Error *error);
