/* functions.c: the window functions that rank rows, or pick one row of a frame. */
#include "common/exec/window/sorted.h"
#include "common/vector/key_index.h"

/* A result, its frames, and what frames_aggregate takes beside its states. */
enum { COMPUTING_ROW_BYTES = 48 };

/* The first tiles have one row more than the others. */
static void number_tiles(size_t count, size_t tile_count, int64_t *out) {
    for (size_t tile = 0, place = 0; place < count; tile++)
        for (size_t end = place + count / tile_count + (tile < count % tile_count); place < end; place++)
            out[place] = (int64_t)tile + 1;
}

static void rank_partition(const WindowCall *call, const uint8_t *starts_peers, size_t count, Vector out) {
    int64_t rank = 0;
    switch (call->kind) {
    case WINDOW_RANK:
        for (size_t i = 0; i < count; i++)
            out.longs[i] = rank = starts_peers[i] ? (int64_t)i + 1 : rank;
        break;
    case WINDOW_DENSE_RANK:
        for (size_t i = 0; i < count; i++)
            out.longs[i] = rank += starts_peers[i];
        break;
    case WINDOW_PERCENT_RANK:
        for (size_t i = 0; i < count; i++) {
            rank = starts_peers[i] ? (int64_t)i : rank;
            out.doubles[i] = (double)rank / (double)MAX(count - 1, 1);
        }
        break;
    default:
        for (size_t i = count; i > 0; i--) {
            rank = starts_peers[i] ? (int64_t)i : rank;
            out.doubles[i - 1] = (double)rank / (double)count;
        }
    }
}

static Vector rank_rows(const SortedRows *rows, const WindowCall *call) {
    Vector ranks = vector_new(rows->arena, call->value.type, rows->count);
    for (size_t p = 0, start = 0; p < rows->partition_count; start = rows->partition_ends[p++]) {
        size_t count = rows->partition_ends[p] - start;
        if (call->kind == WINDOW_ROW_NUMBER)
            for (size_t i = 0; i < count; i++)
                ranks.longs[start + i] = (int64_t)i + 1;
        else if (call->kind == WINDOW_NTILE)
            number_tiles(count, (size_t)call->number, ranks.longs + start);
        else
            rank_partition(call, rows->starts_peers + start, count, vector_skip(&ranks, start));
    }
    return ranks;
}

static Vector pick_rows(const SortedRows *rows, const WindowCall *call, Frames frames, const Vector *values) {
    uint8_t *nulls = arena_alloc(rows->arena, rows->count);
    uint32_t *picks = frames.starts;
    for (size_t i = 0; i < rows->count; i++) {
        int64_t start = frames.starts[i], end = frames.ends[i];
        nulls[i] = end - start < call->number;
        picks[i] = rows->order[nulls[i] ? 0 : call->kind == WINDOW_LAST ? end - 1 : start + call->number - 1];
    }
    Vector out = vector_take(values, picks, rows->count, rows->arena);
    for (size_t i = 0; out.nulls && i < rows->count; i++)
        nulls[i] |= out.nulls[i];
    out.nulls = nulls;
    return out;
}

/* Every frame starts where its partition does, so it has a value if it has the first row with that value. */
static Vector first_of_each_value(const SortedRows *rows, Batch args, const Vector *filter, Arena *arena) {
    KeyIndex values = key_index_new(arena, args.columns, args.column_count, rows->count);
    uint32_t *seen_until =
        arena_zeroed(arena, uint32_t, values.count); /* the end of the partition that last had it */
    Vector is_first = vector_new(arena, TYPE_LONG, rows->count);
    for (size_t p = 0, place = 0; p < rows->partition_count; p++) {
        for (uint32_t end = rows->partition_ends[p]; place < end; place++) {
            uint32_t row = rows->order[place], *seen = &seen_until[values.ids[row]];
            bool counts = !filter || (filter->longs[row] && !(filter->nulls && filter->nulls[row]));
            is_first.longs[row] = counts && *seen != end;
            *seen = counts ? end : *seen;
        }
    }
    return is_first;
}

static Status aggregate_rows(const SortedRows *rows, const AggregateCall *call, Frames frames, Batch inputs,
                             Arena *scratch, Vector *out, Error *error) {
    const Vector *filter = call->filter ? &inputs.columns[--inputs.column_count] : NULL;
    if (!call->distinct)
        return frames_aggregate(rows, frames, call, inputs, filter, out, error);
    TRY(execution_require_room(rows->execution, rows->count * KEY_INDEX_ROW_BYTES, WINDOW_ROWS, error));
    Vector is_first = first_of_each_value(rows, inputs, filter, scratch);
    return frames_aggregate(rows, frames, call, inputs, &is_first, out, error);
}

Status window_compute(const SortedRows *rows, const WindowCall *call, Batch inputs, Vector *out,
                      Error *error) {
    bool has_frame = call->kind == WINDOW_AGGREGATE || call->kind == WINDOW_NTH || call->kind == WINDOW_LAST;
    TRY(execution_require_room(rows->execution,
                               rows->count * (has_frame ? COMPUTING_ROW_BYTES : sizeof(int64_t)), WINDOW_ROWS,
                               error));
    if (!has_frame) {
        *out = rank_rows(rows, call);
        return STATUS_OK;
    }
    g_auto(Arena) scratch = {.budget = rows->arena->budget};
    Frames frames = frames_find(rows, &call->frame, &scratch);
    if (call->kind == WINDOW_AGGREGATE)
        return aggregate_rows(rows, &call->value, frames, inputs, &scratch, out, error);
    *out = pick_rows(rows, call, frames, inputs.columns);
    return STATUS_OK;
}
