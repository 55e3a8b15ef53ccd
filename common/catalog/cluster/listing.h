/* listing.h: segments and servers as users are shown them, copied so that they outlast the locks. */
#pragma once

#include <jansson.h>

#include "common/catalog/cluster/fleet.h"
#include "common/catalog/model/timeline.h"

typedef struct {
    const char *id; /* Druid's */
    const char *datasource;
    Shard shard;
    Intervals visible;    /* the part of its data that counts */
    const char **servers; /* HOST:PORT of the historicals that serve it */
    const char **tiers;   /* of each */
    size_t server_count;
} SegmentListing;

typedef struct {
    SegmentListing *items;
    size_t count;
} SegmentListings;

/* Under the locks of the follower and the fleet. */
SegmentListings list_segments(Sightings sightings, const Fleet *fleet, Arena *arena);

/* The schema of the newest shard comes first, so every node gives the same order. */
Schema sightings_schema(Sightings sightings, Arena *arena);

/* Druid's shardSpec, with its partitionNum. */
json_t *shard_spec_json(const Shard *shard);

typedef struct {
    const char *host; /* HOST:PORT */
    const char *identity;
    uint64_t used_bytes, capacity_bytes;
    bool draining;
    const char *tier;
} ServerListing;

typedef struct {
    ServerListing *items;
    size_t count;
} ServerListings;

/* Under the fleet's lock. In order of host. */
ServerListings list_servers(const Fleet *fleet, Arena *arena);
