/* arrivals.h: the loads on their way in: attempts that have announced shards, and pending commits. */
#pragma once

#include "common/catalog/cluster/fleet.h"
#include "common/catalog/follower.h"
#include "common/catalog/leader.h"
#include "coordinator/placement/catalog_limit.h"

/* What one attempt has announced so far. */
typedef struct {
    uint64_t ticket;
    uint32_t attempt;
    char *datasource;
    GArray *shards; /* of Shard, in order of chunk, without schemas and specs */
} Announced;

/* One thread uses it. */
typedef struct {
    GHashTable *announced; /* ticket → Announced */
    GHashTable *progress;  /* by the ticket of a pending commit */
    int64_t load_timeout_ms;
    CatalogLimit catalog_limit;
} Arrivals;

Arrivals *arrivals_new(int64_t load_timeout_ms);
void arrivals_destroy(Arrivals *arrivals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arrivals, arrivals_destroy)

/* For a coordinator that does not lead: the next leader starts its own clocks. */
void arrivals_forget_all(Arrivals *arrivals);

MUST_USE Status arrivals_hear(Arrivals *arrivals, Bytes announcement, Error *error);

/* Forgets the announcements of attempts that have ended. */
MUST_USE Status arrivals_forget_ended(Arrivals *arrivals, Leader leader, Error *error);

/* Turns live the first pending commit whose shards are served, or withdraws the first that a rule would drop,
 * would overfill the catalog, or has made no progress within the load timeout. If *changed, the follower is
 * behind. */
MUST_USE Status arrivals_advance(Arrivals *arrivals, Leader leader, Follower *follower, Fleet *fleet,
                                 bool *changed, Error *error);
