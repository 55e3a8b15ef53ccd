#include "common/exec/group/aggregate.h"

#include "common/exec/group/coded.h"
#include "common/exec/group/peaks.h"
#include "common/exec/group/shed.h"
#include "common/exec/group/update.h"
#include "common/exec/parallel.h"
#include "common/exec/projection.h"
#include "common/vector/list.h"

typedef struct {
    Operator base;
    const Layout *layout;
    ExprList inputs; /* the keys, and then what the calls need */
    const CallInputs *calls;
    GroupStore **stores; /* of the workers that got rows */
    size_t store_count;
    Cutoff cutoff;
    const SummaryNeed *summary_needs; /* or NULL */
    bool partitioned;
    atomic_size_t next_partition, sent_partition_count;
} Aggregation;

typedef struct {
    Projection inputs;
    GroupStore *store;
    CodedGroups *coded;
    Shedder *shedder; /* of these two, one at most */
    Peaks *peaks;
    size_t sent_count; /* of the groups in the store's table, which holds the results in the end */
    bool has_partition;
} Grouper;

static Grouper *grouper_of(Aggregation *aggregation, size_t worker) {
    Worker *own = &aggregation->base.workers[worker];
    if (!own->state) {
        Grouper *grouper = own->state = arena_new(&own->home, Grouper);
        grouper->inputs = projection_new(&own->home, aggregation->inputs);
        grouper->store = group_store_new(&own->home, aggregation->layout, aggregation->base.execution);
        grouper->coded = coded_groups_new(&own->home, grouper->store);
        Shedding shedding = aggregation->base.plan->aggregate.shedding;
        if (shedding.top_count && shedding.by_maximum)
            grouper->peaks = peaks_new(&own->home, shedding.top_count, aggregation->layout->key_count,
                                       &aggregation->cutoff);
        else if (shedding.top_count)
            grouper->shedder = shedder_new(&own->home, shedding, aggregation->calls, grouper->store);
    }
    return own->state;
}

static Status explode_keys(Batch *inputs, size_t key_count, Arena *arena, Error *error) {
    int *families = arena_array(arena, int, inputs->column_count);
    bool has_lists = false;
    for (size_t c = 0; c < inputs->column_count; c++) {
        families[c] = c < key_count && inputs->columns[c].shape == SHAPE_LIST ? (int)c : NOT_EXPLODED;
        has_lists |= families[c] != NOT_EXPLODED;
    }
    uint32_t *offsets;
    return has_lists ? list_explode(inputs, families, arena, &offsets, error) : STATUS_OK;
}

static Status merge_partial_states(const Layout *layout, States states, const Vector *packed, Arena *arena,
                                   Error *error) {
    const uint64_t **others = arena_array(arena, const uint64_t *, states.count);
    for (size_t i = 0; i < states.count; i++) {
        Text bytes = packed->texts[i];
        uint64_t *words = arena_copy(arena, bytes.data, bytes.size);
        if (bytes.size < layout->states.word_count * sizeof *words ||
            packed_word_count(&layout->states, words) * sizeof *words != bytes.size)
            return error_set(error, STATUS_CORRUPT, "a historical sent a damaged partial result");
        unpack_words(&layout->states, words);
        others[i] = words;
    }
    if (!states.groups)
        states.groups = arena_zeroed(arena, uint32_t, states.count);
    return states_merge(layout, states, others, 0, error);
}

static Status take_rows(void *context, size_t worker, const Batch *batch, Error *error) {
    Aggregation *aggregation = context;
    const Layout *layout = aggregation->layout;
    Grouper *grouper = grouper_of(aggregation, worker);
    Arena *arena = &aggregation->base.workers[worker].scratch;
    arena_reset(arena);
    Batch inputs;
    TRY(projection_run(grouper->inputs, batch, arena, &inputs, error));
    TRY(explode_keys(&inputs, layout->key_count, arena, error));
    if (grouper->shedder)
        TRY(shedder_run(grouper->shedder, coded_groups_count(grouper->coded), &inputs, arena, error));
    if (grouper->peaks)
        TRY(peaks_run(grouper->peaks, aggregation->calls[0].args[0], &inputs, arena, error));
    if (inputs.row_count == 0)
        return STATUS_OK;
    States states;
    TRY(coded_groups_locate(grouper->coded, inputs.columns, inputs.row_count, arena, &states, error));
    if (aggregation->base.plan->aggregate.phase == PHASE_FINAL)
        TRY(merge_partial_states(layout, states, &batch->columns[layout->key_count], arena, error));
    else
        TRY(states_update(layout, aggregation->calls, states, &inputs, arena, error));
    return coded_groups_settle(grouper->coded, error);
}

static Status end_rows(void *context, size_t worker, Error *error) {
    Worker *own = &((Aggregation *)context)->base.workers[worker];
    Grouper *grouper = own->state;
    if (!grouper)
        return STATUS_OK;
    TRY(coded_groups_flush(grouper->coded, error));
    coded_groups_clear(grouper->coded);
    return grouper->shedder ? shedder_finish(grouper->shedder, &own->scratch, error) : STATUS_OK;
}

static Status take_seeds(void *context, size_t worker, const Batch *batch, Error *error) {
    Aggregation *aggregation = context;
    GroupStore *store = grouper_of(aggregation, worker)->store;
    Arena *arena = &aggregation->base.workers[worker].scratch;
    arena_reset(arena);
    Batch keys = *batch;
    TRY(batch_flatten(&keys, arena, error));
    group_store_locate(store, keys.columns, keys.row_count, arena);
    return group_store_settle(store, error);
}

static Status partition_store(void *context, size_t item, size_t worker G_GNUC_UNUSED, Error *error) {
    return group_store_partition(((Aggregation *)context)->stores[item], error);
}

static Status merge_tables(Aggregation *aggregation, Error *error) {
    Arena *arena = &aggregation->base.workers[0].scratch;
    for (size_t i = 1; i < aggregation->store_count; i++) {
        GroupTable *other = &aggregation->stores[i]->table;
        TRY(group_table_absorb(&aggregation->stores[0]->table, group_table_records(other), arena, error));
        group_table_clear(other);
    }
    return STATUS_OK;
}

static void brief_input(Aggregation *aggregation) {
    const AggregatePlan *plan = &aggregation->base.plan->aggregate;
    Operator *input = aggregation->base.inputs[0];
    aggregation->cutoff = (Cutoff){.descending = true, .key = INT64_MIN};
    const Expr *value = plan->shedding.by_maximum ? plan->calls[0].args[0] : NULL;
    if (value && value->kind == EXPR_COLUMN && input->kind->take_cutoff)
        input->kind->take_cutoff(input, (CutoffKeys){{(size_t)value->only_column}, 1}, &aggregation->cutoff);
    if (aggregation->summary_needs && input->kind->take_summary_needs)
        input->kind->take_summary_needs(input, aggregation->summary_needs);
}

static Status aggregation_open(Operator *self, Error *error) {
    enum { MOST_GROUPS_FOR_ONE_THREAD = 1 << 16 };
    Aggregation *aggregation = (Aggregation *)self;
    brief_input(aggregation);
    TRY(operator_drain(self->inputs[0], (Consumer){take_rows, end_rows, aggregation}, error));
    if (self->input_count > 1)
        TRY(operator_drain(self->inputs[1], (Consumer){take_seeds, NULL, aggregation}, error));
    if (aggregation->layout->key_count == 0)
        TRY(take_seeds(aggregation, 0, &(Batch){.row_count = 1}, error));

    grouper_of(aggregation, 0);
    size_t group_count = 0;
    for (size_t worker = 0; worker < self->execution->thread_count; worker++) {
        const Grouper *grouper = self->workers[worker].state;
        if (!grouper)
            continue;
        aggregation->stores[aggregation->store_count++] = grouper->store;
        aggregation->partitioned |= grouper->store->partitions != NULL;
        group_count += grouper->store->table.count;
    }
    aggregation->partitioned |= aggregation->store_count > 1 && group_count > MOST_GROUPS_FOR_ONE_THREAD;
    if (!aggregation->partitioned)
        return merge_tables(aggregation, error);
    self->worker_count = self->execution->thread_count;
    TRY(parallel_for(self->worker_count, aggregation->store_count, partition_store, aggregation, error));
    for (size_t i = 0; i < aggregation->store_count; i++)
        self->workers[0].counters.spilled_bytes += aggregation->stores[i]->spill.size_bytes;
    return STATUS_OK;
}

static Vector pack_states(const Layout *layout, const uint64_t *const *records, size_t count, Arena *arena) {
    Vector packed = vector_new(arena, TYPE_BYTES, count);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *states = records[i] + layout->key_words;
        size_t word_count = packed_word_count(&layout->states, states);
        if (layout->states.reference_count) {
            uint64_t *words = arena_array(arena, uint64_t, word_count);
            pack_words(&layout->states, states, words);
            states = words;
        }
        packed.texts[i] = (Text){(const char *)states, word_count * sizeof *states};
    }
    return packed;
}

static Status finish_states(const GroupTable *table, size_t start, size_t count, Arena *arena,
                            Vector *results, Error *error) {
    const Layout *layout = table->layout;
    uint32_t *groups = arena_array(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        groups[i] = (uint32_t)((start + i) * layout->record.word_count + layout->key_words);
    for (size_t i = 0; i < layout->call_count; i++) {
        States states = {group_table_words(table) + layout->state_offsets[i], groups, count,
                         &layout->calls[i], arena};
        results[i] = vector_new_nullable(arena, states.call->type, count);
        TRY(states.call->function->finish(&states, &results[i], error));
        if (!memchr(results[i].nulls, 1, count))
            results[i].nulls = NULL;
    }
    return STATUS_OK;
}

static Status aggregation_next(Operator *self, size_t worker, Batch *out, Error *error) {
    Aggregation *aggregation = (Aggregation *)self;
    const Layout *layout = aggregation->layout;
    Arena *arena = &self->workers[worker].scratch;
    Grouper *grouper = grouper_of(aggregation, worker);
    GroupTable *table = &grouper->store->table;
    while (grouper->sent_count == table->count) {
        group_table_reset(table);
        grouper->sent_count = 0;
        if (grouper->has_partition && ++aggregation->sent_partition_count == PARTITION_COUNT)
            for (size_t i = 0; i < aggregation->store_count; i++)
                group_store_drop_partitions(aggregation->stores[i]);
        size_t partition = aggregation->partitioned ? aggregation->next_partition++ : PARTITION_COUNT;
        grouper->has_partition = partition < PARTITION_COUNT;
        if (!grouper->has_partition) {
            group_table_clear(table);
            return STATUS_OK;
        }
        for (size_t i = 0; i < aggregation->store_count; i++)
            TRY(group_store_merge_partition(aggregation->stores[i], partition, table, arena, error));
    }
    size_t start = grouper->sent_count, count = MIN(BATCH_ROWS, table->count - start);
    grouper->sent_count += count;
    const uint64_t **records = records_list(records_part(group_table_records(table), start, count), arena);
    *out = (Batch){count, self->plan->schema.count, arena_array(arena, Vector, self->plan->schema.count)};
    for (size_t k = 0; k < layout->key_count; k++)
        out->columns[k] = key_of_records(layout, k, records, count, arena);
    if (self->plan->aggregate.phase == PHASE_PARTIAL)
        out->columns[layout->key_count] = pack_states(layout, records, count, arena);
    else
        TRY(finish_states(table, start, count, arena, out->columns + layout->key_count, error));
    return execution_check(self->execution, error);
}

Operator *aggregate_new(Arena *arena, const Plan *plan, Execution *execution) {
    static const OperatorKind kind = {.open = aggregation_open, .next = aggregation_next};
    const AggregatePlan *aggregate = &plan->aggregate;
    Aggregation *aggregation = operator_new(arena, sizeof *aggregation, &kind, plan, execution);
    Builder builder = {arena};
    ValueType *key_types = arena_array(arena, ValueType, aggregate->keys.count);
    for (size_t k = 0; k < aggregate->keys.count; k++) {
        expr_list_add(&builder, &aggregation->inputs, aggregate->keys.items[k]);
        key_types[k] = aggregate->keys.items[k]->type;
    }
    if (aggregate->phase != PHASE_FINAL)
        aggregation->calls =
            call_inputs_new(&builder, aggregate->calls, aggregate->call_count, &aggregation->inputs);
    aggregation->layout =
        layout_new(arena, key_types, aggregate->keys.count, aggregate->calls, aggregate->call_count);
    aggregation->summary_needs = summary_needs(plan, arena);
    aggregation->stores = arena_array(arena, GroupStore *, execution->thread_count);
    return &aggregation->base;
}
