/* sending.h: turns the files, folders and URLs of a command line into an inputSource, uploading what is
 * local. */
#pragma once

#include "cli/command.h"

typedef struct Sending Sending;

/* Finds the files. "-" is standard input. */
MUST_USE Status sending_open(Client *client, const char *const *names, size_t count, Sending **out,
                             Error *error);

/* Has the cluster read the s3:// URLs as this process's AWS_* variables say. */
MUST_USE Status sending_use_own_s3(Sending *sending, Error *error);

/* Deletes the uploads, unless they were kept. */
void sending_destroy(Sending *sending);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sending, sending_destroy)

/* For a task that may outlive this process. The cluster deletes them later. */
void sending_keep(Sending *sending, bool keep);

#define WHOLE_FILES UINT64_MAX

/* Uploads the first and the last `end_bytes` of each file. A pipe is sent whole, once. */
MUST_USE Status sending_run(Sending *sending, uint64_t end_bytes, Error *error);

/* Whether some bytes have been left out. */
bool sending_is_partial(const Sending *sending);

/* A new inputSource: for the uploads, or with `by_path` for the files where they are, and without keys. */
json_t *sending_source(const Sending *sending, bool by_path);
