/* scratch.h: working memory that is taken from an arena when first needed, and then reused. */
#pragma once

#include "common/base/arena.h"

typedef struct {
    void *data;
    size_t capacity;
} Scratch;

/* What it held is lost if it has to grow. */
static inline void *scratch_reserve(Scratch *scratch, Arena *arena, size_t size_bytes) {
    if (!scratch->data || size_bytes > scratch->capacity) {
        scratch->capacity = MAX(size_bytes, 2 * scratch->capacity);
        scratch->data = arena_alloc(arena, scratch->capacity);
    }
    return scratch->data;
}
