/* operator.h: the nodes of a running plan.
 *
 * Batches are pulled. Several workers may pull from one operator at once, each under its own number, and
 * each gets some of the rows; worker 0 alone gets them all. An operator that must see all of its input, such
 * as a sort, pulls it on the thread pool when it is opened. One whose order matters allows only one worker.
 */
#pragma once

#include "common/exec/cutoff.h"
#include "common/exec/execution.h"
#include "common/plan/plan.h"

typedef struct Operator Operator;

typedef struct {
    /* Optional. Opens the inputs, does what must come before the first batch, and sets worker_count.
     * Without it, the one input is opened and its worker count is taken over. */
    Status (*open)(Operator *self, Error *error);
    Status (*next)(Operator *self, size_t worker, Batch *out, Error *error);
    /* Optional, before `open`: `keys`, of which there is at least one, are the first of a sort above. */
    void (*take_cutoff)(Operator *self, CutoffKeys keys, Cutoff *cutoff);
    /* Optional, before `open`: where it is quicker, a batch may have constants for its time buckets, and for
     * every other column a summary. */
    void (*take_summary_needs)(Operator *self, const SummaryNeed *needs);
} OperatorKind;

typedef struct {
    uint64_t row_count;
    uint64_t busy_us; /* with that of its inputs, if the execution is profiled */
    uint64_t pages_read, pages_skipped;
    uint64_t spilled_bytes;
} Counters;

/* What one worker has of one operator. */
typedef struct {
    _Alignas(64) Arena home; /* lasts until the operator has been drained */
    Arena scratch;           /* reset before each batch */
    void *state;
    Counters counters;
} Worker;

/* Each kind of operator is a struct that starts with this one. */
struct Operator {
    const OperatorKind *kind;
    const Plan *plan;
    Execution *execution;
    Operator **inputs;
    size_t input_count;
    size_t worker_count;
    Worker *workers; /* one for each of the execution's threads */
};

/* Makes the operator for a scan or a gather, which only the caller knows how to feed. */
typedef struct {
    Operator *(*make)(void *context, Arena *arena, const Plan *plan, Execution *execution);
    void *context;
} Sources;

/* The tree lives in `arena`, and lets go of everything when that is cleared. */
Operator *operator_build(Arena *arena, const Plan *plan, Execution *execution, Sources sources);

MUST_USE Status operator_open(Operator *self, Error *error);

/* The batch is valid until this worker's next call. One without rows ends its share. */
MUST_USE Status operator_next(Operator *self, size_t worker, Batch *out, Error *error);

typedef struct {
    Status (*take)(void *context, size_t worker, const Batch *batch, Error *error);
    Status (*finish)(void *context, size_t worker, Error *error); /* optional: on that worker's thread */
    void *context;
} Consumer;

/* Opens the operator and hands all its batches to `consumer`, on as many threads as it allows.
 * Then the operators let go of their workers' memory, their dictionaries with it. */
MUST_USE Status operator_drain(Operator *self, Consumer consumer, Error *error);

/* For the kinds of operators: a zeroed struct of `size_bytes` with the Operator at its start filled in. */
void *operator_new(Arena *arena, size_t size_bytes, const OperatorKind *kind, const Plan *plan,
                   Execution *execution);

/* The sum over its workers. */
Counters operator_counters(const Operator *self);

/* Opens the operator and copies all its rows, in order, into one flattened batch in `arena`. */
MUST_USE Status operator_collect(Operator *self, Arena *arena, Batch *out, Error *error);

/* The same, but it stops once the rows take more than about `most_bytes`, and then clears *is_whole. */
MUST_USE Status operator_collect_within(Operator *self, Arena *arena, size_t most_bytes, Batch *out,
                                        bool *is_whole, Error *error);
