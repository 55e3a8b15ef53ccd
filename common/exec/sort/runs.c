#include "common/exec/sort/runs.h"

#include "common/vector/frame.h"

/* Merging holds one batch of every run, so they are kept small. */
enum { BATCH_BYTES = 32 << 10 };

Status run_write(SpillFile *file, const Batch *rows, const uint32_t *order, size_t count, Budget *budget,
                 Run *out, Error *error) {
    *out = (Run){file, {file->size_bytes}, {.budget = budget}};
    g_auto(Arena) arena = {.budget = budget};
    g_auto(Buffer) packed = {.budget = budget};
    for (size_t start = 0, step = 1; start < count;) {
        arena_reset(&arena);
        Batch batch = batch_take(rows, order + start, MIN(step, count - start), &arena);
        packed.size = 0;
        buffer_extend(&packed, sizeof(uint64_t));
        batch_pack(&packed, &batch);
        store_u64(packed.data, packed.size - sizeof(uint64_t));
        TRY(spill_write(file, buffer_bytes(&packed), error));
        start += batch.row_count;
        step = CLAMP(batch.row_count * BATCH_BYTES / packed.size, 1, BATCH_ROWS);
    }
    out->unread.size_bytes = file->size_bytes - out->unread.offset;
    return STATUS_OK;
}

static Status read_next(Run *run, size_t size_bytes, void *out, Error *error) {
    TRY(spill_read(run->file, (Extent){run->unread.offset, size_bytes}, out, error));
    run->unread = (Extent){run->unread.offset + size_bytes, run->unread.size_bytes - size_bytes};
    return STATUS_OK;
}

static Status load_batch(Run *run, Schema schema, Error *error) {
    arena_reset(&run->loaded);
    uint64_t size_bytes;
    TRY(read_next(run, sizeof size_bytes, &size_bytes, error));
    uint8_t *packed = arena_alloc(&run->loaded, size_bytes);
    TRY(read_next(run, size_bytes, packed, error));
    g_auto(Unpacker) unpacker = {0};
    run->batch = batch_unpack(unpacker_open(&unpacker, (Bytes){packed, size_bytes}), schema, &run->loaded);
    return unpacker_check(&unpacker, "spill file", error);
}

static size_t count_up_to(const SortLayout *layout, const Batch *rows, const Batch *bound) {
    size_t low = 0;
    for (size_t high = rows->row_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (sort_layout_compare(layout, layout->plan->key_count, rows, middle, bound, bound->row_count - 1) <=
            0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void move_rows(Run *run, size_t count, HeldRows *piece) {
    Batch first = {count, run->batch.column_count, run->batch.columns};
    held_rows_append(piece, &first);
    for (size_t c = 0; c < run->batch.column_count; c++)
        run->batch.columns[c] = vector_skip(&run->batch.columns[c], count);
    run->batch.row_count -= count;
}

/* No unread row lies below the lowest of the loaded batches' last rows, so all up to that one are safe. */
Status runs_take_lowest(Run *runs, size_t run_count, HeldRows *piece, Error *error) {
    const SortLayout *layout = piece->layout;
    Run *lowest = NULL;
    for (Run *run = runs; run < runs + run_count; run++) {
        if (run->batch.row_count == 0 && run->unread.size_bytes)
            TRY(load_batch(run, layout->schema, error));
        if (run->batch.row_count &&
            (!lowest ||
             sort_layout_compare(layout, layout->plan->key_count, &run->batch, run->batch.row_count - 1,
                                 &lowest->batch, lowest->batch.row_count - 1) < 0))
            lowest = run;
    }
    if (!lowest)
        return STATUS_OK;
    for (Run *run = runs; run < runs + run_count; run++)
        if (run != lowest && run->batch.row_count)
            move_rows(run, count_up_to(layout, &run->batch, &lowest->batch), piece);
    move_rows(lowest, lowest->batch.row_count, piece);
    return STATUS_OK;
}
