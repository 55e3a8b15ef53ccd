#include "historical/folder.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include "common/base/log.h"

void cache_folder_destroy(CacheFolder *folder) {
    descriptor_close(folder->lock);
    g_array_unref(folder->found);
    g_free(folder->path);
    g_free(folder->segments_path);
    g_free(folder->identity);
    g_free(folder);
}

char *cache_folder_file(const CacheFolder *folder, ShardKey key) {
    return g_strdup_printf("%s/%" G_GUINT64_FORMAT "-%u-%u.segment", folder->segments_path, key.ticket,
                           key.attempt, key.number);
}

uint64_t cache_folder_free_bytes(const CacheFolder *folder) {
    struct statvfs disk;
    return statvfs(folder->segments_path, &disk) == 0 ? disk.f_bavail * disk.f_frsize : 0;
}

static Status lock_first_free(const char *dir, CacheFolder *folder, Error *error) {
    Status status = STATUS_CONFLICT;
    for (int number = 1; status == STATUS_CONFLICT; number++) {
        g_free(folder->path);
        folder->path = g_strdup_printf("%s/cache-%d", dir, number);
        g_autofree char *path = g_build_filename(folder->path, "lock", NULL);
        status = file_lock(path, &folder->lock, error);
    }
    return status;
}

/* Empty if the file is absent. */
static char *read_note(const CacheFolder *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static Status write_note(const CacheFolder *folder, const char *name, const char *text, Error *error) {
    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    return file_write(path, bytes_of_text(text_of(text)), FILE_DURABLE, error);
}

static bool parse_name(const CacheFolder *folder, const char *name, const char *path, ShardKey *key) {
    char *rest;
    key->ticket = g_ascii_strtoull(name, &rest, 10);
    key->attempt = g_ascii_strtoull(rest + (*rest == '-'), &rest, 10);
    key->number = g_ascii_strtoull(rest + (*rest == '-'), &rest, 10);
    g_autofree char *expected = cache_folder_file(folder, *key);
    return g_str_equal(path, expected);
}

static Status take_stock(CacheFolder *folder, Error *error) {
    g_autoptr(GDir) listing = g_dir_open(folder->segments_path, 0, NULL);
    if (!listing)
        return error_errno(error, "cannot read %s", folder->segments_path);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_strdup_printf("%s/%s", folder->segments_path, name);
        ShardKey key;
        struct stat facts;
        if (file_name_is_temporary(name)) {
            TRY(folder_remove(path, error));
        } else if (parse_name(folder, name, path, &key) && stat(path, &facts) == 0) {
            g_array_append_vals(folder->found, &(CachedFile){key, facts.st_size}, 1);
            folder->found_bytes += facts.st_size;
        }
    }
    return STATUS_OK;
}

Status cache_folder_claim(const char *dir, CacheFolder **out, Error *error) {
    g_autoptr(CacheFolder) folder = g_new0(CacheFolder, 1);
    folder->lock = -1;
    folder->found = g_array_new(false, false, sizeof(CachedFile));
    TRY(lock_first_free(dir, folder, error));
    folder->identity = read_note(folder, "identity");
    if (!g_uuid_string_is_valid(folder->identity)) {
        g_free(folder->identity);
        folder->identity = g_uuid_string_random();
        TRY(write_note(folder, "identity", folder->identity, error));
    }
    folder->segments_path = g_build_filename(folder->path, "segments", NULL);
    TRY(folder_create(folder->segments_path, error));
    TRY(take_stock(folder, error));
    *out = g_steal_pointer(&folder);
    return STATUS_OK;
}

Status cache_folder_adopt(CacheFolder *folder, const char *cluster_id, Error *error) {
    g_autofree char *before = read_note(folder, "cluster");
    if (g_str_equal(before, cluster_id))
        return STATUS_OK;
    if (folder->found->len)
        log_warning("emptying a cache that was another cluster's", log_text("folder", folder->path));
    for (guint i = 0; i < folder->found->len; i++) {
        g_autofree char *path = cache_folder_file(folder, g_array_index(folder->found, CachedFile, i).key);
        TRY(folder_remove(path, error));
    }
    g_array_set_size(folder->found, 0);
    return write_note(folder, "cluster", cluster_id, error);
}
