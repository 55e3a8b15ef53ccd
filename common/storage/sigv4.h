/* sigv4.h: AWS Signature Version 4 for S3. libcurl's own signs some keys and queries wrongly. */
#pragma once

#include "common/storage/store.h"

typedef struct {
    const char *method;
    const char *path;  /* escaped */
    const char *query; /* escaped `name=value` pairs, sorted by name */
    /* "name: value" with lower-case names, sorted, ending with NULL. All are signed, and they include host,
     * x-amz-content-sha256 and x-amz-date. */
    const char *const *headers;
    const char *payload_hash; /* the value of x-amz-content-sha256 */
    const char *time;         /* the value of x-amz-date: 20240301T000000Z */
    const char *region;
} SignedRequest;

/* The value of the Authorization header. `options` has both keys. Free it with g_free. */
char *sigv4_authorization(const S3Options *options, const SignedRequest *request);
