/* files.h: the files of a table function, with the filters and projections of a plan applied while they are
 * read.
 *
 * Most loads are no more than that. They then run like a spec: each split passes from the parser to the
 * shuffle on one thread, a Parquet dictionary stays one, and a rejected row is named by its file and line. */
#pragma once

#include "common/sql/load/load.h"
#include "overlord/job/job.h"
#include "overlord/sql/outlet.h"

typedef struct {
    External *external;
    InputSource source;
    InputFormat format;
    atomic_bool *has_lists; /* for each column of the signature */
} Files;

/* The scan of a table function, if `plan` has nothing but filters and projections above it. Otherwise NULL.
 */
const Plan *files_scan_below(const Plan *plan);

/* Lists the inputs whose records are the rows of such a plan. Rows that they drop go to the load's account.
 * A list in a column that the plan takes for single-valued fails the reading, and sets `has_lists` for it. */
MUST_USE Status files_list(Job *job, const Files *files, const Plan *plan, Outlet outlet, Listing *out,
                           Error *error);
