/* column.h: reading and filtering one column of a segment, a page at a time.
 *
 * Every stored value has a *key*, a long that orders as the values do: a long is its own key, a float or
 * double has double_to_key, and a string has its id in the column's sorted dictionary. Statistics and
 * filters speak of keys, so callers need not know how a page is encoded. */
#pragma once

#include "common/encoding/integer/predicate.h"
#include "common/segment/segment.h"
#include "common/vector/mask.h"

/* Null has this id in every dictionary. The strings follow it, in the order of text_compare. */
enum { NULL_ID = 0 };

typedef struct {
    int64_t min, max; /* of the keys that are not null; min > max if there are none */
    size_t null_count;
} KeyStatistics;

const SchemaColumn *column_schema(const Column *column);
KeyStatistics column_statistics(const Column *column);
KeyStatistics column_page_statistics(const Column *column, size_t page);

/* Of a string column. Lookups are thread-safe and never fail. */
const Dictionary *column_dictionary(const Column *column);

/* For memo.h. It is 0 unless reading the rows would decode the same strings again and again: a group's
 * others, or repeated ones. */
unsigned column_lookup_cost(const Column *column);

/* The id of the first string that is not below `value`, or the dictionary's size. */
uint32_t column_find(const Column *column, Text value, bool *equal);

/* One thread's place in a column: it holds the current page, decompressed if need be. */
typedef struct ColumnReader ColumnReader;

/* Cheap. The reader lives in `arena`, and takes its scratch from there when it first needs any. */
ColumnReader *column_reader_new(Arena *arena, const Column *column);

/* At most BATCH_ROWS rows. Numbers come out flat, longs bounded by the whole column's statistics; strings
 * come out coded, and those of a multi-value column as lists of coded elements. */
void column_read(ColumnReader *reader, size_t page, Rows rows, Arena *arena, Vector *out);

/* Whether the page holds numbers that can be summed as they lie. */
bool column_can_summarize(ColumnReader *reader, size_t page);
Summary column_summarize(ColumnReader *reader, size_t page, const Mask *rows, bool with_bounds);

/* Of a column that ascends: the first row of the page whose key is not below `key`, or its row count. */
uint32_t column_seek(ColumnReader *reader, size_t page, int64_t key);

/* Which rows a filter wants. */
typedef struct {
    const KeyRange *ranges; /* ascending and disjoint; for a string column, of ids above NULL_ID */
    size_t range_count;
    bool nulls;
    IntegerSet
        bits; /* optional: the same keys, from a base that is a multiple of 64, and none beyond its size */
} KeySet;

typedef enum { MATCH_NONE, MATCH_SOME, MATCH_ALL } Match;

/* A key set prepared for one column, by one thread. `keys` must outlive it. */
typedef struct ColumnFilter ColumnFilter;

ColumnFilter *column_filter_new(Arena *arena, ColumnReader *reader, KeySet keys);

/* What the page's statistics and the column's page index can tell, without reading the page. */
Match column_filter_match(const ColumnFilter *filter, size_t page);

/* A cheap guess at the share of the column's rows that match, so that the rarest filter can go first. */
double column_filter_selectivity(const ColumnFilter *filter);

/* Clears in `mask` the rows that do not match, by bitmaps or by comparing encoded values, whichever costs
 * less for the `chosen_count` rows that it has. A multi-value row matches if any of its values does, and
 * an empty one is null. */
void column_filter_apply(ColumnFilter *filter, size_t page, size_t chosen_count, Mask *mask);
