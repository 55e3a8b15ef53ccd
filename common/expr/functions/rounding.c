/* rounding.c: ROUND and TRUNCATE. They work on the digits that a number prints as, so 1.005 rounds to 1.01.
 */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/base/text/decimal.h"
#include "common/expr/map.h"

enum { MOST_PLACES = 400 }; /* no double has a digit further from the point */

static ALWAYS_INLINE double cut_double(double value, int places, bool nearest) {
    double size = fabs(value);
    if (!isfinite(value))
        return !nearest ? value : isnan(value) ? 0 : copysign(DBL_MAX, value);
    if (abs(places) < EXACT_POWER_COUNT) {
        /* Scaling in binary is close enough, unless it lands next to a point where the result changes. */
        double power = exact_powers_of_ten[abs(places)];
        double scaled = (places < 0 ? size / power : size * power) + (nearest ? 0.5 : 0);
        double whole = scaled < 0x1p48 ? (double)(int64_t)scaled : scaled, margin = scaled * 0x1p-49;
        double result = places < 0 ? whole * power : whole / power;
        if (scaled < 0x1p48 && (result == size || (scaled - whole > margin && whole + 1 - scaled > margin)))
            return copysign(result, value) + 0.0;
    }
    Decimal decimal = decimal_shortest(value, false);
    if (decimal.exponent >= -places)
        return value + 0.0;
    return copysign(decimal_to_double(decimal_round(decimal, -places, nearest)), value) + 0.0;
}

static ALWAYS_INLINE bool cut_long(int64_t value, int places, bool nearest, int64_t *out) {
    *out = places >= 0 ? value : 0;
    if (places >= 0)
        return true;
    if (-places >= LONG_POWER_COUNT)
        return !nearest || -places > LONG_POWER_COUNT ||
               value / long_powers_of_ten[LONG_POWER_COUNT - 1] / 5 == 0;
    int64_t unit = long_powers_of_ten[-places], rest = value % unit;
    return !__builtin_add_overflow(value - rest,
                                   nearest && llabs(rest) >= unit / 2 ? (rest < 0 ? -unit : unit) : 0, out);
}

static ALWAYS_INLINE Status cut(const Call *call, Vector *out, bool nearest, Error *error) {
    const Vector *x = &call->args[0];
    for (size_t i = 0; i < call->count; i++) {
        int places = call->arg_count > 1 ? (int)CLAMP(call->args[1].longs[i], -MOST_PLACES, MOST_PLACES) : 0;
        if (x->type != TYPE_LONG)
            out->doubles[i] = cut_double(x->doubles[i], places, nearest);
        else if (!cut_long(x->longs[i], places, nearest, &out->longs[i]) && !row_is_null(out, i))
            return error_set(error, STATUS_INVALID, "round(%" PRId64 ", %d) overflows a 64-bit integer",
                             x->longs[i], places);
    }
    return STATUS_OK;
}

KERNEL(round_numbers) { return cut(call, out, true, error); }
KERNEL(truncate_numbers) { return cut(call, out, false, error); }

const ScalarFunction rounding_functions[] = {
    {{"round", {ARG_LONG, ARG_LONG}, .optional = 1, .result = TYPE_LONG}, .run = round_numbers},
    {{"round", {ARG_DOUBLE, ARG_LONG}, .optional = 1, .result = TYPE_DOUBLE}, .run = round_numbers},
    {{"truncate", {ARG_LONG, ARG_LONG}, .optional = 1, .result = TYPE_LONG}, .run = truncate_numbers},
    {{"truncate", {ARG_DOUBLE, ARG_LONG}, .optional = 1, .result = TYPE_DOUBLE}, .run = truncate_numbers},
    {{0}},
};
