/* overwrite.h: keeps a load from doubling rows, or from replacing more than it was told to. */
#pragma once

#include "cli/client/client.h"

MUST_USE Status datasource_exists(Client *client, const char *name, bool *exists, Error *error);

/* The rows of the datasource of `task` within `intervals`. */
MUST_USE Status overwrite_count_rows(Client *client, const json_t *task, json_t *intervals, int64_t *count,
                                     Error *error);

/* `intervals` are those in which the input of `task` has rows. STATUS_CONFLICT if its datasource has too. The
 * message has dates in `zone_name`, or if that is NULL in UTC. */
MUST_USE Status overwrite_refuse(Client *client, const json_t *task, json_t *intervals, const char *zone_name,
                                 Error *error);

/* Who chose the length of a task's chunks. */
typedef enum { CHUNKS_GIVEN, CHUNKS_DECLARED, CHUNKS_SUGGESTED } ChunkOrigin;

/* Makes the spec in an `answer` of /suggest replace the answer's intervals, and nothing else. Chunks that
 * were given, or would take other rows with them, become its replaceBy; declared ones give STATUS_CONFLICT.
 */
MUST_USE Status overwrite_arrange(Client *client, json_t *answer, ChunkOrigin origin, Error *error);

/* Such as "ioConfig". */
static inline json_t *task_part(const json_t *task, const char *key) {
    return json_object_get(json_object_get(task, "spec"), key);
}

static inline const char *task_datasource(const json_t *task) {
    return member_text(task_part(task, "dataSchema"), "dataSource");
}
