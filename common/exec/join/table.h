/* table.h: the rows of a join's right side, held in memory, and how left rows are joined with them. */
#pragma once

#include "common/exec/execution.h"
#include "common/exec/join/matcher.h"
#include "common/vector/batch_builder.h"

/* What the errors for memory call those rows. */
#define JOIN_ROWS "the rows that a join must hold at once"

/* Once made, any thread may use it. */
typedef struct JoinTable JoinTable;

/* `terms` has those of the join's condition, and then of each doubt. The table takes over `rows`. If it
 * `outlives_readers`, its strings leave as ids, so that grouping by them is as fast as in a segment. */
MUST_USE Status join_table_new(Arena *home, const Plan *join, const JoinTerms *terms, BatchBuilder *rows,
                               bool outlives_readers, Execution *execution, JoinTable **out, Error *error);

/* Whether it may yield many rows for one left row. */
bool join_table_repeats_rows(const JoinTable *table);

/* Once every left row has been through: some of the right rows that none matched, if the join keeps them. */
Batch join_table_leftovers(JoinTable *table, Arena *arena);

/* One thread's way through its left rows. */
typedef struct Joiner Joiner;

Joiner *joiner_new(Arena *home, JoinTable *table);

/* The joiner uses `left` until it is done. */
MUST_USE Status joiner_start(Joiner *joiner, const Batch *left, Error *error);
bool joiner_is_done(const Joiner *joiner);

/* If the table repeats rows: yields no more for the left rows that have a flag. */
void joiner_drop_rows(Joiner *joiner, const uint8_t *flags);

/* Does a bounded amount of work, and so may yield no rows before it is done. */
MUST_USE Status joiner_next(Joiner *joiner, Arena *arena, Batch *out, Error *error);
