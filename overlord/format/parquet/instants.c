#include "overlord/format/parquet/instants.h"

#include "common/base/time/timestamp.h"

enum { JULIAN_DAY_OF_1970 = 2440588, MS_NANOS = 1000000 };

/* `ticks_per_ms` is a constant in each use, which is several times as fast. */
static ALWAYS_INLINE int64_t split_ticks(int64_t ticks, int64_t ticks_per_ms, uint32_t *nanos) {
    int64_t rest = ticks % ticks_per_ms;
    *nanos = (uint32_t)((rest < 0 ? rest + ticks_per_ms : rest) * (MS_NANOS / ticks_per_ms));
    return ticks / ticks_per_ms - (rest < 0);
}

/* Nanoseconds within the day, then the Julian day. A null has no bytes. */
static int64_t split_int96(Text stored, uint32_t *nanos) {
    *nanos = 0;
    if (!stored.size)
        return 0;
    return ((int64_t)(int32_t)load_u32(stored.data + 8) - JULIAN_DAY_OF_1970) * DAY_MS +
           split_ticks((int64_t)load_u64(stored.data), MS_NANOS, nanos);
}

uint32_t *instants_split(const Leaf *leaf, Vector *values, size_t count, Arena *arena) {
    int64_t *longs = values->longs;
    for (size_t i = 0; leaf->logical == LOGICAL_DATE && i < count; i++)
        longs[i] *= DAY_MS;
    if (leaf->logical == LOGICAL_DATE || (leaf->stored != STORED_INT96 && leaf->ticks_per_ms == 1))
        return NULL;
    uint32_t *nanos = arena_array(arena, uint32_t, count), any = 0;
    if (leaf->stored == STORED_INT96) {
        const Text *stored = values->texts;
        *values = vector_new(arena, TYPE_LONG, count);
        for (size_t i = 0; i < count; i++)
            values->longs[i] = split_int96(stored[i], &nanos[i]);
    } else {
        for (size_t i = 0; i < count; i++)
            longs[i] = leaf->ticks_per_ms == 1000 ? split_ticks(longs[i], 1000, &nanos[i])
                                                  : split_ticks(longs[i], MS_NANOS, &nanos[i]);
    }
    for (size_t i = 0; i < count; i++)
        any |= nanos[i];
    return any ? nanos : NULL;
}

Vector instants_nanos_vector(const uint32_t *nanos, size_t count, Arena *arena) {
    Vector out = vector_new(arena, TYPE_LONG, count);
    out.nulls = arena_alloc(arena, count);
    for (size_t i = 0; i < count; i++) {
        out.longs[i] = nanos[i];
        out.nulls[i] = nanos[i] == 0;
    }
    return out;
}

Cell instants_nanos_within(const Cell *cell, Arena *arena) {
    if (cell->kind < CELL_LIST)
        return cell->kind == CELL_LONG && cell->size ? (Cell){CELL_LONG, .as_long = cell->size} : (Cell){0};
    Cell *items = NULL;
    size_t count = 0, width = cell->kind == CELL_OBJECT ? 2 : 1;
    bool has_any = false;
    for (const Cell *item = cell->items; item < cell->items + width * cell->size; item += width) {
        Cell nanos = instants_nanos_within(item + width - 1, arena);
        has_any |= nanos.kind != CELL_NULL;
        if (cell->kind == CELL_OBJECT && nanos.kind == CELL_NULL)
            continue;
        if (cell->kind == CELL_OBJECT)
            arena_append(arena, items, count, *item);
        arena_append(arena, items, count, nanos);
    }
    return has_any ? (Cell){cell->kind, (uint32_t)(count / width), .items = items} : (Cell){0};
}
