/* policy.h: which chunks automatic compaction should rewrite next. A pure function of the timeline.
 *
 * A group is what one output chunk would be made of. It awaits compaction if merging would leave fewer small
 * segments, if its chunks are not cut as the config says, or if the config asks for a rewrite that it has not
 * had. A group that consists of what a task with the same config wrote is done, so compaction ends. */
#pragma once

#include "common/catalog/model/timeline.h"
#include "coordinator/compaction/config.h"

typedef enum { GROUP_AWAITING, GROUP_COMPACTED, GROUP_SKIPPED, GROUP_STATE_COUNT } GroupState;

typedef struct {
    uint64_t size_bytes, segment_count, interval_count;
} GroupTotals;

typedef struct {
    GroupTotals totals[GROUP_STATE_COUNT];
    Interval next; /* the latest run of groups that are due; empty if none is */
} CompactionPlan;

/* Groups that await it are not due if they overlap `held`, or were compacted after `rested_ms`. */
CompactionPlan compaction_plan(const Timeline *timeline, const CompactionConfig *config, Intervals held,
                               int64_t rested_ms);
