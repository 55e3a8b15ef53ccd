/* decimal.h: the decimal digits of a double, which is what Java prints and rounds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* digits * 10^exponent, without a sign. */
typedef struct {
    int64_t digits;
    int exponent;
} Decimal;

/* One multiplication or division by one of these is rounded correctly. */
enum { EXACT_POWER_COUNT = 23 };
extern const double exact_powers_of_ten[EXACT_POWER_COUNT];

enum { LONG_POWER_COUNT = 19 };
extern const int64_t long_powers_of_ten[LONG_POWER_COUNT];

/* The fewest digits that read back as the magnitude of a finite `value`, as a float if `single`. */
Decimal decimal_shortest(double value, bool single);

/* Drops the digits below 10^exponent, and rounds halves up if `nearest`. */
Decimal decimal_round(Decimal decimal, int exponent, bool nearest);

double decimal_to_double(Decimal decimal);
