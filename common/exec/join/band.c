#include "common/exec/join/band.h"

#include "common/base/text/number.h"
#include "common/vector/sort.h"

/* Longs that order as the values do, with `for_null` for a null. */
static Status rank(Evaluator *evaluator, const Batch *rows, int64_t for_null, Arena *arena, int64_t **out,
                   Error *error) {
    Vector values;
    TRY(evaluator_run(evaluator, rows, arena, &values, error));
    TRY(vector_flatten(&values, rows->row_count, arena, error));
    int64_t *ranks = *out = arena_array(arena, int64_t, rows->row_count);
    for (size_t i = 0; i < rows->row_count; i++)
        ranks[i] = values.nulls && values.nulls[i] ? for_null
                   : values.type == TYPE_LONG      ? values.longs[i]
                                                   : double_to_key(values.doubles[i] + 0.0);
    return STATUS_OK;
}

Status band_new(Arena *home, const JoinTerms *terms, const Batch *right, const uint32_t *starts,
                size_t run_count, uint32_t *rows, Band *out, Error *error) {
    g_auto(Arena) scratch = {.budget = home->budget};
    size_t count = starts[run_count];
    Batch candidates = batch_take(right, rows, count, &scratch);
    Vector runs = {.type = TYPE_LONG, .shape = SHAPE_CODED, .ids = arena_array(&scratch, uint32_t, count)};
    for (uint32_t run = 0; run < run_count; run++)
        for (size_t i = starts[run]; i < starts[run + 1]; i++)
            runs.ids[i] = run;
    uint32_t *order = NULL;
    for (BoundSide side = 0; side < BOUND_SIDE_COUNT; side++) {
        if (!terms->right_bounds[side])
            continue;
        Vector ranks = {TYPE_LONG};
        TRY(rank(evaluator_new(&scratch, terms->right_bounds[side]), &candidates,
                 side == LOW_BOUND ? INT64_MAX : INT64_MIN, &scratch, &ranks.longs, error));
        if (!order) {
            order = arena_array(&scratch, uint32_t, count);
            sort_rows((SortColumn[]){{runs}, {ranks}}, 2, count, home->budget, order);
        }
        out->bounds[side] = vector_take(&ranks, order, count, home).longs;
    }
    const uint32_t *unsorted = arena_copy(&scratch, rows, count * sizeof *rows);
    int64_t *highs = out->bounds[HIGH_BOUND];
    for (size_t i = 0; order && i < count; i++) {
        rows[i] = unsorted[order[i]];
        if (highs && i > starts[runs.ids[i]])
            highs[i] = MAX(highs[i], highs[i - 1]);
    }
    return STATUS_OK;
}

/* The first place that is above `value`, or with `or_equal` not below it. */
static ALWAYS_INLINE uint32_t first_above(const int64_t *ascending, uint32_t start, uint32_t end,
                                          int64_t value, bool or_equal) {
    for (uint32_t count = end - start; count > 0; count /= 2) {
        int64_t middle = ascending[start + count / 2];
        start += (or_equal ? middle < value : middle <= value) ? count - count / 2 : 0;
    }
    return start;
}

Status band_narrow(Band band, Evaluator *const *evaluators, const Batch *left, Arena *arena, uint32_t *starts,
                   uint32_t *ends, Error *error) {
    int64_t *ranks;
    if (band.bounds[LOW_BOUND]) {
        TRY(rank(evaluators[LOW_BOUND], left, INT64_MIN, arena, &ranks, error));
        for (size_t i = 0; i < left->row_count; i++)
            ends[i] = first_above(band.bounds[LOW_BOUND], starts[i], ends[i], ranks[i], false);
    }
    if (band.bounds[HIGH_BOUND]) {
        TRY(rank(evaluators[HIGH_BOUND], left, INT64_MAX, arena, &ranks, error));
        for (size_t i = 0; i < left->row_count; i++)
            starts[i] = first_above(band.bounds[HIGH_BOUND], starts[i], ends[i], ranks[i], true);
    }
    return STATUS_OK;
}
