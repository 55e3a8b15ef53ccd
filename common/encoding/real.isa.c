#include "common/encoding/real.h"

#include <math.h>

#include "common/base/status.h"
#include "common/base/text/number.h"

static const double powers_of_ten[MAX_SCALE + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};

/* Added to a double, this rounds it to an integer and leaves that in the low bits. */
static const double rounder = 0x1.8p52;

/* A float with more digits than this is smaller as its bits. */
static const double float_decimal_limit = 0x1p27;

static inline double double_of_bits(uint64_t bits) {
    double value;
    store_u64(&value, bits);
    return value;
}

/* A product corrected once by its remainder is within 2^-50 units in the last place of the quotient, and an
 * integer over 10^18 or less is never that close to a tie, so this rounds exactly as a division does. */
static ALWAYS_INLINE double divide(double integer, double power) {
#ifdef __FMA__
    double inverse = 1 / power, guess = integer * inverse;
    return fma(fma(-guess, power, integer), inverse, guess);
#else
    return integer / power;
#endif
}

static ALWAYS_INLINE double decimal_value(uint64_t integer, double power, bool is_float) {
    double value = divide(double_of_bits(integer + load_u64(&rounder)) - rounder, power);
    return is_float ? (float)value : value;
}

static ALWAYS_INLINE bool encode_decimals(const double *restrict values, size_t count, double power,
                                          bool is_float, int64_t *restrict out) {
    double limit = is_float ? float_decimal_limit : (double)(DECIMAL_LIMIT - 1);
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++) {
        double scaled = values[i] * power, rounded = scaled + rounder;
        uint64_t integer = load_u64(&rounded) - load_u64(&rounder);
        double back = decimal_value(integer, power, is_float);
        differences |= (load_u64(&back) ^ load_u64(&values[i])) | (fabs(scaled) < limit ? 0 : UINT64_MAX);
        out[i] = (int64_t)integer;
    }
    return !differences;
}

static inline uint32_t float_to_integer(float value) {
    uint32_t bits = value != value ? 0x7fc00000 : load_u32(&value);
    return bits >> 31 ? ~bits : bits | 0x80000000;
}

static inline float float_from_integer(uint32_t integer) {
    float value;
    store_u32(&value, integer >> 31 ? integer & 0x7fffffff : ~integer);
    return value;
}

static bool encode(RealForm form, const double *values, size_t count, int64_t *out) {
    if (form.scale != SCALE_BITS)
        return form.type == TYPE_FLOAT
                   ? encode_decimals(values, count, powers_of_ten[form.scale], true, out)
                   : encode_decimals(values, count, powers_of_ten[form.scale], false, out);
    for (size_t i = 0; i < count; i++)
        out[i] = form.type == TYPE_FLOAT ? float_to_integer((float)values[i]) : double_to_key(values[i]);
    return true;
}

static ALWAYS_INLINE void decode_as(ValueType type, unsigned scale, bool is_decimal, uint8_t *values,
                                    size_t count) {
    double power = is_decimal ? powers_of_ten[scale] : 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t integer = load_u64(values + 8 * i);
        double value = is_decimal           ? decimal_value(integer, power, type == TYPE_FLOAT)
                       : type == TYPE_FLOAT ? float_from_integer((uint32_t)integer)
                                            : double_from_key((int64_t)integer);
        store_u64(values + 8 * i, load_u64(&value));
    }
}

static void decode(RealForm form, void *values, size_t count) {
    if (form.scale == SCALE_BITS)
        decode_as(form.type, 0, false, values, count);
    else if (form.type == TYPE_FLOAT)
        decode_as(TYPE_FLOAT, form.scale, true, values, count);
    else if (form.scale == 0) /* spares the division */
        decode_as(TYPE_DOUBLE, 0, true, values, count);
    else
        decode_as(TYPE_DOUBLE, form.scale, true, values, count);
}

const RealKernels PER_ISA(real_kernels) = {encode, decode};
