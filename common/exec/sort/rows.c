#include "common/exec/sort/rows.h"

#include "common/exec/sort/pooled.h"

int sort_layout_compare(const SortLayout *layout, size_t key_count, const Batch *a, size_t a_row,
                        const Batch *b, size_t b_row) {
    for (size_t k = 0; k < key_count; k++) {
        size_t column = layout->key_columns[k];
        int order =
            value_compare(vector_value(&a->columns[column], a_row), vector_value(&b->columns[column], b_row));
        if (order)
            return layout->plan->keys[k].descending ? -order : order;
    }
    return 0;
}

void held_rows_clear(HeldRows *rows) {
    for (size_t c = 0; c < rows->layout->schema.count; c++)
        vector_builder_clear(&rows->columns[c]);
    buffer_clear(&rows->order);
    rows->count = 0;
}

HeldRows *held_rows_new(Arena *home, const SortLayout *layout) {
    size_t column_count = layout->schema.count;
    HeldRows *rows = arena_new(home, HeldRows);
    *rows = (HeldRows){layout,
                       {.parent = home->budget},
                       arena_array(home, VectorBuilder, column_count),
                       arena_array(home, Vector, column_count),
                       .order.budget = &rows->budget};
    for (size_t c = 0; c < column_count; c++)
        rows->columns[c] = vector_builder_new(layout->schema.columns[c].type, &rows->budget);
    arena_defer(home, (GDestroyNotify)held_rows_clear, rows);
    return rows;
}

void held_rows_append(HeldRows *rows, const Batch *batch) {
    for (size_t c = 0; c < batch->column_count && batch->row_count; c++)
        vector_builder_append(&rows->columns[c], &batch->columns[c], batch->row_count);
    rows->count += batch->row_count;
}

Batch held_rows_view(HeldRows *rows) {
    for (size_t c = 0; c < rows->layout->schema.count; c++)
        rows->views[c] = vector_builder_view(&rows->columns[c]);
    return (Batch){rows->count, rows->layout->schema.count, rows->views};
}

uint32_t *held_rows_sort(HeldRows *rows) {
    const SortPlan *plan = rows->layout->plan;
    g_autofree SortColumn *keys = g_new(SortColumn, plan->key_count);
    for (size_t k = 0; k < plan->key_count; k++)
        keys[k] = (SortColumn){vector_builder_view(&rows->columns[rows->layout->key_columns[k]]),
                               plan->keys[k].descending};
    uint32_t *order = buffer_reserve(&rows->order, rows->count * sizeof *order);
    sort_rows_pooled(keys, plan->key_count, rows->count, rows->layout->thread_count, &rows->budget, order,
                     NULL);
    return order;
}

size_t trimmer_trim(Trimmer *trimmer, const Batch *rows, uint32_t *order, size_t count, Arena *arena) {
    const SortLayout *layout = trimmer->previous->layout;
    const SortPlan *plan = layout->plan;
    if (plan->partition_count == 0 || plan->limit == NO_LIMIT || count == 0) {
        count = MIN(count, plan->limit - trimmer->taken_count);
        trimmer->taken_count += count;
        return count;
    }
    Batch before = held_rows_view(trimmer->previous);
    uint32_t last = 0;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if ((i > 0 || before.row_count) &&
            sort_layout_compare(layout, plan->partition_count, i ? rows : &before, last, rows, order[i]) != 0)
            trimmer->taken_count = 0;
        last = order[i];
        if (trimmer->taken_count++ < plan->limit)
            order[kept++] = last;
    }
    Batch last_row = batch_take(rows, &last, 1, arena);
    held_rows_clear(trimmer->previous);
    held_rows_append(trimmer->previous, &last_row);
    return kept;
}
