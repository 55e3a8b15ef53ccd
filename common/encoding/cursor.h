/* cursor.h: reads stored bytes without leaving them, and appends the integers that it reads. */
#pragma once

#include "common/base/buffer.h"

/* Kernels load whole vectors, so this many bytes after anything encoded must be readable. They may hold
 * anything. */
enum { READ_SLACK_BYTES = 1024 };

/* Once `damaged`, integers read as 0 and pointers must not be followed, so a parser checks at its end. */
typedef struct {
    const uint8_t *at;
    size_t remaining;
    bool damaged;
} Cursor;

static inline Cursor cursor_of(Bytes bytes) { return (Cursor){bytes.data, bytes.size, false}; }
static inline bool cursor_finished(const Cursor *cursor) { return !cursor->damaged && !cursor->remaining; }

/* Returns whether all is still well. */
static inline bool cursor_require(Cursor *cursor, bool holds) {
    cursor->damaged |= !holds;
    return !cursor->damaged;
}

static inline const uint8_t *cursor_take(Cursor *cursor, size_t size_bytes) {
    const uint8_t *start = cursor->at;
    if (cursor_require(cursor, size_bytes <= cursor->remaining)) {
        cursor->at += size_bytes;
        cursor->remaining -= size_bytes;
    }
    return start;
}

static inline uint64_t cursor_uint(Cursor *cursor, size_t size_bytes) {
    uint64_t value = 0;
    const uint8_t *start = cursor_take(cursor, size_bytes);
    if (!cursor->damaged)
        memcpy(&value, start, size_bytes);
    return value;
}

static inline void put_uint(Buffer *out, uint64_t value, size_t size_bytes) {
    buffer_append(out, &value, size_bytes);
}
