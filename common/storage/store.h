/* store.h: objects under keys, in a directory or an S3 bucket: deep storage, and inputs on S3.
 *
 * A key is a relative path. An object appears whole or not at all, and is durable once its put returns.
 * A store is thread-safe. Calls fail with STATUS_NOT_FOUND for a missing object, and with STATUS_UNAVAILABLE
 * if the server still cannot be reached when the retries end. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/status.h"
#include "common/storage/waiter.h"

typedef struct Store Store;

/* `location` is a directory, file:///PATH, or s3://BUCKET[/PREFIX] with the endpoint, region and keys of the
 * AWS_* variables. Opening touches neither disk nor network. */
MUST_USE Status store_open(const char *location, Store **out, Error *error);

typedef struct {
    const char *endpoint;   /* such as http://127.0.0.1:9000; NULL for AWS */
    const char *region;     /* NULL for us-east-1 */
    const char *access_key; /* NULL to send requests unsigned */
    const char *secret_key;
    const char *session_token;
    const char *ca_bundle; /* a file of certificates to trust in place of the system's */
    const char *fence;     /* for an endpoint that a user names: see Transfer.fence */
    /* By default the bucket is in the path at a custom endpoint, and in the host name at AWS. */
    enum { S3_ADDRESS_DEFAULT, S3_ADDRESS_PATH, S3_ADDRESS_HOST } addressing;
    int64_t retry_ms; /* how long a failing request is repeated; 0 for 40 seconds */
    Waiter waiter;    /* once it has left, requests fail with STATUS_CANCELLED */
} S3Options;

/* The strings belong to the environment. */
S3Options s3_options_from_environment(void);

/* A whole bucket, for an input source that brings its own options, which are copied. */
MUST_USE Status store_open_s3(const S3Options *options, const char *bucket, Store **out, Error *error);

void store_destroy(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_destroy)

/* For shutdown: makes calls that wait for a server, now or later, fail with STATUS_CANCELLED. */
void store_cancel(Store *store);

/* For messages. It holds no secret. */
const char *store_location(const Store *store);

/* Creates the directory or bucket unless it exists. */
MUST_USE Status store_create(Store *store, Error *error);

/* A put replaces what the key held. */
MUST_USE Status store_put_bytes(Store *store, const char *key, Bytes bytes, Error *error);
MUST_USE Status store_put_file(Store *store, const char *key, const char *path, Error *error);

/* A put after which `path` may be gone, which spares a directory on the same file system the copy. The
 * object can be read at once, but may be lost to a power cut until store_settle_moves. */
MUST_USE Status store_move_file(Store *store, const char *key, const char *path, Error *error);

/* Covers all moves so far to keys that differ from `key` only after its last slash. */
MUST_USE Status store_settle_moves(const Store *store, const char *key, Error *error);

/* Appends the object to `out`. */
MUST_USE Status store_get_bytes(Store *store, const char *key, Buffer *out, Error *error);

/* Creates or replaces `path` with a copy, at once and as FILE_CACHED. */
MUST_USE Status store_get_file(Store *store, const char *key, const char *path, Error *error);

/* Where the object lies in a directory, so that it can be read in place; NULL in a bucket. Free it with
 * g_free. */
MUST_USE Status store_local_path(const Store *store, const char *key, char **path, Error *error);

/* Fills out[0, size_bytes). Fails if the object ends sooner. */
MUST_USE Status store_get_range(Store *store, const char *key, uint64_t offset, size_t size_bytes, void *out,
                                Error *error);

MUST_USE Status store_size(Store *store, const char *key, uint64_t *size_bytes, Error *error);

/* Succeeds if the object is absent. */
MUST_USE Status store_delete(Store *store, const char *key, Error *error);

typedef struct {
    const char *key; /* valid during the visit */
    uint64_t size_bytes;
    int64_t modified_ms;
} StoreEntry;

/* It may use the store. A failure ends the listing. */
typedef Status (*StoreVisit)(void *context, const StoreEntry *entry, Error *error);

/* Visits, in byte order and a page at a time, the objects whose keys start with the text `prefix` and, unless
 * `after` is NULL, sort after it. */
MUST_USE Status store_list(Store *store, const char *prefix, const char *after, StoreVisit visit,
                           void *context, Error *error);
