#include "common/base/buffer.h"

void buffer_clear(Buffer *buffer) {
    memory_give(buffer->budget, buffer->data, buffer->capacity);
    *buffer = (Buffer){.budget = buffer->budget};
}

void buffer_grow(Buffer *buffer, size_t extra_bytes) {
    size_t capacity = MAX(buffer->size + extra_bytes, buffer->capacity * 2);
    uint8_t *data = memory_take(buffer->budget, &capacity);
    if (buffer->size)
        memcpy(data, buffer->data, buffer->size);
    memory_give(buffer->budget, buffer->data, buffer->capacity);
    buffer->data = data;
    buffer->capacity = capacity;
}
