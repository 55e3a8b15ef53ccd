/* cache.h: the segments that this historical has been told to hold: fetching, verifying and dropping them. */
#pragma once

#include "common/catalog/cluster/serving.h"
#include "common/storage/store.h"
#include "historical/folder.h"
#include "historical/guard.h"

/* Thread-safe. */
typedef struct Cache Cache;

/* `folder` and `store` must outlive it. Every file is checked again and again, with a pause of `recheck_ms`
 * between rounds. */
MUST_USE Status cache_start(CacheFolder *folder, Store *store, int64_t recheck_ms, Cache **out, Error *error);
void cache_destroy(Cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cache, cache_destroy)

/* The first call binds the cache to a cluster, and starts to verify what an earlier run left. STATUS_CONFLICT
 * if it is bound to another. */
MUST_USE Status cache_join(Cache *cache, const char *cluster_id, Error *error);

/* Carries out loads and drops. STATUS_CONFLICT, doing nothing, if it has seen a later lease. */
MUST_USE Status cache_obey(Cache *cache, Lease lease, const Order *orders, size_t count, Error *error);

/* Fills segments[0, count) with references that `arena` releases. STATUS_REPLICA_LOST if one is not here. */
MUST_USE Status cache_borrow(Cache *cache, const ShardKey *keys, size_t count, Arena *arena,
                             Guarded **segments, Error *error);

/* STATUS_REPLICA_LOST if the file of one of them has changed, which is then fetched again. */
MUST_USE Status cache_vouch(Cache *cache, Guarded *const *segments, size_t count, Error *error);

/* Where the shard's file is, if it is here. Free it with g_free. */
char *cache_file(const Cache *cache, ShardKey key);

/* Collects the copies whose state has changed. At first that is all of them. */
typedef struct Observer Observer;

/* wake(context) runs, under the cache's lock, when there is something to take. */
Observer *cache_observe(Cache *cache, void (*wake)(void *context), void *context);
void observer_destroy(Observer *observer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observer, observer_destroy)

CopyReport *observer_take(Observer *observer, Arena *arena, size_t *count);

/* Wakes every observer, though nothing has changed. */
void cache_wake_observers(Cache *cache);
