/* recover.h: rebuilds a halted Redis from deep storage alone. */
#pragma once

#include <jansson.h>

#include "common/catalog/leader.h"
#include "common/storage/store.h"

typedef struct {
    bool dry_run;
    bool force;           /* although Redis holds another cluster, or deep storage lacks commits */
    int64_t retention_ms; /* for the files of tasks that left no commit */
} RecoverOptions;

/* One at a time. Adds what it found to the object `report`. STATUS_CONFLICT if there is nothing to recover,
 * or if it takes `force`. */
MUST_USE Status recover(Leader leader, Store *store, RecoverOptions options, json_t *report, Error *error);
