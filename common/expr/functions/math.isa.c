/* math.isa.c: the functions of java.lang.Math, and those on the bits of a long. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "common/base/text/number.h"
#include "common/expr/map.h"

static double cot(double x) { return cos(x) / sin(x); }
static double degrees(double radians) { return radians * (180 / G_PI); }
static double radians(double degrees) { return degrees * (G_PI / 180); }
static double signum(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
static double next_up(double x) { return nextafter(x, INFINITY); }
static double scale(double x, double exponent) {
    return scalbn(x, (int)CLAMP(long_of_double(exponent), -4000, 4000));
}
static double larger(double x, double y) { return double_to_key(x) > double_to_key(y) ? x : y; }
static double smaller(double x, double y) { return -larger(-x, -y); }

static int64_t exponent_of(double x) { return (int64_t)(load_u64(&x) >> 52 & 0x7ff) - 1023; }
static double ulp(double x) {
    return isfinite(x) ? scalbn(DBL_EPSILON, (int)MAX(exponent_of(x), DBL_MIN_EXP - 1)) : fabs(x);
}

#define OF_DOUBLE(function)                                                                                  \
    KERNEL(run_##function) { return map_double(call, out, function); }
#define OF_DOUBLES(function)                                                                                 \
    KERNEL(run_##function) { return map_doubles(call, out, function); }
#define OF_LONGS(function)                                                                                   \
    KERNEL(run_##function) { return map_longs(call, out, function); }

// clang-format off
OF_DOUBLE(acos) OF_DOUBLE(asin) OF_DOUBLE(atan) OF_DOUBLE(cbrt) OF_DOUBLE(ceil) OF_DOUBLE(cos) OF_DOUBLE(cosh)
OF_DOUBLE(cot) OF_DOUBLE(degrees) OF_DOUBLE(exp) OF_DOUBLE(expm1) OF_DOUBLE(fabs) OF_DOUBLE(floor) OF_DOUBLE(log)
OF_DOUBLE(log10) OF_DOUBLE(log1p) OF_DOUBLE(next_up) OF_DOUBLE(radians) OF_DOUBLE(rint) OF_DOUBLE(signum)
OF_DOUBLE(sin) OF_DOUBLE(sinh) OF_DOUBLE(sqrt) OF_DOUBLE(tan) OF_DOUBLE(tanh) OF_DOUBLE(ulp)
OF_DOUBLES(atan2) OF_DOUBLES(copysign) OF_DOUBLES(hypot) OF_DOUBLES(larger) OF_DOUBLES(nextafter)
OF_DOUBLES(remainder) OF_DOUBLES(scale) OF_DOUBLES(smaller)

static int64_t long_larger(int64_t x, int64_t y) { return MAX(x, y); }
static int64_t long_smaller(int64_t x, int64_t y) { return MIN(x, y); }
static int64_t both(int64_t x, int64_t y) { return x & y; }
static int64_t either(int64_t x, int64_t y) { return x | y; }
static int64_t differing(int64_t x, int64_t y) { return x ^ y; }
static int64_t shift_left(int64_t x, int64_t y) { return (int64_t)((uint64_t)x << (y & 63)); }
static int64_t shift_right(int64_t x, int64_t y) { return x >> (y & 63); }

OF_LONGS(long_larger) OF_LONGS(long_smaller) OF_LONGS(both) OF_LONGS(either) OF_LONGS(differing)
OF_LONGS(shift_left) OF_LONGS(shift_right)

static int64_t magnitude(int64_t x) { return (int64_t)(x < 0 ? -(uint64_t)x : (uint64_t)x); }
// clang-format on

KERNEL(long_abs) {
    map_long(call, out, magnitude);
    int64_t signs = 0;
    for (size_t i = 0, count = call->count; i < count; i++)
        signs |= out->longs[i];
    for (size_t i = 0; signs < 0 && i < call->count; i++)
        if (out->longs[i] < 0 && !row_is_null(out, i))
            return error_set(error, STATUS_INVALID, "abs(%" PRId64 ") overflows a 64-bit integer", INT64_MIN);
    return STATUS_OK;
}

static bool checked_power(int64_t base, int64_t exponent, int64_t *result) {
    bool fits = exponent >= 0;
    for (*result = 1; fits && exponent; exponent >>= 1)
        fits = !(exponent & 1 && __builtin_mul_overflow(*result, base, result)) &&
               !(exponent > 1 && __builtin_mul_overflow(base, base, &base));
    return fits;
}

KERNEL(long_power) {
    const int64_t *x = call->args[0].longs, *y = call->args[1].longs;
    for (size_t i = 0; i < call->count; i++)
        if (!checked_power(x[i], y[i], &out->longs[i]) && !row_is_null(out, i))
            return error_set(error, STATUS_INVALID, "%" PRId64 " ^ %" PRId64 " is not a 64-bit integer", x[i],
                             y[i]);
    return STATUS_OK;
}

KERNEL(get_exponent) {
    for (size_t i = 0, count = call->count; i < count; i++)
        out->longs[i] = exponent_of(call->args[0].doubles[i]);
    return STATUS_OK;
}

/* Every NaN has the same bits, as in Java. */
KERNEL(bits_of_double) {
    const double *x = call->args[0].doubles;
    for (size_t i = 0, count = call->count; i < count; i++)
        out->longs[i] = x[i] != x[i] ? double_to_key(NAN) : (int64_t)load_u64(&x[i]);
    return STATUS_OK;
}

KERNEL(double_of_bits) {
    memcpy(out->values, call->args[0].values, call->count * sizeof(double));
    return STATUS_OK;
}

#define UNARY(name, function)                                                                                \
    { {name, {ARG_DOUBLE}, .result = TYPE_DOUBLE}, .run = run_##function }
#define BINARY(name, function)                                                                               \
    { {name, {ARG_DOUBLE, ARG_DOUBLE}, .result = TYPE_DOUBLE}, .run = run_##function }
#define LONGS(name, function)                                                                                \
    { {name, {ARG_LONG, ARG_LONG}, .result = TYPE_LONG}, .run = run_##function }

const ScalarFunction PER_ISA(math_functions)[] = {
    {{"abs", {ARG_LONG}, .result = TYPE_LONG}, .run = long_abs},
    UNARY("abs", fabs),
    UNARY("acos", acos),
    UNARY("asin", asin),
    UNARY("atan", atan),
    UNARY("cbrt", cbrt),
    UNARY("ceil", ceil),
    UNARY("cos", cos),
    UNARY("cosh", cosh),
    UNARY("cot", cot),
    UNARY("degrees", degrees),
    UNARY("exp", exp),
    UNARY("expm1", expm1),
    UNARY("floor", floor),
    UNARY("log", log),
    UNARY("log10", log10),
    UNARY("log1p", log1p),
    UNARY("next_up", next_up),
    UNARY("radians", radians),
    UNARY("rint", rint),
    UNARY("signum", signum),
    UNARY("sin", sin),
    UNARY("sinh", sinh),
    UNARY("sqrt", sqrt),
    UNARY("tan", tan),
    UNARY("tanh", tanh),
    UNARY("ulp", ulp),
    BINARY("atan2", atan2),
    BINARY("copysign", copysign),
    BINARY("hypot", hypot),
    BINARY("nextafter", nextafter),
    BINARY("remainder", remainder),
    BINARY("scalb", scale),
    LONGS("max", long_larger),
    BINARY("max", larger),
    LONGS("min", long_smaller),
    BINARY("min", smaller),
    LONGS("bitwise_and", both),
    LONGS("bitwise_or", either),
    LONGS("bitwise_xor", differing),
    LONGS("shift_left", shift_left),
    LONGS("shift_right", shift_right),
    {{"long_pow", {ARG_LONG, ARG_LONG}, .result = TYPE_LONG}, .run = long_power},
    {{"get_exponent", {ARG_DOUBLE}, .result = TYPE_LONG}, .run = get_exponent},
    {{"bits_of_double", {ARG_DOUBLE}, .result = TYPE_LONG}, .run = bits_of_double},
    {{"double_of_bits", {ARG_LONG}, .result = TYPE_DOUBLE}, .run = double_of_bits},
    {{0}},
};
