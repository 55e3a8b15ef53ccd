/* number.h: numbers as text, spelled the way Druid (that is, Java) reads and writes them. */
#pragma once

#include "common/base/bytes.h"

enum { NUMBER_TEXT_BYTES = 32 };

/* The whole text must be the number: an optional sign and decimal digits that fit. */
bool long_parse(Text text, int64_t *out);

/* Decimal or scientific notation, "NaN" or "[+-]Infinity". */
bool double_parse(Text text, double *out);

/* A string cast to a number: white space around it is allowed, and a long drops a fraction. On failure *out
 * is still set. */
bool long_of_text(Text text, int64_t *out);
bool double_of_text(Text text, double *out);

/* The exact value of a string that double_of_text takes, as the nearest long toward zero and the side of that
 * on which the value lies. NaN is above all. */
typedef struct {
    int64_t whole;
    int rest_sign;
} WholePart;

bool whole_part_of_text(Text text, WholePart *out);

/* These need room for NUMBER_TEXT_BYTES. They write no NUL, and return the size. */
size_t long_format(int64_t value, char *out);

/* The fewest digits that read back as `value`: 1.0, 0.001, 1.0E7, NaN, -Infinity. */
size_t double_format(double value, char *out);
size_t float_format(float value, char *out);

/* Drops the fraction. Like Java's cast, it saturates, and NaN is 0. */
static inline int64_t long_of_double(double value) {
    if (value != value)
        return 0;
    return value >= 0x1p63 ? INT64_MAX : value <= -0x1p63 ? INT64_MIN : (int64_t)value;
}

static inline bool long_fits_double(int64_t value) {
    return value >= -(INT64_C(1) << 53) && value <= INT64_C(1) << 53;
}

/* A long that orders as the double does, with -0.0 just below 0.0 and NaN above infinity. */
static inline int64_t double_to_key(double value) {
    int64_t bits = value != value ? 0x7ff8000000000000 : (int64_t)load_u64(&value);
    return bits ^ (int64_t)((uint64_t)(bits >> 63) >> 1);
}

static inline double double_from_key(int64_t key) {
    double value;
    store_u64(&value, (uint64_t)key ^ ((uint64_t)(key >> 63) >> 1));
    return value;
}

static inline int64_t floor_divide(int64_t value, int64_t divisor) { /* divisor > 0 */
    return value / divisor - (value % divisor < 0);
}

static inline int64_t floor_modulo(int64_t value, int64_t divisor) { /* divisor > 0 */
    int64_t remainder = value % divisor;
    return remainder < 0 ? remainder + divisor : remainder;
}
