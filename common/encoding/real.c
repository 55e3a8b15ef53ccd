#include "common/encoding/real.h"

#include "common/base/text/number.h"

enum { TRIAL_VALUES = 256 };

RealForm reals_encode(ValueType type, const double *values, size_t count, int64_t *out) {
    const RealKernels *kernels = ISA_PICK(real_kernels);
    RealForm form = {type, 0};
    for (size_t start = 0; start < count && form.scale <= MAX_SCALE;) {
        size_t size = MIN(count - start, TRIAL_VALUES);
        unsigned before = form.scale;
        while (form.scale <= MAX_SCALE && !kernels->encode(form, values + start, size, out + start))
            form.scale++;
        start = form.scale == before ? start + size : 0;
    }
    if (form.scale > MAX_SCALE) {
        form.scale = SCALE_BITS;
        kernels->encode(form, values, count, out);
    }
    return form;
}

bool real_form_holds(RealForm form, KeyRange integers) {
    if (form.scale == SCALE_BITS)
        return form.type == TYPE_DOUBLE || (integers.min >= 0 && integers.max <= UINT32_MAX);
    return form.scale <= MAX_SCALE && integers.min > -DECIMAL_LIMIT && integers.max < DECIMAL_LIMIT;
}

int64_t real_key(RealForm form, int64_t integer) {
    double value;
    store_u64(&value, (uint64_t)integer);
    real_kernels_baseline.decode(form, &value, 1);
    return double_to_key(value);
}

/* The first of `integers` whose key is above `key`, or the one after them. */
static int64_t first_above(RealForm form, KeyRange integers, int64_t key) {
    int64_t low = integers.min, high = integers.max + 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (real_key(form, middle) > key)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

KeyRange real_integers(RealForm form, KeyRange integers, KeyRange keys) {
    if (form.scale == SCALE_BITS && form.type == TYPE_DOUBLE)
        return (KeyRange){MAX(integers.min, keys.min), MIN(integers.max, keys.max)};
    return (KeyRange){keys.min == INT64_MIN ? integers.min : first_above(form, integers, keys.min - 1),
                      first_above(form, integers, keys.max) - 1};
}
