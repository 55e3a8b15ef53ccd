#include "common/exec/sort/sort.h"

#include "common/base/text/number.h"
#include "common/encoding/integer/predicate.h"
#include "common/exec/projection.h"
#include "common/exec/sort/runs.h"
#include "common/expr/interner.h"
#include "common/vector/sort.h"

/* Row numbers and list offsets have 32 bits. */
enum { MOST_HELD_ROWS = 1 << 26 };
enum { PART_BYTES = 256 << 10 };

typedef struct {
    Projection columns;
    HeldRows *rows, *spare, *previous;
    size_t trim_at_count;
    LastRow *last;
    Arena last_text;             /* holds its keys */
    const Dictionary *sought_in; /* the dictionary, if any, in which `ids_within` stand for the first */
    KeyRange ids_within;
    SpillFile spill;
    Run *runs;
    size_t run_count;
} Sorter;

typedef struct {
    Operator base;
    SortLayout layout;
    ExprList columns;
    Cutoff cutoff;
    LastRow *last_rows;
    Run *runs; /* of all workers */
    size_t run_count;
    Trimmer trimmer;
    HeldRows *piece; /* the rows being sent: all, unless there are runs */
    const uint32_t *order;
    size_t unsent_count;
} Sort;

static void sorter_clear(void *resource) {
    Sorter *sorter = resource;
    arena_clear(&sorter->last_text);
    spill_file_clear(&sorter->spill);
}

static Sorter *sorter_of(Sort *sort, size_t worker) {
    Arena *home = &sort->base.workers[worker].home;
    if (!sort->base.workers[worker].state) {
        Sorter *sorter = sort->base.workers[worker].state = arena_new(home, Sorter);
        *sorter = (Sorter){projection_new(home, sort->columns),
                           held_rows_new(home, &sort->layout),
                           held_rows_new(home, &sort->layout),
                           held_rows_new(home, &sort->layout),
                           sort->layout.plan->limit,
                           &sort->last_rows[worker],
                           .spill.spill_area = sort->base.execution->spill_area};
        arena_defer(home, sorter_clear, sorter);
    }
    return sort->base.workers[worker].state;
}

static int64_t key_of(Value value) {
    return type_is_real(value.type) ? double_to_key(value.as_double + 0.0) : value.as_long;
}

/* Writes the rows whose key is not beyond `last`. */
static size_t rows_within(const Vector *keys, size_t count, Value last, bool descending, uint32_t *rows) {
    size_t kept = 0;
    if (type_is_text(keys->type) || keys->nulls || last.is_null) {
        for (size_t i = 0; i < count; i++) {
            int order = value_compare(vector_value(keys, i), last);
            rows[kept] = (uint32_t)i;
            kept += descending ? order >= 0 : order <= 0;
        }
        return kept;
    }
    int64_t flip = descending ? -1 : 0, bound = key_of(last) ^ flip;
    bool real = type_is_real(keys->type);
    for (size_t i = 0; i < count; i++)
        if (((real ? double_to_key(keys->doubles[i] + 0.0) : keys->longs[i]) ^ flip) <= bound)
            rows[kept++] = (uint32_t)i;
    return kept;
}

/* The same for the ids of a sorted dictionary, so that no string is looked up. */
static size_t ids_within(Sorter *sorter, const Vector *keys, size_t count, bool descending, uint32_t *rows) {
    if (sorter->sought_in != keys->dictionary) {
        bool equal = true;
        int64_t id = sorter->last->keys->is_null
                         ? 0
                         : keys->dictionary->seek(keys->dictionary, sorter->last->keys->as_text, &equal);
        sorter->ids_within = descending ? (KeyRange){id, UINT32_MAX} : (KeyRange){0, id - !equal};
        sorter->sought_in = keys->dictionary;
    }
    size_t kept = 0;
    KeyRange within = sorter->ids_within;
    for (size_t i = 0; i < count; i++)
        if (keys->ids[i] >= within.min && keys->ids[i] <= within.max)
            rows[kept++] = (uint32_t)i;
    return kept;
}

/* Narrows `rows` to those that could place. A key decides only while all rows tie in the earlier ones, as
 * they mostly do under a first key with few values. */
static Status drop_rows_past_last(const Sort *sort, Sorter *sorter, Batch *rows, Arena *arena, Error *error) {
    const SortPlan *plan = sort->layout.plan;
    uint32_t *within = arena_array(arena, uint32_t, rows->row_count);
    for (size_t k = 0; k < plan->key_count; k++) {
        Vector *keys = &rows->columns[sort->layout.key_columns[k]];
        bool by_id = k == 0 && keys->shape == SHAPE_CODED && keys->dictionary->seek,
             descending = plan->keys[k].descending;
        if (!by_id)
            TRY(vector_flatten(keys, rows->row_count, arena, error));
        size_t count = by_id ? ids_within(sorter, keys, rows->row_count, descending, within)
                             : rows_within(keys, rows->row_count, sorter->last->keys[k], descending, within);
        if (count < rows->row_count)
            *rows = count ? batch_take(rows, within, count, arena) : (Batch){0};
        if (count == 0 || by_id ||
            rows_within(&rows->columns[sort->layout.key_columns[k]], count, sorter->last->keys[k],
                        !descending, within) < count)
            break;
    }
    return STATUS_OK;
}

static void note_last(Sort *sort, Sorter *sorter, const Batch *rows, size_t row) {
    arena_reset(&sorter->last_text);
    Value *keys = arena_array(&sorter->last_text, Value, sort->layout.plan->key_count);
    *sorter->last = (LastRow){keys, sorter->last->version + 1};
    for (size_t k = 0; k < sort->layout.plan->key_count; k++) {
        Value *key = &keys[k];
        *key = vector_value(&rows->columns[sort->layout.key_columns[k]], row);
        if (type_is_text(key->type))
            key->as_text = arena_text(&sorter->last_text, key->as_text);
    }
    sorter->sought_in = NULL;
    Value last = keys[0];
    if (last.is_null || type_is_text(last.type))
        return;
    int64_t key = key_of(last), known = sort->cutoff.key;
    while ((sort->cutoff.descending ? key > known : key < known) &&
           !atomic_compare_exchange_weak(&sort->cutoff.key, &known, key)) {
    }
}

/* Sorts a worker's rows, and returns in *count how many are within the limit. */
static const uint32_t *sort_and_trim(Sort *sort, Sorter *sorter, Arena *arena, size_t *count) {
    Batch rows = held_rows_view(sorter->rows);
    uint32_t *order = held_rows_sort(sorter->rows);
    held_rows_clear(sorter->previous);
    *count = trimmer_trim(&(Trimmer){sorter->previous}, &rows, order, rows.row_count, arena);
    if (sort->layout.plan->partition_count == 0 && *count == sort->layout.plan->limit)
        note_last(sort, sorter, &rows, order[*count - 1]);
    return order;
}

static void drop_rows_past_limit(Sort *sort, Sorter *sorter, Arena *arena) {
    size_t count;
    const uint32_t *order = sort_and_trim(sort, sorter, arena, &count);
    HeldRows *all = sorter->rows;
    Batch rows = held_rows_view(all), kept = batch_take(&rows, order, count, arena);
    held_rows_append(sorter->spare, &kept);
    held_rows_clear(all);
    sorter->rows = sorter->spare;
    sorter->spare = all;
    sorter->trim_at_count = 2 * count + 64;
}

static Status write_run(Sort *sort, size_t worker, Error *error) {
    Worker *own = &sort->base.workers[worker];
    Sorter *sorter = own->state;
    size_t count;
    const uint32_t *order = sort_and_trim(sort, sorter, &own->scratch, &count);
    Batch rows = held_rows_view(sorter->rows);
    Run run;
    TRY(run_write(&sorter->spill, &rows, order, count, own->home.budget, &run, error));
    arena_append(&own->home, sorter->runs, sorter->run_count, run);
    own->counters.spilled_bytes += run.unread.size_bytes;
    held_rows_clear(sorter->rows);
    return STATUS_OK;
}

/* Sorting takes 24 bytes a row more. */
static bool should_spill(const Sort *sort, size_t held_bytes, size_t row_count) {
    Execution *execution = sort->base.execution;
    return execution_should_spill(execution, held_bytes + 24 * row_count) ||
           (execution->spill_area && row_count >= MOST_HELD_ROWS);
}

/* Leaves the rows that are first among their batch, so that the others' columns are never looked up or
 * copied. */
static Status keep_first_rows(const SortLayout *layout, Batch *rows, Arena *arena, Error *error) {
    const SortPlan *plan = layout->plan;
    SortColumn *keys = arena_array(arena, SortColumn, plan->key_count);
    for (size_t k = 0; k < plan->key_count; k++) {
        Vector *key = &rows->columns[layout->key_columns[k]];
        TRY(vector_flatten(key, rows->row_count, arena, error));
        keys[k] = (SortColumn){*key, plan->keys[k].descending};
    }
    uint32_t *order = arena_array(arena, uint32_t, rows->row_count);
    sort_rows(keys, plan->key_count, rows->row_count, arena->budget, order);
    *rows = batch_take(rows, order, plan->limit, arena);
    return STATUS_OK;
}

static Status take_rows(void *context, size_t worker, const Batch *batch, Error *error) {
    Sort *sort = context;
    Sorter *sorter = sorter_of(sort, worker);
    Arena *arena = &sort->base.workers[worker].scratch;
    arena_reset(arena);
    Batch rows;
    TRY(projection_run(sorter->columns, batch, arena, &rows, error));
    if (sorter->last->keys)
        TRY(drop_rows_past_last(sort, sorter, &rows, arena, error));
    const SortPlan *plan = sort->layout.plan;
    if (plan->partition_count == 0 && plan->limit < rows.row_count / 2)
        TRY(keep_first_rows(&sort->layout, &rows, arena, error));
    TRY(batch_flatten(&rows, arena, error));
    while (rows.row_count) {
        Batch part = batch_split_off(&rows, PART_BYTES, arena);
        held_rows_append(sorter->rows, &part);
        if (sorter->rows->count >= sorter->trim_at_count)
            drop_rows_past_limit(sort, sorter, arena);
        if (should_spill(sort, sorter->rows->budget.used_bytes, sorter->rows->count))
            TRY(write_run(sort, worker, error));
    }
    return STATUS_OK;
}

static void offer_cutoff(Sort *sort) {
    const SortPlan *plan = sort->layout.plan;
    CutoffKeys keys = {0};
    for (; keys.count < MIN(plan->key_count, MOST_CUTOFF_KEYS) &&
           plan->keys[keys.count].expr->kind == EXPR_COLUMN;
         keys.count++)
        keys.columns[keys.count] = (size_t)plan->keys[keys.count].expr->only_column;
    Operator *input = sort->base.inputs[0];
    sort->cutoff.descending = plan->keys[0].descending;
    sort->cutoff.key = sort->cutoff.descending ? INT64_MIN : INT64_MAX;
    if (plan->limit == NO_LIMIT || plan->partition_count || keys.count == 0 || !input->kind->take_cutoff)
        return;
    const SortKey *last = &plan->keys[plan->key_count - 1];
    if (plan->key_count == 1 || (plan->key_count == 2 && last->descending == sort->cutoff.descending &&
                                 plan_is_position(input->plan, last->expr)))
        sort->cutoff.row_count = plan->limit;
    sort->cutoff.order = plan->keys;
    sort->cutoff.last_rows = sort->last_rows;
    input->kind->take_cutoff(input, keys, &sort->cutoff);
}

static void sort_piece(Sort *sort, Arena *arena) {
    Batch rows = held_rows_view(sort->piece);
    uint32_t *order = held_rows_sort(sort->piece);
    sort->unsent_count = trimmer_trim(&sort->trimmer, &rows, order, rows.row_count, arena);
    sort->order = order;
}

static void clear_runs(void *resource) {
    Sort *sort = resource;
    for (size_t i = 0; i < sort->run_count; i++)
        arena_clear(&sort->runs[i].loaded);
}

static Status sort_open(Operator *self, Error *error) {
    Sort *sort = (Sort *)self;
    Worker *first = &self->workers[0];
    offer_cutoff(sort);
    TRY(operator_drain(self->inputs[0], (Consumer){take_rows, NULL, sort}, error));

    sort->piece = sorter_of(sort, 0)->rows;
    sort->trimmer.previous = held_rows_new(&first->home, &sort->layout);
    size_t held_bytes = 0, row_count = 0;
    bool spilled = false;
    for (size_t worker = 0; worker < self->execution->thread_count; worker++) {
        const Sorter *sorter = self->workers[worker].state;
        held_bytes += sorter ? sorter->rows->budget.used_bytes : 0;
        row_count += sorter ? sorter->rows->count : 0;
        spilled |= sorter && sorter->run_count;
    }
    spilled |= should_spill(sort, held_bytes, row_count);

    arena_defer(&first->home, clear_runs, sort);
    for (size_t worker = 0; worker < self->execution->thread_count; worker++) {
        Sorter *sorter = self->workers[worker].state;
        if (sorter && spilled) {
            TRY(write_run(sort, worker, error));
            for (size_t i = 0; i < sorter->run_count; i++)
                arena_append(&first->home, sort->runs, sort->run_count, sorter->runs[i]);
        } else if (sorter && worker > 0) {
            Batch rows = held_rows_view(sorter->rows);
            held_rows_append(sort->piece, &rows);
            held_rows_clear(sorter->rows);
        }
    }
    sort_piece(sort, &first->scratch);
    return STATUS_OK;
}

static Status sort_next(Operator *self, size_t worker, Batch *out, Error *error) {
    Sort *sort = (Sort *)self;
    const SortPlan *plan = sort->layout.plan;
    Arena *arena = &self->workers[worker].scratch;
    for (;;) {
        TRY(execution_check(self->execution, error));
        if (sort->unsent_count)
            break;
        if (sort->run_count == 0 || (plan->partition_count == 0 && sort->trimmer.taken_count == plan->limit))
            return STATUS_OK;
        held_rows_clear(sort->piece);
        TRY(runs_take_lowest(sort->runs, sort->run_count, sort->piece, error));
        if (sort->piece->count == 0)
            return STATUS_OK;
        sort_piece(sort, arena);
    }
    Batch rows = held_rows_view(sort->piece);
    rows.column_count = self->plan->schema.count;
    *out = batch_take(&rows, sort->order, MIN(BATCH_ROWS, sort->unsent_count), arena);
    sort->order += out->row_count;
    sort->unsent_count -= out->row_count;
    return STATUS_OK;
}

Operator *sort_new(Arena *arena, const Plan *plan, Execution *execution) {
    static const OperatorKind kind = {.open = sort_open, .next = sort_next};
    Sort *sort = operator_new(arena, sizeof *sort, &kind, plan, execution);
    sort->last_rows = arena_zeroed(arena, LastRow, execution->thread_count);
    Builder builder = {arena};
    sort->columns = plan_columns(&builder, plan, plan->schema.count);
    sort->layout = (SortLayout){&plan->sort, .key_columns = arena_array(arena, size_t, plan->sort.key_count),
                                execution->thread_count};
    Interner columns = {&sort->columns};
    for (size_t k = 0; k < plan->sort.key_count; k++)
        sort->layout.key_columns[k] = interner_add(&builder, &columns, plan->sort.keys[k].expr);
    sort->layout.schema = plan_project(&builder, plan->inputs[0], sort->columns)->schema;
    return &sort->base;
}
