/* catalog.h: the cluster's state in Redis. docs/storage-format.md lists the keys.
 *
 * Every write is one script that is safe to repeat, so a call tries again by itself while Redis is out of
 * reach or not yet checked by the coordinator. After a few seconds it fails with STATUS_UNAVAILABLE; a write
 * may then have been applied or not, and the caller may repeat it with the same arguments. */
#pragma once

#include <stdint.h>

#include "common/base/arena.h"
#include "common/base/status.h"

/* A pool of connections. Thread-safe. */
typedef struct Catalog Catalog;

/* `url` is redis://[[USER]:PASSWORD@]HOST[:PORT] or unix:///PATH. Opening does not connect. */
MUST_USE Status catalog_open(const char *url, Catalog **out, Error *error);
void catalog_destroy(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_destroy)

/* STATUS_INVALID, naming the setting, if Redis could lose or evict a write that it has acknowledged.
 * A Member checks this whenever it connects. */
MUST_USE Status catalog_check_durability(Catalog *catalog, Error *error);

/* STATUS_OK if Redis answers now and takes writes: for readiness. It does not try again. */
MUST_USE Status catalog_check(Catalog *catalog, Error *error);

/* Whether the cluster is in Druid's legacy null mode. */
MUST_USE Status catalog_default_for_null(Catalog *catalog, bool *out, Error *error);

/* Before sending Redis that much: STATUS_LIMIT if the copies that it makes would exceed its maxmemory. */
MUST_USE Status catalog_require_room(Catalog *catalog, size_t size_bytes, Error *error);

/* The right to lead a role. A write under any but the role's latest fails with STATUS_CONFLICT. */
typedef struct {
    uint64_t token; /* grows with each change of leader; 0 for no lease */
} Lease;

/* The roles, as role_name spells them. */
#define COORDINATOR "coordinator"
#define OVERLORD "overlord"
#define HISTORICAL "historical"
#define BROKER "broker"

/* The HTTP address of the node that leads `role`. STATUS_UNAVAILABLE if none is connected to Redis. */
MUST_USE Status catalog_leader_url(Catalog *catalog, const char *role, Arena *arena, const char **out,
                                   Error *error);
