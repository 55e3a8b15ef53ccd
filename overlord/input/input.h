/* input.h: one file that a task reads, wherever it is kept. */
#pragma once

#include "common/base/arena.h"
#include "common/base/status.h"

/* An open input. A source embeds this as the first member of its own struct. */
typedef struct InputFile {
    const char *name; /* for messages, so it holds no secret */
    uint64_t size_bytes;
    /* Fills out[0, size_bytes), which must lie within the file. Thread-safe. On S3 each call is a request. */
    Status (*read)(struct InputFile *file, uint64_t offset, size_t size_bytes, void *out, Error *error);
    _Atomic uint64_t expanded_bytes; /* what its content is known to come to, where a format keeps count */
} InputFile;

typedef struct Input {
    const char *name;
    uint64_t size_bytes; /* 0 if it is not known before the file is open */
    bool listed;         /* found in a folder or under a prefix, and not named by the spec */
    /* The file lives in `arena`, and closes with it. A download goes into `scratch_folder`. */
    Status (*open)(const struct Input *input, const char *scratch_folder, Arena *arena, InputFile **out,
                   Error *error);
    const void *locator; /* what `open` needs */
    /* If set, replaces the spec's format: the input is not a user's file, but a segment. */
    const struct InputFormat *format;
    const char *identity; /* if set, the same for every name of the file */
    int64_t modified_ns;  /* where machines may have different files of one name */
    /* Set if parts of the file can be read without fetching it all. Fails if it has changed since the first
     * call. */
    Status (*check_unchanged)(const struct Input *input, Error *error);
    const struct SegmentInput *lasting_segment; /* if it is a segment that stays open until the load ends */
} Input;

/* An open local file, which is closed with `arena`. */
InputFile *input_file_of_descriptor(Arena *arena, const char *name, int descriptor, uint64_t size_bytes);

/* `bytes` must outlive it. */
InputFile *input_file_of_bytes(Arena *arena, const char *name, Bytes bytes);
