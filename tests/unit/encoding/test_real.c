/* test_real.c: decimals decode to exactly what a division gives, under every instruction set. */
#include <math.h>

#include "common/encoding/real.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

enum { COUNT = 20000 };

TEST(test_decimals_decode_as_a_division_would) {
    static double wanted[COUNT], decoded[COUNT];
    uint64_t seed = 1;
    for (isa_current = 0; isa_current <= isa_best(); isa_current++) {
        double power = 1;
        for (unsigned scale = 0; scale <= MAX_SCALE; scale++, power *= 10) {
            for (size_t i = 0; i < COUNT; i++) {
                int64_t integer = (int64_t)random_next(&seed) >> (13 + i % 50);
                memcpy(&decoded[i], &integer, sizeof integer);
                wanted[i] = (double)integer / power;
            }
            ISA_PICK(real_kernels)->decode((RealForm){TYPE_DOUBLE, scale}, decoded, COUNT);
            assert_memory_equal(decoded, wanted, sizeof wanted);
        }
    }
    isa_current = isa_best();
}

static unsigned scale_of(ValueType type, double first, double second) {
    return reals_encode(type, (double[]){first, second}, 2, (int64_t[2]){0}).scale;
}

TEST(test_the_smallest_exact_scale_is_chosen) {
    assert_int_equal(scale_of(TYPE_DOUBLE, 3, -40), 0);
    assert_int_equal(scale_of(TYPE_DOUBLE, 19.99, 0.5), 2);
    assert_int_equal(scale_of(TYPE_FLOAT, 19.99f, 0.5), 2);
    assert_int_equal(scale_of(TYPE_DOUBLE, 1e15, 0.01), SCALE_BITS);
    assert_int_equal(scale_of(TYPE_DOUBLE, 1, 0.1 + 0.2), SCALE_BITS);
    assert_int_equal(scale_of(TYPE_DOUBLE, 1, -0.0), SCALE_BITS);
    assert_int_equal(scale_of(TYPE_DOUBLE, 1, NAN), SCALE_BITS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_decimals_decode_as_a_division_would),
        cmocka_unit_test(test_the_smallest_exact_scale_is_chosen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
