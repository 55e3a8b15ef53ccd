/* local_run.h: runs a plan within a task, on segments from deep storage and on the files of table functions.
 */
#pragma once

#include "common/catalog/model/timeline.h"
#include "common/exec/fragment.h"
#include "common/exec/operator.h"
#include "overlord/job/job.h"

typedef struct LocalRun LocalRun;

/* It lives in `arena`, with all that its operators hold. */
LocalRun *local_run_new(Job *job, Arena *arena);

/* Fetches those of the sightings that it does not have yet, and appends a slice for each. The slices must
 * have started empty. */
typedef struct {
    SegmentSlice *items;
    size_t count;
} SegmentSlices;
MUST_USE Status local_run_fetch(LocalRun *run, Sightings sightings, SegmentSlices *slices, Error *error);

/* Each scan of the plan must be given one of these before the plan is opened. */
void local_run_feed_segments(LocalRun *run, const Plan *scan, SegmentSlices slices);
void local_run_feed_pieces(LocalRun *run, const Plan *scan,
                           Pieces pieces); /* with the time before its columns */
bool local_run_is_fed(const LocalRun *run, const Plan *scan);

Operator *local_run_build(LocalRun *run, const Plan *plan);
