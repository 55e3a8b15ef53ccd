#include "common/catalog/cluster/listing.h"

#include <stdlib.h>

static const char *copy_string(Arena *arena, const char *string) {
    return string ? arena_string(arena, text_of(string)) : NULL;
}

/* `copies` maps the columns of each schema met so far to its copy. */
static Schema copy_schema(Arena *arena, GHashTable *copies, Schema schema) {
    Schema *copy = g_hash_table_lookup(copies, schema.columns);
    if (!copy) {
        copy = arena_new(arena, Schema);
        schema_merge(arena, copy, schema);
        g_hash_table_insert(copies, schema.columns, copy);
    }
    return *copy;
}

SegmentListings list_segments(Sightings sightings, const Fleet *fleet, Arena *arena) {
    SegmentListings list = {arena_zeroed(arena, SegmentListing, sightings.count), sightings.count};
    g_autoptr(GHashTable) schemas = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < list.count; i++) {
        const Sighting *sighting = &sightings.items[i];
        SegmentListing *segment = &list.items[i];
        segment->datasource = copy_string(arena, sighting->commit->datasource);
        segment->id = shard_id(arena, segment->datasource, sighting->shard);
        segment->shard = *sighting->shard;
        segment->shard.schema = copy_schema(arena, schemas, sighting->shard->schema);
        segment->shard.spec = copy_string(arena, sighting->shard->spec);
        segment->visible = (Intervals){
            arena_copy(arena, sighting->visible.items, sighting->visible.count * sizeof(Interval)),
            sighting->visible.count};
        size_t served = fleet_served_count(fleet, segment->shard.key);
        segment->servers = arena_array(arena, const char *, served);
        segment->tiers = arena_array(arena, const char *, served);
        for (const Copy *copy = fleet_copies(fleet, segment->shard.key); copy; copy = copy->next) {
            if (copy->state != COPY_SERVED)
                continue;
            segment->tiers[segment->server_count] = copy_string(arena, copy->server->presence.tier);
            segment->servers[segment->server_count++] = copy_string(arena, copy->server->host);
        }
    }
    return list;
}

json_t *shard_spec_json(const Shard *shard) {
    json_t *spec = shard->spec ? json_loads(shard->spec, JSON_ALLOW_NUL, NULL) : NULL;
    if (!spec)
        spec = json_pack("{s:s, s:i}", "type", "numbered", "partitions", 0);
    json_object_set_new(spec, "partitionNum", json_integer(shard->partition));
    return spec;
}

static int compare_hosts(const void *a, const void *b) {
    return strcmp(((const ServerListing *)a)->host, ((const ServerListing *)b)->host);
}

ServerListings list_servers(const Fleet *fleet, Arena *arena) {
    ServerListings list = {arena_array(arena, ServerListing, fleet->servers->len), fleet->servers->len};
    for (size_t i = 0; i < list.count; i++) {
        const Server *server = fleet->servers->pdata[i];
        list.items[i] = (ServerListing){copy_string(arena, server->host),
                                        copy_string(arena, server->presence.identity),
                                        server->used_bytes,
                                        server->presence.capacity_bytes,
                                        server->presence.draining,
                                        copy_string(arena, server->presence.tier)};
    }
    qsort(list.items, list.count, sizeof *list.items, compare_hosts);
    return list;
}

Schema sightings_schema(Sightings sightings, Arena *arena) {
    Schema merged = {0};
    g_autoptr(GHashTable) seen = NULL;
    for (size_t i = sightings.count; i-- > 0;) {
        Schema schema = sightings.items[i].shard->schema;
        if (i + 1 < sightings.count && schema.columns == sightings.items[i + 1].shard->schema.columns)
            continue;
        if (merged.count && !seen)
            seen = g_hash_table_new(NULL, NULL);
        if (!seen || g_hash_table_add(seen, schema.columns))
            schema_merge(arena, &merged, schema);
    }
    return merged;
}
