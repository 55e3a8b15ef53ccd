/* loads.h: runs a task spec within the test's process, and shows the segments that it makes. */
#pragma once

#include "overlord/job/ingest.h"

/* A document written with ' for " and ` for ', from a printf format. It lives in `arena`. */
json_t *quoted_json(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef struct {
    /* Set by the test. Each part is JSON with ' for ", and may be NULL. */
    const char *schema; /* keys that replace the dataSchema's, whose time is "ts" and whose dimensions are
                           discovered */
    const char *format; /* by default JSON */
    const char *tuning;
    size_t memory_bytes, thread_count; /* by default 64 MiB and 1 */
    size_t split_bytes;                /* by default as the memory gives it */

    /* The outcome, in the arena. */
    GPtrArray *segments; /* of TrialSegment, by chunk and partition */
    Load *load;
} Trial;

typedef struct {
    Interval chunk;
    size_t partition;

    const char *rows; /* a line for each, such as 1709251200000|a|null|[x,y]|1.5 */
} TrialSegment;

/* Loads `files`, which end with NULL and are named file-1, file-2 and so on. */
MUST_USE Status trial_run(Trial *trial, const char *const *files, Arena *arena, Error *error);

/* Those of all segments in turn. */
const char *trial_rows(const Trial *trial, Arena *arena);
