/* distinct.c: HLL and theta sketches. Both start as a set of hashes.
 *
 * A theta sketch stays one, and keeps the 2^size_bits lowest. An HLL sketch turns into registers once the set
 * would be as large: a hash's low bits pick a register, which keeps the highest number of leading zeros seen.
 */
#include <math.h>

#include "common/base/hash.h"
#include "common/base/text/number.h"
#include "common/expr/sketch/sketch.h"

enum { FEWEST_SLOTS = 4, SLOTS_PER_RUN = 16, RANK_COUNT = 64 };

static int64_t as_hash(uint64_t bits) { return (int64_t)CLAMP(bits >> 1, 1, INT64_MAX - 1); }

/* The finalizer of SplitMix64. */
static uint64_t mixed(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

int64_t sketch_hash_long(int64_t value) { return as_hash(mixed((uint64_t)value + 0x9e3779b97f4a7c15u)); }

int64_t sketch_hash_double(double value) {
    int64_t whole = long_of_double(value);
    return (double)whole == value ? sketch_hash_long(whole)
                                  : as_hash(mixed(mixed((uint64_t)double_to_key(value))));
}

int64_t sketch_hash_text(Text value) {
    size_t sign = value.size && value.data[0] == '-';
    int64_t whole;
    bool is_plain = value.size > sign && g_ascii_isdigit(value.data[sign]) &&
                    (value.data[sign] != '0' || value.size == 1);
    return is_plain && long_parse(value, &whole) ? sketch_hash_long(whole)
                                                 : as_hash(XXH3_64bits(value.data, value.size));
}

/* Setting the register's own bits caps the rank. */
static ALWAYS_INLINE void register_add(uint8_t *registers, uint64_t mask, int64_t hash) {
    uint8_t rank = (uint8_t)__builtin_clzll((uint64_t)hash | mask), *held = &registers[(uint64_t)hash & mask];
    if (G_UNLIKELY(rank > *held))
        *held = rank;
}

/* Skips free slots. */
static void registers_add(Sketch *sketch, const Item *hashes, size_t count) {
    uint8_t *registers = (uint8_t *)sketch->body.data;
    for (uint64_t i = 0, mask = sketch->body.size - 1; i < count; i++)
        if (hashes[i])
            register_add(registers, mask, hashes[i]);
}

/* Into as many registers or fewer. */
static void registers_merge(Sketch *sketch, const Sketch *other) {
    enum { LANES = 16 };
    uint8_t *restrict own = (uint8_t *)sketch->body.data;
    const uint8_t *restrict more = (const uint8_t *)other->body.data;
    for (size_t at = 0, mask = sketch->body.size - 1, size = other->body.size; at < size; at += LANES) {
        uint8_t held[LANES];
        memcpy(held, own + (at & mask), LANES);
        for (size_t lane = 0; lane < LANES; lane++)
            held[lane] = MAX(held[lane], more[at + lane]);
        memcpy(own + (at & mask), held, LANES);
    }
}

static Sketch replace_body(Sketch *sketch, size_t size_bytes, Arena *arena) {
    Sketch old = *sketch;
    sketch->body =
        (Payload){arena_alloc_zeroed(arena, size_bytes), (uint32_t)size_bytes, (uint32_t)size_bytes};
    return old;
}

static void make_registers(Sketch *sketch, Arena *arena) {
    Sketch old = replace_body(sketch, (size_t)1 << sketch->size_bits, arena);
    sketch->has_registers = true;
    sketch->hash_count = 0;
    if (old.has_registers)
        registers_merge(sketch, &old);
    else
        registers_add(sketch, sketch_items(&old), sketch_item_count(&old));
}

static ALWAYS_INLINE Item *slot_of(const Sketch *sketch, int64_t hash) {
    Item *slots = sketch_items(sketch);
    size_t mask = sketch_item_count(sketch) - 1, at = (size_t)hash & mask;
    while (slots[at] != hash && slots[at])
        at = (at + 1) & mask;
    return &slots[at];
}

/* Into a table of free slots. */
static void refill(Sketch *sketch, const Item *hashes, size_t count) {
    sketch->hash_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (hashes[i] && hashes[i] < sketch->theta) {
            *slot_of(sketch, hashes[i]) = hashes[i];
            sketch->hash_count++;
        }
    }
}

size_t distinct_list(const Sketch *sketch, int64_t *out, int64_t *theta, Arena *arena) {
    const Item *slots = sketch_items(sketch);
    size_t count = 0, kept = (size_t)1 << sketch->size_bits;
    for (size_t i = 0; i < sketch_item_count(sketch); i++) {
        out[count] = slots[i];
        count += slots[i] && slots[i] < sketch->theta;
    }
    items_sort(out, count, arena_array(arena, int64_t, count));
    *theta = count > kept ? out[kept] : sketch->theta;
    return MIN(count, kept);
}

static size_t most_exact_hashes(const Sketch *sketch) { return ((size_t)3 << sketch->size_bits) / 32; }

/* For one more hash. */
static void make_room(Sketch *sketch, Arena *arena) {
    size_t slot_count = sketch_item_count(sketch);
    if (slot_count < (size_t)2 << sketch->size_bits) {
        Sketch old = replace_body(sketch, MAX(2 * slot_count, FEWEST_SLOTS) * sizeof(Item), arena);
        refill(sketch, sketch_items(&old), slot_count);
        return;
    }
    g_auto(Arena) scratch = {.budget = arena->budget};
    int64_t *lowest = arena_array(&scratch, int64_t, sketch->hash_count + 1);
    size_t count = distinct_list(sketch, lowest, &sketch->theta, &scratch);
    memset(sketch->body.data, 0, sketch->body.size);
    refill(sketch, lowest, count);
}

static void add_new_hash(Sketch *sketch, int64_t hash, Arena *arena) {
    if (sketch->kind == SKETCH_HLL && sketch->hash_count >= most_exact_hashes(sketch)) {
        make_registers(sketch, arena);
        registers_add(sketch, &hash, 1);
        return;
    }
    if (4 * (size_t)sketch->hash_count >= 3 * sketch_item_count(sketch))
        make_room(sketch, arena);
    if (hash < sketch->theta) {
        *slot_of(sketch, hash) = hash;
        sketch->hash_count++;
    }
}

static ALWAYS_INLINE void add_hash(Sketch *sketch, int64_t hash, Arena *arena) {
    if (sketch->has_registers)
        register_add((uint8_t *)sketch->body.data, sketch->body.size - 1, hash);
    else if (hash < sketch->theta && (!sketch->body.size || !*slot_of(sketch, hash)))
        add_new_hash(sketch, hash, arena);
}

static ALWAYS_INLINE void prefetch_place(const Sketch *sketch, int64_t hash) {
    uint64_t at = (uint64_t)hash * (sketch->has_registers ? 1 : sizeof(Item));
    if (sketch->body.size)
        __builtin_prefetch(sketch->body.data + (at & (sketch->body.size - 1)));
}

void distinct_add(Sketch *sketch, const Item *hashes, size_t count, Arena *arena) {
    sketch_resize(sketch, sketch->body.size, arena);
    size_t i = 0;
    for (; i < count && !sketch->has_registers; i++)
        if (hashes[i] > 0)
            add_hash(sketch, hashes[i], arena);
    if (i < count)
        registers_add(sketch, hashes + i, count - i);
}

void distinct_add_grouped(const States *states, const int64_t *hashes, SketchForm form) {
    const States at = *states;
    for (size_t i = 0; i < at.count; i++) {
        const Sketch *ahead = sketch_ahead(&at, i);
        if (ahead)
            prefetch_place(ahead, hashes[i + SKETCH_LOOKAHEAD]);
        Sketch *sketch = STATE(Sketch, &at, i);
        if (G_UNLIKELY(!sketch->body.capacity)) {
            *sketch = sketch->kind ? *sketch : sketch_new(form);
            sketch_resize(sketch, sketch->body.size, at.arena);
        }
        add_hash(sketch, hashes[i], at.arena);
    }
}

/* Taken in the order of their slots, the hashes would crowd one end of the table while it is still mostly
 * free. */
static void table_merge(Sketch *sketch, const Sketch *other, Arena *arena) {
    size_t slot_count = sketch_item_count(other), run = MIN(slot_count, SLOTS_PER_RUN);
    if (!sketch->body.size && sketch->size_bits == other->size_bits) {
        sketch_resize(sketch, other->body.size, arena);
        memcpy(sketch->body.data, other->body.data, other->body.size);
        sketch->hash_count = other->hash_count;
        return;
    }
    size_t step = (slot_count / run * 618 / 1000 | 1) * run;
    for (size_t done = 0, at = 0; done < slot_count; done += run, at = (at + step) & (slot_count - 1))
        distinct_add(sketch, sketch_items(other) + at, run, arena);
}

void distinct_merge(Sketch *sketch, const Sketch *other, Arena *arena) {
    sketch_resize(sketch, sketch->body.size, arena);
    if (sketch->kind == SKETCH_THETA) {
        sketch->size_bits = MAX(sketch->size_bits, other->size_bits);
        sketch->theta = MIN(sketch->theta, other->theta);
    } else {
        bool shrinks = other->size_bits < sketch->size_bits;
        sketch->size_bits = MIN(sketch->size_bits, other->size_bits);
        if (sketch->has_registers ? shrinks
                                  : other->has_registers || sketch->hash_count > most_exact_hashes(sketch))
            make_registers(sketch, arena);
    }
    if (other->has_registers)
        registers_merge(sketch, other);
    else if (other->hash_count < sketch_item_count(other))
        table_merge(sketch, other, arena);
    else
        distinct_add(sketch, sketch_items(other), sketch_item_count(other), arena);
}

/* What the registers that are still 0 add to the sum in registers_estimate, by their share of all. */
static double weight_of_zeros(double share) {
    double sum = share, before, factor = 1;
    do {
        before = sum;
        share *= share;
        sum += share * factor;
        factor *= 2;
    } while (sum != before);
    return sum;
}

/* The improved raw estimator of Otmar Ertl, which needs no table of corrections. Its term for registers that
 * are full is left out: that takes trillions of values. */
static double registers_estimate(const Sketch *sketch) {
    uint32_t counts[RANK_COUNT] = {0};
    for (size_t i = 0; i < sketch->body.size; i++)
        counts[(uint8_t)sketch->body.data[i] % RANK_COUNT]++;
    double size = sketch->body.size, sum = 0;
    if (counts[0] == sketch->body.size)
        return 0;
    for (int rank = RANK_COUNT - 1; rank > 0; rank--)
        sum = (sum + counts[rank]) / 2;
    return size * size / (2 * G_LN2) / (sum + size * weight_of_zeros(counts[0] / size)) / (1 + 1.079 / size);
}

double distinct_estimate(const Sketch *sketch, double deviations) {
    if (sketch->has_registers)
        return registers_estimate(sketch) / (1 - deviations * 1.04 / sqrt(sketch->body.size));
    double kept = (double)sketch_item_count(sketch), share = (double)sketch->theta / (double)INT64_MAX;
    if (!sketch->kind || sketch->theta == INT64_MAX)
        return kept;
    /* Each value was kept with the chance `share`: this is the count from which `kept` is that far off. */
    double spread = deviations * sqrt(1 - share), root = (spread + sqrt(spread * spread + 4 * kept)) / 2;
    return deviations == 0 ? kept / share : MAX(root * root / share, kept);
}

void theta_keep(Sketch *sketch, const Sketch *other, bool in_other, Arena *arena) {
    const Item *own = sketch_items(sketch), *theirs = sketch_items(other);
    size_t count = sketch_item_count(sketch), kept_count = 0;
    int64_t *kept = arena_array(arena, int64_t, count);
    sketch->theta = MIN(sketch->theta, other->theta);
    for (size_t i = 0, j = 0; i < count && own[i] < sketch->theta; i++) {
        while (j < sketch_item_count(other) && theirs[j] < own[i])
            j++;
        kept[kept_count] = own[i];
        kept_count += (j < sketch_item_count(other) && theirs[j] == own[i]) == in_other;
    }
    sketch->body = (Payload){(char *)kept, (uint32_t)(kept_count * sizeof *kept)};
    sketch->hash_count = (uint32_t)kept_count;
}
