/* config.h: Druid's settings for automatic compaction, of one datasource and of the cluster. */
#pragma once

#include "common/base/time/period.h"
#include "common/dialect/field.h"

/* The one document of this kind has an empty name. */
#define KIND_COMPACTION_SLOTS "compaction_slots"

typedef struct {
    const char *datasource;
    Period skip_offset;
    int64_t most_input_bytes; /* of one chunk */
    bool sets_granularity;
    Granularity granularity;
    bool rewrites;           /* it asks for more than merging, which the catalog cannot see in a segment */
    const char *fingerprint; /* of what it asks for; the ids of its tasks end with it */
    json_t *normal;          /* with its defaults and without nulls */
    json_t *task;            /* a compact task, but for its id and interval */
} CompactionConfig;

/* What it makes belongs to the arena. */
MUST_USE Status compaction_config_parse(json_t *json, Arena *arena, CompactionConfig *out, Error *error);

/* The cluster's settings: the document `stored`, which may be NULL, with the defaults. */
json_t *compaction_slots_json(json_t *stored);

/* How many compactions may be open at once. */
size_t compaction_slot_count(json_t *stored, uint64_t task_slots);
