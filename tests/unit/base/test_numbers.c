/* test_numbers.c: numbers as text, against what Java prints and what the C library reads. */
#include <math.h>
#include <stdlib.h>

#include "common/base/text/decimal.h"
#include "common/base/text/number.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

TEST(longs_are_read_whole_and_in_range) {
    static const char *const good[] = {"0", "-7", "9223372036854775807", "-9223372036854775808"};
    static const char *const bad[] = {
        "", "-", "+", "1.0", " 1", "1x", "9223372036854775808", "-9223372036854775809"};
    int64_t value;
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        char text[NUMBER_TEXT_BYTES] = "";
        assert_true(long_parse(text_of(good[i]), &value));
        text[long_format(value, text)] = '\0';
        assert_string_equal(text, good[i]);
    }
    for (uint64_t seed = 1, round = 0; round < 100000; round++) {
        char text[NUMBER_TEXT_BYTES], wanted[NUMBER_TEXT_BYTES];
        value = (int64_t)random_next(&seed) >> round % 64;
        value -= round % 3 ? 0 : value % 100000000;
        text[long_format(value, text)] = '\0';
        g_snprintf(wanted, sizeof wanted, "%" G_GINT64_FORMAT, value);
        assert_string_equal(text, wanted);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(long_parse(text_of(bad[i]), &value));
}

TEST(doubles_are_read_as_the_c_library_reads_them) {
    static const char *const good[] = {"1",
                                       "-0.0",
                                       ".5",
                                       "5.",
                                       "+0.1",
                                       "1e-5",
                                       "1.5E+300",
                                       "9007199254740993",
                                       "0.30000000000000004",
                                       "-Infinity",
                                       "1e999"};
    static const char *const bad[] = {"",      ".",    "-",   "e5",  "1e",  "1e+",
                                      "1.2.3", "0x10", "inf", "nan", "1,5", "1 "};
    double value;
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        assert_true(double_parse(text_of(good[i]), &value));
        assert_int_equal(double_to_key(value), double_to_key(strtod(good[i], NULL)));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(double_parse(text_of(bad[i]), &value));
}

TEST(doubles_and_floats_print_as_in_java) {
    static const struct {
        double value;
        const char *as_double, *as_float;
    } known[] = {{0, "0.0", "0.0"},
                 {-0.0, "-0.0", "-0.0"},
                 {100, "100.0", "100.0"},
                 {0.001, "0.001", "0.001"},
                 {0.0001, "1.0E-4", "1.0E-4"},
                 {9999999, "9999999.0", "9999999.0"},
                 {1e7, "1.0E7", "1.0E7"},
                 {-1.0 / 3, "-0.3333333333333333", "-0.33333334"},
                 {0x1p63, "9.223372036854776E18", "9.223372E18"},
                 {5e-324, "4.9E-324", "0.0"},
                 {0x1p-149, "1.401298464324817E-45", "1.4E-45"},
                 {NAN, "NaN", "NaN"}};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        char text[NUMBER_TEXT_BYTES + 1];
        text[double_format(known[i].value, text)] = '\0';
        assert_string_equal(text, known[i].as_double);
        text[float_format((float)known[i].value, text)] = '\0';
        assert_string_equal(text, known[i].as_float);
    }
}

static double read_back(const char *text, bool single) {
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

TEST(printed_digits_are_the_fewest_and_nearest_that_read_back) {
    uint64_t seed = 1;
    for (int i = 0; i < 60000; i++) {
        bool single = i % 2;
        double value =
            i % 3 ? ldexp((double)((random_next(&seed) >> random_below(&seed, 64)) | 1),
                          (int)random_below(&seed, 120) - 100)
                  : (double)(random_below(&seed, 100000) + 1) / pow(10, (double)random_below(&seed, 12));
        value = single ? (float)value : value;
        char text[NUMBER_TEXT_BYTES + 1], other[64];
        text[single ? float_format((float)value, text) : double_format(value, text)] = '\0';
        assert_true(read_back(text, single) == value);
        int64_t digits = decimal_shortest(value, single).digits;
        while (digits % 10 == 0)
            digits /= 10;
        int count = (int)long_format(digits, other);
        g_snprintf(other, sizeof other, "%.*e", count - 1, value);
        assert_true(read_back(other, single) != value || strtold(other, NULL) == strtold(text, NULL));
        g_snprintf(other, sizeof other, "%.*e", MAX(count - 2, 0), value);
        assert_true(count == 1 || read_back(other, single) != value);
    }
}

TEST(keys_order_as_doubles_do_and_casts_saturate) {
    static const double ascending[] = {-INFINITY, -1, -5e-324, -0.0, 0, 5e-324, 1, INFINITY, -NAN};
    for (size_t i = 1; i < G_N_ELEMENTS(ascending); i++) {
        assert_true(double_to_key(ascending[i - 1]) < double_to_key(ascending[i]));
        assert_true(double_from_key(double_to_key(ascending[i - 1])) == ascending[i - 1]);
    }
    assert_int_equal(long_of_double(0x1p63), INT64_MAX);
    assert_int_equal(long_of_double(-INFINITY), INT64_MIN);
    assert_int_equal(floor_divide(-1, 1000), -1);
    assert_int_equal(floor_modulo(-1, 1000), 999);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(longs_are_read_whole_and_in_range),
        cmocka_unit_test(doubles_are_read_as_the_c_library_reads_them),
        cmocka_unit_test(doubles_and_floats_print_as_in_java),
        cmocka_unit_test(printed_digits_are_the_fewest_and_nearest_that_read_back),
        cmocka_unit_test(keys_order_as_doubles_do_and_casts_saturate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
