#include "common/exec/streaming.h"

#include "common/exec/projection.h"

typedef struct {
    Operator base;
    size_t next_row;
} Values;

static Status values_next(Operator *self, size_t worker, Batch *out, Error *error) {
    Values *values = (Values *)self;
    size_t count = MIN(BATCH_ROWS, self->plan->values.row_count - values->next_row);
    if (count)
        *out = batch_slice(&self->plan->values, values->next_row, count, &self->workers[worker].scratch);
    values->next_row += count;
    return execution_check(self->execution, error);
}

Operator *values_new(Arena *arena, const Plan *plan, Execution *execution) {
    static const OperatorKind kind = {.next = values_next};
    return operator_new(arena, sizeof(Values), &kind, plan, execution);
}

static Status filter_next(Operator *self, size_t worker, Batch *out, Error *error) {
    Worker *own = &self->workers[worker];
    if (!own->state)
        own->state = evaluator_new(&own->home, self->plan->condition);
    for (;; arena_reset(&own->scratch)) {
        TRY(operator_next(self->inputs[0], worker, out, error));
        if (out->row_count == 0)
            return STATUS_OK;
        uint32_t *rows = arena_array(&own->scratch, uint32_t, out->row_count);
        size_t count;
        TRY(evaluator_select(own->state, out, &own->scratch, rows, &count, error));
        if (count < out->row_count)
            *out = batch_take(out, rows, count, &own->scratch);
        if (count)
            return STATUS_OK;
    }
}

void cutoff_pass_on(Operator *input, CutoffKeys keys, Cutoff *cutoff) {
    if (keys.count == 0 || !input->kind->take_cutoff)
        return;
    cutoff->row_count = 0;
    input->kind->take_cutoff(input, keys, cutoff);
}

static void filter_take_cutoff(Operator *self, CutoffKeys keys, Cutoff *cutoff) {
    cutoff_pass_on(self->inputs[0], keys, cutoff);
}

Operator *filter_new(Arena *arena, const Plan *plan, Execution *execution) {
    static const OperatorKind kind = {.next = filter_next, .take_cutoff = filter_take_cutoff};
    return operator_new(arena, sizeof(Operator), &kind, plan, execution);
}

static Status project_next(Operator *self, size_t worker, Batch *out, Error *error) {
    Worker *own = &self->workers[worker];
    TRY(operator_next(self->inputs[0], worker, out, error));
    if (out->row_count == 0)
        return STATUS_OK;
    if (!own->state) {
        Projection projection = projection_new(&own->home, self->plan->projections);
        own->state = arena_copy(&own->home, &projection, sizeof projection);
    }
    return projection_run(*(Projection *)own->state, out, &own->scratch, out, error);
}

static void project_take_cutoff(Operator *self, CutoffKeys keys, Cutoff *cutoff) {
    Operator *input = self->inputs[0];
    keys = cutoff_keys_below(keys, self->plan->projections, input->plan->schema.count);
    if (keys.count && input->kind->take_cutoff)
        input->kind->take_cutoff(input, keys, cutoff);
}

Operator *project_new(Arena *arena, const Plan *plan, Execution *execution) {
    static const OperatorKind kind = {.next = project_next, .take_cutoff = project_take_cutoff};
    return operator_new(arena, sizeof(Operator), &kind, plan, execution);
}

typedef struct {
    Operator base;
    _Atomic uint64_t seen_count;
} Limit;

static Status limit_next(Operator *self, size_t worker, Batch *out, Error *error) {
    Limit *limit = (Limit *)self;
    uint64_t start = self->plan->limit.offset, end = start + self->plan->limit.count;
    while (limit->seen_count < end) {
        Batch batch;
        TRY(operator_next(self->inputs[0], worker, &batch, error));
        if (batch.row_count == 0)
            break;
        uint64_t first = atomic_fetch_add(&limit->seen_count, batch.row_count);
        uint64_t from = MAX(first, start), to = MIN(first + batch.row_count, end);
        if (from < to) {
            *out = batch_slice(&batch, from - first, to - from, &self->workers[worker].scratch);
            break;
        }
    }
    return STATUS_OK;
}

Operator *limit_new(Arena *arena, const Plan *plan, Execution *execution) {
    static const OperatorKind kind = {.next = limit_next};
    return operator_new(arena, sizeof(Limit), &kind, plan, execution);
}

/* An input is opened only when its turn comes, so that no fragment waits on a historical meanwhile. */
typedef struct {
    Operator base;
    size_t current;
} Union;

static Status union_open(Operator *self, Error *error) { return operator_open(self->inputs[0], error); }

static Status union_next(Operator *self, size_t worker, Batch *out, Error *error) {
    Union *all = (Union *)self;
    while (all->current < self->input_count) {
        TRY(operator_next(self->inputs[all->current], worker, out, error));
        if (out->row_count)
            break;
        if (++all->current < self->input_count)
            TRY(operator_open(self->inputs[all->current], error));
    }
    return STATUS_OK;
}

Operator *union_new(Arena *arena, const Plan *plan, Execution *execution) {
    static const OperatorKind kind = {.open = union_open, .next = union_next};
    return operator_new(arena, sizeof(Union), &kind, plan, execution);
}
