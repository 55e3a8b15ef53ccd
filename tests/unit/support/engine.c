#include "tests/unit/support/engine.h"

#include "common/plan/rewrite.h"
#include "common/plan/top.h"
#include "common/vector/frame.h"

typedef struct {
    Operator base;
    const Engine *engine;
    Buffer frames;
    Bytes unread;
} Replay;

static Status keep_frame(void *frames, Bytes frame, Error *error G_GNUC_UNUSED) {
    buffer_append(frames, frame.data, frame.size);
    return STATUS_OK;
}

static Status replay_open(Operator *self, Error *error) {
    Replay *replay = (Replay *)self;
    const Engine *engine = replay->engine;
    const ScanPlan *scan = self->plan->placement;
    g_auto(Buffer) request = {0};
    fragment_request_pack(&request, self->plan->inputs[0], self->execution);
    for (size_t server = 0; server < engine->server_count; server++) {
        SegmentSlice *slices = NULL;
        size_t count = 0;
        for (size_t i = server; i < engine->segment_count; i += engine->server_count)
            arena_append(&self->workers[0].home, slices, count,
                         (SegmentSlice){engine->segments[i], scan->intervals, "", (uint32_t)i});
        TRY(fragment_run(buffer_bytes(&request), slices, count, self->execution,
                         (FrameSink){keep_frame, &replay->frames}, error));
    }
    replay->unread = buffer_bytes(&replay->frames);
    return STATUS_OK;
}

static Status replay_next(Operator *self, size_t worker, Batch *out, Error *error) {
    Replay *replay = (Replay *)self;
    if (replay->unread.size == 0)
        return STATUS_OK;
    g_auto(Unpacker) unpacker = {0};
    Record message = unpacker_next(&unpacker, &replay->unread);
    record_require(&message, record_uint(&message) == MESSAGE_ROWS);
    *out = batch_unpack(record_array(&message), self->plan->schema, &self->workers[worker].scratch);
    return unpacker_check(&unpacker, "frame", error);
}

static Operator *replay_new(void *engine, Arena *arena, const Plan *plan, Execution *execution) {
    static const OperatorKind kind = {.open = replay_open, .next = replay_next};
    Replay *replay = operator_new(arena, sizeof *replay, &kind, plan, execution);
    replay->engine = engine;
    arena_defer(arena, (GDestroyNotify)buffer_clear, &replay->frames);
    return &replay->base;
}

static Status place(void *engine, const ScanPlan *scan, ScanPlace *out, Error *error G_GNUC_UNUSED) {
    *out = (ScanPlace){scan, ((const Engine *)engine)->server_count};
    return STATUS_OK;
}

typedef struct {
    const Engine *engine;
    Builder *builder;
} Runner;

static bool always(void *runner G_GNUC_UNUSED, const ScanPlan *scan G_GNUC_UNUSED) { return true; }

static Status run_optimized(void *context, const Plan *plan, Batch *out, Error *error) {
    const Runner *runner = context;
    plan = plan_distribute(runner->builder, plan, place, (void *)runner->engine);
    TRY(builder_check(runner->builder, error));
    g_auto(Arena) tree = {0};
    return operator_collect(
        operator_build(&tree, plan, runner->engine->execution, (Sources){replay_new, (void *)runner->engine}),
        runner->builder->arena, out, error);
}

Status engine_run(const Engine *engine, Builder *builder, const Plan *plan, Batch *out, Error *error) {
    Runner runner = {engine, builder};
    return run_optimized(
        &runner,
        plan_narrow_tops(builder, plan_optimize(builder, plan), (FirstPass){always, run_optimized, &runner}),
        out, error);
}
