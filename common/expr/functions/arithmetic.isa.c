/* arithmetic.isa.c: the operators on numbers. A long that overflows is an error, where Druid wraps around. */
#include <inttypes.h>
#include <math.h>

#include "common/expr/map.h"

/* Returns whether the result does not fit. */
typedef bool (*Checked)(int64_t x, int64_t y, int64_t *result);

static bool checked_add(int64_t x, int64_t y, int64_t *result) {
    return __builtin_add_overflow(x, y, result);
}
static bool checked_subtract(int64_t x, int64_t y, int64_t *result) {
    return __builtin_sub_overflow(x, y, result);
}
static bool checked_multiply(int64_t x, int64_t y, int64_t *result) {
    return __builtin_mul_overflow(x, y, result);
}

static bool checked_divide(int64_t x, int64_t y, int64_t *result) {
    bool fails = y == 0 || (y == -1 && x == INT64_MIN);
    *result = fails ? 0 : x / y;
    return fails;
}

static bool checked_modulo(int64_t x, int64_t y, int64_t *result) {
    *result = y == 0 || y == -1 ? 0 : x % y;
    return y == 0;
}

static ALWAYS_INLINE Status map_checked(const Call *call, Vector *out, Checked function, char symbol,
                                        Error *error) {
    const int64_t *x = call->args[0].longs, *y = call->args[1].longs;
    int64_t *restrict results = out->longs;
    for (size_t i = 0, count = call->count; i < count; i++) {
        if (G_LIKELY(!function(x[i], y[i], &results[i])) || row_is_null(out, i))
            continue;
        if (y[i] == 0)
            return error_set(error, STATUS_INVALID, "division by zero in %" PRId64 " %c 0", x[i], symbol);
        return error_set(error, STATUS_INVALID, "%" PRId64 " %c %" PRId64 " overflows a 64-bit integer", x[i],
                         symbol, y[i]);
    }
    return STATUS_OK;
}

/* If no corner of the arguments' bounds overflows then no row does, and the corners bound the result. */
static ALWAYS_INLINE bool bound_result(const Call *call, Vector *out, Checked function) {
    const Vector *x = &call->args[0], *y = &call->args[1];
    int64_t a, b, c, d;
    if (!x->bounded || !y->bounded || function(x->min, y->min, &a) || function(x->min, y->max, &b) ||
        function(x->max, y->min, &c) || function(x->max, y->max, &d))
        return false;
    vector_bound(out, MIN(MIN(a, b), MIN(c, d)), MAX(MAX(a, b), MAX(c, d)));
    return true;
}

static int64_t long_sum(int64_t x, int64_t y) { return x + y; }
static int64_t long_difference(int64_t x, int64_t y) { return x - y; }
static int64_t long_product(int64_t x, int64_t y) { return x * y; }

KERNEL(add_longs) {
    return bound_result(call, out, checked_add) ? map_longs(call, out, long_sum)
                                                : map_checked(call, out, checked_add, '+', error);
}

KERNEL(subtract_longs) {
    return bound_result(call, out, checked_subtract) ? map_longs(call, out, long_difference)
                                                     : map_checked(call, out, checked_subtract, '-', error);
}

KERNEL(multiply_longs) {
    return bound_result(call, out, checked_multiply) ? map_longs(call, out, long_product)
                                                     : map_checked(call, out, checked_multiply, '*', error);
}

/* Doubles divide in vector registers, and exactly enough for operands of 32 bits. */
static bool divides_as_doubles(const Call *call) {
    const Vector *x = &call->args[0], *y = &call->args[1];
    return x->bounded && y->bounded && x->min >= INT32_MIN && x->max <= INT32_MAX && y->min > 0 &&
           y->max <= INT32_MAX;
}

static int64_t small_quotient(int64_t x, int64_t y) {
    return (int32_t)((double)(int32_t)x / (double)(int32_t)y);
}
static int64_t small_remainder(int64_t x, int64_t y) { return x - small_quotient(x, y) * y; }

static bool has_one_divisor(const Call *call) {
    const Vector *y = &call->args[1];
    return y->bounded && y->min == y->max && y->min > 1;
}

/* Multiplies by the divisor's reciprocal, rounded up to 64 bits, which is exact for magnitudes of 63. */
static ALWAYS_INLINE Status map_by_reciprocal(const Call *call, Vector *out, bool wants_remainder) {
    const int64_t *x = call->args[0].longs, divisor = call->args[1].min;
    int shift = 63 - __builtin_clzll((uint64_t)divisor - 1);
    uint64_t reciprocal = (uint64_t)(((__uint128_t)1 << (64 + shift)) / (uint64_t)divisor) + 1;
    int64_t *restrict results = out->longs;
    for (size_t i = 0, count = call->count; i < count; i++) {
        int64_t sign = x[i] >> 63;
        uint64_t magnitude = (uint64_t)(x[i] ^ sign) - (uint64_t)sign;
        int64_t whole =
            ((int64_t)((uint64_t)((__uint128_t)magnitude * reciprocal >> 64) >> shift) ^ sign) - sign;
        results[i] = wants_remainder ? x[i] - whole * divisor : whole;
    }
    return STATUS_OK;
}

KERNEL(divide_longs) {
    if (call->args[1].bounded && call->args[1].min > 0)
        bound_result(call, out, checked_divide);
    return divides_as_doubles(call) ? map_longs(call, out, small_quotient)
           : has_one_divisor(call)  ? map_by_reciprocal(call, out, false)
                                    : map_checked(call, out, checked_divide, '/', error);
}

KERNEL(modulo_longs) {
    const Vector *x = &call->args[0], *y = &call->args[1];
    if (y->bounded && y->min > 0)
        vector_bound(out, x->bounded && x->min >= 0 ? 0 : 1 - y->max, y->max - 1);
    return divides_as_doubles(call) ? map_longs(call, out, small_remainder)
           : has_one_divisor(call)  ? map_by_reciprocal(call, out, true)
                                    : map_checked(call, out, checked_modulo, '%', error);
}

static double sum(double x, double y) { return x + y; }
static double difference(double x, double y) { return x - y; }
static double product(double x, double y) { return x * y; }
static double quotient(double x, double y) { return x / y; }
static double quotient_or_zero(double x, double y) { return y == 0 ? 0 : x / y; }

KERNEL(add_doubles) { return map_doubles(call, out, sum); }
KERNEL(subtract_doubles) { return map_doubles(call, out, difference); }
KERNEL(multiply_doubles) { return map_doubles(call, out, product); }
KERNEL(divide_doubles) { return map_doubles(call, out, quotient); }
KERNEL(divide_or_zero) { return map_doubles(call, out, quotient_or_zero); }
KERNEL(modulo_doubles) { return map_doubles(call, out, fmod); }
KERNEL(power) { return map_doubles(call, out, pow); }

#define ON_LONGS(name)                                                                                       \
    { name, {ARG_LONG, ARG_LONG}, .result = TYPE_LONG }
#define ON_DOUBLES(name)                                                                                     \
    { name, {ARG_DOUBLE, ARG_DOUBLE}, .result = TYPE_DOUBLE }

const ScalarFunction PER_ISA(arithmetic_functions)[] = {
    {ON_LONGS("add"), .run = add_longs},
    {ON_DOUBLES("add"), .run = add_doubles},
    {ON_LONGS("subtract"), .run = subtract_longs},
    {ON_DOUBLES("subtract"), .run = subtract_doubles},
    {ON_LONGS("multiply"), .run = multiply_longs},
    {ON_DOUBLES("multiply"), .run = multiply_doubles},
    {ON_LONGS("divide"), .run = divide_longs},
    {ON_DOUBLES("divide"), .run = divide_doubles},
    {ON_LONGS("modulo"), .run = modulo_longs},
    {ON_DOUBLES("modulo"), .run = modulo_doubles},
    {ON_DOUBLES("divide_or_zero"), .run = divide_or_zero},
    {ON_DOUBLES("pow"), .run = power},
    {{0}},
};
