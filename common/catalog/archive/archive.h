/* archive.h: the catalog as deep storage records it: a checkpoint, and the manifests after it.
 *
 *   cluster.json     {"format": 1, "id": ID, "useDefaultValueForNull": BOOLEAN}
 *   checkpoints/SEQ  every commit that still mattered at that sequence number
 *   manifests/SEQ    one commit, from when it turned live (manifest.h)
 *   latest-manifest  the SEQ of the last manifest, which no later one names: 8 bytes, sealed under
 *                    "HENGELAT"
 *
 * A checkpoint is sealed like a manifest, under "HENGECKP", and holds
 *
 *   [format, cluster id, seq, expired seq, last ticket, [a manifest's record, ...]]
 *
 * Two checkpoints are kept, with the manifests since the older, so the loss of any one checkpoint is
 * harmless. */
#pragma once

#include "common/catalog/archive/manifest.h"
#include "common/storage/store.h"

#define CLUSTER_FILE "cluster.json"
#define CHECKPOINT_PREFIX "checkpoints/"

typedef struct {
    const char *id; /* empty if there is no such file */
    bool default_for_null;
} ClusterFile;

MUST_USE Status cluster_file_read(Store *store, Arena *arena, ClusterFile *out, Error *error);
MUST_USE Status cluster_file_write(Store *store, ClusterFile file, Error *error);

typedef struct {
    const char *cluster_id;
    uint64_t seq; /* it has every commit that turned live by then, and still matters */
    uint64_t expired_seq, last_ticket;
    Manifest *commits; /* in order of seq */
    size_t commit_count;

    /* What reading it found: a sentence for each file that is damaged, foreign or missing. */
    const char **flaws;
    size_t flaw_count;
    bool lacks_commits; /* because of those */
} Archive;

/* Reads the latest checkpoint that is whole, and the manifests after it, into `arena`. */
MUST_USE Status archive_read(Store *store, const char *cluster_id, Arena *arena, Archive *out, Error *error);

/* Writes the archive as a checkpoint, and then deletes what the one before makes needless. */
MUST_USE Status archive_write(Store *store, const Archive *archive, Error *error);

/* Writes the manifest, and then notes that it is the latest. */
MUST_USE Status archive_add(Store *store, const Manifest *manifest, Error *error);

/* Whether there is, or was, a manifest or a checkpoint from after `seq`. */
MUST_USE Status archive_is_beyond(Store *store, uint64_t seq, bool *out, Error *error);

/* How many manifests follow the latest checkpoint. */
MUST_USE Status archive_count_manifests(Store *store, size_t *out, Error *error);
