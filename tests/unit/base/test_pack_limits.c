/* test_pack_limits.c: a message is measured before anything is allocated for it. */
#include "common/base/pack.h"
#include "tests/unit/support/unit.h"

TEST(test_an_array_that_claims_more_fields_than_it_has_is_damaged) {
    Error error;
    g_auto(Unpacker) unpacker = {0};
    unpacker_open(&unpacker, (Bytes){(const uint8_t[]){0x91, 0xdd, 0xff, 0xff, 0xff, 0xff, 1}, 7});
    assert_fails(unpacker_check(&unpacker, "message", &error), STATUS_CORRUPT, "damaged message");
}

TEST(test_fields_of_every_size_pass) {
    static const char zeroes[1 << 17];
    g_auto(Buffer) out = {0};
    pack_array(&out, 18 * 6);
    for (size_t bits = 0; bits < 18; bits++) {
        size_t size = (size_t)1 << bits;
        pack_uint(&out, size * size);
        pack_int(&out, -(int64_t)(size * size));
        pack_bool(&out, bits % 2);
        pack_text(&out, (Text){zeroes, size});
        pack_bytes(&out, bytes_of_text((Text){zeroes, size}));
        pack_array(&out, size);
        buffer_append(&out, zeroes, size);
    }
    g_auto(Unpacker) unpacker = {0};
    assert_int_equal(unpacker_open(&unpacker, buffer_bytes(&out)).remaining, 18 * 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_array_that_claims_more_fields_than_it_has_is_damaged),
        cmocka_unit_test(test_fields_of_every_size_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
