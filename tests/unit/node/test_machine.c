/* test_machine.c: the limits of control groups, on made-up hierarchies. */
#include "common/base/file.h"
#include "common/node/settings/machine.h"
#include "tests/unit/support/unit.h"

#define GIB (INT64_C(1) << 30)

/* `files` is path, content, path, content, ..., NULL. */
static void assert_allowance(const char *membership, const char *const *files, int64_t bytes, int64_t cores) {
    Error error;
    g_autofree char *mount = g_dir_make_tmp(NULL, NULL);
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(mount, files[0], NULL);
        assert_ok(file_write(path, bytes_of_text(text_of(files[1])), FILE_CACHED, &error));
    }
    Allowance allowance = {64 * GIB, 16};
    allowance_limit(&allowance, membership, mount);
    assert_ok(folder_remove(mount, &error));
    assert_int_equal(allowance.memory_bytes, bytes);
    assert_int_equal(allowance.core_count, cores);
}

TEST(test_a_container_limits_memory_and_cores) {
    assert_allowance(
        "0::/\n", (const char *[]){"memory.max", "1073741824\n", "cpu.max", "150000 100000\n", NULL}, GIB, 2);
}

TEST(test_the_tightest_group_on_the_way_up_counts) {
    assert_allowance("0::/a/b/c\n",
                     (const char *[]){"a/memory.max", "2147483648\n", "a/b/memory.max", "4294967296\n",
                                      "a/b/c/memory.max", "max\n", "a/b/c/cpu.max", "max 100000\n",
                                      "other/memory.max", "4096\n", NULL},
                     2 * GIB, 16);
}

TEST(test_version_1_shows_a_containers_group_at_the_mount) {
    assert_allowance("5:cpu,cpuacct:/docker/id\n4:memory:/docker/id\n",
                     (const char *[]){"memory/memory.limit_in_bytes", "1073741824\n",
                                      "cpu,cpuacct/cpu.cfs_quota_us", "50000\n",
                                      "cpu,cpuacct/cpu.cfs_period_us", "100000\n", NULL},
                     GIB, 1);
}

TEST(test_without_limits_the_machine_counts) {
    assert_allowance("5:cpu:/\n4:memory:/\n",
                     (const char *[]){"memory/memory.limit_in_bytes", "9223372036854771712\n",
                                      "cpu/cpu.cfs_quota_us", "-1\n", "cpu/cpu.cfs_period_us", "100000\n",
                                      NULL},
                     64 * GIB, 16);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_container_limits_memory_and_cores),
        cmocka_unit_test(test_the_tightest_group_on_the_way_up_counts),
        cmocka_unit_test(test_version_1_shows_a_containers_group_at_the_mount),
        cmocka_unit_test(test_without_limits_the_machine_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
