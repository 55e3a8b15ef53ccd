/* logic.isa.c: three-valued logic, tests for null, and the functions that choose among their arguments. */
#include "common/expr/map.h"

static const uint8_t *nulls_or_zeros(const Vector *vector, size_t count, Arena *arena) {
    return vector->nulls ? vector->nulls : arena_zeroed(arena, uint8_t, count);
}

/* `deciding` is the value that settles the result by itself: 0 for AND and 1 for OR. */
static ALWAYS_INLINE Status junction(const Call *call, Vector *out, int64_t deciding) {
    size_t count = call->count;
    int64_t *restrict decided = memset(out->longs, 0, count * sizeof *decided);
    for (const Vector *arg = call->args; arg < call->args + call->arg_count; arg++) {
        const int64_t *restrict values = arg->longs;
        const uint8_t *restrict nulls = arg->nulls;
        uint8_t *restrict unknown = nulls ? call_nulls(call, out) : NULL;
        for (size_t i = 0; i < count; i++)
            decided[i] |= (values[i] == deciding) & !(nulls && nulls[i]);
        for (size_t i = 0; nulls && i < count; i++)
            unknown[i] |= nulls[i];
    }
    uint8_t *restrict unknown = out->nulls;
    for (size_t i = 0; unknown && i < count; i++)
        unknown[i] &= !decided[i];
    for (size_t i = 0; !deciding && i < count; i++)
        decided[i] ^= 1;
    return STATUS_OK;
}

static bool row_is(const Vector *truth, size_t row, int64_t value) {
    return truth->longs[row] == value && !row_is_null(truth, row);
}

static void needs_until(const Vector *args, size_t end, size_t step, int64_t deciding, size_t count,
                        uint8_t *needed) {
    for (size_t arg = 0; arg < end; arg += step)
        for (size_t i = 0; i < count; i++)
            needed[i] &= !row_is(&args[arg], i, deciding);
}

KERNEL(all_true) { return junction(call, out, 0); }
KERNEL(any_true) { return junction(call, out, 1); }
static void and_needs(const Vector *args, size_t next, size_t count, uint8_t *needed) {
    needs_until(args, next, 1, 0, count, needed);
}
static void or_needs(const Vector *args, size_t next, size_t count, uint8_t *needed) {
    needs_until(args, next, 1, 1, count, needed);
}

static int64_t opposite(int64_t truth) { return truth ^ 1; }
KERNEL(negate) { return map_long(call, out, opposite); }

KERNEL(is_null) {
    const uint8_t *restrict nulls = nulls_or_zeros(&call->args[0], call->count, call->arena);
    int64_t *restrict results = out->longs;
    for (size_t i = 0, count = call->count; i < count; i++)
        results[i] = nulls[i];
    return STATUS_OK;
}

KERNEL(is_true) {
    const uint8_t *restrict nulls = nulls_or_zeros(&call->args[0], call->count, call->arena);
    const int64_t *restrict values = call->args[0].longs;
    int64_t *restrict results = out->longs;
    for (size_t i = 0, count = call->count; i < count; i++)
        results[i] = values[i] & !nulls[i];
    return STATUS_OK;
}

/* Starts a choice with the values of the last candidate. */
static void start_choice(const Call *call, const Vector *last, Vector *out) {
    void *room = out->values;
    *out = *last;
    out->values = memcpy(room, last->values, call->count * type_width(out->type));
    out->nulls = arena_copy(call->arena, nulls_or_zeros(last, call->count, call->arena), call->count);
}

/* Overwrites the chosen rows. Candidates are offered last to first, so the first that applies remains. */
static void offer(const Call *call, const Vector *candidate, const uint8_t *restrict chosen, Vector *out) {
    size_t count = call->count;
    if (type_is_text(out->type)) {
        for (size_t i = 0; i < count; i++)
            out->texts[i] = *(chosen[i] ? &candidate->texts[i] : &out->texts[i]);
    } else {
        const uint8_t *restrict from = candidate->values;
        uint8_t *restrict to = out->values;
        for (size_t i = 0; i < count; i++) {
            uint64_t mask = -(uint64_t)chosen[i];
            store_u64(to + 8 * i, (load_u64(from + 8 * i) & mask) | (load_u64(to + 8 * i) & ~mask));
        }
    }
    const uint8_t *restrict nulls = nulls_or_zeros(candidate, count, call->arena);
    uint8_t *restrict out_nulls = out->nulls;
    for (size_t i = 0; i < count; i++)
        out_nulls[i] = (chosen[i] & nulls[i]) | (~chosen[i] & out_nulls[i]);
    out->bounded &= candidate->bounded;
    out->min = MIN(out->min, candidate->min);
    out->max = MAX(out->max, candidate->max);
}

static Status end_choice(const Call *call, Vector *out) {
    if (!memchr(out->nulls, 1, call->count))
        out->nulls = NULL;
    return STATUS_OK;
}

/* Pairs of a condition and a value. ELSE is a last pair whose condition is true. */
KERNEL(choose_case) {
    size_t count = call->count;
    start_choice(call, &call->args[call->arg_count - 1], out);
    memset(out->nulls, 1, count);
    uint8_t *restrict chosen = arena_alloc(call->arena, count);
    for (size_t end = call->arg_count; end > 0; end -= 2) {
        const int64_t *restrict truth = call->args[end - 2].longs;
        const uint8_t *restrict unknown = nulls_or_zeros(&call->args[end - 2], count, call->arena);
        for (size_t i = 0; i < count; i++)
            chosen[i] = (uint8_t)truth[i] & !unknown[i];
        offer(call, &call->args[end - 1], chosen, out);
    }
    return end_choice(call, out);
}

static void case_needs(const Vector *args, size_t next, size_t count, uint8_t *needed) {
    needs_until(args, next - next % 2, 2, 1, count, needed);
    for (size_t i = 0; next % 2 && i < count; i++)
        needed[i] &= row_is(&args[next - 1], i, 1);
}

KERNEL(coalesce) {
    if (!call->args[0].nulls) {
        *out = call->args[0];
        return STATUS_OK;
    }
    size_t count = call->count;
    start_choice(call, &call->args[call->arg_count - 1], out);
    uint8_t *restrict chosen = arena_alloc(call->arena, count);
    for (size_t arg = call->arg_count - 1; arg-- > 0;) {
        const uint8_t *restrict nulls = nulls_or_zeros(&call->args[arg], count, call->arena);
        for (size_t i = 0; i < count; i++)
            chosen[i] = !nulls[i];
        offer(call, &call->args[arg], chosen, out);
    }
    return end_choice(call, out);
}

static void coalesce_needs(const Vector *args, size_t next, size_t count, uint8_t *needed) {
    for (size_t arg = 0; arg < next; arg++)
        for (size_t i = 0; i < count; i++)
            needed[i] &= row_is_null(&args[arg], i);
}

/* GREATEST and LEAST pass over nulls. */
static ALWAYS_INLINE Status extreme(const Call *call, Vector *out, int sign) {
    size_t count = call->count;
    start_choice(call, &call->args[0], out);
    uint8_t *restrict chosen = arena_alloc(call->arena, count);
    for (const Vector *arg = call->args + 1; arg < call->args + call->arg_count; arg++) {
        const Vector high = sign > 0 ? *arg : *out, low = sign > 0 ? *out : *arg;
        if (out->type == TYPE_LONG)
            for (size_t i = 0; i < count; i++)
                chosen[i] = high.longs[i] > low.longs[i];
        else if (type_is_real(out->type))
            for (size_t i = 0; i < count; i++)
                chosen[i] = (high.doubles[i] > low.doubles[i]) | (high.doubles[i] != high.doubles[i]);
        else
            for (size_t i = 0; i < count; i++)
                chosen[i] = text_compare(high.texts[i], low.texts[i]) > 0;
        const uint8_t *restrict nulls = nulls_or_zeros(arg, count, call->arena), *restrict vacant =
                                                                                     out->nulls;
        for (size_t i = 0; i < count; i++)
            chosen[i] = (chosen[i] | vacant[i]) & !nulls[i];
        offer(call, arg, chosen, out);
    }
    return end_choice(call, out);
}

KERNEL(greatest) { return extreme(call, out, 1); }
KERNEL(least) { return extreme(call, out, -1); }

#define JUNCTION(name)                                                                                       \
    {name, {ARG_BOOLEAN}, .optional = 1, .repeated = 1}, .sees_nulls = true, .predicate = true
#define CHOICE(name) {name, {ARG_COMMON}, .repeated = 1, .common_result = true}, .sees_nulls = true

const ScalarFunction PER_ISA(logic_functions)[] = {
    {JUNCTION("and"), .run = all_true, .needs = and_needs},
    {JUNCTION("or"), .run = any_true, .needs = or_needs},
    {{"not", {ARG_BOOLEAN}}, .run = negate, .predicate = true},
    {{"is_true", {ARG_BOOLEAN}}, .run = is_true, .sees_nulls = true, .predicate = true},
    {{"is_null", {ARG_ANY}}, .run = is_null, .sees_nulls = true, .predicate = true},
    {{"case", {ARG_BOOLEAN, ARG_COMMON}, .repeated = 2, .common_result = true},
     .run = choose_case,
     .needs = case_needs,
     .sees_nulls = true},
    {CHOICE("coalesce"), .run = coalesce, .needs = coalesce_needs},
    {CHOICE("greatest"), .run = greatest},
    {CHOICE("least"), .run = least},
    {{0}},
};
