/* Only texts are compared here. Nothing is looked up or sent. */
#include "common/storage/s3_endpoint.h"
#include "tests/unit/support/unit.h"

static void assert_endpoint(S3Options options, const char *region, const char *expected) {
    g_autofree char *endpoint = s3_endpoint_for(&options, region);
    assert_string_equal(endpoint, expected);
}

TEST(aws_is_asked_in_the_region_of_the_bucket) {
    const char *ireland = "https://s3.eu-west-1.amazonaws.com";
    assert_endpoint((S3Options){0}, "eu-west-1", ireland);
    assert_endpoint((S3Options){0}, "cn-north-1", "https://s3.cn-north-1.amazonaws.com.cn");
    assert_endpoint((S3Options){"https://s3.us-east-1.amazonaws.com"}, "eu-west-1", ireland);
    assert_endpoint((S3Options){"https://s3.us-west-2.amazonaws.com", "us-west-2"}, "eu-west-1", ireland);
}

TEST(any_other_endpoint_keeps_its_keys) {
    static const char *const others[] = {"http://127.0.0.1:9000",
                                         "https://s3.us-east-1.amazonaws.com.example"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_endpoint((S3Options){others[i]}, "eu-west-1", others[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aws_is_asked_in_the_region_of_the_bucket),
        cmocka_unit_test(any_other_endpoint_keeps_its_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
