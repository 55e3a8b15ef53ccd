/* bits.isa.c: the AND, OR and XOR of longs. */
#include "common/expr/aggregate.h"

typedef struct {
    uint64_t bits; /* for AND, those that some value lacks, so that the state starts as zeros */
    uint64_t seen;
} Bits;

static ALWAYS_INLINE uint64_t combine(uint64_t a, uint64_t b, bool exclusive) {
    return exclusive ? a ^ b : a | b;
}

static ALWAYS_INLINE Status bits_update(const States at, const int64_t *restrict values, bool exclusive,
                                        uint64_t flip) {
    if (!at.groups) {
        Bits *state = (Bits *)at.words;
        uint64_t bits = state->bits;
        for (size_t i = 0; i < at.count; i++)
            bits = combine(bits, (uint64_t)values[i] ^ flip, exclusive);
        *state = (Bits){bits, state->seen | (at.count > 0)};
    }
    for (size_t i = 0; at.groups && i < at.count; i++) {
        Bits *state = STATE(Bits, &at, i);
        *state = (Bits){combine(state->bits, (uint64_t)values[i] ^ flip, exclusive), 1};
    }
    return STATUS_OK;
}

static ALWAYS_INLINE Status bits_merge(const States *states, const uint64_t *const *others, size_t offset,
                                       bool exclusive) {
    for (size_t i = 0; i < states->count; i++) {
        Bits *state = STATE(Bits, states, i);
        const Bits *other = (const Bits *)(others[i] + offset);
        *state = (Bits){combine(state->bits, other->bits, exclusive), state->seen | other->seen};
    }
    return STATUS_OK;
}

static Status bits_finish(const States *states, Vector *out, uint64_t flip) {
    for (size_t i = 0; i < states->count; i++) {
        out->longs[i] = (int64_t)(STATE(Bits, states, i)->bits ^ flip);
        out->nulls[i] = !STATE(Bits, states, i)->seen;
    }
    return STATUS_OK;
}

UPDATE(and_update) { return bits_update(*states, args[0].longs, false, UINT64_MAX); }
UPDATE(or_update) { return bits_update(*states, args[0].longs, false, 0); }
UPDATE(xor_update) { return bits_update(*states, args[0].longs, true, 0); }
MERGE(inclusive_merge) { return bits_merge(states, others, offset, false); }
MERGE(exclusive_merge) { return bits_merge(states, others, offset, true); }
FINISH(flipped_finish) { return bits_finish(states, out, UINT64_MAX); }
FINISH(plain_finish) { return bits_finish(states, out, 0); }

#define BITS(name, step) {name, {ARG_LONG}, .result = TYPE_LONG}, sizeof(Bits), .update = step, .reduce = step

const AggregateFunction PER_ISA(bit_aggregates)[] = {
    {BITS("bit_and", and_update), .merge = inclusive_merge, .finish = flipped_finish},
    {BITS("bit_or", or_update), .merge = inclusive_merge, .finish = plain_finish},
    {BITS("bit_xor", xor_update), .merge = exclusive_merge, .finish = plain_finish},
    {{0}},
};
