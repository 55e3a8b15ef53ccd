/* cutoff.h: what a sort that keeps few rows tells the operators below it, so that they neither read nor
 * make rows that cannot place. */
#pragma once

#include "common/plan/plan.h"

/* The keys of the last row within the limit, among those that one worker has pulled. Only it uses this. */
typedef struct {
    const Value *keys; /* NULL until it has reached the limit */
    uint64_t version;  /* grows whenever they are set */
} LastRow;

typedef struct {
    bool descending;
    /* If not 0: the sort has no other key than perhaps the position, and keeps no more rows than this. */
    uint64_t row_count;
    /* No row with a first key beyond this one is wanted. It starts at the far end, and only tightens. */
    _Atomic int64_t key;
    const SortKey *order;     /* NULL, or the sort's keys */
    const LastRow *last_rows; /* with those: one for each worker */
} Cutoff;

enum { MOST_CUTOFF_KEYS = 16 };

/* Which of an operator's columns are the sort's first keys. */
typedef struct {
    size_t columns[MOST_CUTOFF_KEYS];
    size_t count;
} CutoffKeys;

/* The same among the columns of an input, from which `outputs` are computed, for as long as they are plain
 * ones before `column_count`. */
CutoffKeys cutoff_keys_below(CutoffKeys keys, ExprList outputs, size_t column_count);

/* Sets a flag in `late` for each of `rows` whose keys come after those of the worker's last row. */
MUST_USE Status cutoff_flag_late_rows(const Cutoff *cutoff, size_t worker, CutoffKeys keys, const Batch *rows,
                                      Arena *arena, uint8_t *late, Error *error);
