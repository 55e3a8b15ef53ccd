/* buffer.h: a growing run of bytes that counts against a budget, with appends cheap enough for inner loops.
 */
#pragma once

#include <glib.h>

#include "common/base/bytes.h"
#include "common/base/memory.h"

/* Zeroed, or with only `budget` set, it is ready. `data` is aligned to 64 and moves as the buffer grows. */
typedef struct {
    Budget *budget;
    uint8_t *data;
    size_t size, capacity;
} Buffer;

void buffer_clear(Buffer *buffer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buffer, buffer_clear)

void buffer_grow(Buffer *buffer, size_t extra_bytes);

/* Returns room for `size_bytes` after the end. The caller adds what it writes there to `size`. */
static inline void *buffer_reserve(Buffer *buffer, size_t size_bytes) {
    if (G_UNLIKELY(!buffer->data || size_bytes > buffer->capacity - buffer->size))
        buffer_grow(buffer, size_bytes);
    return buffer->data + buffer->size;
}

/* Adds `size_bytes` uninitialised bytes and returns them. */
static inline void *buffer_extend(Buffer *buffer, size_t size_bytes) {
    void *added = buffer_reserve(buffer, size_bytes);
    buffer->size += size_bytes;
    return added;
}

static inline void buffer_append(Buffer *buffer, const void *data, size_t size_bytes) {
    if (size_bytes)
        memcpy(buffer_extend(buffer, size_bytes), data, size_bytes);
}

static inline void buffer_append_byte(Buffer *buffer, uint8_t byte) {
    *(uint8_t *)buffer_extend(buffer, 1) = byte;
}
static inline void buffer_append_text(Buffer *buffer, Text text) {
    buffer_append(buffer, text.data, text.size);
}
static inline void buffer_append_string(Buffer *buffer, const char *string) {
    buffer_append_text(buffer, text_of(string));
}
static inline Bytes buffer_bytes(const Buffer *buffer) { return (Bytes){buffer->data, buffer->size}; }
