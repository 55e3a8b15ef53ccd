#include "common/exec/group/shed.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/text/number.h"
#include "common/exec/group/keys.h"
#include "common/plan/top.h"

enum {
    /* Shedding must save more than a second pass over the rows costs. */
    FEWEST_GROUPS = 2048,
    MOST_ROWS_PER_GROUP = 4,
    ROWS_TO_JUDGE_SKEW = 1 << 16,
    /* A bucket passes its rows at this many times the mean weight, which chance alone rarely gives it. */
    TIMES_THE_MEAN = 4,
    BUCKETS_PER_PLACE = 512,
    FEWEST_BUCKET_BITS = 15,
    MOST_BUCKET_BITS = 18,
    MOST_IDS_AS_BUCKETS = 1 << 19,
};

struct Shedder {
    /* Light groups pass along with a heavy one in their bucket, so a second hash sifts the rows again. */
    Shedder *second;
    uint64_t salt;
    GroupStore *store;
    const AggregateCall *call;
    const CallInputs *inputs;
    size_t state_offset;
    size_t key_count; /* without the slack's flag */
    uint64_t top_count;
    size_t row_count;
    unsigned bucket_bits;
    bool has_started, has_judged_skew;
    double slack; /* of the rounds that have ended */
    bool has_shed;

    /* A round lasts while ids keep their meaning. */
    const Dictionary **dictionaries;
    Buffer buckets; /* doubles; empty between rounds */
    double total, last_total;
    size_t round_row_count;
    bool has_dropped;
};

static Shedder *stage_new(Arena *home, Shedding shedding, const CallInputs *calls, GroupStore *store) {
    const Layout *layout = store->table.layout;
    Shedder *shedder = arena_new(home, Shedder);
    *shedder = (Shedder){NULL,
                         0,
                         store,
                         &layout->calls[shedding.call],
                         &calls[shedding.call],
                         layout->state_offsets[shedding.call],
                         layout->key_count - 1,
                         shedding.top_count,
                         .bucket_bits = CLAMP(g_bit_storage(shedding.top_count * BUCKETS_PER_PLACE),
                                              FEWEST_BUCKET_BITS, MOST_BUCKET_BITS),
                         .dictionaries = arena_zeroed(home, const Dictionary *, layout->key_count),
                         .buckets.budget = home->budget};
    arena_defer(home, (GDestroyNotify)buffer_clear, &shedder->buckets);
    return shedder;
}

Shedder *shedder_new(Arena *home, Shedding shedding, const CallInputs *calls, GroupStore *store) {
    Shedder *first = stage_new(home, shedding, calls, store),
            *second = stage_new(home, shedding, calls, store);
    first->second = second;
    second->salt = 0x2d358dccaa6c78a5u;
    second->has_started = second->has_judged_skew = true;
    return first;
}

static bool counts(const Shedder *shedder) {
    return g_str_equal(shedder->call->function->signature.name, "count");
}

/* A round is taken to be as heavy as the last, and the first to be long, or it would start by passing every
 * row. */
static double threshold(const Shedder *shedder) {
    return ldexp(MAX(shedder->total, shedder->last_total) * TIMES_THE_MEAN, -(int)shedder->bucket_bits);
}

static void end_round(Shedder *shedder) {
    shedder->slack += shedder->has_dropped ? threshold(shedder) : 0;
    shedder->buckets.size = 0;
    shedder->last_total = shedder->total;
    shedder->total = 0;
    shedder->round_row_count = 0;
    shedder->has_dropped = false;
}

static const Dictionary *dictionary_of(const Vector *key) {
    return key->shape == SHAPE_CODED ? key->dictionary : NULL;
}

/* A group with many ids would be in many buckets, and could lose the slack in each. */
static bool has_one_bucket_per_group(const Shedder *shedder, const Vector *keys) {
    for (size_t k = 0; k < shedder->key_count; k++)
        if (dictionary_of(&keys[k]) && !keys[k].dictionary->seek)
            return false;
    return true;
}

static bool has_bucket_per_id(const Shedder *shedder, const Vector *keys) {
    return shedder->key_count == 1 && dictionary_of(keys) && keys->dictionary->size <= MOST_IDS_AS_BUCKETS;
}

static Status find_buckets(Shedder *shedder, const Batch *inputs, Arena *arena, const uint32_t **out,
                           Error *error) {
    Vector *keys = arena_copy(arena, inputs->columns, shedder->key_count * sizeof *keys);
    for (size_t k = 0; k < shedder->key_count; k++) {
        if (shedder->buckets.size && shedder->dictionaries[k] != dictionary_of(&keys[k]))
            end_round(shedder);
        shedder->dictionaries[k] = dictionary_of(&keys[k]);
        if (keys[k].shape == SHAPE_CONSTANT)
            TRY(vector_flatten(&keys[k], inputs->row_count, arena, error));
    }
    bool by_id = has_bucket_per_id(shedder, keys);
    size_t size_bytes = (by_id ? keys->dictionary->size : (size_t)1 << shedder->bucket_bits) * sizeof(double);
    if (shedder->buckets.size == 0)
        memset(buffer_extend(&shedder->buckets, size_bytes), 0, size_bytes);
    *out = by_id ? keys->ids
                 : ISA_PICK(key_kernels)
                       ->hashes(keys, shedder->key_count, inputs->row_count, shedder->salt,
                                shedder->bucket_bits, arena);
    return STATUS_OK;
}

/* What each row adds at most to its group's result. NULL if that is 1 for all. */
static Status weigh_rows(const Shedder *shedder, Batch *inputs, Arena *arena, double **out, Error *error) {
    size_t count = inputs->row_count;
    bool sums = !counts(shedder), filtered = shedder->inputs->filter != SIZE_MAX;
    double *weights = *out = sums || filtered ? arena_array(arena, double, count) : NULL;
    if (sums) {
        Vector *arg = &inputs->columns[shedder->inputs->args[0]];
        TRY(vector_flatten(arg, count, arena, error));
        for (size_t i = 0; i < count; i++)
            weights[i] = arg->nulls && arg->nulls[i] ? 0
                         : arg->type == TYPE_LONG    ? (double)arg->longs[i]
                                                     : arg->doubles[i];
    }
    if (filtered) {
        Vector *truth = &inputs->columns[shedder->inputs->filter];
        TRY(vector_flatten(truth, count, arena, error));
        for (size_t i = 0; i < count; i++)
            weights[i] = !truth->longs[i] || (truth->nulls && truth->nulls[i]) ? 0 : sums ? weights[i] : 1;
    }
    return STATUS_OK;
}

/* Negative weights and NaN are never shed, so a group weighs at least what is left of it. */
static ALWAYS_INLINE void judge_rows(Shedder *shedder, const uint32_t *places, const double *weights,
                                     size_t count, int64_t *restrict passes) {
    double *restrict buckets = (double *)shedder->buckets.data, added = weights ? 0 : (double)count;
    for (size_t i = 0; weights && i < count; i++)
        added += weights[i] > 0 ? weights[i] : 0;
    shedder->total += added;
    if (!shedder->has_shed)
        shedder->last_total = added / (double)count * ROWS_TO_JUDGE_SKEW / 2;
    shedder->round_row_count += count;
    double lightest = threshold(shedder);
    for (size_t i = 0; i < count; i++) {
        double weight = weights ? weights[i] : 1;
        passes[i] = ((buckets[places[i]] += weight > 0 ? weight : 0) > lightest) | !(weight >= 0);
    }
}

static int heavier_first(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

/* Puts to the buckets so far the question that the broker will put to the groups in the end. */
static bool few_could_place(const Shedder *shedder, Arena *arena) {
    const double *buckets = (const double *)shedder->buckets.data, slack = threshold(shedder);
    double *heavy = NULL;
    size_t heavy_count = 0, candidate_count = 0, count = shedder->buckets.size / sizeof *buckets;
    for (size_t i = 0; i < count; i++)
        if (buckets[i] > slack)
            arena_append(arena, heavy, heavy_count, buckets[i]);
    if (heavy_count < shedder->top_count || !heavy)
        return false;
    qsort(heavy, heavy_count, sizeof *heavy, heavier_first);
    for (size_t i = 0; i < count; i++)
        candidate_count += buckets[i] >= heavy[shedder->top_count - 1] - slack;
    return candidate_count < 2 * top_candidate_limit(shedder->top_count);
}

Status shedder_run(Shedder *shedder, size_t group_count, Batch *inputs, Arena *arena, Error *error) {
    bool pays = group_count >= FEWEST_GROUPS && group_count * MOST_ROWS_PER_GROUP >= shedder->row_count;
    shedder->row_count += inputs->row_count;
    shedder->has_started |= pays;
    if (!shedder->has_started || !has_one_bucket_per_group(shedder, inputs->columns))
        return STATUS_OK;
    const uint32_t *places;
    double *weights;
    TRY(find_buckets(shedder, inputs, arena, &places, error));
    TRY(weigh_rows(shedder, inputs, arena, &weights, error));
    Vector passes = vector_new(arena, TYPE_LONG, inputs->row_count);
    if (weights)
        judge_rows(shedder, places, weights, inputs->row_count, passes.longs);
    else
        judge_rows(shedder, places, NULL, inputs->row_count, passes.longs);
    if (!shedder->has_judged_skew && shedder->round_row_count >= ROWS_TO_JUDGE_SKEW) {
        shedder->has_judged_skew = true;
        if (!few_could_place(shedder, arena))
            return error_set(error, STATUS_INVALID,
                             "the groups are too even for a first pass to find the heaviest");
    }
    uint32_t *rows = arena_array(arena, uint32_t, inputs->row_count);
    size_t kept = rows_where_true(&passes, inputs->row_count, rows);
    shedder->has_dropped |= kept < inputs->row_count;
    shedder->has_shed |= shedder->has_dropped;
    if (kept < inputs->row_count)
        *inputs = batch_take(inputs, rows, kept, arena);
    return shedder->second && kept && !has_bucket_per_id(shedder, inputs->columns)
               ? shedder_run(shedder->second, group_count, inputs, arena, error)
               : STATUS_OK;
}

Status shedder_finish(Shedder *shedder, Arena *arena, Error *error) {
    if (shedder->second)
        TRY(shedder_finish(shedder->second, arena, error));
    if (!shedder->has_shed)
        return STATUS_OK;
    end_round(shedder);
    const Layout *layout = shedder->store->table.layout;
    Vector *keys = arena_array(arena, Vector, layout->key_count);
    for (size_t k = 0; k < layout->key_count; k++)
        keys[k] =
            vector_constant(arena, k < shedder->key_count ? value_null(layout->key_types[k]) : value_long(1));
    States states = group_store_locate(shedder->store, keys, 1, arena);

    /* The slack enters a count as so many rows, and a sum as one. */
    int64_t whole = long_of_double(ceil(shedder->slack));
    Vector term = vector_constant(arena, shedder->call->type == TYPE_LONG ? value_long(whole)
                                                                          : value_double(shedder->slack));
    states = (States){states.words + states.groups[0] + shedder->state_offset, NULL,
                      counts(shedder) ? (size_t)whole : 1, shedder->call, states.arena};
    TRY(shedder->call->function->reduce(&states, &term, error));
    return group_store_settle(shedder->store, error);
}
