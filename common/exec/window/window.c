#include "common/exec/window/window.h"

#include "common/base/text/number.h"
#include "common/exec/buckets.h"
#include "common/exec/projection.h"
#include "common/exec/sort/pooled.h"
#include "common/exec/window/sorted.h"
#include "common/expr/interner.h"
#include "common/plan/window.h"
#include "common/vector/key_index.h"

/* So few rows are sorted together, and leave in the order of their partitions' keys. */
enum { FEW_ROWS = 1 << 15 };
enum { MOST_ROWS_TO_SELECT = 64 }; /* of each partition, by insertion */
enum { MOST_RANKS_BY_ID = 1 << 18 };
enum { SORTING_ROW_BYTES = 32, MOST_ROWS = 1 << 30 };

/* Indices among the held columns. */
typedef struct {
    size_t *items;
    size_t count;
} Picks;

typedef struct {
    Operator base;
    ExprList held; /* all that the plan asks of a row, each once */
    Schema held_schema;
    Picks passed, partition, order, *inputs;
    Buckets *buckets;
    size_t buckets_at_once;
    atomic_size_t next_bucket;
} Window;

typedef struct {
    Projection held;
    BatchBuilder *rows;
    Arena arena; /* for what lasts as long as they do */
    Batch view;  /* those that count */
    SortedRows sorted;
    Vector *results;
    size_t sent_count;
    const Dictionary *ranked; /* while rows come in: the one by whose ids `lowest` goes */
    int64_t *lowest;
} Desk;

static Desk *desk_of(Window *window, size_t worker) {
    Worker *own = &window->base.workers[worker];
    if (!own->state) {
        Desk *desk = own->state = arena_new(&own->home, Desk);
        *desk = (Desk){projection_new(&own->home, window->held),
                       batch_builder_new(&own->home, window->held_schema, own->home.budget),
                       {.budget = own->home.budget}};
        arena_defer(&own->home, (GDestroyNotify)arena_clear, &desk->arena);
    }
    return own->state;
}

static Batch picked(const Batch *rows, Picks picks, Arena *arena) {
    Batch part = {rows->row_count, picks.count, arena_array(arena, Vector, picks.count)};
    for (size_t i = 0; i < picks.count; i++)
        part.columns[i] = rows->columns[picks.items[i]];
    return part;
}

/* An order that agrees with the key's, though it may tie where that does not. */
static ALWAYS_INLINE int64_t rough_rank(const Vector *key, size_t row, bool descending) {
    int64_t rank = key->nulls && key->nulls[row] ? INT64_MIN
                   : key->type == TYPE_LONG      ? key->longs[row]
                                                 : double_to_key(key->doubles[row] + 0.0);
    return descending ? ~rank : rank;
}

static int64_t *no_ranks(size_t count, Arena *arena) {
    int64_t *ranks = arena_array(arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        ranks[i] = INT64_MAX;
    return ranks;
}

/* `lowest` has the `limit` lowest ranks of a partition so far, ascending. */
static ALWAYS_INLINE void keep_if_low(int64_t *lowest, size_t limit, int64_t rank) {
    if (rank >= lowest[limit - 1])
        return;
    size_t at = limit - 1;
    for (; at > 0 && lowest[at - 1] > rank; at--)
        lowest[at] = lowest[at - 1];
    lowest[at] = rank;
}

static bool selects_rows(const WindowPlan *plan) {
    return plan->order_count && !type_is_text(plan->order->expr->type) && plan->limit &&
           plan->limit <= MOST_ROWS_TO_SELECT;
}

/* Rows of one id are of one partition, so most that come too late are known before a string is looked up. */
static Status drop_late_ids(Window *window, Desk *desk, Batch *rows, Arena *arena, Error *error) {
    const WindowPlan *plan = &window->base.plan->window;
    if (window->partition.count != 1 || !selects_rows(plan))
        return STATUS_OK;
    Vector ids = rows->columns[window->partition.items[0]], key = rows->columns[window->order.items[0]];
    if (ids.shape != SHAPE_CODED || key.shape == SHAPE_LIST ||
        ids.dictionary->size * plan->limit > MOST_RANKS_BY_ID)
        return STATUS_OK;
    TRY(vector_flatten(&key, rows->row_count, arena, error));
    if (desk->ranked != ids.dictionary) {
        arena_reset(&desk->arena);
        desk->ranked = ids.dictionary;
        desk->lowest = no_ranks(ids.dictionary->size * plan->limit, &desk->arena);
    }
    uint32_t *kept = arena_array(arena, uint32_t, rows->row_count);
    size_t kept_count = 0;
    for (uint32_t row = 0; row < rows->row_count; row++) {
        int64_t rank = rough_rank(&key, row, plan->order->descending),
                *own = desk->lowest + ids.ids[row] * plan->limit;
        kept[kept_count] = row;
        kept_count += rank <= own[plan->limit - 1];
        keep_if_low(own, plan->limit, rank);
    }
    *rows = batch_take(rows, kept, kept_count, arena);
    return STATUS_OK;
}

static Status take_rows(void *context, size_t worker, const Batch *batch, Error *error) {
    Window *window = context;
    Arena *arena = &window->base.workers[worker].scratch;
    arena_reset(arena);
    Batch rows;
    Desk *desk = desk_of(window, worker);
    TRY(projection_run(desk->held, batch, arena, &rows, error));
    TRY(drop_late_ids(window, desk, &rows, arena, error));
    if (rows.row_count == 0)
        return STATUS_OK;
    TRY(batch_flatten(&rows, arena, error));
    Batch keys = picked(&rows, window->partition, arena);
    return buckets_add(window->buckets, worker, &rows, keys.columns, keys.column_count, error);
}

static Status window_open(Operator *self, Error *error) {
    Window *window = (Window *)self;
    window->buckets = buckets_new(&self->workers[0].home, window->held_schema, self->execution);
    TRY(operator_drain(self->inputs[0], (Consumer){take_rows, NULL, window}, error));
    buckets_close(window->buckets);
    size_t row_count = 0;
    for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++)
        row_count += buckets_row_count(window->buckets, bucket);
    uint64_t spilled_bytes = self->workers[0].counters.spilled_bytes = buckets_spilled_bytes(window->buckets);
    bool are_few = row_count <= FEW_ROWS && !spilled_bytes;
    window->buckets_at_once = are_few ? BUCKET_COUNT : 1;
    self->worker_count = are_few || spilled_bytes ? 1 : self->execution->thread_count;
    return STATUS_OK;
}

/* `ids` is NULL if there is one partition. */
static void find_partitions(SortedRows *rows, const uint32_t *ids, size_t most_count, Arena *scratch) {
    uint32_t *sizes = arena_zeroed(scratch, uint32_t, most_count);
    for (size_t row = 0; ids && row < rows->count; row++)
        sizes[ids[row]]++;
    rows->partition_ends = arena_array(rows->arena, uint32_t, most_count);
    for (size_t place = 0; place < rows->count;) {
        place += ids ? sizes[ids[rows->order[place]]] : rows->count;
        rows->partition_ends[rows->partition_count++] = (uint32_t)place;
    }
}

/* Spares the sort the rows that have `limit` others before them by the first key of the order alone. */
static void drop_late_rows(Desk *desk, SortColumn key, size_t limit, KeyIndex *partitions, Arena *scratch) {
    size_t count = desk->view.row_count, kept_count = 0;
    int64_t *lowest = no_ranks(partitions->count * limit, scratch);
    for (size_t row = 0; row < count; row++) {
        keep_if_low(lowest + partitions->ids[row] * limit, limit,
                    rough_rank(&key.values, row, key.descending));
    }
    uint32_t *kept = arena_array(scratch, uint32_t, count);
    for (uint32_t row = 0; row < count; row++) {
        uint32_t id = partitions->ids[kept_count] = partitions->ids[row];
        kept[kept_count] = row;
        kept_count += rough_rank(&key.values, row, key.descending) <= lowest[id * limit + limit - 1];
    }
    desk->view = batch_take(&desk->view, kept, kept_count, &desk->arena);
}

static void sort_partitions(const Window *window, Desk *desk) {
    const WindowPlan *plan = &window->base.plan->window;
    const Batch *rows = &desk->view;
    Arena *arena = &desk->arena;
    g_auto(Arena) scratch = {.budget = arena->budget};
    size_t key_count = window->partition.count, count = 0;
    KeyIndex partitions = {1};
    if (key_count)
        partitions = key_index_new(&scratch, picked(rows, window->partition, &scratch).columns, key_count,
                                   rows->row_count);
    if (key_count && selects_rows(plan) && partitions.count * plan->limit < rows->row_count)
        drop_late_rows(desk, (SortColumn){rows->columns[window->order.items[0]], plan->order->descending},
                       plan->limit, &partitions, &scratch);

    SortColumn *columns = arena_array(arena, SortColumn, key_count + plan->order_count);
    if (key_count && window->buckets_at_once == 1)
        columns[count++] = (SortColumn){{.type = TYPE_LONG, .shape = SHAPE_CODED, .ids = partitions.ids}};
    for (; window->buckets_at_once > 1 && count < key_count; count++)
        columns[count] = (SortColumn){rows->columns[window->partition.items[count]]};
    desk->sorted = (SortedRows){
        rows->row_count,   arena_array(arena, uint32_t, rows->row_count), .keys = columns + count,
        plan->order_count, .execution = window->base.execution,           arena};
    for (size_t k = 0; k < plan->order_count; k++)
        columns[count++] = (SortColumn){rows->columns[window->order.items[k]], plan->order[k].descending};
    uint8_t *starts_peers = arena_alloc(arena, rows->row_count + 1);
    sort_rows_pooled(columns, count, rows->row_count, window->base.execution->thread_count, arena->budget,
                     desk->sorted.order, starts_peers);
    starts_peers[rows->row_count] = 1;
    desk->sorted.starts_peers = starts_peers;
    find_partitions(&desk->sorted, partitions.ids, partitions.count, &scratch);
}

static Status compute_buckets(Window *window, Desk *desk, size_t first, Error *error) {
    const WindowPlan *plan = &window->base.plan->window;
    for (size_t bucket = first; bucket < first + window->buckets_at_once; bucket++)
        TRY(buckets_move(window->buckets, bucket, desk->rows, WINDOW_ROWS, error));
    desk->view = desk->rows->rows;
    const Batch *rows = &desk->view;
    if (rows->row_count == 0)
        return STATUS_OK;
    if (rows->row_count > MOST_ROWS)
        return error_set(error, STATUS_LIMIT, WINDOW_ROWS " have more than the limit of %d rows", MOST_ROWS);
    size_t row_bytes = SORTING_ROW_BYTES + (window->partition.count ? KEY_INDEX_ROW_BYTES : 0);
    TRY(execution_require_room(window->base.execution, rows->row_count * row_bytes, WINDOW_ROWS, error));
    sort_partitions(window, desk);
    desk->results = arena_array(&desk->arena, Vector, plan->call_count);
    for (size_t i = 0; i < plan->call_count; i++)
        TRY(window_compute(&desk->sorted, &plan->calls[i], picked(rows, window->inputs[i], &desk->arena),
                           &desk->results[i], error));
    return STATUS_OK;
}

static Status window_next(Operator *self, size_t worker, Batch *out, Error *error) {
    Window *window = (Window *)self;
    Desk *desk = desk_of(window, worker);
    while (desk->sent_count == desk->sorted.count) {
        batch_builder_clear(desk->rows);
        arena_clear(&desk->arena);
        desk->sent_count = desk->sorted.count = 0;
        size_t first = atomic_fetch_add(&window->next_bucket, window->buckets_at_once);
        if (first >= BUCKET_COUNT)
            return STATUS_OK;
        TRY(compute_buckets(window, desk, first, error));
    }
    Arena *arena = &self->workers[worker].scratch;
    size_t start = desk->sent_count, column_count = self->plan->schema.count;
    *out = (Batch){MIN(BATCH_ROWS, desk->sorted.count - start), column_count,
                   arena_array(arena, Vector, column_count)};
    for (size_t c = 0; c < column_count; c++)
        out->columns[c] = c < window->passed.count
                              ? vector_take(&desk->view.columns[window->passed.items[c]],
                                            desk->sorted.order + start, out->row_count, arena)
                              : vector_skip(&desk->results[c - window->passed.count], start);
    desk->sent_count += out->row_count;
    return execution_check(self->execution, error);
}

static Picks hold_all(Builder *builder, Interner *held, ExprList exprs) {
    Picks picks = {arena_array(builder->arena, size_t, exprs.count), exprs.count};
    for (size_t i = 0; i < exprs.count; i++)
        picks.items[i] = interner_add(builder, held, exprs.items[i]);
    return picks;
}

Operator *window_new(Arena *arena, const Plan *plan, Execution *execution) {
    static const OperatorKind kind = {.open = window_open, .next = window_next};
    Window *window = operator_new(arena, sizeof *window, &kind, plan, execution);
    Builder builder = {arena};
    ExprList order = {0};
    for (size_t k = 0; k < plan->window.order_count; k++)
        expr_list_add(&builder, &order, plan->window.order[k].expr);
    Interner held = {&window->held};
    window->passed = hold_all(&builder, &held, plan->window.passed);
    window->partition = hold_all(&builder, &held, plan->window.partition);
    window->order = hold_all(&builder, &held, order);
    window->inputs = arena_array(arena, Picks, plan->window.call_count);
    for (size_t i = 0; i < plan->window.call_count; i++)
        window->inputs[i] = hold_all(&builder, &held, window_call_inputs(&builder, &plan->window.calls[i]));
    window->held_schema = plan_project(&builder, plan->inputs[0], window->held)->schema;
    return &window->base;
}
