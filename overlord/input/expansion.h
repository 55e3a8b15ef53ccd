/* expansion.h: how much content a file of a given size may stand for, so that a small one cannot keep a task
 * busy for days. Logs shrink some hundred times, and gzip nothing by more than 1,032. */
#pragma once

#include "common/base/status.h"

enum { EXPANSION_MAX_RATIO = 10000, EXPANSION_FREE_BYTES = 256 << 20 };

static inline uint64_t expansion_by_ratio(uint64_t stored_bytes) {
    return MIN(stored_bytes, UINT64_MAX / EXPANSION_MAX_RATIO) * EXPANSION_MAX_RATIO;
}

static inline uint64_t expansion_limit(uint64_t stored_bytes) {
    return MAX(expansion_by_ratio(stored_bytes), EXPANSION_FREE_BYTES);
}

/* The caller puts the file's name before the error. */
static inline Status expansion_check(uint64_t stored_bytes, uint64_t expanded_bytes, Error *error) {
    if (expanded_bytes <= expansion_limit(stored_bytes))
        return STATUS_OK;
    error_format(error, STATUS_LIMIT,
                 "it expands beyond the limit on decompressed size, which is %d times a file's size or "
                 "%d MiB, whichever is more",
                 EXPANSION_MAX_RATIO, EXPANSION_FREE_BYTES >> 20);
    return error_hint(error, "If that is right, store it with less compression.");
}
