/* real.h: floats and doubles as integers that order the same way, so that one set of layouts and filters
 * serves every number.
 *
 * A scale of 0 to MAX_SCALE makes an integer n stand for n / 10^scale: 19.99 is 1999 at scale 2. It is used
 * only where that division gives every value back bit for bit. Otherwise the integer is the value's bits. */
#pragma once

#include "common/encoding/integer/predicate.h"
#include "common/vector/isa.h"
#include "common/vector/type.h"

enum { MAX_SCALE = 18, SCALE_BITS = 255 };

/* Decimals lie strictly within this of zero, where a vector add converts them. */
#define DECIMAL_LIMIT (INT64_C(1) << 51)

typedef struct {
    ValueType type; /* float or double */
    unsigned scale;
} RealForm;

typedef struct {
    /* False if the form cannot hold one of the values. */
    bool (*encode)(RealForm form, const double *values, size_t count, int64_t *out);
    /* Turns integers into doubles, in place. */
    void (*decode)(RealForm form, void *values, size_t count);
} RealKernels;

ISA_DECLARE(RealKernels, real_kernels);

/* Encodes at the smallest scale that is exact, or else as bits. */
RealForm reals_encode(ValueType type, const double *values, size_t count, int64_t *out);

/* Whether the form can decode all of `integers`. */
bool real_form_holds(RealForm form, KeyRange integers);

/* double_to_key of what the integer stands for. */
int64_t real_key(RealForm form, int64_t integer);

/* Those of `integers` whose keys lie in `keys`; min > max if there are none. */
KeyRange real_integers(RealForm form, KeyRange integers, KeyRange keys);
