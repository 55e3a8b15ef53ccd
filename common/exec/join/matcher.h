/* matcher.h: finds, for the rows of a join's left side, the rows of its right side that meet a condition.
 *
 * The right rows are grouped by the condition's keys, so a left row has one group of candidates: without
 * keys, all the rows. Inequalities narrow it, and what the keys do not settle is computed for a batch of
 * pairs at a time. */
#pragma once

#include "common/plan/join/join.h"

/* The most that a matcher takes for each right row, beside its computed keys. */
enum { MATCHER_ROW_BYTES = 56 };

/* Once made, any thread may read it. */
typedef struct Matcher Matcher;

/* `right` is flattened. It and `terms` are kept, not copied. */
MUST_USE Status matcher_new(Arena *home, const JoinTerms *terms, const Batch *right, const Matcher **out,
                            Error *error);

/* Whether no left row can have two matches. */
bool matcher_is_unique(const Matcher *matcher);

/* One thread's place among the matches of one batch. */
typedef struct Probe Probe;

Probe *probe_new(Arena *home, const Matcher *matcher);

/* The probe uses `left` and `arena` until it is started again. */
MUST_USE Status probe_start(Probe *probe, const Batch *left, Arena *arena, Error *error);
bool probe_is_done(const Probe *probe);

/* Tries no more candidates for the left rows that have a flag, unless each key has just one. */
void probe_drop_rows(Probe *probe, const uint8_t *flags);

/* In the order of their left rows. */
typedef struct {
    uint32_t *left, *right;
    size_t count;
} Pairs;

/* Tries some more candidates, of which none need match. Left rows with a flag in `skipped`, which may be
 * NULL, are passed over, and then it is enough to find one match for each other row. */
MUST_USE Status probe_next(Probe *probe, const uint8_t *skipped, Arena *arena, Pairs *out, Error *error);
