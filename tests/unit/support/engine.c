#include "tests/unit/support/engine.h"

#include "common/plan/rewrite.h"
#include "common/vector/builder.h"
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

Status engine_run(const Engine *engine, Builder *builder, const Plan *plan, Batch *out, Error *error) {
    plan = plan_distribute(builder, plan_optimize(builder, plan), place, (void *)engine);
    TRY(builder_check(builder, error));
    VectorBuilder *columns = arena_array(builder->arena, VectorBuilder, plan->schema.count);
    for (size_t c = 0; c < plan->schema.count; c++) {
        columns[c] = vector_builder_new(plan->schema.columns[c].type, NULL);
        arena_defer(builder->arena, (GDestroyNotify)vector_builder_clear, &columns[c]);
    }
    g_auto(Arena) tree = {0};
    g_auto(Arena) scratch = {0};
    Operator *top = operator_build(&tree, plan, engine->execution, (Sources){replay_new, (void *)engine});
    TRY(operator_open(top, error));
    *out = batch_new(builder->arena, plan->schema, 0);
    for (Batch rows = {.row_count = 1}; rows.row_count; out->row_count += rows.row_count) {
        arena_reset(&scratch);
        TRY(operator_next(top, 0, &rows, error));
        TRY(batch_flatten(&rows, &scratch, error));
        for (size_t c = 0; rows.row_count && c < rows.column_count; c++) {
            vector_builder_append(&columns[c], &rows.columns[c], rows.row_count);
            out->columns[c] = vector_builder_view(&columns[c]);
        }
    }
    return STATUS_OK;
}
