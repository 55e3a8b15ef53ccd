/* sizing.h: advice on segments that are far too small or too large. */
#pragma once

#include <jansson.h>

#include "common/catalog/model/shard.h"

/* Zeroed, it is ready. */
typedef struct {
    uint64_t segment_count, chunk_count, row_count, size_bytes, largest_bytes;
    Interval last_chunk;
} Sizing;

/* The shards of a chunk must come together. */
void sizing_add(Sizing *sizing, const Shard *shard);

/* A few sentences, or null if the sizes are fine or nothing would help. */
json_t *sizing_advice(const Sizing *sizing);
