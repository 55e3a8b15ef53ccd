/* test_redis_limits.c: the catalog against a real Redis that is at one of its limits, or refuses writes. */
#include <netinet/in.h>

#include "common/base/file.h"
#include "common/catalog/mail.h"
#include "common/catalog/redis.h"
#include "tests/unit/support/catalogs.h"
#include "tests/unit/support/unit.h"

static void configure(TestCatalog *test, const char *name, const char *value) {
    Error error;
    assert_ok(redis_command(test->catalog, NULL, &error, "CONFIG SET %s %s", name, value));
}

static uint64_t ask_number(TestCatalog *test, const char *command) {
    Error error;
    g_autoptr(redisReply) reply = NULL;
    assert_ok(redis_command(test->catalog, &reply, &error, command));
    return reply_number(reply);
}

static Bytes zeroes(TestCatalog *test, size_t size) {
    return (Bytes){arena_zeroed(&test->arena, uint8_t, size), size};
}

static Status submit(TestCatalog *test, size_t size_bytes, Error *error) {
    uint64_t ticket;
    Submission submission = {task_new_id("index", "t", &test->arena), "index", "t",
                             .spec = zeroes(test, size_bytes)};
    return task_submit(test->catalog, &submission, &ticket, error);
}

static uint64_t peak_bytes(const TestCatalog *test) {
    g_autofree char *path = g_strdup_printf("/proc/%d/status", test->server), *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return g_ascii_strtoull(strstr(text, "VmHWM:") + strlen("VmHWM:"), NULL, 10) << 10;
}

TEST(what_redis_would_hang_up_on_is_refused_by_name) {
    const char *limits[] = {"proto-max-bulk-len", "client-query-buffer-limit"};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        g_autoptr(TestCatalog) test = test_catalog_new();
        configure(test, limits[i], "2mb");
        Error error;
        assert_fails(submit(test, 3 << 20, &error), STATUS_LIMIT, limits[i]);
        assert_ok(submit(test, 3 << 19, &error));
    }
}

TEST(the_largest_spec_that_is_taken_needs_about_maxmemory_at_most) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    configure(test, "appendonly", "yes");
    configure(test, "maxmemory", "32mb");
    uint64_t before_bytes = peak_bytes(test);
    Error error;
    size_t size_bytes = 12 << 20;
    while (submit(test, size_bytes, &error) == STATUS_LIMIT)
        size_bytes -= 1 << 20;
    assert_true(size_bytes >= 4 << 20);
    assert_in_range(peak_bytes(test) - before_bytes, size_bytes, 40 << 20);

    Publication large = {.report = zeroes(test, 6 << 20)};
    assert_fails(task_publish(test->catalog, start_task(test, "t"), &large, &error), STATUS_LIMIT,
                 "maxmemory");
}

TEST(a_redis_that_refuses_writes_is_not_ready_and_still_read) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    Attempt attempt = start_task(test, "t");
    configure(test, "min-replicas-to-write", "1");
    Error error;
    assert_fails(catalog_check(test->catalog, &error), STATUS_UNAVAILABLE, "NOREPLICAS");
    TaskRecord task;
    assert_ok(task_get(test->catalog, attempt.task_id, &test->arena, &task, &error));
    configure(test, "min-replicas-to-write", "0");
    assert_ok(catalog_check(test->catalog, &error));
}

TEST(connections_to_a_server_that_became_a_replica_are_not_kept) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    Error error;
    /* Its primary is a port of this test's, which never answers. */
    g_auto(Descriptor) primary = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    assert_int_equal(bind(primary, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(getsockname(primary, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    assert_ok(redis_command(test->catalog, NULL, &error, "REPLICAOF 127.0.0.1 %d", ntohs(address.sin_port)));
    uint64_t connection = ask_number(test, "CLIENT ID");
    assert_int_equal(ask_number(test, "CLIENT ID"), connection);
    assert_fails(catalog_check(test->catalog, &error), STATUS_UNAVAILABLE, "READONLY");
    assert_int_not_equal(ask_number(test, "CLIENT ID"), connection);
}

TEST(a_flushed_program_and_closed_connections_go_unnoticed) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    Error error;
    assert_ok(redis_command(test->catalog, NULL, &error, "SCRIPT FLUSH"));
    assert_ok(redis_command(test->catalog, NULL, &error, "CLIENT KILL TYPE normal SKIPME no"));
    assert_ok(catalog_check(test->catalog, &error));
}

TEST(mail_that_was_read_leaves_redis) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    Mailbox box = mailbox_of(test->catalog, start_task(test, "t"), "box", "");
    Error error;
    for (uint8_t i = 0; i < 50; i++)
        assert_ok(mail_send(&box, (Bytes){&i, 1}, &error));
    g_auto(Buffer) message = {0};
    for (uint8_t i = 0; i < 50; i++) {
        assert_ok(mail_receive(&box, &message, &error));
        assert_int_equal(message.data[0], i);
        assert_int_equal(ask_number(test, "XLEN henge:mail:1:1:box"), 50 - i);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_redis_would_hang_up_on_is_refused_by_name),
        cmocka_unit_test(the_largest_spec_that_is_taken_needs_about_maxmemory_at_most),
        cmocka_unit_test(a_redis_that_refuses_writes_is_not_ready_and_still_read),
        cmocka_unit_test(connections_to_a_server_that_became_a_replica_are_not_kept),
        cmocka_unit_test(a_flushed_program_and_closed_connections_go_unnoticed),
        cmocka_unit_test(mail_that_was_read_leaves_redis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
