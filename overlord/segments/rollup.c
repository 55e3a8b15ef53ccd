/* Sorting puts equal keys side by side. A chunk too large for one table is rolled up part by part and
 * scattered by the hash of its keys, so that all that remains of a key meets in one bucket, which is rolled
 * up again. */
#include "overlord/segments/rollup.h"

#include "common/base/text/number.h"
#include "common/expr/aggregate.h"
#include "overlord/segments/row_hash.h"
#include "overlord/segments/table.h"

/* Sets starts[i] where the row order[i] differs in `key` from the one before. */
static void mark_changes(const Vector *key, const uint32_t *order, size_t count, uint8_t *starts) {
    for (size_t i = 1; i < count; i++) {
        uint32_t a = order[i - 1], b = order[i];
        if (starts[i])
            continue;
        if (key->shape == SHAPE_CODED)
            starts[i] = key->ids[a] != key->ids[b];
        else if (key->nulls && (key->nulls[a] || key->nulls[b]))
            starts[i] = key->nulls[a] != key->nulls[b];
        else if (type_is_text(key->type))
            starts[i] = !text_equal(key->texts[a], key->texts[b]);
        else if (type_is_real(key->type))
            starts[i] = double_to_key(key->doubles[a] + 0.0) != double_to_key(key->doubles[b] + 0.0);
        else
            starts[i] = key->longs[a] != key->longs[b];
    }
}

/* Consecutive groups of a table's sorted rows. */
typedef struct {
    const Table *table;
    const uint32_t *rows;
    const uint8_t *starts;
    size_t row_count, group_count;
} Groups;

static Status update_states(const Groups *groups, size_t column, States *states, size_t state_words,
                            Error *error) {
    const AggregateCall *call = states->call;
    const Vector *values = &groups->table->vectors[column];
    g_auto(Arena) arena = {.budget = states->arena->budget};
    g_autofree uint32_t *offsets = g_new(uint32_t, BATCH_ROWS);
    uint32_t rows[BATCH_ROWS], group = 0;
    states->groups = offsets;
    for (size_t i = 0; i < groups->row_count;) {
        for (states->count = 0; i < groups->row_count && states->count < BATCH_ROWS; i++) {
            group += i > 0 && groups->starts[i];
            rows[states->count] = groups->rows[i];
            offsets[states->count] = group * (uint32_t)state_words;
            states->count += call->function->sees_nulls || !values->nulls || !values->nulls[groups->rows[i]];
        }
        arena_reset(&arena);
        Vector args[2];
        for (size_t a = 0; a < call->arg_count; a++) {
            args[a] = vector_take(values + a, rows, states->count, &arena);
            TRY(vector_flatten(&args[a], states->count, &arena, error));
        }
        TRY(call->function->update(states, args, error));
    }
    states->groups = NULL;
    return STATUS_OK;
}

static Status combine_metric(const Roster *roster, const Groups *groups, size_t column, Arena *arena,
                             Vector *out, Error *error) {
    const ColumnSpec *spec = &roster->columns[column].spec;
    bool by_time = column + 1 < roster->count && roster->columns[column + 1].spec.kind == COLUMN_PICK_TIME;
    Builder builder = {arena};
    const Expr *args[] = {expr_column(&builder, 0, spec->type, false),
                          expr_column(&builder, 1, TYPE_LONG, false)};
    AggregateCall call = aggregate_call_as_is(&builder, spec->aggregate, args, 1 + by_time, spec->name);
    TRY(builder_check(&builder, error));

    size_t count = groups->group_count, state_words = (call.function->state_bytes + 7) / 8;
    States states = {arena_zeroed(arena, uint64_t, count * state_words), .call = &call, .arena = arena};
    TRY(update_states(groups, column, &states, state_words, error));
    uint32_t *offsets = arena_array(arena, uint32_t, count);
    for (size_t group = 0; group < count; group++)
        offsets[group] = (uint32_t)(group * state_words);
    states.groups = offsets;
    states.count = count;
    *out = vector_new(arena, spec->type, count);
    out->nulls = arena_zeroed(arena, uint8_t, count);
    TRY(call.function->finish(&states, out, error));
    for (size_t group = 0; spec->type == TYPE_FLOAT && group < count; group++)
        out->doubles[group] = (float)out->doubles[group];
    return STATUS_OK;
}

/* Where rolled-up rows go: all under `key`, or if there is a `bucket_count`, under their buckets. */
typedef struct {
    Shuffle *shuffle;
    int64_t key;
    size_t bucket_count;
} Target;

static Status emit_groups(const Roster *roster, const Groups *groups, const uint32_t *firsts, Target target,
                          ShuffleWriter *writer, Arena *arena, Error *error) {
    Batch batch = {groups->group_count, roster->count, arena_array(arena, Vector, roster->count)};
    for (size_t c = 0; c < batch.column_count; c++) {
        if (roster->columns[c].spec.aggregate)
            TRY(combine_metric(roster, groups, c, arena, &batch.columns[c], error));
        else
            batch.columns[c] = vector_take(&groups->table->vectors[c], firsts, batch.row_count, arena);
    }
    int64_t *keys = arena_array(arena, int64_t, batch.row_count);
    for (size_t row = 0; row < batch.row_count; row++)
        keys[row] = target.key;
    if (target.bucket_count)
        TRY(rows_hash(&batch, roster->sort_keys, roster->sort_key_count, target.bucket_count, arena, keys,
                      error));
    return shuffle_writer_add(writer, &batch, keys, error);
}

static Status roll_up_table(Load *load, Pieces pieces, size_t number, Target target, Error *error) {
    g_auto(Table) table = {0};
    TRY(table_load(load, pieces, &table, error));
    uint8_t *starts = arena_zeroed(&table.arena, uint8_t, table.row_count);
    starts[0] = 1;
    for (size_t k = 0; k < load->roster.sort_key_count; k++)
        mark_changes(&table.keys[k], table.order, table.row_count, starts);

    g_autoptr(ShuffleWriter) writer = shuffle_writer_new(target.shuffle, number, 0);
    g_auto(Arena) arena = {.budget = &load->budget};
    for (size_t end = 0; end < table.row_count;) {
        Groups groups = {&table, table.order + end, starts + end};
        uint32_t firsts[BATCH_ROWS];
        for (; end < table.row_count && (!starts[end] || groups.group_count < BATCH_ROWS); end++) {
            if (starts[end])
                firsts[groups.group_count++] = table.order[end];
            groups.row_count++;
        }
        arena_reset(&arena);
        TRY(emit_groups(&load->roster, &groups, firsts, target, writer, &arena, error));
        load->account.rolled_up += (int64_t)(groups.row_count - groups.group_count);
    }
    return shuffle_writer_flush(writer, error);
}

Status roll_up(Load *load, int64_t chunk, Pieces pieces, Shuffle *out, Error *error) {
    g_auto(Arena) arena = {.budget = &load->budget};
    Pieces *parts;
    size_t part_count = pieces_cut(pieces, UINT32_MAX, table_max_bytes(load), &arena, &parts);
    if (part_count == 1)
        return roll_up_table(load, pieces, 0, (Target){out, chunk}, error);

    g_autoptr(Shuffle) buckets = shuffle_new(&load->space);
    for (size_t i = 0; i < part_count; i++)
        TRY(roll_up_table(load, parts[i], i, (Target){buckets, .bucket_count = 2 * part_count}, error));
    const ShuffleGroup *groups;
    size_t group_count = shuffle_groups(buckets, &arena, &groups);
    for (size_t i = 0; i < group_count; i++) {
        g_auto(Arena) listed = {.budget = &load->budget};
        TRY(shuffle_pieces(buckets, groups[i].key, &listed, &pieces, error));
        TRY(roll_up_table(load, pieces, i, (Target){out, chunk}, error));
    }
    return STATUS_OK;
}
