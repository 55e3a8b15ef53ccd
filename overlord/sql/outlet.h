/* outlet.h: hands the rows of a plan to a load as records, so that they take the same way as those of a file.
 */
#pragma once

#include "common/exec/operator.h"
#include "overlord/format/format.h"
#include "overlord/input/input.h"

/* The columns of a plan whose first is the time. */
typedef struct {
    const char **names;
    const bool *is_boolean; /* may be NULL */
    size_t count;
} Outlet;

/* `place` has the `lines` or the `first_row` of the rows, which are at most BATCH_ROWS. */
MUST_USE Status outlet_send(const Outlet *outlet, const Batch *rows, Records place, RecordSink *sink,
                            Arena *arena, Error *error);

/* The rows of an open operator as one input, which as many threads read as it has workers. `home` is the
 * arena of its tree, and is cleared when the input has been read. */
Input outlet_input(Outlet outlet, Operator *top, Arena *home, Arena *arena);
