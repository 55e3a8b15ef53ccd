#include "coordinator/placement/catalog_limit.h"

#include "common/catalog/cluster/fleet.h"

/* Of a budget. A node briefly holds four copies of a commit that it reads from Redis. */
enum { CATALOG_SHARE = 2, LOOKUPS_SHARE = 12 };

static CatalogLimit smallest_share(Peers nodes, const char *exempt_role, size_t share) {
    CatalogLimit limit = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        const Presence *node = &nodes.items[i];
        size_t size_bytes = node->budget_bytes / share;
        if (!size_bytes || g_str_equal(node->role, exempt_role) ||
            (limit.size_bytes && limit.size_bytes <= size_bytes))
            continue;
        limit.size_bytes = size_bytes;
        g_snprintf(limit.node, sizeof limit.node, "%s %s", node->role, node->url);
    }
    return limit;
}

CatalogLimit catalog_limit_of(Peers nodes) { return smallest_share(nodes, HISTORICAL, CATALOG_SHARE); }

static Status check(const CatalogLimit *limit, const char *what, size_t size_bytes, const char *hint,
                    Error *error) {
    if (!limit->size_bytes || size_bytes <= limit->size_bytes)
        return STATUS_OK;
    error_format(
        error, STATUS_LIMIT,
        "%s would take %zu KiB, past the limit of %zu KiB that the memory setting of the %s leaves for that",
        what, size_bytes >> 10, limit->size_bytes >> 10, limit->node);
    return error_hint(error, "%s, or raise --memory there.", hint);
}

Status catalog_limit_check(const CatalogLimit *limit, size_t footprint_bytes, Error *error) {
    return check(limit, "the catalog", footprint_bytes,
                 "Compact or kill segments and wait for segment-retention to pass, delete lookups", error);
}

Status catalog_check_lookups(Peers nodes, size_t size_bytes, Error *error) {
    CatalogLimit limit = smallest_share(nodes, "", LOOKUPS_SHARE);
    return check(&limit, "the request's lookups", size_bytes, "Post fewer or smaller ones at once", error);
}
