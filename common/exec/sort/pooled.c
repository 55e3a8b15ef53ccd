#include "common/exec/sort/pooled.h"

#include "common/base/hash.h"
#include "common/exec/parallel.h"

enum { MOST_ROWS_TO_SORT_WHOLE = 1 << 19, STRETCH_ROWS = 1 << 16, SAMPLE_ROWS = 1024 };
/* Ranges 2i and 2i + 1 have the keys just below and at bound i. The last has the nulls. */
enum { BOUND_COUNT = 63, NULL_RANGE = 2 * BOUND_COUNT + 1, RANGE_COUNT };
/* Texts with a long start in common would be cut once for every few bytes of it. */
enum { MOST_DEPTH = 12 };

typedef struct {
    const SortColumn *columns;
    size_t column_count, thread_count;
    Budget *budget;
    uint32_t *order;
    uint8_t *differs;
} Sorting;

typedef struct {
    const Sorting *sorting;
    Tie tie;
    int depth;
    uint64_t bounds[BOUND_COUNT + 1];
    const uint32_t *rows;            /* the tie's, as they were */
    uint8_t *targets;                /* the range of each */
    uint32_t (*places)[RANGE_COUNT]; /* for each stretch: first how many rows go to a range, then where */
    Tie ranges[RANGE_COUNT];
} Cut;

static void sort_tie(const Sorting *sorting, Tie tie, int depth);

static void choose_bounds(Cut *cut) {
    const SortColumn *column = &cut->sorting->columns[cut->tie.column];
    uint32_t rows[SAMPLE_ROWS], order[SAMPLE_ROWS];
    uint64_t keys[SAMPLE_ROWS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < SAMPLE_ROWS; i++) {
        rows[count] = cut->rows[hash_word(0, i) % cut->tie.count];
        count += !column->values.nulls || !column->values.nulls[rows[count]];
    }
    tie_keys(cut->sorting->columns, cut->tie, rows, count, keys);
    int64_t ranks[SAMPLE_ROWS];
    for (size_t i = 0; i < SAMPLE_ROWS; i++)
        ranks[i] = (int64_t)(keys[i] ^ UINT64_C(1) << 63);
    sort_rows(&(SortColumn){{TYPE_LONG, .longs = ranks}}, 1, MAX(count, 1), cut->sorting->budget, order);
    for (size_t b = 0; b < BOUND_COUNT; b++)
        cut->bounds[b] = keys[order[(b + 1) * count / (BOUND_COUNT + 1)]];
    cut->bounds[BOUND_COUNT] = cut->bounds[BOUND_COUNT - 1]; /* which no key above them equals */
}

static Status find_targets(void *context, size_t stretch, size_t worker G_GNUC_UNUSED,
                           Error *error G_GNUC_UNUSED) {
    Cut *cut = context;
    const uint8_t *nulls = cut->sorting->columns[cut->tie.column].values.nulls;
    const uint64_t *bounds = cut->bounds;
    size_t end = MIN((stretch + 1) * STRETCH_ROWS, cut->tie.count);
    for (size_t start = stretch * STRETCH_ROWS; start < end; start += BATCH_ROWS) {
        size_t count = MIN(BATCH_ROWS, end - start);
        uint8_t *restrict targets = cut->targets + start;
        uint64_t keys[BATCH_ROWS];
        tie_keys(cut->sorting->columns, cut->tie, cut->rows + start, count, keys);
        /* All rows take each step of the search together, so that none waits for the one before. */
        memset(targets, 0, count);
        for (size_t step = (BOUND_COUNT + 1) / 2; step > 0; step /= 2)
            for (size_t i = 0; i < count; i++)
                targets[i] += (uint8_t)(step * (bounds[targets[i] + step - 1] < keys[i]));
        for (size_t i = 0; i < count; i++)
            targets[i] = (uint8_t)(2 * targets[i] + (bounds[targets[i]] == keys[i]));
        for (size_t i = 0; nulls && i < count; i++)
            targets[i] = nulls[cut->rows[start + i]] ? NULL_RANGE : targets[i];
        for (size_t i = 0; i < count; i++)
            cut->places[stretch][targets[i]]++;
    }
    return STATUS_OK;
}

static void lay_out_ranges(Cut *cut, size_t stretch_count) {
    const SortColumn *columns = cut->sorting->columns;
    Tie tie = cut->tie;
    for (size_t i = 0, place = tie.start; i < RANGE_COUNT; i++) {
        size_t range = columns[tie.column].descending ? i : (i + NULL_RANGE) % RANGE_COUNT;
        tie.start = (uint32_t)place;
        for (size_t stretch = 0; stretch < stretch_count; stretch++) {
            uint32_t count = cut->places[stretch][range];
            cut->places[stretch][range] = (uint32_t)place;
            place += count;
        }
        tie.count = (uint32_t)place - tie.start;
        cut->ranges[range] = range == NULL_RANGE ? (Tie){tie.start, tie.count, tie.column + 1}
                             : range % 2         ? tie_past(columns, tie, cut->bounds[range / 2])
                                                 : tie;
    }
}

static Status move_rows(void *context, size_t stretch, size_t worker G_GNUC_UNUSED,
                        Error *error G_GNUC_UNUSED) {
    const Cut *cut = context;
    uint32_t *restrict places = cut->places[stretch], *restrict order = cut->sorting->order;
    size_t end = MIN((stretch + 1) * STRETCH_ROWS, cut->tie.count);
    for (size_t i = stretch * STRETCH_ROWS; i < end; i++)
        order[places[cut->targets[i]]++] = cut->rows[i];
    return STATUS_OK;
}

static Status sort_range(void *context, size_t range, size_t worker G_GNUC_UNUSED,
                         Error *error G_GNUC_UNUSED) {
    const Cut *cut = context;
    sort_tie(cut->sorting, cut->ranges[range], cut->depth + 1);
    return STATUS_OK;
}

static void for_each(Cut *cut, size_t count, ItemWork work) {
    Error never;
    Status status = parallel_for(cut->sorting->thread_count, count, work, cut, &never);
    g_assert(status == STATUS_OK);
}

static void cut_into_ranges(Cut *cut) {
    g_auto(Arena) arena = {.budget = cut->sorting->budget};
    size_t count = cut->tie.count, stretch_count = (count + STRETCH_ROWS - 1) / STRETCH_ROWS;
    cut->rows = arena_copy(&arena, cut->sorting->order + cut->tie.start, count * sizeof *cut->rows);
    cut->targets = arena_alloc(&arena, count);
    cut->places = arena_alloc_zeroed(&arena, stretch_count * sizeof *cut->places);
    choose_bounds(cut);
    for_each(cut, stretch_count, find_targets);
    lay_out_ranges(cut, stretch_count);
    for_each(cut, stretch_count, move_rows);
}

static void sort_tie(const Sorting *sorting, Tie tie, int depth) {
    if (tie.count > MOST_ROWS_TO_SORT_WHOLE && tie.column < sorting->column_count && depth < MOST_DEPTH) {
        Cut cut = {sorting, tie, depth};
        cut_into_ranges(&cut);
        for_each(&cut, RANGE_COUNT, sort_range);
    } else if (tie.count > 1) {
        tie_sort(sorting->columns, sorting->column_count, tie, sorting->budget, sorting->order,
                 sorting->differs);
    }
}

void sort_rows_pooled(const SortColumn *columns, size_t column_count, size_t count, size_t thread_count,
                      Budget *budget, uint32_t *order, uint8_t *differs) {
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    if (differs)
        memset(differs, 1, count);
    sort_tie(&(Sorting){columns, column_count, thread_count, budget, order, differs},
             (Tie){0, (uint32_t)count}, 0);
}
