/* follower.h: a copy of the catalog's commits in memory, which catches up by reading only what has changed.
 */
#pragma once

#include "common/base/shared_lock.h"
#include "common/catalog/model/timeline.h"

/* Read its fields under `lock`. Hold it to write only for the timeline's forget and take functions. */
typedef struct {
    SharedLock lock;
    Timeline *timeline;
    GPtrArray *pending;   /* of Commit, in order of ticket */
    _Atomic uint64_t seq; /* the latest snapshot; may be read without the lock */
    uint64_t lowest_open; /* no task with a lower ticket is still open */
    uint64_t last_ticket;
    uint64_t expired_seq; /* what commits up to it hid may be gone, and they cannot be undone */
    bool default_for_null;
    /* How often it has loaded everything afresh, which voids earlier snapshots. 0 until the first time. */
    _Atomic uint64_t loads;
    char cluster_id[40]; /* never changes once it is set */

    /* If set before the first read, the timeline has only the commits with lower tickets: a task's view. */
    uint64_t below_ticket;
    bool skips_lookups;          /* likewise: the documents of lookups are left empty */
    const char *only_datasource; /* likewise: the commits of others are not read. NULL for all */

    struct FollowerSource *source;
} Follower;

/* `catalog` must outlive it. */
Follower *follower_new(Catalog *catalog);
void follower_destroy(Follower *follower);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Follower, follower_destroy)

/* These are thread-safe, must be called without the lock, and try once. */

/* Takes in every change that was made before the call: one round trip if there is none. STATUS_UNAVAILABLE if
 * Redis is out of reach, unchecked or halted. */
MUST_USE Status follower_catch_up(Follower *follower, Error *error);

/* Also brings `lowest_open` up to date, which can grow while the sequence number stands. With `afresh`, it
 * drops what it has and reads everything. */
MUST_USE Status follower_refresh(Follower *follower, bool afresh, Error *error);
