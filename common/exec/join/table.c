#include "common/exec/join/table.h"

#include "common/vector/key_index.h"
#include "common/vector/list.h"

/* Beyond this, finding the distinct strings costs more than it is likely to save. */
enum { MOST_ROWS_TO_CODE = 1 << 20 };
enum { MOST_ROWS = 1 << 30 };

struct JoinTable {
    const Plan *plan;
    Execution *execution;
    size_t left_count;
    Batch rows;      /* the row after them is all nulls, for left rows without a match */
    Vector *columns; /* the same, in the form in which they leave */
    const Matcher **matchers;
    size_t matcher_count;
    _Atomic uint8_t *matched; /* for each row, if the join keeps those without a match */
    atomic_size_t next_leftover;
};

struct Joiner {
    JoinTable *table;
    Probe **probes;
    Arena arena; /* for what lasts as long as `left` */
    Batch left;
    uint8_t *matched; /* for each of its rows */
    bool is_done;
};

static void append_null_row(BatchBuilder *rows, Schema schema, Arena *arena) {
    Batch row = batch_new(arena, schema, 1);
    for (size_t c = 0; c < schema.count; c++) {
        vector_set(&row.columns[c], 0, value_null(schema.columns[c].type));
        if (rows->rows.columns[c].shape == SHAPE_LIST)
            row.columns[c] = list_of_scalars(&row.columns[c], 1, arena);
    }
    batch_builder_append(rows, &row);
}

static Vector bounded(Vector longs, size_t count) {
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (size_t row = 0; row < count; row++) {
        bool is_null = longs.nulls && longs.nulls[row];
        min = is_null ? min : MIN(min, longs.longs[row]);
        max = is_null ? max : MAX(max, longs.longs[row]);
    }
    for (size_t row = 0; longs.nulls && row < count; row++)
        longs.longs[row] = longs.nulls[row] ? min : longs.longs[row];
    vector_bound(&longs, min, MAX(min, max));
    return longs;
}

static Vector coded(const Vector *strings, size_t count, Arena *home) {
    g_auto(Arena) scratch = {.budget = home->budget};
    KeyIndex index = key_index_new(&scratch, strings, 1, count);
    Vector entries = vector_take(strings, index.first_rows, index.count, home);
    return (Vector){.type = strings->type,
                    .shape = SHAPE_CODED,
                    .ids = arena_copy(home, index.ids, count * sizeof *index.ids),
                    .dictionary = dictionary_of_vector(home, entries, index.count)};
}

static void prepare_columns(JoinTable *table, const Batch *padded, bool may_code, Arena *home) {
    const JoinPlan *join = &table->plan->join;
    table->columns = arena_copy(home, padded->columns, padded->column_count * sizeof(Vector));
    for (size_t i = 0; join_yields_right(join->kind) && i < join->outputs.count; i++) {
        size_t c = (size_t)join->outputs.items[i]->only_column;
        Vector *column = c < table->left_count ? NULL : &table->columns[c - table->left_count];
        if (!column || column->shape != SHAPE_FLAT)
            continue;
        if (column->type == TYPE_LONG)
            *column = bounded(*column, padded->row_count);
        else if (column->type == TYPE_STRING && may_code && padded->row_count <= MOST_ROWS_TO_CODE)
            *column = coded(column, padded->row_count, home);
    }
}

Status join_table_new(Arena *home, const Plan *join, const JoinTerms *terms, BatchBuilder *rows,
                      bool outlives_readers, Execution *execution, JoinTable **out, Error *error) {
    size_t count = rows->rows.row_count, matcher_count = 1 + join->join.doubts.count;
    if (count > MOST_ROWS)
        return error_set(error, STATUS_LIMIT, JOIN_ROWS " are more than the limit of %d", MOST_ROWS);
    TRY(execution_require_room(execution, count * MATCHER_ROW_BYTES, JOIN_ROWS, error));
    if (join_pads_left_rows(join->join.kind))
        append_null_row(rows, join->inputs[1]->schema, home);
    JoinTable *table = arena_new(home, JoinTable);
    *table = (JoinTable){join,
                         execution,
                         join->inputs[0]->schema.count,
                         {count, rows->rows.column_count, rows->rows.columns},
                         .matchers = arena_array(home, const Matcher *, matcher_count),
                         matcher_count};
    prepare_columns(table, &rows->rows, outlives_readers, home);
    for (size_t i = 0; i < matcher_count; i++)
        TRY(matcher_new(home, &terms[i], &table->rows, &table->matchers[i], error));
    if (join_keeps_right_rows(join->join.kind))
        table->matched = arena_zeroed(home, _Atomic uint8_t, count);
    *out = table;
    return execution_require_room(execution, 0, JOIN_ROWS, error);
}

/* The join's columns. `left` is NULL for nulls, and pairs.left for all its rows. `added` is what pairs.right
 * picks from or, without that, is complete. */
static Batch assemble(const JoinTable *table, const Batch *left, const Vector *added, Pairs pairs,
                      Arena *arena) {
    ExprList outputs = table->plan->join.outputs;
    Batch out = {pairs.count, outputs.count, arena_array(arena, Vector, outputs.count)};
    for (size_t i = 0; i < outputs.count; i++) {
        size_t c = (size_t)outputs.items[i]->only_column;
        bool is_left = c < table->left_count;
        const uint32_t *rows = is_left ? pairs.left : pairs.right;
        const Vector *column = !is_left ? &added[c - table->left_count] : left ? &left->columns[c] : NULL;
        out.columns[i] = !column ? vector_constant(arena, value_null(outputs.items[i]->type))
                         : rows  ? vector_take(column, rows, pairs.count, arena)
                                 : *column;
    }
    return out;
}

bool join_table_repeats_rows(const JoinTable *table) {
    return table->plan->join.kind < JOIN_SINGLE && !matcher_is_unique(table->matchers[0]);
}

Batch join_table_leftovers(JoinTable *table, Arena *arena) {
    Pairs pairs = {.right = arena_array(arena, uint32_t, BATCH_ROWS)};
    while (table->matched && pairs.count == 0) {
        size_t start = atomic_fetch_add(&table->next_leftover, BATCH_ROWS);
        if (start >= table->rows.row_count)
            break;
        for (size_t row = start; row < MIN(start + BATCH_ROWS, table->rows.row_count); row++) {
            pairs.right[pairs.count] = (uint32_t)row;
            pairs.count += !table->matched[row];
        }
    }
    return pairs.count ? assemble(table, NULL, table->columns, pairs, arena) : (Batch){0};
}

Joiner *joiner_new(Arena *home, JoinTable *table) {
    Joiner *joiner = arena_new(home, Joiner);
    *joiner = (Joiner){
        table, arena_array(home, Probe *, table->matcher_count), {.budget = home->budget}, .is_done = true};
    for (size_t i = 0; i < table->matcher_count; i++)
        joiner->probes[i] = probe_new(home, table->matchers[i]);
    arena_defer(home, (GDestroyNotify)arena_clear, &joiner->arena);
    return joiner;
}

Status joiner_start(Joiner *joiner, const Batch *left, Error *error) {
    arena_reset(&joiner->arena);
    joiner->left = *left;
    joiner->matched = arena_zeroed(&joiner->arena, uint8_t, left->row_count);
    joiner->is_done = false;
    return probe_start(joiner->probes[0], left, &joiner->arena, error);
}

bool joiner_is_done(const Joiner *joiner) { return joiner->is_done; }

void joiner_drop_rows(Joiner *joiner, const uint8_t *flags) {
    for (size_t row = 0; row < joiner->left.row_count; row++)
        joiner->matched[row] |= flags[row];
    probe_drop_rows(joiner->probes[0], flags);
}

/* Threads share these flags, so each is written only once. */
static void note_right_rows(JoinTable *table, Pairs pairs) {
    for (size_t i = 0; table->matched && i < pairs.count; i++)
        if (!atomic_load_explicit(&table->matched[pairs.right[i]], memory_order_relaxed))
            atomic_store_explicit(&table->matched[pairs.right[i]], 1, memory_order_relaxed);
}

static Pairs rows_flagged(const uint8_t *flags, size_t count, uint8_t wanted, Arena *arena) {
    Pairs pairs = {arena_array(arena, uint32_t, count)};
    for (uint32_t row = 0; row < count; row++) {
        pairs.left[pairs.count] = row;
        pairs.count += flags[row] == wanted;
    }
    return pairs;
}

static uint32_t *null_rows(const JoinTable *table, size_t count, Arena *arena) {
    uint32_t *rows = arena_array(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)table->rows.row_count;
    return rows;
}

static Status next_pairs(Joiner *joiner, Arena *arena, Batch *out, Error *error) {
    JoinTable *table = joiner->table;
    bool pads = join_pads_left_rows(table->plan->join.kind);
    Pairs pairs;
    if (probe_is_done(joiner->probes[0])) {
        pairs = rows_flagged(joiner->matched, pads ? joiner->left.row_count : 0, 0, arena);
        pairs.right = null_rows(table, pairs.count, arena);
        joiner->is_done = true;
    } else {
        TRY(probe_next(joiner->probes[0], NULL, arena, &pairs, error));
        note_right_rows(table, pairs);
        for (size_t i = 0; pads && i < pairs.count; i++)
            joiner->matched[pairs.left[i]] = 1;
        joiner->is_done = !pads && probe_is_done(joiner->probes[0]);
    }
    if (pairs.count == joiner->left.row_count && matcher_is_unique(table->matchers[0]))
        pairs.left = NULL;
    if (pairs.count)
        *out = assemble(table, &joiner->left, table->columns, pairs, arena);
    return STATUS_OK;
}

/* For a join that yields each left row once, so that their columns pass through untouched. */
static Status pair_each_row(Joiner *joiner, Arena *arena, Batch *out, Error *error) {
    JoinTable *table = joiner->table;
    Pairs all = {NULL, null_rows(table, joiner->left.row_count, &joiner->arena), joiner->left.row_count};
    for (Pairs pairs; !probe_is_done(joiner->probes[0]); arena_reset(arena)) {
        TRY(probe_next(joiner->probes[0], NULL, arena, &pairs, error));
        note_right_rows(table, pairs);
        for (size_t i = 0; i < pairs.count; i++) {
            if (all.right[pairs.left[i]] != table->rows.row_count)
                return error_set(error, STATUS_INVALID,
                                 "a subquery that stands for one value yields more than one row");
            all.right[pairs.left[i]] = pairs.right[i];
        }
        TRY(execution_check(table->execution, error));
    }
    joiner->is_done = true;
    *out = assemble(table, &joiner->left, table->columns, all, arena);
    return STATUS_OK;
}

typedef enum { MARK_FALSE, MARK_TRUE, MARK_UNKNOWN } Mark;

static Status mark_rows(Joiner *joiner, Arena *arena, Error *error) {
    uint8_t *marks = joiner->matched;
    for (size_t m = 0; m < joiner->table->matcher_count; m++) {
        if (m > 0)
            TRY(probe_start(joiner->probes[m], &joiner->left, &joiner->arena, error));
        for (Pairs pairs; !probe_is_done(joiner->probes[m]); arena_reset(arena)) {
            TRY(probe_next(joiner->probes[m], marks, arena, &pairs, error));
            for (size_t i = 0; i < pairs.count; i++)
                if (marks[pairs.left[i]] == MARK_FALSE)
                    marks[pairs.left[i]] = m ? MARK_UNKNOWN : MARK_TRUE;
            TRY(execution_check(joiner->table->execution, error));
        }
    }
    joiner->is_done = true;
    return STATUS_OK;
}

Status joiner_next(Joiner *joiner, Arena *arena, Batch *out, Error *error) {
    const JoinTable *table = joiner->table;
    JoinKind kind = table->plan->join.kind;
    if (kind == JOIN_SINGLE || (join_pads_left_rows(kind) && matcher_is_unique(table->matchers[0])))
        return pair_each_row(joiner, arena, out, error);
    if (join_yields_right(kind))
        return next_pairs(joiner, arena, out, error);

    TRY(mark_rows(joiner, arena, error));
    size_t count = joiner->left.row_count;
    Vector marks = vector_new_nullable(arena, TYPE_LONG, kind == JOIN_MARK ? count : 0);
    vector_bound(&marks, 0, 1);
    for (size_t row = 0; kind == JOIN_MARK && row < count; row++) {
        marks.longs[row] = joiner->matched[row] == MARK_TRUE;
        marks.nulls[row] = joiner->matched[row] == MARK_UNKNOWN;
    }
    Pairs rows = kind == JOIN_MARK ? (Pairs){.count = count}
                                   : rows_flagged(joiner->matched, count,
                                                  kind == JOIN_SEMI ? MARK_TRUE : MARK_FALSE, arena);
    if (rows.count == count)
        rows.left = NULL;
    if (rows.count)
        *out = assemble(table, &joiner->left, &marks, rows, arena);
    return STATUS_OK;
}
