/* manifest.h: the record in deep storage of one live commit, from which a lost Redis can be rebuilt.
 *
 *   offset  size  field
 *   0       8     "HENGEMAN"
 *   8       8     XXH3 of the rest, little-endian
 *   16            msgpack: [format, cluster id, live seq, live time, the commit's body, its labels, ticket,
 *                          the live seq of the commit before, its collected shards]
 *
 * Its key is manifests/SEQ, with 20 digits so that a listing is in the order of history.
 * It never changes. */
#pragma once

#include "common/catalog/model/commit.h"

#define MANIFEST_PREFIX "manifests/"

typedef struct {
    Text cluster_id;
    uint64_t live_seq;
    int64_t live_ms;
    Bytes body; /* as in commit.h */
    Text labels;
    uint64_t ticket, previous_seq;
    Text collected; /* "INDEX " for each; only in a checkpoint */
} Manifest;

typedef struct {
    char text[40];
} ManifestPath;

ManifestPath manifest_path(uint64_t live_seq);
void manifest_encode(const Manifest *manifest, Buffer *out);

/* `out` points into `file`. STATUS_CORRUPT if it is damaged, and STATUS_UNSUPPORTED if it is of a newer
 * format. */
MUST_USE Status manifest_decode(Bytes file, Manifest *out, Error *error);

/* The commit, with its ticket and labels. Its schemas belong to `pool`. */
MUST_USE Status manifest_commit(const Manifest *manifest, SchemaPool *pool, Commit **out, Error *error);

/* The reverse, without a cluster id. */
Manifest manifest_of_commit(const Commit *commit, Arena *arena);

/* The parts that a checkpoint shares: the record, and the 16 bytes before it. `what` is for errors. */
void pack_manifest(Buffer *out, const Manifest *manifest);
Manifest record_manifest(Record *record);
void sealed_write(Bytes content, const char *magic, Buffer *out);
MUST_USE Status sealed_open(Bytes file, const char *magic, const char *what, Bytes *content, Error *error);
