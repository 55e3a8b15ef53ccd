/* http.h: files on web servers that the operator allows. Each redirect is checked like the first URL. */
#pragma once

#include "common/base/buffer.h"
#include "overlord/source/source.h"

typedef struct {
    Access access;
    const char *url;
    const char *name;           /* for messages */
    const char *const *headers; /* NULL, or ends with NULL; sent only to the URL's own server */
} WebFile;

/* Replaces `out` with the whole file. *code is that of the last reply, also after a failure. */
MUST_USE Status web_file_get(const WebFile *file, Buffer *out, long *code, Error *error);

/* The file is downloaded when the input is opened, so that it is read whole and can be read in any order. */
Input web_file_input(WebFile file, uint64_t size_bytes, Arena *arena);
