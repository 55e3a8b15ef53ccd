/* row_hash.h: spreads rows over buckets so that equal ones share theirs. Nothing stored depends on how. */
#pragma once

#include "common/vector/vector.h"

/* By the values of the given columns, whatever their shape, and for numbers whatever their type. */
MUST_USE Status rows_hash(const Batch *batch, const size_t *columns, size_t column_count, size_t bucket_count,
                          Arena *arena, int64_t *buckets, Error *error);
