/* test_cache.c: the historical's defences: against an ex-leader, and against changes to its files. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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
    assert_ok(cache_start(folder, store, HOUR_MS, &cache, &error));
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

/* Waits until the cache serves the shard from a file with these bytes. */
static void await_copy(Cache *cache, ShardKey key, Bytes content) {
    g_autofree char *path = cache_file(cache, key);
    for (int64_t end_ms = monotonic_ms() + MINUTE_MS;; g_usleep(1000)) {
        assert_true(monotonic_ms() < end_ms);
        g_auto(Arena) arena = {0};
        g_auto(Buffer) file = {0};
        Guarded *segment;
        Error error;
        if (file_read(path, &file, &error) == STATUS_OK &&
            text_equal(text_of_bytes(buffer_bytes(&file)), text_of_bytes(content)) &&
            cache_borrow(cache, &key, 1, &arena, &segment, &error) == STATUS_OK)
            return;
    }
}

/* A write through a link in another folder makes no event, and the time of change is put back. */
TEST(a_file_that_rots_is_fetched_again) {
    g_auto(Arena) arena = {0};
    const char *deep = temporary_folder(&arena), *dir = temporary_folder(&arena);
    g_autoptr(Store) store = NULL;
    g_autoptr(CacheFolder) folder = NULL;
    g_autoptr(Cache) cache = NULL;
    g_auto(Buffer) content = {0};
    ColumnData column = {"n", TYPE_LONG, .longs = (int64_t[]){7}};
    ShardKey key = {1, 1, 0};
    Error error;
    assert_ok(file_read(write_segment(&column, 1, 1, &arena), &content, &error));
    assert_ok(store_open(deep, &store, &error));
    assert_ok(store_put_bytes(store, shard_path(key).text, buffer_bytes(&content), &error));
    assert_ok(cache_folder_claim(dir, &folder, &error));
    assert_ok(cache_start(folder, store, 1, &cache, &error));
    assert_ok(cache_join(cache, "ours", &error));
    assert_ok(cache_obey(cache, (Lease){1}, &(Order){ORDER_LOAD, key, content.size, 1}, 1, &error));
    await_copy(cache, key, buffer_bytes(&content));

    g_autofree char *path = cache_file(cache, key);
    const char *unwatched = arena_printf(&arena, "%s/link", dir);
    assert_int_equal(link(path, unwatched), 0);
    struct stat facts;
    assert_int_equal(stat(unwatched, &facts), 0);
    assert_int_equal(chmod(unwatched, S_IRUSR | S_IWUSR), 0);
    g_auto(Descriptor) file = open(unwatched, O_WRONLY | O_CLOEXEC);
    assert_int_equal(pwrite(file, &(uint8_t){content.data[20] ^ 1}, 1, 20), 1);
    assert_int_equal(futimens(file, (struct timespec[]){facts.st_atim, facts.st_mtim}), 0);
    await_copy(cache, key, buffer_bytes(&content));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orders_under_an_earlier_lease_change_nothing),
        cmocka_unit_test(a_file_is_read_only_and_a_write_through_a_mapping_is_noticed),
        cmocka_unit_test(a_file_that_rots_is_fetched_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
