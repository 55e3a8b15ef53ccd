/* derived.h: the result of an expression on coded columns, as ids into a dictionary that computes its
 * entries. So the expression runs once for each value, or combination of values, and not for each row. */
#pragma once

#include "common/vector/memo.h"

enum { MOST_DERIVED_COLUMNS = 4 };

/* In the order of their first use. A count above MOST_DERIVED_COLUMNS says only that there are more. */
typedef struct {
    size_t count;
    size_t columns[MOST_DERIVED_COLUMNS];
} ColumnSet;

void column_set_add(ColumnSet *set, const ColumnSet *more);

/* Of one expression, in one thread. Fill in the first five. */
typedef struct {
    Arena *home;
    ValueType type;
    /* Computes a flat vector from a batch that has only the columns in `reads`. */
    Status (*run)(void *context, const Batch *batch, Arena *arena, Vector *out, Error *error);
    void *context;
    ColumnSet reads;

    const Dictionary *sources[MOST_DERIVED_COLUMNS], *derived; /* the latest */
    Memos memos;
} Derivation;

/* Whether all that it reads is coded, and has few enough combinations. */
bool derivation_is_possible(const Derivation *derivation, const Batch *batch);
Vector derive(Derivation *derivation, const Batch *batch, Arena *arena);

/* If it reads one column: for any coded vector in its place. */
Vector derive_from_one(Derivation *derivation, const Vector *coded);

/* Instead, for the first of two stored columns that is not null: ids into both dictionaries, end to end. */
Vector derive_first_present(Derivation *derivation, const Batch *batch, Arena *arena);

/* Its columns must not be read until they are set, and cost nothing when rows are taken. */
Batch batch_unread(Arena *arena, size_t row_count, size_t column_count);
