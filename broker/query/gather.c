#include "broker/query/gather.h"

#include "broker/query/pruning.h"

#include "common/exec/admission.h"
#include "common/exec/fragment.h"
#include "common/exec/profile.h"
#include "common/plan/join/settle.h"
#include "common/plan/paging.h"
#include "common/plan/rewrite.h"
#include "common/plan/top.h"
#include "common/vector/frame.h"

typedef struct {
    Operator base;
    View *view;
    Arena *arena;     /* the tree's */
    Scatter *scatter; /* NULL after the last frame */
    Bytes unread;     /* of the latest frame */
    Unpacker unpacker;
    FragmentProfile *profiles;
    size_t profile_count;
} Gather;

static void gather_clear(void *resource) {
    Gather *gather = resource;
    g_clear_pointer(&gather->scatter, scatter_destroy);
    unpacker_clear(&gather->unpacker);
}

static Status gather_open(Operator *self, Error *error) {
    Gather *gather = (Gather *)self;
    /* Whoever stops reading early frees the historicals then, not at the query's end. */
    arena_defer(&self->workers[0].home, gather_clear, gather);
    g_auto(Buffer) request = {.budget = &self->execution->budget};
    fragment_request_pack(&request, self->plan->inputs[0], self->execution);
    return scatter_start(gather->view, self->plan->placement, buffer_bytes(&request), &gather->scatter,
                         error);
}

static void keep_profile(Gather *gather, Record *message) {
    Arena *home = gather->arena;
    const char *node = arena_string(home, record_text(message));
    Record profile = record_array(message);
    size_t step_count = gather->base.plan->inputs[0]->depth;
    Counters *counters = arena_zeroed(home, Counters, step_count);
    /* A historical may find that a step has nothing to do, and leave it out. */
    for (size_t i = step_count - MIN(step_count, record_remaining(&profile)); i < step_count; i++)
        counters[i] = counters_unpack(&profile);
    arena_append(home, gather->profiles, gather->profile_count, (FragmentProfile){node, counters});
}

static Status gather_next(Operator *self, size_t worker, Batch *out, Error *error) {
    Gather *gather = (Gather *)self;
    while (gather->scatter && out->row_count == 0) {
        if (gather->unread.size == 0) {
            TRY(execution_check(self->execution, error));
            TRY(scatter_next(gather->scatter, &gather->unread, error));
            if (gather->unread.size == 0)
                g_clear_pointer(&gather->scatter, scatter_destroy);
            continue;
        }
        Record message = unpacker_next(&gather->unpacker, &gather->unread);
        if (record_index(&message, MESSAGE_PROFILE + 1) == MESSAGE_ROWS)
            *out = batch_unpack(record_array(&message), self->plan->schema, &self->workers[worker].scratch);
        else
            keep_profile(gather, &message);
        TRY(unpacker_check(&gather->unpacker, "result from a historical", error));
    }
    return STATUS_OK;
}

static Operator *gather_new(void *view, Arena *arena, const Plan *plan, Execution *execution) {
    static const OperatorKind kind = {.open = gather_open, .next = gather_next};
    Gather *gather = operator_new(arena, sizeof *gather, &kind, plan, execution);
    gather->view = view;
    gather->arena = arena;
    return &gather->base;
}

const FragmentProfile *gather_profiles(const Operator *gather, size_t *count) {
    *count = ((const Gather *)gather)->profile_count;
    return ((const Gather *)gather)->profiles;
}

static Status place_scan(void *context, const ScanPlan *scan, ScanPlace *out, Error *error) {
    Query *query = context;
    const Selection *selection;
    g_auto(Arena) arena = {.budget = &query->execution->budget};
    TRY(view_select_where(query->view, scan->datasource, scan->intervals, pruning_of_scan(scan, &arena),
                          &selection, error));
    *out = (ScanPlace){selection, selection->server_count};
    return STATUS_OK;
}

static Status distribute(Query *query, const Plan *plan, Operator **out, Error *error) {
    plan = plan_distribute(&query->builder, plan, place_scan, query);
    TRY(builder_check(&query->builder, error));
    *out = operator_build(query->builder.arena, plan, query->execution, (Sources){gather_new, query->view});
    return admission_enter(query->execution, plan, error);
}

static bool is_large(void *context, const ScanPlan *scan) {
    /* A second pass enters every segment again, which costs as much as grouping some hundreds of rows. */
    enum { LARGE_ROW_COUNT = 100000, ROWS_PER_SEGMENT = 500 };
    Query *query = context;
    const Selection *selection;
    Error error;
    if (view_select_where(query->view, scan->datasource, scan->intervals, (ShardFilter){0}, &selection,
                          &error) == STATUS_OK)
        return selection->row_count >= MAX(LARGE_ROW_COUNT, ROWS_PER_SEGMENT * selection->segment_count);
    builder_fail(&query->builder, &error);
    return false;
}

static Status run_first_pass(void *context, const Plan *plan, Batch *out, Error *error) {
    Query *query = context;
    Operator *top;
    TRY(distribute(query, plan, &top, error));
    arena_append(query->builder.arena, query->first_passes, query->first_pass_count, top);
    return operator_collect(top, query->builder.arena, out, error);
}

static const Plan *after_first_passes(Query *query, const Plan *plan, bool will_run) {
    FirstPass first_pass = {is_large, will_run ? run_first_pass : NULL, query};
    plan = will_run ? plan_narrow_tops(&query->builder, plan, first_pass) : plan;
    return plan_order_pages(&query->builder, plan, first_pass);
}

static double scanned_row_count(void *context, const ScanPlan *scan) {
    Query *query = context;
    ScanPlace place;
    Error error;
    if (query->builder.error.status != STATUS_OK)
        return 0;
    if (place_scan(query, scan, &place, &error) == STATUS_OK)
        return (double)((const Selection *)place.placement)->row_count;
    builder_fail(&query->builder, &error);
    return 0;
}

static Status fetch_side(void *context, const Plan *plan, Arena *arena, size_t most_bytes, Batch *out,
                         bool *is_whole, Error *error) {
    Query *query = context;
    Operator *top;
    TRY(distribute(query, after_first_passes(query, plan, true), &top, error));
    arena_append(query->builder.arena, query->first_passes, query->first_pass_count, top);
    return operator_collect_within(top, arena, most_bytes, out, is_whole, error);
}

Status query_operators(Query *query, const Plan *plan, bool will_run, Operator **out, Error *error) {
    Builder *builder = &query->builder;
    query->first_pass_count = 0;
    plan = plan_settle_joins(builder, plan_optimize(builder, plan),
                             (JoinHost){scanned_row_count, will_run ? fetch_side : NULL, query});
    return distribute(query, after_first_passes(query, plan, will_run), out, error);
}
