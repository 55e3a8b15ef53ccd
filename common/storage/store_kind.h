/* store_kind.h: what a kind of store implements. Each member does what store.h says of its namesake. */
#pragma once

#include <stdatomic.h>

#include "common/storage/store.h"

typedef struct {
    Status (*create)(Store *store, Error *error);
    Status (*put_bytes)(Store *store, const char *key, Bytes bytes, Error *error);
    Status (*put_file)(Store *store, const char *key, const char *path, Error *error);
    Status (*get_bytes)(Store *store, const char *key, Buffer *out, Error *error);
    Status (*get_file)(Store *store, const char *key, const char *path, Error *error);
    Status (*get_range)(Store *store, const char *key, uint64_t offset, size_t size_bytes, void *out,
                        Error *error);
    Status (*size)(Store *store, const char *key, uint64_t *size_bytes, Error *error);
    Status (*delete)(Store *store, const char *key, Error *error);
    Status (*list)(Store *store, const char *prefix, const char *after, StoreVisit visit, void *context,
                   Error *error);
    void (*clear)(Store *store); /* frees what the kind added; may be NULL */
    Status (*move_file)(Store *store, const char *key, const char *path, Error *error); /* likewise */
    Status (*path_of)(const Store *store, const char *key, char **path, Error *error);  /* likewise */
} StoreKind;

/* The first member of a kind's own struct. */
struct Store {
    const StoreKind *kind;
    char *location;
    atomic_bool cancelled;
};

Store *directory_store_new(const char *path);

/* `prefix` is empty or ends with a slash. */
MUST_USE Status s3_store_open(const S3Options *options, const char *bucket, const char *prefix, bool is_input,
                              Store **out, Error *error);
