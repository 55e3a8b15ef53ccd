#include "common/exec/unnest.h"

#include "common/exec/projection.h"
#include "common/exec/streaming.h"
#include "common/vector/list.h"

/* Long arrays are listed a few rows at a time, to about this many elements. */
enum { PART_ELEMENTS = 1 << 16 };

/* One input batch may make many. */
typedef struct {
    Projection projection;
    bool fills_empty_rows;
    Arena arena;
    Batch input, rows; /* the part of the input that is being unnested, projected */
    size_t taken_count, part_rows;
    uint32_t row, next,
        end; /* the next element, which is in that row or a later one, and the last one's end */
} Cursor;

static Status take_batch(Operator *self, size_t worker, Cursor *cursor, Error *error) {
    arena_reset(&cursor->arena);
    Batch *rows = &cursor->rows;
    if (cursor->taken_count == cursor->input.row_count) {
        TRY(operator_next(self->inputs[0], worker, &cursor->input, error));
        cursor->taken_count = 0;
    }
    *rows =
        batch_slice(&cursor->input, cursor->taken_count,
                    MIN(cursor->part_rows, cursor->input.row_count - cursor->taken_count), &cursor->arena);
    cursor->taken_count += rows->row_count;
    if (rows->row_count == 0)
        return STATUS_OK;
    TRY(projection_run(cursor->projection, rows, &cursor->arena, rows, error));
    Vector *lists = &rows->columns[0];
    if (lists->shape != SHAPE_LIST)
        *lists = list_new(&cursor->arena, rows_ascending(&cursor->arena, 0, rows->row_count + 1), *lists);
    if (cursor->fills_empty_rows)
        TRY(list_fill_empty_rows(lists, rows->row_count, &cursor->arena, error));
    cursor->row = 0;
    cursor->next = lists->offsets[0];
    cursor->end = lists->offsets[rows->row_count];
    size_t fitting = rows->row_count * PART_ELEMENTS / (cursor->end - cursor->next + 1);
    cursor->part_rows = CLAMP(fitting, 1, MIN(4 * cursor->part_rows, BATCH_ROWS));
    return STATUS_OK;
}

/* The row of each of the next `count` elements. It marks where rows start and sums that up, as a loop over
 * each short list would be mispredicted. */
static const uint32_t *find_parents(Cursor *cursor, size_t count, Arena *arena) {
    const uint32_t *offsets = cursor->rows.columns[0].offsets;
    uint32_t *parents = arena_zeroed(arena, uint32_t, count), row = cursor->row;
    for (size_t later = row + 1; offsets[later] < cursor->next + count; later++)
        parents[offsets[later] - cursor->next]++;
    for (size_t i = 0; i < count; i++)
        parents[i] = row += parents[i];
    cursor->row = row;
    return parents;
}

/* A kernel would get strings, so list_or_null is done here, where they stay ids. */
static Cursor *cursor_new(ExprList projections, Arena *home) {
    bool fills = expr_is_call(projections.items[0], "list_or_null");
    projections.items = arena_copy(home, projections.items, projections.count * sizeof *projections.items);
    projections.items[0] = fills ? projections.items[0]->args[0] : projections.items[0];
    Cursor *cursor = arena_new(home, Cursor);
    *cursor = (Cursor){projection_new(home, projections), fills, {home->budget}, .part_rows = 1};
    arena_defer(home, (GDestroyNotify)arena_clear, &cursor->arena);
    return cursor;
}

static Status unnest_next(Operator *self, size_t worker, Batch *out, Error *error) {
    Worker *own = &self->workers[worker];
    if (!own->state)
        own->state = cursor_new(self->plan->projections, &own->home);
    Cursor *cursor = own->state;
    TRY(execution_check(self->execution, error));
    while (cursor->next == cursor->end) {
        TRY(take_batch(self, worker, cursor, error));
        if (cursor->rows.row_count == 0)
            return STATUS_OK;
    }
    size_t count = MIN(BATCH_ROWS, cursor->end - cursor->next), width = cursor->rows.column_count;
    *out = (Batch){count, width, arena_array(&own->scratch, Vector, width)};
    out->columns[0] = vector_skip(cursor->rows.columns[0].elements, cursor->next);
    const uint32_t *parents = width > 1 ? find_parents(cursor, count, &own->scratch) : NULL;
    for (size_t c = 1; c < width; c++)
        out->columns[c] = vector_take(&cursor->rows.columns[c], parents, count, &own->scratch);
    cursor->next += (uint32_t)count;
    return STATUS_OK;
}

static void unnest_take_cutoff(Operator *self, CutoffKeys keys, Cutoff *cutoff) {
    for (size_t k = 0; k < keys.count; k++)
        keys.count = keys.columns[k] == 0 ? k : keys.count;
    Operator *input = self->inputs[0];
    cutoff_pass_on(input, cutoff_keys_below(keys, self->plan->projections, input->plan->schema.count),
                   cutoff);
}

Operator *unnest_new(Arena *arena, const Plan *plan, Execution *execution) {
    static const OperatorKind kind = {.next = unnest_next, .take_cutoff = unnest_take_cutoff};
    return operator_new(arena, sizeof(Operator), &kind, plan, execution);
}
