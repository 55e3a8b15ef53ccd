#include "common/exec/group/shed.h"

/* What is shed weighs at most a sixteenth of the lightest group that places here. */
enum { MARGIN_BITS = 4, EXPONENT_COUNT = 2048 };

/* A null weighs nothing. */
static double *weights_of(const GroupTable *table, size_t call, const uint64_t *const *records,
                          Arena *arena) {
    const Layout *layout = table->layout;
    uint64_t *words = group_table_words(table);
    uint32_t *groups = arena_array(arena, uint32_t, table->count);
    for (size_t i = 0; i < table->count; i++)
        groups[i] = (uint32_t)((size_t)(records[i] - words) + layout->key_words);
    States states = {words + layout->state_offsets[call], groups, table->count, &layout->calls[call], arena};
    Vector results = vector_new_nullable(arena, states.call->type, table->count);
    Error ignored;
    if (states.call->function->finish(&states, &results, &ignored) != STATUS_OK)
        return NULL;
    double *weights = arena_array(arena, double, table->count);
    for (size_t i = 0; i < table->count; i++)
        weights[i] = results.type == TYPE_LONG ? (double)results.longs[i] : results.doubles[i];
    return weights;
}

/* Negative weights and NaN are never shed: they lie past the last exponent. */
static size_t exponent_of(double weight) { return load_u64(&weight) >> 52; }

size_t shed_light_groups(const GroupTable *table, Shedding shedding, const uint64_t **records, Arena *arena,
                         const uint64_t **heaviest) {
    *heaviest = NULL;
    const double *weights = weights_of(table, shedding.call, records, arena);
    if (!weights)
        return table->count;
    uint32_t *histogram = arena_zeroed(arena, uint32_t, 2 * EXPONENT_COUNT);
    for (size_t i = 0; i < table->count; i++)
        histogram[exponent_of(weights[i])]++;
    size_t placing = EXPONENT_COUNT - 1, shed_count = 0;
    for (size_t heavier_count = 0; placing > 0 && heavier_count < shedding.top_count;)
        heavier_count += histogram[--placing];
    size_t lightest_kept = placing > MARGIN_BITS ? placing - MARGIN_BITS : 0;
    for (size_t exponent = 0; exponent < lightest_kept; exponent++)
        shed_count += histogram[exponent];
    if (shed_count < table->count / 4 * 3)
        return table->count;

    size_t kept = 0;
    double most = -1;
    for (size_t i = 0; i < table->count; i++) {
        if (exponent_of(weights[i]) >= lightest_kept) {
            records[kept++] = records[i];
        } else if (weights[i] > most) {
            most = weights[i];
            *heaviest = records[i];
        }
    }
    return kept;
}
