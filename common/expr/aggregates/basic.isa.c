/* basic.isa.c: counts, sums, means, minimums and maximums of numbers. */
#include "common/base/text/number.h"
#include "common/expr/aggregate.h"

UPDATE(count_update) {
    uint64_t *words = states->words;
    const uint32_t *groups = states->groups;
#pragma GCC unroll 4
    for (size_t i = 0, count = states->count; i < count; i++)
        words[groups[i]]++;
    return STATUS_OK;
}

UPDATE(count_reduce) {
    *states->words += states->count;
    return STATUS_OK;
}

static void count_absorb(void *state, const Summary *summary) { *(uint64_t *)state += summary->count; }

static void count_fold(void *state, const void *other, Arena *arena G_GNUC_UNUSED) {
    *(uint64_t *)state += *(const uint64_t *)other;
}
MERGE(count_merge) { return merge_each(states, others, offset, count_fold); }

FINISH(count_finish) {
    for (size_t i = 0; i < states->count; i++)
        out->longs[i] = *STATE(int64_t, states, i);
    return STATUS_OK;
}

/* The true total is sum + wraps * 2^64, so only the final one is judged, in whatever order rows come. */
typedef struct {
    int64_t sum;
    uint32_t wraps; /* in two's complement, so that no state from a peer can overflow it */
    int32_t seen;
} LongSum;

static ALWAYS_INLINE void long_sum_add(LongSum *state, int64_t value) {
    if (G_UNLIKELY(__builtin_add_overflow(state->sum, value, &state->sum)))
        state->wraps += value < 0 ? UINT32_MAX : 1;
}

static void long_sum_add_wide(LongSum *state, __int128_t value) {
    __int128_t total = value + state->sum;
    state->sum = (int64_t)total;
    state->wraps += (uint32_t)((total - state->sum) >> 64);
}

static void long_sum_absorb(void *state, const Summary *summary) {
    long_sum_add_wide(state, summary->long_sum);
    ((LongSum *)state)->seen = 1;
}

/* Adding the halves of each value apart cannot overflow, and vectorises. */
static void long_sum_add_all(LongSum *state, const Vector *arg, size_t count) {
    const int64_t *restrict values = arg->longs;
    int64_t high = 0, low = 0;
    if (arg->bounded && arg->min >= INT32_MIN && arg->max <= UINT32_MAX) {
        for (size_t i = 0; i < count; i++)
            low += values[i];
    } else {
        for (size_t i = 0; i < count; i++) {
            high += values[i] >> 32;
            low += values[i] & UINT32_MAX;
        }
    }
    long_sum_add_wide(state, (__int128_t)high * ((int64_t)1 << 32) + low);
}

UPDATE(long_sum_update) {
    const States at = *states;
    const int64_t *values = args[0].longs;
#pragma GCC unroll 4
    for (size_t i = 0; i < at.count; i++) {
        LongSum *state = STATE(LongSum, &at, i);
        long_sum_add(state, values[i]);
        state->seen = 1;
    }
    return STATUS_OK;
}

UPDATE(long_sum_reduce) {
    LongSum *state = (LongSum *)states->words;
    long_sum_add_all(state, &args[0], states->count);
    state->seen = 1;
    return STATUS_OK;
}

static void long_sum_fold(void *into, const void *from, Arena *arena G_GNUC_UNUSED) {
    LongSum *state = into;
    const LongSum *other = from;
    long_sum_add(state, other->sum);
    state->wraps += other->wraps;
    state->seen |= other->seen;
}
MERGE(long_sum_merge) { return merge_each(states, others, offset, long_sum_fold); }

FINISH(long_sum_finish) {
    for (size_t i = 0; i < states->count; i++) {
        const LongSum *state = STATE(LongSum, states, i);
        if (state->wraps) {
            error_format(error, STATUS_INVALID, "the sum \"%.200s\" overflows a 64-bit integer",
                         states->call->label);
            return error_hint(error, "Sum the values as doubles.");
        }
        out->longs[i] = state->sum;
        out->nulls[i] = !state->seen;
    }
    return STATUS_OK;
}

typedef struct {
    LongSum total;
    uint64_t count;
} LongMean;

UPDATE(long_mean_update) {
    const States at = *states;
    const int64_t *values = args[0].longs;
    for (size_t i = 0; i < at.count; i++) {
        LongMean *state = STATE(LongMean, &at, i);
        long_sum_add(&state->total, values[i]);
        state->count++;
    }
    return STATUS_OK;
}

UPDATE(long_mean_reduce) {
    LongMean *state = (LongMean *)states->words;
    long_sum_add_all(&state->total, &args[0], states->count);
    state->count += states->count;
    return STATUS_OK;
}

static void long_mean_absorb(void *state, const Summary *summary) {
    long_sum_add_wide(state, summary->long_sum);
    ((LongMean *)state)->count += summary->count;
}

static void long_mean_fold(void *state, const void *other, Arena *arena) {
    long_sum_fold(state, other, arena);
    ((LongMean *)state)->count += ((const LongMean *)other)->count;
}
MERGE(long_mean_merge) { return merge_each(states, others, offset, long_mean_fold); }

FINISH(long_mean_finish) {
    for (size_t i = 0; i < states->count; i++) {
        const LongMean *state = STATE(LongMean, states, i);
        out->doubles[i] =
            ((double)state->total.sum + (int32_t)state->total.wraps * 0x1p64) / (double)MAX(state->count, 1);
        out->nulls[i] = state->count == 0;
    }
    return STATUS_OK;
}

/* The count is a double too, so that one vector addition updates both. */
typedef struct {
    double sum, count;
} DoubleSum;

UPDATE(double_sum_update) {
    const States at = *states;
    const double *values = args[0].doubles;
#pragma GCC unroll 4
    for (size_t i = 0; i < at.count; i++) {
        DoubleSum *state = STATE(DoubleSum, &at, i);
        *state = (DoubleSum){state->sum + values[i], state->count + 1};
    }
    return STATUS_OK;
}

/* The lanes are the same in every build, so that the instruction set does not change the rounding. */
UPDATE(double_sum_reduce) {
    enum { LANES = 32 };
    const double *restrict values = args[0].doubles;
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= states->count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += values[i + lane];
    for (size_t lane = 0; i > 0 && lane < LANES; lane++)
        sum += lanes[lane];
    for (; i < states->count; i++)
        sum += values[i];
    DoubleSum *state = (DoubleSum *)states->words;
    *state = (DoubleSum){state->sum + sum, state->count + (double)states->count};
    return STATUS_OK;
}

static void double_sum_fold(void *into, const void *from, Arena *arena G_GNUC_UNUSED) {
    DoubleSum *state = into;
    const DoubleSum *other = from;
    *state = (DoubleSum){state->sum + other->sum, state->count + other->count};
}

static void double_sum_absorb(void *state, const Summary *summary) {
    double_sum_fold(state, &(DoubleSum){summary->real_sum, (double)summary->count}, NULL);
}

MERGE(double_sum_merge) { return merge_each(states, others, offset, double_sum_fold); }

FINISH(double_sum_finish) {
    for (size_t i = 0; i < states->count; i++) {
        out->doubles[i] = STATE(DoubleSum, states, i)->sum;
        out->nulls[i] = STATE(DoubleSum, states, i)->count == 0;
    }
    return STATUS_OK;
}

FINISH(double_mean_finish) {
    TRY(double_sum_finish(states, out, error));
    for (size_t i = 0; i < states->count; i++)
        out->doubles[i] /= MAX(STATE(DoubleSum, states, i)->count, 1);
    return STATUS_OK;
}

/* Every minimum and maximum is the maximum of a rank: an unsigned word that is 0 for the worst value. */
typedef struct {
    uint64_t rank;
    uint64_t seen;
} Extreme;

enum { SAMPLED_ROWS = 32, MOST_ROWS_PER_CHANGE = 16 };

#define MAX_FLIP (UINT64_C(1) << 63)
#define MIN_FLIP (~MAX_FLIP)

static ALWAYS_INLINE uint64_t rank_of(const Vector *arg, size_t row, bool real, uint64_t flip) {
    return (uint64_t)(real ? double_to_key(arg->doubles[row]) : arg->longs[row]) ^ flip;
}

static ALWAYS_INLINE void extreme_rows(const States at, const Vector arg, bool real, uint64_t flip) {
    if (!at.groups) {
        Extreme *state = (Extreme *)at.words;
        uint64_t best = state->rank;
        for (size_t i = 0; i < at.count; i++)
            best = MAX(best, rank_of(&arg, i, real, flip));
        *state = (Extreme){best, 1};
        return;
    }
    /* Most rows of large groups change nothing, and are best passed over by a branch. Of small groups, so
     * many do that it cannot be predicted. The first rows tell which it is. */
    size_t i = 0, change_count = 0;
    for (; i < at.count && (i < SAMPLED_ROWS || change_count > i / MOST_ROWS_PER_CHANGE); i++) {
        Extreme *state = STATE(Extreme, &at, i);
        uint64_t rank = rank_of(&arg, i, real, flip), best = state->rank;
        change_count += rank > best;
        state->rank = MAX(rank, best);
        state->seen = 1;
    }
    /* Ties are common, so they must not take the branch. Only the worst value can tie with no value at all.
     */
#pragma GCC unroll 4
    for (; i < at.count; i++) {
        Extreme *state = STATE(Extreme, &at, i);
        uint64_t rank = rank_of(&arg, i, real, flip);
        if (G_UNLIKELY(rank - 1 >= state->rank))
            *state = (Extreme){MAX(rank, state->rank), 1};
    }
}

static Status extreme_update(const States *states, const Vector *arg, uint64_t flip) {
    if (type_is_real(arg->type))
        extreme_rows(*states, *arg, true, flip);
    else
        extreme_rows(*states, *arg, false, flip);
    return STATUS_OK;
}

static void extreme_fold(void *into, const void *from, Arena *arena G_GNUC_UNUSED) {
    Extreme *state = into;
    const Extreme *other = from;
    *state = (Extreme){MAX(state->rank, other->rank), state->seen | other->seen};
}

static Status extreme_finish(const States *states, Vector *out, uint64_t flip) {
    for (size_t i = 0; i < states->count; i++) {
        const Extreme *state = STATE(Extreme, states, i);
        if (type_is_real(out->type))
            out->doubles[i] = double_from_key((int64_t)(state->rank ^ flip));
        else
            out->longs[i] = (int64_t)(state->rank ^ flip);
        out->nulls[i] = !state->seen;
    }
    return STATUS_OK;
}

static void min_absorb(void *state, const Summary *summary) {
    extreme_fold(state, &(Extreme){(uint64_t)summary->min_key ^ MIN_FLIP, 1}, NULL);
}

static void max_absorb(void *state, const Summary *summary) {
    extreme_fold(state, &(Extreme){(uint64_t)summary->max_key ^ MAX_FLIP, 1}, NULL);
}

UPDATE(min_update) { return extreme_update(states, args, MIN_FLIP); }
UPDATE(max_update) { return extreme_update(states, args, MAX_FLIP); }
MERGE(extreme_merge) { return merge_each(states, others, offset, extreme_fold); }
FINISH(min_finish) { return extreme_finish(states, out, MIN_FLIP); }
FINISH(max_finish) { return extreme_finish(states, out, MAX_FLIP); }

#define STEPS(prefix)                                                                                        \
    .update = prefix##_update, .reduce = prefix##_reduce, .merge = prefix##_merge,                           \
    .absorb = prefix##_absorb, .summary_need = SUMMARY_TOTALS
#define EXTREME(prefix)                                                                                      \
    sizeof(Extreme), .update = prefix##_update, .reduce = prefix##_update, .merge = extreme_merge,           \
                     .finish = prefix##_finish, .absorb = prefix##_absorb, .summary_need = SUMMARY_BOUNDS

const AggregateFunction PER_ISA(basic_aggregates)[] = {
    {{"count", {ARG_ANY}, .optional = 1, .repeated = 1},
     sizeof(uint64_t),
     STEPS(count),
     .finish = count_finish},
    {{"sum", {ARG_LONG}, .result = TYPE_LONG}, sizeof(LongSum), STEPS(long_sum), .finish = long_sum_finish},
    {{"sum", {ARG_DOUBLE}, .result = TYPE_DOUBLE},
     sizeof(DoubleSum),
     STEPS(double_sum),
     .finish = double_sum_finish},
    {{"mean", {ARG_LONG}, .result = TYPE_DOUBLE},
     sizeof(LongMean),
     STEPS(long_mean),
     .finish = long_mean_finish},
    {{"mean", {ARG_DOUBLE}, .result = TYPE_DOUBLE},
     sizeof(DoubleSum),
     STEPS(double_sum),
     .finish = double_mean_finish},
    {{"min", {ARG_LONG}, .result = TYPE_LONG}, EXTREME(min)},
    {{"min", {ARG_DOUBLE}, .result = TYPE_DOUBLE}, EXTREME(min)},
    {{"max", {ARG_LONG}, .result = TYPE_LONG}, EXTREME(max)},
    {{"max", {ARG_DOUBLE}, .result = TYPE_DOUBLE}, EXTREME(max)},
    {{0}},
};
