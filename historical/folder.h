/* folder.h: the folder that one historical has to itself, and that makes it the same server after a restart.
 *
 *   DIR/cache-N/lock                                      held while the process runs
 *   DIR/cache-N/identity                                  a random name
 *   DIR/cache-N/cluster                                   the id of the cluster whose segments these are
 *   DIR/cache-N/segments/TICKET-ATTEMPT-NUMBER.segment
 *
 * A historical takes the lowest N that is not locked, so any number of them can share one DIR. */
#pragma once

#include "common/base/file.h"
#include "common/catalog/model/shard.h"

typedef struct {
    ShardKey key;
    uint64_t size_bytes;
} CachedFile;

typedef struct {
    char *path, *segments_path, *identity;
    Descriptor lock;
    GArray *found; /* of CachedFile: what an earlier run left */
    uint64_t found_bytes;
} CacheFolder;

MUST_USE Status cache_folder_claim(const char *dir, CacheFolder **out, Error *error);
void cache_folder_destroy(CacheFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CacheFolder, cache_folder_destroy)

/* Empties the folder, and `found`, if it was another cluster's: the same keys mean other files there. */
MUST_USE Status cache_folder_adopt(CacheFolder *folder, const char *cluster_id, Error *error);

/* Of its disk; 0 if that cannot be told. */
uint64_t cache_folder_free_bytes(const CacheFolder *folder);

/* Free it with g_free. */
char *cache_folder_file(const CacheFolder *folder, ShardKey key);
