/* test_file.c: whole-or-absent files, locks, and removal. */
#include <unistd.h>

#include "common/base/file.h"
#include "tests/unit/support/unit.h"

static int enter_new_folder(void **state) {
    *state = g_dir_make_tmp(NULL, NULL);
    return chdir(*state);
}

static int remove_folder(void **state) {
    Error error;
    g_autofree char *folder = *state;
    return folder_remove(folder, &error);
}

static void assert_holds(const char *path, const char *text) {
    Error error;
    g_auto(Buffer) content = {0};
    assert_ok(file_read(path, &content, &error));
    assert_true(text_equal(text_of_bytes(buffer_bytes(&content)), text_of(text)));
}

TEST(test_an_unpublished_file_changes_nothing_and_leaves_nothing) {
    Error error;
    assert_ok(file_write("a/b/file", bytes_of_text(text_of("old")), FILE_DURABLE, &error));
    {
        g_auto(NewFile) file = {0};
        assert_ok(new_file_open("a/b/file", &file, &error));
        assert_ok(file_write_all(file.descriptor, bytes_of_text(text_of("new")), "it", &error));
    }
    assert_holds("a/b/file", "old");
    assert_int_equal(unlink("a/b/file"), 0);
    assert_int_equal(rmdir("a/b"), 0);
}

TEST(test_a_lock_excludes_others_until_it_is_closed) {
    Error error;
    Descriptor first, second;
    assert_ok(file_lock("run/lock", &first, &error));
    assert_fails(file_lock("run/lock", &second, &error), STATUS_CONFLICT, "run/lock");
    descriptor_close(first);
    assert_ok(file_lock("run/lock", &second, &error));
    descriptor_close(second);
}

TEST(test_removal_follows_no_link) {
    Error error;
    assert_ok(file_write("kept/file", bytes_of_text(text_of("kept")), FILE_CACHED, &error));
    assert_ok(file_copy("kept/file", "doomed/deeper/file", FILE_CACHED, &error));
    assert_int_equal(symlink("../kept", "doomed/link"), 0);
    assert_ok(folder_remove("doomed", &error));
    assert_ok(folder_remove("doomed", &error));
    assert_false(g_file_test("doomed", G_FILE_TEST_EXISTS));
    assert_holds("kept/file", "kept");
}

TEST(test_a_file_in_the_way_of_a_folder_is_named) {
    Error error;
    assert_ok(file_write("plain", (Bytes){0}, FILE_CACHED, &error));
    assert_fails(folder_create("plain/below", &error), STATUS_IO, "plain: File exists");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_unpublished_file_changes_nothing_and_leaves_nothing),
        cmocka_unit_test(test_a_lock_excludes_others_until_it_is_closed),
        cmocka_unit_test(test_removal_follows_no_link),
        cmocka_unit_test(test_a_file_in_the_way_of_a_folder_is_named),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, remove_folder);
}
