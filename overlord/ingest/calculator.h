/* calculator.h: runs a spec's formulas over records, for one thread.
 *
 * The engine's expressions are typed and Druid's are not: 7 / 2 is 3 in one row and 7.0 / 2 is 3.5 in the
 * next. So rows are grouped by the types of their inputs, nearly always into one group, and each group runs
 * the expression that was compiled for it. A row's result never depends on its neighbours. */
#pragma once

#include "overlord/ingest/sieve.h"
#include "overlord/parsing/formula.h"

typedef struct Calculator Calculator;

/* Lives in `home`. It may remember the dictionaries of its inputs for as long. */
Calculator *calculator_new(Arena *home, bool default_for_null);

/* `fields` has the RecordColumns by name. Rows that the sieve has dropped give null. A filter gives 1, 0 or
 * null. */
MUST_USE Status calculator_run(Calculator *calculator, const Formula *formula, GHashTable *fields,
                               Sieve *sieve, Arena *arena, const Cell **out, Error *error);

static inline bool cell_is_true(const Cell *cell) { return cell->kind == CELL_LONG && cell->as_long; }
