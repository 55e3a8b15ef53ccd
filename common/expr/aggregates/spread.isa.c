/* spread.isa.c: variance and standard deviation.
 *
 * A state holds distances from the mean so far, not a sum of squares, which would cancel to noise for values
 * that are large and close together, such as timestamps. */
#include <math.h>

#include "common/expr/aggregate.h"

typedef struct {
    double count, mean;
    double squares; /* the sum of the squared distances from the mean */
} Spread;

static ALWAYS_INLINE void spread_add(Spread *state, Spread more) {
    double count = state->count + more.count, distance = more.mean - state->mean;
    double step = distance * (more.count / count);
    *state =
        (Spread){count, state->mean + step, state->squares + more.squares + state->count * step * distance};
}

UPDATE(spread_update) {
    const States at = *states;
    for (size_t i = 0; i < at.count; i++)
        spread_add(STATE(Spread, &at, i), (Spread){1, args[0].doubles[i]});
    return STATUS_OK;
}

/* The lanes are the same in every build, so that the instruction set does not change the rounding. */
static ALWAYS_INLINE double sum_distances(const double *restrict values, size_t count, double from,
                                          bool squared) {
    enum { LANES = 16 };
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += (values[i + lane] - from) * (squared ? values[i + lane] - from : 1);
    for (; i < count; i++)
        sum += (values[i] - from) * (squared ? values[i] - from : 1);
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

UPDATE(spread_reduce) {
    const double *values = args[0].doubles;
    size_t count = states->count;
    if (count) {
        double mean = values[0] + sum_distances(values, count, values[0], false) / (double)count;
        spread_add((Spread *)states->words,
                   (Spread){(double)count, mean, sum_distances(values, count, mean, true)});
    }
    return STATUS_OK;
}

static void spread_fold(void *state, const void *other, Arena *arena G_GNUC_UNUSED) {
    if (((const Spread *)other)->count > 0)
        spread_add(state, *(const Spread *)other);
}
MERGE(spread_merge) { return merge_each(states, others, offset, spread_fold); }

/* As in Druid, the spread of one value is 0, even as a sample. */
static ALWAYS_INLINE Status spread_finish(const States *states, Vector *out, bool of_sample, bool root) {
    for (size_t i = 0; i < states->count; i++) {
        const Spread *state = STATE(Spread, states, i);
        double variance = state->count > 1 ? state->squares / (state->count - of_sample) : 0;
        out->doubles[i] = root ? sqrt(variance) : variance;
        out->nulls[i] = state->count == 0;
    }
    return STATUS_OK;
}

FINISH(var_pop) { return spread_finish(states, out, false, false); }
FINISH(var_samp) { return spread_finish(states, out, true, false); }
FINISH(stddev_pop) { return spread_finish(states, out, false, true); }
FINISH(stddev_samp) { return spread_finish(states, out, true, true); }

#define SPREAD(name)                                                                                         \
    {                                                                                                        \
        {#name, {ARG_DOUBLE}, .result = TYPE_DOUBLE}, sizeof(Spread),                                        \
            .update = spread_update, .reduce = spread_reduce, .merge = spread_merge, .finish = name          \
    }

const AggregateFunction PER_ISA(spread_aggregates)[] = {
    SPREAD(var_pop), SPREAD(var_samp), SPREAD(stddev_pop), SPREAD(stddev_samp), {{0}},
};
