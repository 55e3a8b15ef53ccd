#include "common/exec/group/coded.h"

#include "common/exec/group/code_kernels.h"
#include "common/exec/group/keys.h"

enum {
    CODE_BITS = 63,
    CHEAP_DIRECT_BITS = 16, /* an array this short is always worth zeroing */
    MOST_DIRECT_BITS = 23,
    SLOTS_ZEROED_PER_ROW = 64, /* a longer one is, once the rows seen so far have paid for it */
    FEWEST_SLOTS = 64,
    LARGEST_HASHED_BYTES = 2 << 20,
    /* Hashing codes pays only if it spares the store most rows. Otherwise it is tried again after so many. */
    FEWEST_ROWS_PER_HASHED_GROUP = 3,
    BYPASSED_ROWS_PER_TRY = 2 << 20,
    CACHED_DICTIONARY_SIZE = 4096,
    /* With few groups, each row would wait for the last to update the same state. So each has several. */
    MOST_GROUPS_FOR_LANES = 64,
    MOST_BITS_FOR_LANES = CHEAP_DIRECT_BITS - LANE_BITS,
    FEWEST_ROWS_FOR_LANES = 512,
};

typedef enum { PART_CONSTANT, PART_IDS, PART_RANGE, PART_LOOSE } PartKind;

/* How one key enters the code. A range keeps its highest code for null. */
typedef struct {
    PartKind kind;
    int shift, bit_count;
    Value constant;
    const Dictionary *dictionary;
    int64_t base;
} Part;

typedef enum { MODE_UNSET, MODE_DIRECT, MODE_HASHED, MODE_BYPASS } Mode;

struct CodedGroups {
    GroupStore *store;
    const Layout *by_value;
    Mode mode;
    Part *parts;
    int bit_count;
    size_t loose_count;
    GroupTable table; /* its keys are the code, unless that has no bits, and then the loose keys */
    Buffer slots;     /* MODE_DIRECT: the group of each code; all zeros after a flush */
    Arena plan;       /* what lasts until the parts are chosen again */
    Arena scratch;
    size_t seen_count, flushed_count; /* rows in all, and until the last flush */
    size_t next_hashed_count;         /* the seen_count from which codes may be hashed again */
    bool has_many_groups;             /* has ever had */
    bool has_lanes;                   /* the code's top LANE_BITS come from the row's number */
    const Layout *code_only;
};

void coded_groups_clear(CodedGroups *coded) {
    coded->mode = MODE_UNSET;
    group_table_clear(&coded->table);
    buffer_clear(&coded->slots);
    arena_clear(&coded->plan);
    arena_clear(&coded->scratch);
}

CodedGroups *coded_groups_new(Arena *home, GroupStore *store) {
    const Layout *by_value = store->table.layout;
    CodedGroups *coded = arena_new(home, CodedGroups);
    *coded = (CodedGroups){
        store,
        by_value,
        .parts = arena_array(home, Part, by_value->key_count),
        .table = group_table_new(NULL, home->budget),
        .slots.budget = home->budget,
        .plan.budget = home->budget,
        .scratch.budget = home->budget,
        .code_only = layout_new(home, &(ValueType){TYPE_LONG}, 1, by_value->calls, by_value->call_count)};
    arena_defer(home, (GDestroyNotify)coded_groups_clear, coded);
    return coded;
}

static uint64_t highest_code(const Part *part) { return (UINT64_C(1) << part->bit_count) - 1; }
static int bits_for(uint64_t highest) { return highest ? 64 - __builtin_clzll(highest) : 0; }

static bool has_code(const CodedGroups *coded) { return coded->bit_count > 0 || coded->loose_count == 0; }

static bool can_be_direct(const CodedGroups *coded) {
    if (coded->loose_count > 0 || coded->bit_count > MOST_DIRECT_BITS)
        return false;
    if (coded->bit_count <= CHEAP_DIRECT_BITS)
        return true;
    /* The array cannot be spilled, and every thread may want one. */
    const Execution *execution = coded->store->execution;
    size_t slot_count = (size_t)1 << coded->bit_count, size_bytes = slot_count * sizeof(uint32_t);
    return slot_count <= coded->seen_count * SLOTS_ZEROED_PER_ROW &&
           (size_bytes <= coded->slots.size ||
            !budget_is_short(&execution->budget, 2 * size_bytes * execution->thread_count));
}

static Part part_for(const Vector *key, int free_bits, Arena *arena) {
    Part part = {PART_LOOSE};
    if (key->shape == SHAPE_CONSTANT) {
        part = (Part){PART_CONSTANT, .constant = vector_value(key, 0)};
        if (type_is_text(key->type))
            part.constant.as_text = arena_text(arena, part.constant.as_text);
    } else if (key->shape == SHAPE_CODED) {
        part =
            (Part){PART_IDS, .bit_count = bits_for(key->dictionary->size - 1), .dictionary = key->dictionary};
    } else if (key->type == TYPE_LONG && key->bounded &&
               (uint64_t)key->max - (uint64_t)key->min < UINT32_MAX) {
        part = (Part){PART_RANGE, .bit_count = bits_for((uint64_t)key->max - (uint64_t)key->min + 1),
                      .base = key->min};
    }
    return part.bit_count <= free_bits ? part : (Part){PART_LOOSE};
}

static bool part_fits(const Part *part, const Vector *key) {
    switch (part->kind) {
    case PART_CONSTANT:
        return key->shape == SHAPE_CONSTANT && value_compare(part->constant, vector_value(key, 0)) == 0;
    case PART_IDS: return key->shape == SHAPE_CODED && key->dictionary == part->dictionary;
    case PART_RANGE:
        return key->shape == SHAPE_FLAT && key->bounded && key->min >= part->base &&
               (uint64_t)key->max - (uint64_t)part->base < highest_code(part);
    case PART_LOOSE: break;
    }
    return true;
}

static bool plan_fits(const CodedGroups *coded, const Vector *keys, Arena *arena) {
    int free_bits = CODE_BITS;
    for (size_t k = 0; k < coded->by_value->key_count; k++) {
        const Part *part = &coded->parts[k];
        if (part->kind == PART_LOOSE ? part_for(&keys[k], free_bits, arena).kind != PART_LOOSE
                                     : !part_fits(part, &keys[k]))
            return false;
        free_bits -= part->bit_count;
    }
    return coded->mode == MODE_DIRECT || !can_be_direct(coded);
}

static void choose_parts(CodedGroups *coded, const Vector *keys, size_t count) {
    const Layout *by_value = coded->by_value;
    arena_reset(&coded->plan);
    ValueType *types = arena_array(&coded->plan, ValueType, 1 + by_value->key_count);
    types[0] = TYPE_LONG;
    bool has_ids = false;
    coded->bit_count = 0;
    coded->loose_count = 0;
    for (size_t k = 0; k < by_value->key_count; k++) {
        Part *part = &coded->parts[k];
        *part = part_for(&keys[k], CODE_BITS - coded->bit_count, &coded->plan);
        part->shift = coded->bit_count;
        coded->bit_count += part->bit_count;
        has_ids |= part->kind == PART_IDS;
        if (part->kind == PART_LOOSE)
            types[1 + coded->loose_count++] = keys[k].type;
    }
    /* Hashing codes saves nothing unless they stand for strings. */
    coded->mode = can_be_direct(coded)                                       ? MODE_DIRECT
                  : has_ids && coded->seen_count >= coded->next_hashed_count ? MODE_HASHED
                                                                             : MODE_BYPASS;
    if (coded->mode == MODE_BYPASS)
        group_table_clear(&coded->table);
    coded->has_lanes = coded->mode == MODE_DIRECT && coded->bit_count > 0 &&
                       coded->bit_count <= MOST_BITS_FOR_LANES && count >= FEWEST_ROWS_FOR_LANES &&
                       !coded->has_many_groups && by_value->states.reference_count == 0;
    coded->bit_count += coded->has_lanes ? LANE_BITS : 0;
    coded->table.layout = coded->loose_count ? layout_new(&coded->plan, types + !has_code(coded),
                                                          has_code(coded) + coded->loose_count,
                                                          by_value->calls, by_value->call_count)
                                             : coded->code_only;
    size_t slot_bytes =
        coded->mode == MODE_DIRECT ? MAX((size_t)1 << coded->bit_count, FEWEST_SLOTS) * sizeof(uint32_t) : 0;
    if (coded->slots.size < slot_bytes) {
        buffer_clear(&coded->slots);
        memset(buffer_extend(&coded->slots, slot_bytes), 0, slot_bytes);
    }
}

static Vector decode_part(const Part *part, ValueType type, const int64_t *codes, size_t count,
                          Arena *arena) {
    uint64_t mask = highest_code(part);
    if (part->kind == PART_CONSTANT)
        return vector_constant(arena, part->constant);
    if (part->kind == PART_IDS) {
        uint32_t *ids = arena_array(arena, uint32_t, count);
        for (size_t i = 0; i < count; i++)
            ids[i] = (uint32_t)((uint64_t)codes[i] >> part->shift & mask);
        return (Vector){.type = type, .shape = SHAPE_CODED, .ids = ids, .dictionary = part->dictionary};
    }
    Vector values = vector_new(arena, TYPE_LONG, count);
    values.nulls = arena_alloc(arena, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t code = (uint64_t)codes[i] >> part->shift & mask;
        values.longs[i] = (int64_t)((uint64_t)part->base + code);
        values.nulls[i] = code == mask;
    }
    return values;
}

static Status merge_by_value(CodedGroups *coded, Vector *keys, const uint64_t *const *records, size_t count,
                             Arena *arena, Error *error) {
    TRY(keys_prepare(keys, coded->by_value->key_count, count, arena, error));
    TRY(states_merge(coded->by_value, group_store_locate(coded->store, keys, count, arena), records,
                     coded->table.layout->key_words, error));
    TRY(group_store_settle(coded->store, error));
    return execution_check(coded->store->execution, error);
}

static Status hand_on(CodedGroups *coded, const uint64_t *const *records, size_t count, Arena *arena,
                      Error *error) {
    const Layout *layout = coded->table.layout, *by_value = coded->by_value;
    Vector *keys = arena_array(arena, Vector, by_value->key_count);
    const int64_t *codes = has_code(coded) ? key_of_records(layout, 0, records, count, arena).longs
                                           : arena_zeroed(arena, int64_t, count);
    for (size_t k = 0, loose = has_code(coded); k < by_value->key_count; k++) {
        const Part *part = &coded->parts[k];
        keys[k] = part->kind == PART_LOOSE ? key_of_records(layout, loose++, records, count, arena)
                                           : decode_part(part, by_value->key_types[k], codes, count, arena);
    }
    return merge_by_value(coded, keys, records, count, arena, error);
}

static bool has_large_dictionary(const CodedGroups *coded) {
    for (size_t k = 0; k < coded->by_value->key_count; k++)
        if (coded->parts[k].kind == PART_IDS && coded->parts[k].dictionary->size > CACHED_DICTIONARY_SIZE)
            return true;
    return false;
}

static bool is_well_filled(const CodedGroups *coded) {
    return coded->table.count >= ((size_t)1 << coded->bit_count) / 64;
}

/* Large dictionaries are decoded fastest by ascending ids, which the array has for free. */
static void order_by_code(const CodedGroups *coded, const uint64_t **records) {
    const GroupTable *table = &coded->table;
    const uint32_t *slots = (const uint32_t *)coded->slots.data;
    for (size_t code = 0, found = 0; found < table->count; code++) {
        records[found] = group_table_words(table) +
                         (MAX(slots[code], table->layout->key_words) - table->layout->key_words);
        found += slots[code] != 0;
    }
}

static void empty_slots(CodedGroups *coded) {
    const Layout *layout = coded->table.layout;
    uint32_t *slots = (uint32_t *)coded->slots.data;
    const uint64_t *codes = group_table_words(&coded->table) + layout->key_offsets[0];
    if (is_well_filled(coded))
        memset(slots, 0, sizeof *slots << coded->bit_count);
    else
        for (size_t i = 0; i < coded->table.count; i++)
            slots[codes[i * layout->record.word_count]] = 0;
}

Status coded_groups_flush(CodedGroups *coded, Error *error) {
    GroupTable *table = &coded->table;
    if (table->count == 0)
        return STATUS_OK;
    g_auto(Arena) room = {.budget = coded->scratch.budget};
    const uint64_t **records = records_list(group_table_records(table), &room);
    bool direct = coded->mode == MODE_DIRECT;
    size_t count = table->count;
    if (direct && is_well_filled(coded) && has_large_dictionary(coded))
        order_by_code(coded, records);
    if (direct)
        empty_slots(coded);
    for (size_t start = 0; start < count; start += BATCH_ROWS) {
        arena_reset(&coded->scratch);
        for (size_t i = start; direct && i < MIN(start + BATCH_ROWS, count); i++)
            __builtin_prefetch(records[i]);
        TRY(hand_on(coded, records + start, MIN(BATCH_ROWS, count - start), &coded->scratch, error));
    }
    group_table_reset(table);
    coded->flushed_count = coded->seen_count;
    return STATUS_OK;
}

/* A code may be missing twice in one batch. That is a coin toss, so it is settled without a branch. */
static void add_direct_groups(CodedGroups *coded, const uint32_t *codes, const uint32_t *rows, size_t count,
                              uint32_t *groups) {
    GroupTable *table = &coded->table;
    const size_t word_count = table->layout->record.word_count, key_words = table->layout->key_words;
    memset(buffer_reserve(&table->records, count * word_count * sizeof(uint64_t)), 0,
           MIN(count, (size_t)1 << coded->bit_count) * word_count * sizeof(uint64_t));
    uint32_t *slots = (uint32_t *)coded->slots.data,
             next_group = (uint32_t)(table->count * word_count + key_words);
    uint64_t *words = group_table_words(table);
    for (size_t i = 0; i < count; i++) {
        uint32_t code = codes[rows[i]], held = slots[code], is_free = -(uint32_t)(held == 0);
        words[next_group - 1] = code;
        groups[rows[i]] = slots[code] = held | (next_group & is_free);
        next_group += (uint32_t)word_count & is_free;
    }
    table->count = (next_group - key_words) / word_count;
    table->records.size = table->count * word_count * sizeof *words;
}

static States locate_directly(CodedGroups *coded, const Vector *keys, size_t count, Arena *arena) {
    if (coded->bit_count == 0) {
        uint32_t zero = 0, group;
        add_direct_groups(coded, &zero, &zero, 1, &group);
        States states = group_table_states(&coded->table, NULL, count);
        states.words += group;
        return states;
    }
    const CodeKernels *kernels = ISA_PICK(code_kernels);
    uint32_t *groups = arena_array(arena, uint32_t, count);
    const uint32_t *codes = NULL;
    for (size_t k = 0; k < coded->by_value->key_count; k++) {
        const Part *part = &coded->parts[k];
        if (part->bit_count == 0)
            continue;
        bool as_is = part->kind == PART_IDS && part->shift == 0;
        uint32_t *room = as_is ? keys[k].ids : arena_array(arena, uint32_t, count);
        if (part->kind == PART_RANGE)
            kernels->add_longs(codes, keys[k].longs, keys[k].nulls, count, part->base,
                               (uint32_t)highest_code(part), part->shift, room);
        else if (!as_is)
            kernels->add_ids(codes, keys[k].ids, count, part->shift, room);
        codes = room;
    }
    if (coded->has_lanes) {
        uint32_t *room = arena_array(arena, uint32_t, count);
        kernels->add_lanes(codes, count, coded->bit_count - LANE_BITS, room);
        codes = room;
    }
    if (codes &&
        kernels->look_up((const uint32_t *)coded->slots.data, coded->bit_count, codes, count, groups)) {
        uint32_t *missing = arena_array(arena, uint32_t, count);
        size_t missing_count = 0;
        for (size_t i = 0; i < count; i++) {
            missing[missing_count] = (uint32_t)i;
            missing_count += groups[i] == 0;
        }
        add_direct_groups(coded, codes, missing, missing_count, groups);
    }
    return group_table_states(&coded->table, groups, count);
}

static void add_to_long_codes(const Part *part, const Vector *key, size_t count, int64_t *restrict codes) {
    for (size_t i = 0; part->kind == PART_IDS && i < count; i++)
        codes[i] |= (int64_t)key->ids[i] << part->shift;
    for (size_t i = 0; part->kind == PART_RANGE && i < count; i++)
        codes[i] |= (key->nulls && key->nulls[i] ? (int64_t)highest_code(part) : key->longs[i] - part->base)
                    << part->shift;
}

static Status locate_by_hash(CodedGroups *coded, Vector *keys, size_t count, Arena *arena, States *out,
                             Error *error) {
    Vector *own = arena_array(arena, Vector, 1 + coded->loose_count);
    own[0] = (Vector){.type = TYPE_LONG, .longs = arena_zeroed(arena, int64_t, has_code(coded) ? count : 0)};
    for (size_t k = 0, loose = 1; k < coded->by_value->key_count; k++) {
        if (has_code(coded))
            add_to_long_codes(&coded->parts[k], &keys[k], count, own[0].longs);
        if (coded->parts[k].kind == PART_LOOSE) {
            TRY(vector_flatten(&keys[k], count, arena, error));
            own[loose++] = keys[k];
        }
    }
    uint32_t *groups = arena_array(arena, uint32_t, count);
    group_table_locate(&coded->table,
                       records_of_keys(coded->table.layout, own + !has_code(coded), count, arena), groups);
    *out = group_table_states(&coded->table, groups, count);
    return STATUS_OK;
}

Status coded_groups_locate(CodedGroups *coded, Vector *keys, size_t count, Arena *arena, States *out,
                           Error *error) {
    coded->seen_count += count;
    if (coded->mode == MODE_UNSET || !plan_fits(coded, keys, arena)) {
        TRY(coded_groups_flush(coded, error));
        choose_parts(coded, keys, count);
        coded->flushed_count = coded->seen_count - count;
    }
    if (coded->mode == MODE_HASHED)
        return locate_by_hash(coded, keys, count, arena, out, error);
    if (coded->mode == MODE_DIRECT) {
        *out = locate_directly(coded, keys, count, arena);
        return STATUS_OK;
    }
    TRY(keys_prepare(keys, coded->by_value->key_count, count, arena, error));
    *out = group_store_locate(coded->store, keys, count, arena);
    return STATUS_OK;
}

size_t coded_groups_count(const CodedGroups *coded) {
    return MAX(coded->table.count, coded->store->table.count);
}

Status coded_groups_settle(CodedGroups *coded, Error *error) {
    if (coded->mode == MODE_BYPASS)
        return group_store_settle(coded->store, error);
    if (coded->has_lanes && coded->table.count > MOST_GROUPS_FOR_LANES << LANE_BITS) {
        coded->has_many_groups = true;
        TRY(coded_groups_flush(coded, error));
        coded->mode = MODE_UNSET;
    }
    size_t size_bytes = group_table_size_bytes(&coded->table);
    bool full = coded->mode == MODE_HASHED && size_bytes > LARGEST_HASHED_BYTES;
    if (full &&
        coded->table.count * FEWEST_ROWS_PER_HASHED_GROUP > coded->seen_count - coded->flushed_count) {
        coded->next_hashed_count = coded->seen_count + BYPASSED_ROWS_PER_TRY;
        coded->mode = MODE_UNSET;
    }
    /* Flushing does nothing for a few groups with large payloads. */
    bool short_of_memory =
        coded->table.count > 1 &&
        execution_should_spill(coded->store->execution, group_table_held_bytes(&coded->table));
    if (full || short_of_memory)
        TRY(coded_groups_flush(coded, error));
    if (short_of_memory)
        group_table_clear(&coded->table);
    return STATUS_OK;
}
