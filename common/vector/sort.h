/* sort.h: orders rows by several columns, with radix sorts and no comparison callbacks. */
#pragma once

#include "common/base/buffer.h"
#include "common/vector/vector.h"

typedef struct {
    Vector values; /* flat; or coded, to order by the ids themselves */
    bool descending;
} SortColumn;

/* Fills `order` with the rows [0, count) in the order of value_compare. Equal rows keep their order.
 * Takes 24 bytes a row from `budget` while it runs. */
void sort_rows(const SortColumn *columns, size_t column_count, size_t count, Budget *budget, uint32_t *order);

/* Places of an order whose rows tie on everything before byte `offset` of `column`. */
typedef struct {
    uint32_t start, count;
    size_t column, offset;
} Tie;

/* Numbers that order some rows of a tie as far as they differ. Those of null rows mean nothing. */
void tie_keys(const SortColumn *columns, Tie tie, const uint32_t *rows, size_t count, uint64_t *keys);

/* What is left to compare of the rows of `tie` that have `key`. */
Tie tie_past(const SortColumn *columns, Tie tie, uint64_t key);

/* Finishes the order of a tie. `differs`, if given, is cleared for each place whose row equals the one
 * before. */
void tie_sort(const SortColumn *columns, size_t column_count, Tie tie, Budget *budget, uint32_t *order,
              uint8_t *differs);

typedef struct {
    uint32_t start, count;
} RowRun;

/* Sorts further, within each RowRun of `order` that `ties` lists, and replaces them by those that still tie.
 */
void sort_ties(const SortColumn *columns, size_t column_count, uint32_t *order, Buffer *ties);
