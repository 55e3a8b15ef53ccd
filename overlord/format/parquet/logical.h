/* logical.h: turns stored values into what they mean.
 *
 *     booleans, integers, times of day         longs
 *     dates, timestamps, INT96                 as they are stored, for instants.h
 *     FLOAT, FLOAT16                           floats
 *     DOUBLE, decimals with a fraction         doubles, the nearest
 *     text, UUID, INTERVAL, binary as Base64   strings
 *
 * Where a whole number does not fit a long, the vector has the digits of all as strings, so that the spec's
 * type decides whether it is rejected, rounded or kept. Text that is not all UTF-8 comes as TYPE_BYTES. */
#pragma once

#include "overlord/format/parquet/values.h"

/* A flat vector without nulls, with room for one more value. It may point into `stored`. */
MUST_USE Status logical_convert(const Leaf *leaf, Stored stored, size_t count, Arena *arena, Vector *out,
                                Error *error);

/* About the most that decoding and converting allocate, for so many values in so many bytes. */
size_t logical_cost_bytes(const Leaf *leaf, size_t count, size_t size_bytes);

static inline RecordMeaning logical_meaning(const Leaf *leaf) {
    if (leaf->logical == LOGICAL_DATE || leaf->logical == LOGICAL_TIMESTAMP)
        return MEANING_INSTANT;
    if (leaf->logical == LOGICAL_DECIMAL && leaf->scale)
        return leaf->precision > 0 && leaf->precision <= DBL_DIG ? MEANING_DECIMAL : MEANING_WIDE_DECIMAL;
    if (leaf->logical == LOGICAL_FLOAT16 || leaf->stored == STORED_FLOAT)
        return MEANING_FLOAT;
    return leaf->stored == STORED_BOOLEAN ? MEANING_BOOL : MEANING_PLAIN;
}
