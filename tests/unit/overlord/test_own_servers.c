/* Only addresses are compared here. Nothing listens at them, and nothing is sent to them. */
#include "common/catalog/redis.h"
#include "common/storage/fence.h"
#include "overlord/source/own_servers.h"
#include "tests/unit/support/catalogs.h"
#include "tests/unit/support/unit.h"

#define REDIS "redis://:password@192.0.2.6"

TEST(an_overlord_that_has_just_started_finds_the_other_nodes) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    Error error;
    assert_ok(redis_command(test->catalog, NULL, &error, "CONFIG SET appendonly yes appendfsync always"));
    Presence presence = {HISTORICAL, "http://192.0.2.5:8083", .endpoint = "tcp://192.0.2.5:7000"};
    g_autoptr(Member) historical G_GNUC_UNUSED = member_start(test->catalog, &(MemberOptions){presence});
    g_autoptr(Member) overlord =
        member_start(test->catalog, &(MemberOptions){{OVERLORD, "http://192.0.2.4:8090"}});
    Access access = {.redis = REDIS, .own_servers = own_servers_known_to(overlord, REDIS, &test->arena)};
    const char *servers;
    assert_ok(own_servers_find(access, test->catalog, &test->arena, &servers, &error));
    static const char *const refused[] = {"http://192.0.2.5:8083", "http://192.0.2.5:7000",
                                          "http://192.0.2.4:8090", "http://192.0.2.6:6379"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_fails(fence_check_url(servers, refused[i], &error), STATUS_INVALID, "own servers");
    assert_ok(fence_check_url(servers, "http://192.0.2.5:9000", &error));
    assert_null(strstr(servers, "password"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_overlord_that_has_just_started_finds_the_other_nodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
