/* member.h: a node's place in the cluster: who else is there, who leads, and word of every change.
 *
 * A member's thread subscribes to Redis and publishes the node's presence twice a second. A peer is gone when
 * it says so, or has been silent for three seconds in which this member heard itself. A standby takes the
 * lease as soon as the leader is silent for that long or has no connection to Redis; fencing makes that safe
 * whether or not the old leader still runs. So nothing waits for a timer after a crash, and an idle cluster
 * writes nothing to Redis's disk. */
#pragma once

#include "common/catalog/catalog.h"

/* What a node says of itself. Texts are never NULL in a peer's. */
typedef struct {
    const char *role;
    const char *url; /* HTTP */
    uint64_t epoch;  /* random, and new at each start; member_start fills it in if it is 0 */

    const char *identity;    /* historical: the name in its cache folder, which outlasts a restart */
    const char *endpoint;    /* historical: ZeroMQ */
    uint64_t capacity_bytes; /* historical */
    bool draining;           /* historical: it was told to stop */
    uint64_t pinned_seq;     /* broker: the oldest snapshot that a query may still read */
    const char *tier;        /* historical */
    uint64_t task_slots;     /* overlord */
    uint64_t budget_bytes;   /* of memory, if it holds the catalog or lookups */
} Presence;

uint64_t epoch_new(void);

typedef enum {
    EVENT_MISSED,    /* connected, or connected again: anything may have changed */
    EVENT_LEASE,     /* member_lease has changed */
    EVENT_PEERS,     /* member_peers has changed */
    EVENT_TASK,      /* a task was submitted or changed state; `data` is its id */
    EVENT_COMMITS,   /* the catalog's sequence number has grown */
    EVENT_ANNOUNCED, /* `data` is a task's announcement of shards */
    EVENT_FATAL, /* `failure` says why the node must stop: Redis is not durable, or refuses the password */
} EventKind;

typedef struct {
    EventKind kind;
    Bytes data; /* followed by a NUL; valid during the call */
    const Error *failure;
} Event;

typedef struct {
    Presence presence; /* without a role, the member only listens, and is no peer of the others */
    bool contends;     /* for the lease of its role */
    bool oblivious;    /* it hears of no peers, tasks or commits */
    void *context;
    /* Runs on the member's thread, possibly before member_start returns, and must not block. May be NULL. */
    void (*on_event)(void *context, const Event *event);
    /* Updates the presence before each time that it is published. May be NULL. */
    void (*describe)(void *context, Presence *presence);
} MemberOptions;

/* Thread-safe. */
typedef struct Member Member;

/* Connects in the background, for as long as it takes. `catalog` must outlive the member. */
Member *member_start(Catalog *catalog, const MemberOptions *options);

/* Says goodbye, so that a standby takes over at once. No callback runs after it returns. */
void member_destroy(Member *member);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Member, member_destroy)

/* Publishes the presence now, and not only at the next beat. */
void member_announce(Member *member);

/* The lease that this node last held, as far as it knows; none while it stands by. */
Lease member_lease(Member *member);

typedef struct {
    Presence *items;
    size_t count;
} Peers;

/* The nodes of `role` that are present, this one included; with NULL, of every role. */
Peers member_peers(Member *member, const char *role, Arena *arena);

/* Whether it is connected, and has been for long enough to have heard from every node that runs. */
bool member_has_heard_all(Member *member);
