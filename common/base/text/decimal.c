#include "common/base/text/decimal.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/status.h"
#include "common/base/text/number.h"

const double exact_powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                      1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
const int64_t long_powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                      1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};

/* The integers from `low` to `high`, times 10^dropped, all read back as the number. */
typedef struct {
    uint64_t low, high;
    int dropped;
} Candidates;

static ALWAYS_INLINE void drop_digits(Candidates *range, int count, uint64_t unit) {
    while (range->high / unit >= (range->low + unit - 1) / unit)
        *range = (Candidates){(range->low + unit - 1) / unit, range->high / unit, range->dropped + count};
}

static uint64_t power_of_five(int exponent) {
    int part = MIN(exponent, LONG_POWER_COUNT - 1), rest = exponent - part;
    return (uint64_t)(long_powers_of_ten[part] >> part) * (uint64_t)(long_powers_of_ten[rest] >> rest);
}

/* Scales the number, and the points half-way to its neighbours, to 18 or 19 digits. From 1e-10 to 1e18 that
 * is exact in 128 bits. */
static bool shortest_by_scaling(double value, bool single, Decimal *out) {
    uint64_t bits = load_u64(&value), one = UINT64_C(1) << 52, mantissa = one | (bits & (one - 1));
    int exponent = (int)(bits >> 52) - 1023;
    int scale = 17 - (int)floor_divide(exponent * 30103, 100000), shift = 54 - exponent - scale;
    if (scale < 0 || scale > 27)
        return false;
    __uint128_t factor = (__uint128_t)power_of_five(scale) << MAX(-shift, 0);
    shift = MAX(shift, 0);
    int spare_bits = single ? 29 : 0;
    bool odd = mantissa >> spare_bits & 1; /* a half-way point reads as the even neighbour */
    __uint128_t exact = 4 * mantissa * factor, quarter_gap = factor << spare_bits,
                fraction = ((__uint128_t)1 << shift) - 1;
    Candidates range = {
        (uint64_t)((exact - (mantissa == one ? 1 : 2) * quarter_gap + fraction + odd) >> shift),
        (uint64_t)((exact + 2 * quarter_gap - odd) >> shift)};
    drop_digits(&range, 4, 10000);
    drop_digits(&range, 1, 10);
    uint64_t digits = range.low;
    if (range.low < range.high) {
        uint64_t whole = (uint64_t)(exact >> shift), unit = (uint64_t)long_powers_of_ten[range.dropped];
        digits = whole / unit;
        digits += 2 * (whole % unit) + ((exact & fraction) || digits % 2) > unit;
    }
    *out = (Decimal){(int64_t)CLAMP(digits, range.low, range.high), range.dropped - scale};
    return true;
}

static Decimal shortest_by_printing(double value, bool single) {
    char text[NUMBER_TEXT_BYTES];
    int sure_digits = single ? 6 : 15; /* no two decimals this short are the same binary number */
    int precision = (single ? isnormal((float)value) : isnormal(value)) ? sure_digits - 1 : 1;
    for (;; precision++) {
        g_snprintf(text, sizeof text, "%.*e", precision, value);
        if (precision == 16 || (single ? strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
    text[1] = text[0]; /* over the point */
    char *end;
    int64_t digits = strtoll(text + 1, &end, 10);
    return (Decimal){digits, (int)strtol(end + 1, NULL, 10) - precision};
}

/* No two decimals of 15 digits are the same double, so one that reads back is the shortest. */
static bool shortest_by_guessing(double value, Decimal *out) {
    int64_t digits = value < 1e11 ? (int64_t)(value * 1e4 + 0.5) : 0;
    bool whole_cents = digits % 100 == 0;
    *out = (Decimal){whole_cents ? digits / 100 : digits, whole_cents ? -2 : -4};
    for (; digits && out->digits % 10 == 0; out->digits /= 10)
        out->exponent++;
    return (double)digits / 1e4 == value;
}

Decimal decimal_shortest(double value, bool single) {
    Decimal decimal = {0};
    if (value == 0 || (!single && shortest_by_guessing(fabs(value), &decimal)) ||
        shortest_by_scaling(fabs(value), single, &decimal))
        return decimal;
    return shortest_by_printing(fabs(value), single);
}

Decimal decimal_round(Decimal decimal, int exponent, bool nearest) {
    int dropped = exponent - decimal.exponent;
    if (dropped <= 0)
        return decimal;
    if (dropped >= LONG_POWER_COUNT)
        return (Decimal){0, exponent};
    int64_t unit = long_powers_of_ten[dropped];
    return (Decimal){decimal.digits / unit + (nearest && decimal.digits % unit >= unit / 2), exponent};
}

double decimal_to_double(Decimal decimal) {
    if (decimal.digits <= INT64_C(1) << 53 && abs(decimal.exponent) < EXACT_POWER_COUNT) {
        double power = exact_powers_of_ten[abs(decimal.exponent)];
        return decimal.exponent < 0 ? (double)decimal.digits / power : (double)decimal.digits * power;
    }
    char text[2 * NUMBER_TEXT_BYTES], *at = text + long_format(decimal.digits, text);
    *at++ = 'e';
    at[long_format(decimal.exponent, at)] = '\0';
    return strtod(text, NULL);
}
