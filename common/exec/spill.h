/* spill.h: a scratch file without a name, so that not even a crash leaves one behind. */
#pragma once

#include "common/base/file.h"
#include "common/exec/execution.h"

/* With only `spill_area` set it is ready, and has no file until the first write. One thread writes; once that
 * is done, any may read. */
typedef struct {
    SpillArea *spill_area;
    Descriptor descriptor;
    uint64_t size_bytes;
    bool is_open;
} SpillFile;

typedef struct {
    uint64_t offset;
    size_t size_bytes;
} Extent;

void spill_file_clear(SpillFile *file);

/* Appends. Fails with STATUS_LIMIT past the node's limit for spilled data. */
MUST_USE Status spill_write(SpillFile *file, Bytes bytes, Error *error);
MUST_USE Status spill_read(const SpillFile *file, Extent extent, void *out, Error *error);
