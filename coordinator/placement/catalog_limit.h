/* catalog_limit.h: keeps the catalog within the memory of the nodes that hold a copy of it, by refusing what
 * would add too much. Edits are never refused, since they are the way to make room. */
#pragma once

#include "common/catalog/cluster/member.h"

/* Zeroed, it allows anything. */
typedef struct {
    size_t size_bytes;
    char node[128]; /* the role and the URL of the one that sets it */
} CatalogLimit;

/* Half of the smallest budget among the coordinators and brokers. */
CatalogLimit catalog_limit_of(Peers nodes);

/* STATUS_LIMIT if a catalog of that footprint would be too large. */
MUST_USE Status catalog_limit_check(const CatalogLimit *limit, size_t footprint_bytes, Error *error);

/* STATUS_LIMIT if one of the nodes could not read a commit with so much of lookups. */
MUST_USE Status catalog_check_lookups(Peers nodes, size_t size_bytes, Error *error);
