#include "overlord/input/room.h"

#include "common/encoding/cursor.h"

static void give_back(Room *room) {
    room->pool->drawn_bytes -= room->drawn_bytes;
    room->drawn_bytes = 0;
    g_cond_broadcast(&room->pool->returned);
}

void room_leave(Room *room) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&room->pool->lock);
    room->pool->overdrawn &= !room->overdraws;
    give_back(room);
}

Status room_make(Room *room, size_t extra_bytes, Error *error) {
    size_t needed = room->budget.used_bytes + extra_bytes;
    if (needed > room->limit_bytes) {
        error_format(error, STATUS_LIMIT,
                     "reading a row and the pages that hold it takes %zu bytes or more, but the memory "
                     "setting allows %zu",
                     needed, room->limit_bytes);
        return error_hint(error, "Raise the overlord's memory, load fewer columns, or write the file with "
                                 "smaller pages or row groups.");
    }
    if (needed <= room->drawn_bytes || room->overdraws)
        return STATUS_OK;
    RoomPool *pool = room->pool;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    size_t more = needed - room->drawn_bytes;
    while (pool->drawn_bytes + more > room->limit_bytes / 2) {
        if (!pool->overdrawn) {
            pool->overdrawn = room->overdraws = true;
            give_back(room);
            return STATUS_OK;
        }
        g_cond_wait(&pool->returned, &pool->lock);
    }
    pool->drawn_bytes += more;
    room->drawn_bytes = needed;
    return STATUS_OK;
}

Status room_fit(Room *room, Buffer *buffer, size_t size_bytes, Error *error) {
    size_bytes += READ_SLACK_BYTES;
    if (size_bytes <= buffer->capacity)
        return STATUS_OK;
    if (buffer->size == 0)
        buffer_clear(buffer);
    TRY(room_make(room, size_bytes, error));
    g_auto(Buffer) old = *buffer; /* a new one, since growing would double it */
    *buffer = (Buffer){.budget = &room->budget};
    buffer_reserve(buffer, size_bytes);
    buffer_append(buffer, old.data, old.size);
    return STATUS_OK;
}
