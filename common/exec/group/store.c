#include "common/exec/group/store.h"

enum {
    LARGEST_TABLE_BYTES = 8 << 20,
    SMALLEST_CHUNK_WORDS = 256,
    LARGEST_CHUNK_WORDS = 8192,
    UNHASHED_ROWS_PER_TRY = 2 << 20,
};

/* Packed records. */
typedef struct Chunk {
    struct Chunk *previous;
    size_t word_count, capacity;
    uint64_t words[];
} Chunk;

typedef struct Partition {
    Chunk *last;
    Extent *spilled;
    size_t spilled_count;
} Partition;

static void group_store_clear(GroupStore *store) {
    group_table_clear(&store->table);
    group_store_drop_partitions(store);
}

void group_store_drop_partitions(GroupStore *store) {
    store->partitions = NULL;
    arena_clear(&store->chunks);
    arena_clear(&store->extents);
    spill_file_clear(&store->spill);
}

GroupStore *group_store_new(Arena *home, const Layout *layout, Execution *execution) {
    GroupStore *store = arena_new(home, GroupStore);
    *store = (GroupStore){execution, group_table_new(layout, home->budget), .chunks.budget = home->budget,
                          .extents.budget = home->budget, .spill.spill_area = execution->spill_area};
    arena_defer(home, (GDestroyNotify)group_store_clear, store);
    return store;
}

States group_store_locate(GroupStore *store, const Vector *keys, size_t count, Arena *arena) {
    const uint64_t **records = records_of_keys(store->table.layout, keys, count, arena);
    uint32_t *groups = arena_array(arena, uint32_t, count);
    store->located_count += count;
    if (store->unhashed_rows == 0)
        group_table_locate(&store->table, records, count, groups);
    for (size_t i = 0; store->unhashed_rows && i < count; i++)
        groups[i] = group_table_append(&store->table, records[i]);
    return group_table_states(&store->table, groups, count);
}

static Chunk *add_chunk(GroupStore *store, Partition *partition, size_t word_count) {
    size_t capacity =
        partition->last ? MIN(2 * partition->last->capacity, LARGEST_CHUNK_WORDS) : SMALLEST_CHUNK_WORDS;
    /* Each partition has one chunk that is not full, which must not add up to much of what there is. */
    capacity =
        MAX(MIN(capacity, MAX(arena_size_bytes(&store->chunks) / PARTITION_COUNT / 32, SMALLEST_CHUNK_WORDS)),
            word_count);
    Chunk *chunk = arena_alloc(&store->chunks, sizeof *chunk + capacity * sizeof *chunk->words);
    *chunk = (Chunk){partition->last, 0, capacity};
    return partition->last = chunk;
}

static void move_to_partitions(GroupStore *store) {
    if (!store->partitions)
        store->partitions = arena_zeroed(&store->extents, Partition, PARTITION_COUNT);
    const Shape shape = store->table.layout->record;
    const uint64_t *record = group_table_words(&store->table);
    for (size_t i = store->table.count; i > 0; i--, record += shape.word_count) {
        Partition *partition = &store->partitions[record_hash(record) >> 24];
        size_t word_count = shape.reference_count ? packed_word_count(&shape, record) : shape.word_count;
        Chunk *chunk = partition->last;
        if (G_UNLIKELY(!chunk || chunk->capacity - chunk->word_count < word_count))
            chunk = add_chunk(store, partition, word_count);
        uint64_t *out = chunk->words + chunk->word_count;
        chunk->word_count += word_count;
        __builtin_prefetch(out + word_count + 8, 1);
        if (shape.reference_count)
            pack_words(&shape, record, out);
        else
            for (size_t w = 0; w < word_count; w++)
                out[w] = record[w];
    }
    group_table_reset(&store->table);
    store->located_count = 0;
}

static Status spill_if_short(GroupStore *store, Error *error) {
    if (!execution_should_spill(store->execution, arena_size_bytes(&store->chunks)))
        return STATUS_OK;
    g_auto(Buffer) joined = {.budget = store->chunks.budget};
    for (Partition *partition = store->partitions; partition < store->partitions + PARTITION_COUNT;
         partition++) {
        joined.size = 0;
        for (const Chunk *chunk = g_steal_pointer(&partition->last); chunk; chunk = chunk->previous)
            buffer_append(&joined, chunk->words, chunk->word_count * sizeof *chunk->words);
        if (joined.size == 0)
            continue;
        arena_append(&store->extents, partition->spilled, partition->spilled_count,
                     (Extent){store->spill.size_bytes, joined.size});
        TRY(spill_write(&store->spill, buffer_bytes(&joined), error));
    }
    arena_clear(&store->chunks);
    return STATUS_OK;
}

Status group_store_settle(GroupStore *store, Error *error) {
    size_t size_bytes = group_table_size_bytes(&store->table), count = store->table.count;
    if (store->unhashed_rows)
        store->unhashed_rows -= MIN(count, store->unhashed_rows);
    else if (size_bytes < LARGEST_TABLE_BYTES && !execution_should_spill(store->execution, size_bytes))
        return STATUS_OK;
    else if (count > store->located_count / 2)
        store->unhashed_rows = UNHASHED_ROWS_PER_TRY;
    move_to_partitions(store);
    if (execution_should_spill(store->execution, size_bytes))
        group_table_clear(&store->table);
    return spill_if_short(store, error);
}

Status group_store_partition(GroupStore *store, Error *error) {
    move_to_partitions(store);
    group_table_clear(&store->table);
    return spill_if_short(store, error);
}

static Status merge_packed(GroupTable *table, uint64_t *words, size_t word_count, Arena *scratch,
                           Error *error) {
    const Shape *shape = &table->layout->record;
    for (uint64_t *next = words, *end = words + word_count; next < end;) {
        arena_reset(scratch);
        const uint64_t **records = arena_array(scratch, const uint64_t *, BATCH_ROWS);
        size_t count = 0;
        for (; count < BATCH_ROWS && next < end;
             next += shape->reference_count ? unpack_words(shape, next) : shape->word_count)
            records[count++] = next;
        TRY(group_table_absorb(table, records, count, scratch, error));
    }
    return STATUS_OK;
}

Status group_store_merge_partition(const GroupStore *store, size_t partition, GroupTable *table,
                                   Arena *scratch, Error *error) {
    const Partition *own = &store->partitions[partition];
    table->borrows_keys = true;
    for (Chunk *chunk = own->last; chunk; chunk = chunk->previous)
        TRY(merge_packed(table, chunk->words, chunk->word_count, scratch, error));
    table->borrows_keys = false;
    g_auto(Buffer) loaded = {.budget = scratch->budget};
    for (size_t i = 0; i < own->spilled_count; i++) {
        const Extent *extent = &own->spilled[i];
        uint64_t *words = buffer_reserve(&loaded, extent->size_bytes);
        TRY(spill_read(&store->spill, *extent, words, error));
        TRY(merge_packed(table, words, extent->size_bytes / sizeof *words, scratch, error));
        TRY(execution_check(store->execution, error));
    }
    return STATUS_OK;
}
