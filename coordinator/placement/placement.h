/* placement.h: decides which historical of one tier holds which shard. A pure function: no clock, lock or
 * socket.
 *
 * Its aims, in order: every shard has a copy; no server is filled beyond its capacity; replicas are on
 * different servers; servers are equally full; and shards that are neighbours in time are on different
 * servers, so that a query on a few chunks uses them all. Every move lowers the spread of the servers'
 * fullness, so moving ends. */
#pragma once

#include "common/catalog/cluster/serving.h"

typedef struct {
    uint64_t capacity_bytes;
    uint64_t used_bytes; /* by all its copies, listed below or not */
    bool draining;       /* takes nothing, and what it holds is needed elsewhere */
    bool troubled;       /* a load failed there lately: the last choice */
} PlacementServer;

typedef struct {
    uint32_t server;
    CopyState state;
    bool moving;
} PlacementCopy;

typedef enum {
    NEED_NONE,      /* hidden or unknown: drop it */
    NEED_PINNED,    /* hidden, but a query may still read it: leave it where it is */
    NEED_NEIGHBOUR, /* listed only so that the shards around it go elsewhere */
    NEED_ANNOUNCED, /* its task is still writing: one copy */
    NEED_PENDING,
    NEED_LIVE,
} Need;

typedef struct {
    uint64_t size_bytes;
    Need need;
    uint32_t series; /* adjacent shards of the same series are neighbours in time */
    const PlacementCopy *copies;
    size_t copy_count;
    size_t replicas; /* 0 for those of the whole placement */
} PlacementShard;

typedef struct {
    const PlacementServer *servers;
    size_t server_count;
    const PlacementShard *shards;
    size_t shard_count;
    size_t replicas;
    bool complete; /* every shard and every server is listed */
    bool calm;     /* also, no server has come or gone for a while: it is worth replicating and balancing */
} Placement;

typedef enum {
    DECIDE_LOAD, /* its first copy */
    DECIDE_REPLICATE,
    DECIDE_MOVE, /* load it, and mark the copy on `source` as moving */
    DECIDE_DROP,
    DECIDE_NO_ROOM, /* a shard that is not live fits nowhere, even once all that is leaving has left */
    DECIDE_RELEASE, /* a draining server has nothing more that another can take */
} DecisionKind;

typedef struct {
    DecisionKind kind;
    uint32_t server, source;
    size_t shard;
} Decision;

typedef struct {
    Decision *items;
    size_t count;
} Decisions;

Decisions placement_decide(const Placement *placement, Arena *arena);
