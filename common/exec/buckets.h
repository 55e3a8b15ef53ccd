/* buckets.h: rows dealt out by the hash of some keys, so that an operator can work on a share of them at a
 * time. What does not fit in memory goes to disk. */
#pragma once

#include "common/exec/execution.h"
#include "common/vector/batch_builder.h"

enum { BUCKET_COUNT = 64 };

typedef struct Buckets Buckets;

/* It lives in `home`. */
Buckets *buckets_new(Arena *home, Schema schema, Execution *execution);

/* Workers may add at once. The batch is flattened, and has the rows of the flat `keys`. */
MUST_USE Status buckets_add(Buckets *buckets, size_t worker, const Batch *batch, const Vector *keys,
                            size_t key_count, Error *error);

/* Once all rows are in, and before the rest. Each bucket can be read once, and different ones at a time. */
void buckets_close(Buckets *buckets);

size_t buckets_row_count(const Buckets *buckets, size_t bucket);
uint64_t buckets_spilled_bytes(const Buckets *buckets);

/* Some more rows of the bucket, or none at its end. They last until `arena` is reset, or the next call. */
MUST_USE Status buckets_next(Buckets *buckets, size_t bucket, Arena *arena, Batch *out, Error *error);

/* Moves all the bucket's rows. `what` they are is for the error if they do not fit in memory. */
MUST_USE Status buckets_move(Buckets *buckets, size_t bucket, BatchBuilder *into, const char *what,
                             Error *error);
