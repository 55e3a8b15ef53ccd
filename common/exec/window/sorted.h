/* sorted.h: whole partitions of a window, in order, and the functions that are computed over them. */
#pragma once

#include "common/exec/execution.h"
#include "common/plan/plan.h"
#include "common/vector/sort.h"

/* What the errors for memory call these rows. */
#define WINDOW_ROWS "the partitions of a window that are computed at once"

/* Place i holds row order[i] of the columns. */
typedef struct {
    size_t count;
    uint32_t *order;
    uint32_t *partition_ends;
    size_t partition_count;
    const SortColumn *keys; /* of the order within a partition */
    size_t key_count;
    const uint8_t *starts_peers; /* for each place and the end: whether the one before has other keys */
    Execution *execution;
    Arena *arena; /* for what lasts as long as the rows */
} SortedRows;

/* The frame of place i is [starts[i], ends[i]), and is empty unless that ascends. Both never descend. */
typedef struct {
    uint32_t *starts, *ends;
} Frames;

Frames frames_find(const SortedRows *rows, const WindowFrame *frame, Arena *arena);

/* Yields a flat vector with a value for each place, in the rows' arena. `inputs` are flat, and in the
 * order of the rows, not of the places: those of window_call_inputs. */
MUST_USE Status window_compute(const SortedRows *rows, const WindowCall *call, Batch inputs, Vector *out,
                               Error *error);
/* The same for an aggregate. `filter` is NULL, or stands for the call's, and is not among `args`. */
MUST_USE Status frames_aggregate(const SortedRows *rows, Frames frames, const AggregateCall *call, Batch args,
                                 const Vector *filter, Vector *out, Error *error);
