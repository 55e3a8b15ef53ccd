#include "common/exec/fragment.h"

#include "common/base/charge.h"
#include "common/exec/admission.h"
#include "common/exec/profile.h"
#include "common/exec/scan/scan.h"
#include "common/plan/wire.h"
#include "common/vector/frame.h"

enum { FRAME_BYTES = 128 << 10 };

typedef struct {
    Arena scratch;
    Buffer frame;
} Outbox;

typedef struct {
    const SegmentSlice *slices;
    size_t slice_count;
    FrameSink sink;
    Execution *execution;
    GMutex sink_lock;
    Outbox *outboxes; /* one for each worker */
    size_t outbox_count;
} Fragment;

void fragment_request_pack(Buffer *out, const Plan *fragment, const Execution *execution) {
    pack_array(out, 3);
    pack_int(out, execution->priority);
    pack_bool(out, execution->profiled);
    fragment_pack(out, fragment);
}

static void fragment_clear(void *resource) {
    Fragment *fragment = resource;
    for (size_t i = 0; i < fragment->outbox_count; i++) {
        arena_clear(&fragment->outboxes[i].scratch);
        buffer_clear(&fragment->outboxes[i].frame);
    }
    g_mutex_clear(&fragment->sink_lock);
}

static Operator *make_scan(void *context, Arena *arena, const Plan *plan, Execution *execution) {
    const Fragment *fragment = context;
    return (plan->kind == PLAN_FACTS ? facts_new : scan_new)(arena, plan, execution, fragment->slices,
                                                             fragment->slice_count);
}

static Status send_frame(void *context, size_t worker, Error *error) {
    Fragment *fragment = context;
    Buffer *frame = &fragment->outboxes[worker].frame;
    if (frame->size == 0)
        return STATUS_OK;
    TRY(admission_end_trial(fragment->execution, error));
    g_mutex_lock(&fragment->sink_lock);
    Status status = fragment->sink.send(fragment->sink.context, buffer_bytes(frame), error);
    g_mutex_unlock(&fragment->sink_lock);
    frame->size = 0;
    return status;
}

static Status take_rows(void *context, size_t worker, const Batch *batch, Error *error) {
    Outbox *outbox = &((Fragment *)context)->outboxes[worker];
    arena_reset(&outbox->scratch);
    Batch flat = *batch;
    TRY(batch_flatten(&flat, &outbox->scratch, error));
    while (flat.row_count) {
        Batch part = batch_split_off(&flat, FRAME_BYTES, &outbox->scratch);
        TRY(batch_flatten(&part, &outbox->scratch, error));
        pack_array(&outbox->frame, 2);
        pack_uint(&outbox->frame, MESSAGE_ROWS);
        batch_pack(&outbox->frame, &part);
        if (outbox->frame.size >= FRAME_BYTES)
            TRY(send_frame(context, worker, error));
    }
    return STATUS_OK;
}

static Status send_profile(Fragment *fragment, const Operator *top, Error *error) {
    Buffer *frame = &fragment->outboxes[0].frame;
    pack_array(frame, 3);
    pack_uint(frame, MESSAGE_PROFILE);
    pack_string(frame, top->execution->spill_area ? top->execution->spill_area->node : "");
    profile_pack(frame, top);
    return send_frame(fragment, 0, error);
}

static Status read_request(Bytes request, Arena *arena, Execution *execution, const Plan **plan,
                           Error *error) {
    g_auto(Unpacker) unpacker = {0};
    Record fields = unpacker_open(&unpacker, request);
    execution->priority = (int)record_int(&fields);
    execution->profiled = record_bool(&fields);
    return fragment_unpack(&(Builder){arena}, &fields, plan, error);
}

static Status attempt(Bytes request, const SegmentSlice *slices, size_t slice_count, Execution *execution,
                      FrameSink sink, Error *error) {
    g_auto(Arena) arena = {.budget = &execution->budget};
    const Plan *plan;
    TRY(read_request(request, &arena, execution, &plan, error));

    Fragment *fragment = arena_new(&arena, Fragment);
    *fragment = (Fragment){slices,
                           slice_count,
                           sink,
                           execution,
                           .outboxes = arena_array(&arena, Outbox, execution->thread_count),
                           .outbox_count = execution->thread_count};
    for (size_t i = 0; i < fragment->outbox_count; i++)
        fragment->outboxes[i] = (Outbox){.scratch.budget = arena.budget, .frame.budget = arena.budget};
    g_mutex_init(&fragment->sink_lock);
    arena_defer(&arena, fragment_clear, fragment);

    TRY(admission_enter(execution, plan, error));
    Operator *top = operator_build(&arena, plan, execution, (Sources){make_scan, fragment});
    TRY(operator_drain(top, (Consumer){take_rows, send_frame, fragment}, error));
    return execution->profiled ? send_profile(fragment, top, error) : STATUS_OK;
}

Status fragment_run(Bytes request, const SegmentSlice *slices, size_t slice_count, Execution *execution,
                    FrameSink sink, Error *error) {
    g_auto(Charge) message = {&execution->budget};
    charge_set(&message, request.size);
    for (;;) {
        Status status = attempt(request, slices, slice_count, execution, sink, error);
        bool starts_again = status != STATUS_OK && execution->outgrown;
        admission_leave(execution);
        if (!starts_again)
            return status;
    }
}
