/* pooled.h: sort_rows on the thread pool.
 *
 * A sample of the keys cuts many rows into ranges that fit in the cache, and threads sort those apart. A key
 * in the sample gets a range of its own, so however many rows have it, the next key cuts them in turn. */
#pragma once

#include "common/vector/sort.h"

/* `differs`, if given, gets for each place whether its row has other keys than the one before. */
void sort_rows_pooled(const SortColumn *columns, size_t column_count, size_t count, size_t thread_count,
                      Budget *budget, uint32_t *order, uint8_t *differs);
