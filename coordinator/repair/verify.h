/* verify.h: checks what deep storage holds against the catalog, and repairs it from the historicals' copies.
 */
#pragma once

#include <jansson.h>

#include "coordinator/coordinator.h"

/* In the coordinator's own folder: the copies that are being checked. */
#define VERIFY_FOLDER "verify"

typedef struct {
    const char *datasource; /* NULL for all, and for the manifests and checkpoints too */
    ShardKey after;         /* zero to begin */
    bool quick;             /* only that each file is there and has its size */
    bool dry_run;
} VerifyOptions;

/* Works for a few seconds. Adds to the object `report` the files and bytes that it checked, its `findings`,
 * and, unless it is done, the key to go on after as `next`. */
MUST_USE Status verify(Coordinator *coordinator, VerifyOptions options, json_t *report, Error *error);
