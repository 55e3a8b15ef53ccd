/* file.h: files that are whole or absent after a crash, and the other file helpers that GLib lacks.
 * Where a function takes a descriptor, `name` is only for its error message. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/status.h"

/* `g_auto(Descriptor) file = open(...);` closes it at the end of the scope. */
typedef int Descriptor;
void descriptor_close(Descriptor descriptor);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, descriptor_close, -1)

/* Opens for reading. STATUS_NOT_FOUND if it is absent. `size_bytes` may be NULL. */
MUST_USE Status file_open(const char *path, Descriptor *out, uint64_t *size_bytes, Error *error);

/* Fails as a full disk does if `size_bytes` more would leave less than 64 MiB, or a 32nd of a small disk.
 * That is kept for logs, manifests and a Redis on the same disk, which exits when it cannot write. */
MUST_USE Status file_require_room(Descriptor file, uint64_t size_bytes, const char *name, Error *error);

/* The first keeps that reserve, as do file_copy and a large file_write. The second may use it. */
MUST_USE Status file_write_all(Descriptor file, Bytes bytes, const char *name, Error *error);
MUST_USE Status file_write_small(Descriptor file, Bytes bytes, const char *name, Error *error);

/* Fails if the file ends before `size_bytes` are read. */
MUST_USE Status file_read_at(Descriptor file, uint64_t offset, size_t size_bytes, void *out, const char *name,
                             Error *error);

/* Appends the whole file to `out`. STATUS_NOT_FOUND if it is absent. */
MUST_USE Status file_read(const char *path, Buffer *out, Error *error);

/* A file under a hidden name beside its own, which it takes at once when it is whole.
 * Start with `g_auto(NewFile) file = {0};`: unless it was published, the end of the scope removes it. */
typedef struct {
    Descriptor descriptor;
    char *path, *temporary_path;
} NewFile;

typedef enum {
    FILE_CACHED,  /* a power cut may leave it damaged: for what is checked and can be fetched again */
    FILE_DURABLE, /* it and its name are on the disk when the call returns */
} Durability;

/* Also creates the folders above it. */
MUST_USE Status new_file_open(const char *path, NewFile *file, Error *error);
MUST_USE Status new_file_publish(NewFile *file, Durability durability, Error *error);
void new_file_clear(NewFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NewFile, new_file_clear)

/* Whether `name`, without its folder, is that of a NewFile that is unfinished or that a crash left. */
bool file_name_is_temporary(const char *name);

/* These two create or replace `path` through a NewFile. */
MUST_USE Status file_write(const char *path, Bytes bytes, Durability durability, Error *error);
MUST_USE Status file_copy(const char *source, const char *path, Durability durability, Error *error);

/* Makes the names in the folder of `path` durable. */
MUST_USE Status file_sync_folder_of(const char *path, Error *error);

/* Renames `source` if that can be done: not to another file system, for one. Its bytes are then durable, and
 * its name after file_sync_folder_of. */
MUST_USE Status file_move(const char *source, const char *path, bool *moved, Error *error);

/* A new file without a name, so that not even a crash leaves it behind. */
MUST_USE Status scratch_file_open(const char *folder, Descriptor *out, Error *error);
#define SCRATCH_NAME "a scratch file"

/* Takes an exclusive lock that lasts until `*out` is closed or the process ends, creating the file and its
 * folders. STATUS_CONFLICT if another holds it. */
MUST_USE Status file_lock(const char *path, Descriptor *out, Error *error);

/* Like `mkdir -p`, and durable. */
MUST_USE Status folder_create(const char *path, Error *error);

/* Like `rm -rf`: takes a file too, follows no link, and succeeds if nothing is there. */
MUST_USE Status folder_remove(const char *path, Error *error);
