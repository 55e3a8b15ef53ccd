/* s3_client.h: one request to an S3 bucket: addressed, signed, repeated if that may help, and its failure put
 * into words. */
#pragma once

#include "common/storage/store.h"
#include "common/storage/transfer.h"

/* Thread-safe. */
typedef struct S3Client S3Client;

/* Requests give up once *cancelled is set. */
MUST_USE Status s3_client_open(const S3Options *options, const char *bucket, const atomic_bool *cancelled,
                               S3Client **out, Error *error);
void s3_client_destroy(S3Client *client);

/* That of the options, or the one that the server has named instead. */
const char *s3_client_region(S3Client *client);

typedef struct {
    const char *method;
    const char *key;          /* NULL for the bucket itself */
    const char *const *query; /* name, value, name, value, ..., NULL: sorted by name. NULL values drop out */
    const char *range;        /* such as "bytes=0-9" */
    Bytes body;
    const char *root; /* of the XML that it is answered with, if any */

    void *context;
    /* If set, takes the reply's body piece by piece. A new attempt starts again at offset 0. */
    Status (*receive)(void *context, uint64_t offset, Bytes piece, Error *error);
} S3Request;

/* Succeeds on a 2xx reply. A missing object or upload is STATUS_NOT_FOUND. A missing bucket is
 * STATUS_INVALID, with reply->code 404, so that nobody takes it for an empty one. */
MUST_USE Status s3_request(S3Client *client, const S3Request *request, TransferReply *reply, Error *error);
