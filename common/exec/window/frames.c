/* frames.c: finds the frame of each row, in one sweep for each bound. */
#include "common/base/text/number.h"
#include "common/exec/window/sorted.h"

static void bound_by_rows(const SortedRows *rows, int64_t offset, uint32_t *bounds) {
    for (size_t p = 0, start = 0; p < rows->partition_count; start = rows->partition_ends[p++]) {
        int64_t low = (int64_t)start, high = rows->partition_ends[p];
        for (int64_t place = low; place < high; place++)
            bounds[place] = (uint32_t)CLAMP(place + offset, low, high);
    }
}

static void bound_by_peers(const SortedRows *rows, bool is_end, uint32_t *bounds) {
    const uint8_t *starts = rows->starts_peers;
    for (uint32_t place = 0, bound = 0; !is_end && place < rows->count; place++)
        bounds[place] = bound = starts[place] ? place : bound;
    for (uint32_t after = (uint32_t)rows->count, bound = 0; is_end && after > 0; after--)
        bounds[after - 1] = bound = starts[after] ? after : bound;
}

/* A row's key moved along the order by `offset`, as a number that ascends with the order. */
static ALWAYS_INLINE __int128_t rank_of(const SortColumn *key, size_t row, Value offset) {
    int sign = key->descending ? -1 : 1;
    if (key->values.type == TYPE_LONG)
        return sign * (__int128_t)key->values.longs[row] + offset.as_long;
    return sign * (__int128_t)double_to_key(key->values.doubles[row] + sign * offset.as_double + 0.0);
}

/* Rows with a null key stand together at one end of their partition, and keep the bounds of their peers. */
static void bound_by_values(const SortedRows *rows, Value offset, bool is_end, uint32_t *bounds) {
    const SortColumn *key = &rows->keys[rows->key_count - 1];
    const uint8_t *nulls = key->values.nulls;
    const uint32_t *order = rows->order;
    for (size_t p = 0, start = 0; p < rows->partition_count; start = rows->partition_ends[p++]) {
        size_t end = rows->partition_ends[p];
        while (nulls && start < end && nulls[order[start]])
            start++;
        while (nulls && start < end && nulls[order[end - 1]])
            end--;
        for (size_t place = start, bound = start; place < end; place++) {
            __int128_t beyond = rank_of(key, order[place], offset) + is_end;
            while (bound < end && rank_of(key, order[bound], (Value){0}) < beyond)
                bound++;
            bounds[place] = (uint32_t)bound;
        }
    }
}

static uint32_t *find_bounds(const SortedRows *rows, bool by_value, Value offset, bool is_end, Arena *arena) {
    uint32_t *bounds = arena_array(arena, uint32_t, rows->count);
    int64_t far = (int64_t)rows->count;
    if (offset.is_null) {
        bound_by_rows(rows, is_end ? far : -far, bounds);
    } else if (!by_value) {
        bound_by_rows(rows, CLAMP(offset.as_long, -far, far) + is_end, bounds);
    } else {
        bound_by_peers(rows, is_end, bounds);
        if (offset.as_long)
            bound_by_values(rows, offset, is_end, bounds);
    }
    return bounds;
}

Frames frames_find(const SortedRows *rows, const WindowFrame *frame, Arena *arena) {
    return (Frames){find_bounds(rows, frame->by_value, frame->start, false, arena),
                    find_bounds(rows, frame->by_value, frame->end, true, arena)};
}
