/* memory.h: the blocks behind arenas and buffers, and the budgets that count them.
 *
 * Taking a block never fails. A budget only counts, and whoever works in batches asks between two of them
 * whether it is exceeded, so no inner loop handles failure and the overshoot is one batch.
 *
 * Returned blocks are kept for reuse: touching freshly mapped pages can cost more than the query. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Thread-safe. What a budget counts, its parent counts too: a query's parent is its node's. */
typedef struct Budget {
    struct Budget *parent;
    size_t limit_bytes; /* 0 for no limit of its own */
    atomic_size_t used_bytes;
} Budget;

/* Whether `budget` or one above it is past its limit. */
bool budget_exceeded(const Budget *budget);

/* Whether `extra_bytes` more would leave too little to spare: the time to spill, or to do without a cache. */
bool budget_is_short(const Budget *budget, size_t extra_bytes);

/* Returns at least *size_bytes uninitialised bytes, aligned to 64, and stores how many. `budget` may be NULL.
 */
void *memory_take(Budget *budget, size_t *size_bytes);
void memory_give(Budget *budget, void *block, size_t size_bytes);

/* Sets how much the process keeps for reuse: here, and in proportion in each of malloc's heaps. */
void memory_keep_at_most(size_t size_bytes);

/* Hands back to the system the kept blocks that nobody has needed since the last call. */
void memory_trim(void);
