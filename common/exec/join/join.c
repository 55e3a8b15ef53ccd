#include "common/exec/join/join.h"

#include "common/exec/buckets.h"
#include "common/exec/join/table.h"
#include "common/exec/projection.h"
#include "common/exec/streaming.h"

enum { LEFT, RIGHT };
enum { PIECE_BYTES = 256 << 10 };

typedef struct {
    Operator base;
    JoinTerms *terms;
    GMutex lock; /* guards `held` and the making of buckets[RIGHT] */
    BatchBuilder *held;
    JoinTable *table;
    atomic_size_t joining_count; /* workers that have started on left rows, and not seen their end */
    const Cutoff *cutoff;        /* or NULL */
    CutoffKeys cutoff_keys;      /* among the left columns */

    /* Once it has spilled. Then there is one worker, and the table is that of one bucket. */
    Arena spill_home, bucket_arena, left_arena;
    Buckets *buckets[2];
    size_t next_bucket;
    Batch unjoined; /* of the left bucket */
} Join;

typedef struct {
    Projection keys[2];
    Joiner *joiner;
    Batch left;
    uint64_t cutoff_version; /* of the last row that `left` has been compared with */
    bool has_ended, was_last;
} Hand;

static Hand *hand_of(Join *join, size_t worker) {
    Worker *own = &join->base.workers[worker];
    if (!own->state)
        own->state = arena_new(&own->home, Hand);
    return own->state;
}

static Status deal(Join *join, int side, size_t worker, const Batch *batch, Error *error) {
    Worker *own = &join->base.workers[worker];
    Projection *projection = &hand_of(join, worker)->keys[side];
    if (!projection->count)
        *projection =
            projection_new(&own->home, side == LEFT ? join->terms->left_keys : join->terms->right_keys);
    arena_reset(&own->scratch);
    Batch rows = *batch, keys;
    TRY(projection_run(*projection, batch, &own->scratch, &keys, error));
    TRY(batch_flatten(&keys, &own->scratch, error));
    TRY(batch_flatten(&rows, &own->scratch, error));
    return buckets_add(join->buckets[side], worker, &rows, keys.columns, keys.column_count, error);
}

static Status start_spilling(Join *join, size_t worker, Error *error) {
    const Operator *self = &join->base;
    for (int side = LEFT; side <= RIGHT; side++)
        join->buckets[side] =
            buckets_new(&join->spill_home, self->plan->inputs[side]->schema, self->execution);
    const Batch *held = &join->held->rows;
    for (size_t start = 0; start < held->row_count; start += BATCH_ROWS) {
        arena_reset(&join->left_arena);
        Batch part = batch_slice(held, start, MIN(BATCH_ROWS, held->row_count - start), &join->left_arena);
        TRY(deal(join, RIGHT, worker, &part, error));
    }
    batch_builder_clear(join->held);
    return STATUS_OK;
}

static bool should_spill(const Join *join) {
    return join->terms->left_keys.count && !join->terms->has_list_key &&
           !join->base.plan->join.doubts.count &&
           execution_should_spill(join->base.execution, batch_builder_size_bytes(join->held) +
                                                            join->held->rows.row_count * MATCHER_ROW_BYTES);
}

/* Takes rows off `rest` until there are none, or the join has spilled. */
static Status hold(Join *join, size_t worker, Batch *rest, Arena *arena, Error *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&join->lock);
    while (rest->row_count && !join->buckets[RIGHT]) {
        Batch piece = batch_split_off(rest, PIECE_BYTES, arena);
        batch_builder_append(join->held, &piece);
        if (should_spill(join))
            TRY(start_spilling(join, worker, error));
        TRY(execution_require_room(join->base.execution, 0, JOIN_ROWS, error));
    }
    return STATUS_OK;
}

static Status take_right(void *context, size_t worker, const Batch *batch, Error *error) {
    Join *join = context;
    g_auto(Arena) arena = {.budget = &join->base.execution->budget};
    Batch rest = *batch;
    TRY(batch_flatten(&rest, &arena, error));
    TRY(hold(join, worker, &rest, &arena, error));
    return rest.row_count ? deal(join, RIGHT, worker, &rest, error) : STATUS_OK;
}

static Status take_left(void *join, size_t worker, const Batch *batch, Error *error) {
    return deal(join, LEFT, worker, batch, error);
}

static void release(void *resource) {
    Join *join = resource;
    arena_clear(&join->left_arena);
    arena_clear(&join->bucket_arena);
    arena_clear(&join->spill_home);
    g_mutex_clear(&join->lock);
}

/* The left input is opened last, so that no fragment waits on a historical while the right one runs. */
static Status join_open(Operator *self, Error *error) {
    Join *join = (Join *)self;
    Arena *home = &self->workers[0].home;
    join->spill_home.budget = join->bucket_arena.budget = join->left_arena.budget = home->budget;
    join->held = batch_builder_new(home, self->plan->inputs[RIGHT]->schema, home->budget);
    g_mutex_init(&join->lock);
    arena_defer(home, release, join);
    TRY(operator_drain(self->inputs[RIGHT], (Consumer){take_right, NULL, join}, error));
    if (join->buckets[RIGHT]) {
        TRY(operator_drain(self->inputs[LEFT], (Consumer){take_left, NULL, join}, error));
        buckets_close(join->buckets[LEFT]);
        buckets_close(join->buckets[RIGHT]);
        self->workers[0].counters.spilled_bytes =
            buckets_spilled_bytes(join->buckets[LEFT]) + buckets_spilled_bytes(join->buckets[RIGHT]);
        return STATUS_OK;
    }
    TRY(join_table_new(home, self->plan, join->terms, join->held, true, self->execution, &join->table,
                       error));
    TRY(operator_open(self->inputs[LEFT], error));
    self->worker_count = self->inputs[LEFT]->worker_count;
    return STATUS_OK;
}

static Status next_left(Join *join, size_t worker, Batch *out, Error *error) {
    if (!join->buckets[LEFT])
        return operator_next(join->base.inputs[LEFT], worker, out, error);
    if (join->unjoined.row_count == 0) {
        arena_reset(&join->left_arena);
        TRY(buckets_next(join->buckets[LEFT], join->next_bucket - 1, &join->left_arena, &join->unjoined,
                         error));
    }
    *out = join->unjoined.row_count ? batch_split_off(&join->unjoined, PIECE_BYTES, &join->left_arena)
                                    : (Batch){0};
    return STATUS_OK;
}

/* A left row may have a million matches, so each is given up as soon as it cannot place. */
static Status drop_late_rows(Join *join, size_t worker, Hand *hand, Arena *arena, Error *error) {
    uint64_t version = join->cutoff ? join->cutoff->last_rows[worker].version : 0;
    if (version == hand->cutoff_version || !join_table_repeats_rows(join->table))
        return STATUS_OK;
    hand->cutoff_version = version;
    uint8_t *late = arena_zeroed(arena, uint8_t, hand->left.row_count);
    TRY(cutoff_flag_late_rows(join->cutoff, worker, join->cutoff_keys, &hand->left, arena, late, error));
    joiner_drop_rows(hand->joiner, late);
    return STATUS_OK;
}

/* The worker that is last to see the end of the left rows knows which right rows found no match. */
static Status next_of_table(Join *join, size_t worker, Arena *home, Batch *out, Error *error) {
    Arena *arena = &join->base.workers[worker].scratch;
    Hand *hand = hand_of(join, worker);
    if (!hand->joiner) {
        *hand = (Hand){.joiner = joiner_new(home, join->table)};
        join->joining_count++;
    }
    while (!hand->has_ended && out->row_count == 0) {
        arena_reset(arena);
        if (!joiner_is_done(hand->joiner)) {
            TRY(execution_check(join->base.execution, error));
            TRY(drop_late_rows(join, worker, hand, arena, error));
            TRY(joiner_next(hand->joiner, arena, out, error));
            continue;
        }
        TRY(next_left(join, worker, &hand->left, error));
        hand->cutoff_version = 0;
        hand->has_ended = hand->left.row_count == 0;
        if (hand->has_ended)
            hand->was_last = --join->joining_count == 0;
        else
            TRY(joiner_start(hand->joiner, &hand->left, error));
    }
    if (hand->was_last)
        *out = join_table_leftovers(join->table, arena);
    return STATUS_OK;
}

static Status turn_to_next_bucket(Join *join, Error *error) {
    Operator *self = &join->base;
    arena_reset(&join->bucket_arena);
    batch_builder_clear(join->held);
    hand_of(join, 0)->joiner = NULL;
    TRY(buckets_move(join->buckets[RIGHT], join->next_bucket++, join->held, JOIN_ROWS, error));
    return join_table_new(&join->bucket_arena, self->plan, join->terms, join->held, false, self->execution,
                          &join->table, error);
}

static Status join_next(Operator *self, size_t worker, Batch *out, Error *error) {
    Join *join = (Join *)self;
    if (!join->buckets[RIGHT])
        return next_of_table(join, worker, &self->workers[worker].home, out, error);
    for (;;) {
        if (join->table)
            TRY(next_of_table(join, 0, &join->bucket_arena, out, error));
        if (out->row_count || join->next_bucket == BUCKET_COUNT)
            return STATUS_OK;
        TRY(turn_to_next_bucket(join, error));
    }
}

/* Without some left rows, right ones would pass for unmatched. */
static void join_take_cutoff(Operator *self, CutoffKeys keys, Cutoff *cutoff) {
    Join *join = (Join *)self;
    if (join_keeps_right_rows(self->plan->join.kind))
        return;
    join->cutoff_keys =
        cutoff_keys_below(keys, self->plan->join.outputs, self->plan->inputs[LEFT]->schema.count);
    join->cutoff = join->cutoff_keys.count && cutoff->last_rows ? cutoff : NULL;
    cutoff_pass_on(self->inputs[LEFT], join->cutoff_keys, cutoff);
}

Operator *join_new(Arena *arena, const Plan *plan, Execution *execution) {
    static const OperatorKind kind = {.open = join_open, .next = join_next, .take_cutoff = join_take_cutoff};
    Join *join = operator_new(arena, sizeof *join, &kind, plan, execution);
    Builder builder = {arena};
    ExprList doubts = plan->join.doubts;
    join->terms = arena_array(arena, JoinTerms, 1 + doubts.count);
    for (size_t i = 0; i <= doubts.count; i++)
        join->terms[i] = join_terms(&builder, i ? doubts.items[i - 1] : plan->join.condition,
                                    plan->inputs[LEFT]->schema.count);
    return &join->base;
}
