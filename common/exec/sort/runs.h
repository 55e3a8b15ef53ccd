/* runs.h: sorted runs of rows on disk, and their merging. */
#pragma once

#include "common/exec/sort/rows.h"
#include "common/exec/spill.h"

/* Packed batches, each after its size in 8 bytes. */
typedef struct {
    const SpillFile *file;
    Extent unread;
    Arena loaded;
    Batch batch; /* what is left of the one that was read last */
} Run;

/* Appends the given rows to `file` as one run. */
MUST_USE Status run_write(SpillFile *file, const Batch *rows, const uint32_t *order, size_t count,
                          Budget *budget, Run *out, Error *error);

/* Moves to `piece`, unsorted, some rows that come before all that then remain. None if the runs are spent. */
MUST_USE Status runs_take_lowest(Run *runs, size_t run_count, HeldRows *piece, Error *error);
