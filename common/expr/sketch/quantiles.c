/* quantiles.c: a sketch of the distribution of doubles, with k = 2^size_bits.
 *
 * Values gather in the *rest*. When it has 2k, it is sorted and every other one is kept, from a random start:
 * a *run* of level 0, whose k items stand for two values each. Two runs of one level are merged and halved
 * into one of the next, so the levels present are the bits of value_count / 2k. The highest comes first. */
#include <math.h>

#include "common/base/hash.h"
#include "common/base/text/number.h"
#include "common/expr/sketch/sketch.h"

enum { STACK_ITEMS = 1024 };

static size_t run_size(const Sketch *sketch) { return (size_t)1 << sketch->size_bits; }
static uint64_t levels_of(const Sketch *sketch) { return sketch->value_count >> (sketch->size_bits + 1); }

size_t quantiles_run_items(const Sketch *sketch) {
    return (size_t)__builtin_popcountll(levels_of(sketch)) * run_size(sketch);
}
size_t quantiles_rest_items(const Sketch *sketch) { return sketch->value_count & (2 * run_size(sketch) - 1); }

/* Keeps one of every `step` items, k in all. `out` may be `items`. */
static void thin(const Sketch *sketch, const Item *items, size_t step, Item *out) {
    size_t start = (hash_word(sketch->value_count, (uint64_t)items[0]) >> 32) % step;
    for (size_t i = 0, count = run_size(sketch); i < count; i++)
        out[i] = items[start + i * step];
}

/* Adds a run, thinned from `items`, which may be the sketch's own rest if that has just been taken off. */
static void add_run(Sketch *sketch, Item *items, size_t step, bool is_sorted, int level, Arena *arena) {
    size_t size = run_size(sketch), size_bytes = size * sizeof(Item);
    int64_t on_stack[STACK_ITEMS];
    g_autofree int64_t *on_heap = 3 * size > STACK_ITEMS ? g_new(int64_t, 3 * size) : NULL;
    int64_t *run = on_heap ? on_heap : on_stack, *merged = run + size;
    if (!is_sorted)
        items_sort(items, step * size, merged);
    thin(sketch, items, step, run);

    uint64_t levels = levels_of(sketch);
    size_t count = sketch_item_count(sketch), end = (size_t)__builtin_popcountll(levels >> level) * size,
           at = end;
    sketch_resize(sketch, (count + size) * sizeof(Item), arena);
    Item *all = sketch_items(sketch);
    for (uint64_t carries = levels >> level; carries & 1; carries >>= 1) {
        at -= size;
        items_merge(run, all + at, size, merged);
        thin(sketch, merged, 2, run);
    }
    memmove(all + at + size, all + end, (count - end) * sizeof(Item));
    memcpy(all + at, run, size_bytes);
    sketch->body.size -= (uint32_t)((end - at) * sizeof(Item));
    sketch->value_count += (uint64_t)size << (level + 1);
}

static void turn_rest_into_run(Sketch *sketch, Arena *arena) {
    sketch->value_count -= 2 * run_size(sketch);
    sketch->body.size -= (uint32_t)(2 * run_size(sketch) * sizeof(Item));
    add_run(sketch, sketch_items(sketch) + sketch_item_count(sketch), 2, false, 0, arena);
}

static ALWAYS_INLINE void add_key(Sketch *sketch, int64_t key, Arena *arena) {
    size_t count = sketch_item_count(sketch);
    sketch_resize(sketch, (count + 1) * sizeof(Item), arena);
    sketch->lowest = MIN(sketch->lowest, key);
    sketch->highest = MAX(sketch->highest, key);
    sketch->value_count++;
    sketch_items(sketch)[count] = key;
    if (G_UNLIKELY(quantiles_rest_items(sketch) == 0))
        turn_rest_into_run(sketch, arena);
}

void quantiles_add(Sketch *sketch, const Item *keys, size_t count, Arena *arena) {
    for (size_t i = 0; i < count; i++)
        add_key(sketch, keys[i], arena);
}

void quantiles_add_grouped(const States *states, const double *values, SketchForm form) {
    const States at = *states;
    for (size_t i = 0; i < at.count; i++) {
        const Sketch *ahead = sketch_ahead(&at, i);
        if (ahead && ahead->body.size)
            __builtin_prefetch(ahead->body.data + ahead->body.size);
        Sketch *sketch = STATE(Sketch, &at, i);
        if (G_UNLIKELY(!sketch->kind))
            *sketch = sketch_new(form);
        if (!isnan(values[i]))
            add_key(sketch, double_to_key(values[i] + 0.0), at.arena);
    }
}

void quantiles_merge(Sketch *sketch, const Sketch *other, Arena *arena) {
    if (other->size_bits < sketch->size_bits) {
        Sketch larger = *sketch;
        *sketch = sketch_new((SketchForm){SKETCH_QUANTILES, other->size_bits});
        quantiles_merge(sketch, &larger, arena);
    }
    if (!sketch->body.size && sketch->size_bits == other->size_bits && other->body.size) {
        sketch_resize(sketch, other->body.size, arena);
        memcpy(sketch->body.data, other->body.data, other->body.size);
        sketch->value_count = other->value_count;
        sketch->lowest = other->lowest;
        sketch->highest = other->highest;
        return;
    }
    int more_bits = other->size_bits - sketch->size_bits;
    Item *items = sketch_items(other);
    uint64_t levels = levels_of(other);
    for (int level = 63 - __builtin_clzll(levels | 1); level >= 0; level--) {
        if (levels >> level & 1) {
            add_run(sketch, items, (size_t)1 << more_bits, true, level + more_bits, arena);
            items += run_size(other);
        }
    }
    quantiles_add(sketch, items, quantiles_rest_items(other), arena);
    sketch->lowest = MIN(sketch->lowest, other->lowest);
    sketch->highest = MAX(sketch->highest, other->highest);
}

static size_t count_at_most(const Item *items, size_t count, int64_t key) {
    size_t found = 0;
    for (size_t step = count ? (size_t)1 << (g_bit_storage(count) - 1) : 0; step; step /= 2)
        found += found + step <= count && items[found + step - 1] <= key ? step : 0;
    return found;
}

static uint64_t weight_at_most(const Sketch *sketch, int64_t key) {
    if (sketch->value_count == 0)
        return 0;
    const Item *items = sketch_items(sketch) + quantiles_run_items(sketch);
    uint64_t weight = count_at_most(items, quantiles_rest_items(sketch), key);
    for (uint64_t levels = levels_of(sketch); levels; levels &= levels - 1) {
        items -= run_size(sketch);
        weight += (uint64_t)count_at_most(items, run_size(sketch), key) << (__builtin_ctzll(levels) + 1);
    }
    return weight;
}

uint64_t quantiles_count_below(const Sketch *sketch, double value) {
    return weight_at_most(sketch, double_to_key(value + 0.0) - 1);
}

double quantiles_find(const Sketch *sketch, double fraction) {
    if (sketch->value_count == 0)
        return NAN;
    if (fraction <= 0 || fraction >= 1)
        return double_from_key(fraction <= 0 ? sketch->lowest : sketch->highest);
    /* 0.07 * 100 is a little over 7. */
    uint64_t wanted = (uint64_t)ceil(fraction * (double)sketch->value_count * (1 - 0x1p-50));
    if (levels_of(sketch) == 0)
        return double_from_key(sketch_items(sketch)[MAX(wanted, 1) - 1]);
    int64_t low = sketch->lowest, high = sketch->highest;
    while (low < high) {
        int64_t middle = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
        if (weight_at_most(sketch, middle) >= wanted)
            high = middle;
        else
            low = middle + 1;
    }
    return double_from_key(low);
}
