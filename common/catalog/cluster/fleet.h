/* fleet.h: the historicals that can be reached, and the copies of shards that each holds.
 *
 * Redis says only where the historicals are. What they hold comes from each of them, over a watch that a
 * thread keeps open, so loads and drops cost Redis nothing and a dead process is noticed at once. */
#pragma once

#include "common/base/shared_lock.h"
#include "common/base/wakeup.h"
#include "common/catalog/cluster/member.h"
#include "common/catalog/cluster/serving.h"
#include "common/net/call.h"

#define DEFAULT_TIER "_default_tier"

typedef struct {
    Presence presence;
    const char *host; /* HOST:PORT of its URL, which is Druid's name for a server */
    Remote *remote;
    size_t index;        /* in the fleet's `servers` */
    uint64_t used_bytes; /* by its copies, in whatever state */
    size_t copy_count;
    int64_t failed_ms; /* when it last reported a failed load, by monotonic_ms, or 0 */
    struct Link *link;
} Server;

typedef struct Copy {
    ShardKey key;
    Server *server;
    CopyState state;
    bool moving;              /* the coordinator's note: drop this one once another has loaded */
    bool dropping;            /* its drop is ordered and not yet confirmed */
    uint64_t listed_in_round; /* the coordinator's note */
    uint64_t size_bytes;
    char *failure;     /* if failing */
    struct Copy *next; /* of the same shard, on another server */
} Copy;

/* Read its fields under `lock`. */
typedef struct {
    SharedLock lock;
    GPtrArray *servers;   /* of Server: those that are up */
    GHashTable *copies;   /* ShardKey → the first Copy */
    int64_t changed_ms;   /* when a server last came or went, by monotonic_ms */
    size_t connecting;    /* how many historicals are present, and have yet to answer or to fail */
    uint64_t round_count; /* the coordinator's */

    struct FleetLinks *links;
} Fleet;

/* `changes` is raised after every change, and must outlive the fleet. `dialer` too. */
Fleet *fleet_new(Dialer *dialer, bool coordinates, Wakeup *changes);
void fleet_destroy(Fleet *fleet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fleet, fleet_destroy)

/* Watches the historicals that are new, and gives up those that are neither present nor reachable. One thread
 * calls it, without the lock. */
void fleet_update(Fleet *fleet, Peers historicals, const char *cluster_id);

static inline Copy *fleet_copies(const Fleet *fleet, ShardKey key) {
    return g_hash_table_lookup(fleet->copies, &key);
}

/* How many servers answer fragments on the shard. */
size_t fleet_served_count(const Fleet *fleet, ShardKey key);

/* Which server fails to load the shard and why, or NULL if none does. */
const char *fleet_load_failure(const Fleet *fleet, ShardKey key, Arena *arena);

/* The rest needs the lock to write. */

/* Queues an order, and shows its effect in the copies at once. */
void fleet_order(Fleet *fleet, Server *server, Order order);

/* Sends the queued orders. A server that has not had this lease from us gets it even with no orders, which
 * fences off earlier leaders. */
void fleet_send_orders(Fleet *fleet, Lease lease);

/* What a watch does with a frame. `server` may also come from fleet_add_server, which no thread watches. */
void fleet_apply(Fleet *fleet, Server *server, const CopyReport *reports, size_t count);
Server *fleet_add_server(Fleet *fleet, const Presence *presence);
