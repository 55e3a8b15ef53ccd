/* instants.h: dates and timestamps as milliseconds since 1970, and what is finer than those.
 *
 * The timestamp `seen` of 00:00:00.001234 on 1 January 1970 is 1, and the further field `seen_nanos` is
 * 234000. That is null for a whole millisecond, so files that have nothing finer have no such field, and
 * `seen` means the same in all. */
#pragma once

#include "overlord/format/parquet/leaf.h"

#define NANOS_SUFFIX "_nanos"

/* Turns the flat `values` of a date or timestamp leaf, as logical_convert gives them, into milliseconds,
 * rounded down. Returns the nanoseconds that are left in each, or NULL if all are 0. */
uint32_t *instants_split(const Leaf *leaf, Vector *values, size_t count, Arena *arena);

/* Those as a column's values. */
Vector instants_nanos_vector(const uint32_t *nanos, size_t count, Arena *arena);

/* In a nested value, a timestamp's cell carries them as its `size`. This gives a value of the same shape with
 * only those, or null if it has none. */
Cell instants_nanos_within(const Cell *cell, Arena *arena);
