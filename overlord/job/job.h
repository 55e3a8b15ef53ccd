/* job.h: what a running task has at hand, and the one way in which every kind of task turns rows into
 * segments. */
#pragma once

#include "common/catalog/model/declaration.h"
#include "common/catalog/task.h"
#include "common/exec/execution.h"
#include "overlord/segments/generate.h"

typedef struct Job {
    Load *load;
    Listing listing; /* without inputs: a copy starts each listing. Its arena lasts as long as the task */
    SegmentSink sink;
    SpillArea *spill_area;
    Publication *publication; /* what it replaces is the task's to set */

    /* If set, it stands in for `ingest` where every overlord can work out the same load from the spec. */
    Status (*share)(void *context, Load *load, const Listing *listing, Error *error);
    void *context;
    bool input_is_optional;      /* then `share` gets no listing if the input cannot be listed */
    const Declaration *declared; /* of the datasource that it writes, or NULL; job_run sets it */
} Job;

/* Runs the load's spec, whatever its kind. */
MUST_USE Status job_run(Job *job, Error *error);

/* Loads the listed inputs as `spec` says, which must last as long as the task. A task may do so several
 * times, for different chunks. */
MUST_USE Status job_ingest(Job *job, TaskSpec *spec, const Listing *listing, Error *error);

/* The same for a task's only load, if every overlord can work it out from the spec. `listed` is how listing
 * its inputs ended. */
MUST_USE Status job_share(Job *job, TaskSpec *spec, const Listing *listing, Status listed, Error *error);
