/* test_cache.c: the historical's defences: against an ex-leader, and against writes to its files. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "historical/cache.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

static void remove_folder(gpointer path) {
    Error error;
    assert_ok(folder_remove(path, &error));
    g_free(path);
}

static const char *temporary_folder(Arena *arena) {
    char *path = g_dir_make_tmp("henge-cache-XXXXXX", NULL);
    arena_defer(arena, remove_folder, path);
    return path;
}

static void ignore(void *context G_GNUC_UNUSED) {}

TEST(orders_under_an_earlier_lease_change_nothing) {
    g_auto(Arena) arena = {0};
    const char *dir = temporary_folder(&arena);
    g_autoptr(Store) store = NULL;
    g_autoptr(CacheFolder) folder = NULL;
    g_autoptr(Cache) cache = NULL;
    Error error;
    assert_ok(store_open(dir, &store, &error));
    assert_ok(cache_folder_claim(dir, &folder, &error));
    assert_ok(cache_start(folder, store, &cache, &error));
    assert_ok(cache_join(cache, "ours", &error));
    assert_fails(cache_join(cache, "theirs", &error), STATUS_CONFLICT, "another cluster");

    assert_ok(cache_obey(cache, (Lease){8}, NULL, 0, &error));
    assert_fails(cache_obey(cache, (Lease){7}, &(Order){ORDER_LOAD, {1, 1, 0}}, 1, &error), STATUS_CONFLICT,
                 "taken over");
    g_autoptr(Observer) observer = cache_observe(cache, ignore, NULL);
    size_t count;
    observer_take(observer, &arena, &count);
    assert_int_equal(count, 0);
}

/* Such a write makes no inotify event of its own. */
TEST(a_file_is_read_only_and_a_write_through_a_mapping_is_noticed) {
    g_auto(Arena) arena = {0};
    const char *dir = temporary_folder(&arena), *path = arena_printf(&arena, "%s/one.segment", dir);
    ColumnData column = {"n", TYPE_LONG, .longs = (int64_t[]){7}};
    Error error;
    assert_ok(file_copy(write_segment(&column, 1, 1, &arena), path, FILE_CACHED, &error));
    Guard *guard;
    Guarded *segment;
    assert_ok(guard_new(dir, &guard, &error));
    assert_ok(guarded_open(guard, path, &segment, &error));
    assert_int_equal(guard_poll(guard), 0);

    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    assert_int_equal(facts.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH), 0);
    assert_int_equal(chmod(path, S_IRUSR | S_IWUSR), 0);
    g_auto(Descriptor) file = open(path, O_RDWR | O_CLOEXEC);
    uint8_t *bytes = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    guard_poll(guard);
    assert_true(guarded_is_intact(segment));
    bytes[0] ^= 1;
    guard_poll(guard);
    assert_false(guarded_is_intact(segment));
    munmap(bytes, 1);
    guarded_unref(segment);
    guard_destroy(guard);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orders_under_an_earlier_lease_change_nothing),
        cmocka_unit_test(a_file_is_read_only_and_a_write_through_a_mapping_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
