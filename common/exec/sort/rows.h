/* rows.h: the rows that a sort holds: the input's columns, and after them any keys that are computed. */
#pragma once

#include "common/plan/plan.h"
#include "common/vector/builder.h"

typedef struct {
    const SortPlan *plan;
    Schema schema;
    size_t *key_columns;
    size_t thread_count;
} SortLayout;

/* Compares two rows of flattened batches by the first `key_count` keys. */
int sort_layout_compare(const SortLayout *layout, size_t key_count, const Batch *a, size_t a_row,
                        const Batch *b, size_t b_row);

typedef struct {
    const SortLayout *layout;
    Budget budget; /* counts just these rows */
    VectorBuilder *columns;
    Vector *views;
    size_t count;
    Buffer order;
} HeldRows;

/* It lives in `home`. */
HeldRows *held_rows_new(Arena *home, const SortLayout *layout);
void held_rows_clear(HeldRows *rows);

/* Copies a flattened batch. */
void held_rows_append(HeldRows *rows, const Batch *batch);

/* These are valid until the rows change. */
Batch held_rows_view(HeldRows *rows);
uint32_t *held_rows_sort(HeldRows *rows);

/* Applies a sort's limit to sorted rows that come in pieces. */
typedef struct {
    HeldRows *previous;   /* the last row of the piece before */
    uint64_t taken_count; /* in that row's partition */
} Trimmer;

/* Drops from `order` the rows that are past the limit, and returns how many are left. */
size_t trimmer_trim(Trimmer *trimmer, const Batch *rows, uint32_t *order, size_t count, Arena *arena);
