/* convert.h: gives input values the type of their column, and rejects the rows for which that would change
 * what a value means. */
#pragma once

#include "common/base/text/number.h"
#include "overlord/ingest/sieve.h"
#include "overlord/spec/data_schema.h"

/* Whether it is more than a scalar or a list of scalars. */
static inline bool cell_is_nested(const Cell *cell) {
    for (size_t i = 0; cell->kind == CELL_LIST && i < cell->size; i++)
        if (cell->items[i].kind >= CELL_LIST)
            return true;
    return cell->kind == CELL_OBJECT;
}

/* The value of a rejected row is null. A column with no value at all may come out as a constant null. */
MUST_USE Status convert_column(const RecordColumn *input, const ColumnSpec *column, Sieve *sieve,
                               Arena *arena, Vector *out, Error *error);
