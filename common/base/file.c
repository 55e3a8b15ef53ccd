#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define TEMPORARY_PREFIX ".unfinished-"

enum { RESERVE_BYTES = 64 << 20, RESERVE_SHARE = 32, SMALL_FILE_BYTES = 64 << 10, COPY_STEP_BYTES = 4 << 20 };

void descriptor_close(Descriptor descriptor) { close(descriptor); }

static Descriptor descriptor_steal(Descriptor *descriptor) {
    Descriptor stolen = *descriptor;
    *descriptor = -1;
    return stolen;
}

Status file_open(const char *path, Descriptor *out, uint64_t *size_bytes, Error *error) {
    g_auto(Descriptor) file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 && (errno == ENOENT || errno == ENOTDIR))
        return error_set(error, STATUS_NOT_FOUND, "%s does not exist", path);
    struct stat facts;
    if (file < 0 || fstat(file, &facts) != 0)
        return error_errno(error, "cannot open %s", path);
    if (S_ISDIR(facts.st_mode))
        return error_set(error, STATUS_NOT_FOUND, "%s is a folder, not a file", path);
    if (size_bytes)
        *size_bytes = facts.st_size;
    *out = descriptor_steal(&file);
    return STATUS_OK;
}

Status file_require_room(Descriptor file, uint64_t size_bytes, const char *name, Error *error) {
    struct statvfs disk;
    if (fstatvfs(file, &disk) != 0 || !disk.f_blocks) /* as for a pipe */
        return STATUS_OK;
    uint64_t reserve_bytes = MIN(RESERVE_BYTES, disk.f_blocks * disk.f_frsize / RESERVE_SHARE);
    if (disk.f_bavail * disk.f_frsize >= size_bytes + reserve_bytes)
        return STATUS_OK;
    errno = ENOSPC;
    error_format_errno(error, "cannot write %s", name);
    return error_hint(error,
                      "Make room on that disk, of which %" G_GUINT64_FORMAT " MiB are kept in reserve.",
                      reserve_bytes >> 20);
}

Status file_write_all(Descriptor file, Bytes bytes, const char *name, Error *error) {
    TRY(file_require_room(file, bytes.size, name, error));
    return file_write_small(file, bytes, name, error);
}

Status file_write_small(Descriptor file, Bytes bytes, const char *name, Error *error) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(file, bytes.data + done, bytes.size - done));
        if (written < 0)
            return error_errno(error, "cannot write %s", name);
        done += written;
    }
    return STATUS_OK;
}

Status file_read_at(Descriptor file, uint64_t offset, size_t size_bytes, void *out, const char *name,
                    Error *error) {
    for (size_t done = 0; done < size_bytes;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(file, (char *)out + done, size_bytes - done, offset + done));
        if (got < 0)
            return error_errno(error, "cannot read %s", name);
        if (got == 0)
            return error_set(error, STATUS_IO, "%s is shorter than expected", name);
        done += got;
    }
    return STATUS_OK;
}

Status file_read(const char *path, Buffer *out, Error *error) {
    g_auto(Descriptor) file = -1;
    uint64_t size_bytes;
    TRY(file_open(path, &file, &size_bytes, error));
    /* The size is only a hint: pipes and the kernel's files report none. */
    for (size_t room = size_bytes + 1;; room = MAX(out->capacity - out->size, 1)) {
        ssize_t got = TEMP_FAILURE_RETRY(read(file, buffer_reserve(out, room), room));
        if (got < 0)
            return error_errno(error, "cannot read %s", path);
        if (got == 0)
            return STATUS_OK;
        out->size += got;
    }
}

Status file_sync_folder_of(const char *path, Error *error) {
    g_autofree char *parent = g_path_get_dirname(path);
    g_auto(Descriptor) folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && fsync(folder) == 0 ? STATUS_OK : error_errno(error, "cannot sync %s", parent);
}

static Status create_parent(const char *path, Error *error) {
    g_autofree char *parent = g_path_get_dirname(path);
    return folder_create(parent, error);
}

Status folder_create(const char *path, Error *error) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return STATUS_OK;
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    TRY(create_parent(whole, error));
    if (mkdir(whole, 0777) != 0 && !(errno == EEXIST && g_file_test(whole, G_FILE_TEST_IS_DIR)))
        return error_errno(error, "cannot create the folder %s", path);
    return file_sync_folder_of(whole, error);
}

static int remove_entry(const char *path, const struct stat *facts G_GNUC_UNUSED, int kind G_GNUC_UNUSED,
                        struct FTW *place G_GNUC_UNUSED) {
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

Status folder_remove(const char *path, Error *error) {
    if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
        return error_errno(error, "cannot remove %s", path);
    return STATUS_OK;
}

Status new_file_open(const char *path, NewFile *file, Error *error) {
    g_autofree char *folder = g_path_get_dirname(path);
    TRY(folder_create(folder, error));
    g_autofree char *temporary = g_build_filename(folder, TEMPORARY_PREFIX "XXXXXX", NULL);
    Descriptor descriptor = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return error_errno(error, "cannot create %s", path);
    *file = (NewFile){descriptor, g_strdup(path), g_steal_pointer(&temporary)};
    return STATUS_OK;
}

Status new_file_publish(NewFile *file, Durability durability, Error *error) {
    if (durability == FILE_DURABLE && fsync(file->descriptor) != 0)
        return error_errno(error, "cannot write %s", file->path);
    if (rename(file->temporary_path, file->path) != 0)
        return error_errno(error, "cannot create %s", file->path);
    g_clear_pointer(&file->temporary_path, g_free);
    return durability == FILE_DURABLE ? file_sync_folder_of(file->path, error) : STATUS_OK;
}

void new_file_clear(NewFile *file) {
    if (file->path)
        close(file->descriptor);
    if (file->temporary_path)
        unlink(file->temporary_path);
    g_free(file->path);
    g_free(file->temporary_path);
    *file = (NewFile){0};
}

bool file_name_is_temporary(const char *name) { return g_str_has_prefix(name, TEMPORARY_PREFIX); }

Status file_write(const char *path, Bytes bytes, Durability durability, Error *error) {
    g_auto(NewFile) file = {0};
    TRY(new_file_open(path, &file, error));
    TRY((bytes.size > SMALL_FILE_BYTES ? file_write_all : file_write_small)(file.descriptor, bytes, path,
                                                                            error));
    return new_file_publish(&file, durability, error);
}

Status file_copy(const char *source, const char *path, Durability durability, Error *error) {
    g_auto(Descriptor) input = -1;
    g_auto(NewFile) file = {0};
    uint64_t left_bytes;
    TRY(file_open(source, &input, &left_bytes, error));
    TRY(new_file_open(path, &file, error));
    ssize_t copied;
    do { /* in steps, since others take from the same room */
        if (left_bytes)
            TRY(file_require_room(file.descriptor, left_bytes, path, error));
        copied = TEMP_FAILURE_RETRY(sendfile(file.descriptor, input, NULL, COPY_STEP_BYTES));
        left_bytes -= MIN(left_bytes, (uint64_t)copied);
    } while (copied > 0);
    if (copied < 0)
        return error_errno(error, "cannot copy %s to %s", source, path);
    return new_file_publish(&file, durability, error);
}

Status file_move(const char *source, const char *path, bool *moved, Error *error) {
    g_auto(Descriptor) file = -1;
    TRY(file_open(source, &file, NULL, error));
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat from, to;
    *moved = folder_create(folder, error) == STATUS_OK && fstat(file, &from) == 0 && stat(folder, &to) == 0 &&
             from.st_dev == to.st_dev;
    if (*moved && fsync(file) != 0)
        return error_errno(error, "cannot write %s", source);
    *moved = *moved && rename(source, path) == 0;
    return STATUS_OK;
}

Status file_lock(const char *path, Descriptor *out, Error *error) {
    TRY(create_parent(path, error));
    g_auto(Descriptor) file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file >= 0 && flock(file, LOCK_EX | LOCK_NB) == 0) {
        *out = descriptor_steal(&file);
        return STATUS_OK;
    }
    if (errno == EWOULDBLOCK)
        return error_set(error, STATUS_CONFLICT, "another process holds %s", path);
    return error_errno(error, "cannot lock %s", path);
}

Status scratch_file_open(const char *folder, Descriptor *out, Error *error) {
    g_autofree char *path = g_build_filename(folder, "scratch-XXXXXX", NULL);
    g_auto(Descriptor) file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (file < 0 || unlink(path) != 0)
        return error_errno(error, "cannot create " SCRATCH_NAME " in %s", folder);
    *out = g_steal_fd(&file);
    return STATUS_OK;
}
