/* census.h: what the read APIs share: a current list of the visible segments, and Druid's JSON for them. */
#pragma once

#include "common/catalog/cluster/listing.h"
#include "coordinator/coordinator.h"
#include "coordinator/placement/demand.h"

/* Zeroed, it is ready. */
typedef struct {
    const User *user; /* if set, only what they may read is taken */
    Arena arena;
    SegmentListings segments; /* by datasource, then in order of time */
    ServerListings servers;
    Tiers tiers;
    Supply *supplies; /* one for each segment */
} Census;

void census_clear(Census *census);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Census, census_clear)

/* Fills it with the sightings, which come by datasource. Under the locks of the follower and the fleet. */
void census_fill(Coordinator *coordinator, Sightings sightings, Census *census);

/* Lists the segments whose chunks overlap `span`, of one datasource or, with NULL, of all. */
MUST_USE Status census_take(Coordinator *coordinator, const char *datasource, Interval span, Census *census,
                            Error *error);

/* The same for the request's {datasource} and {interval}, where it has them, and its user. STATUS_NOT_FOUND
 * if the datasource has no visible segment. */
MUST_USE Status census_for(Coordinator *coordinator, HttpRequest *request, Census *census, Error *error);

/* Takes the segments of the first datasource off `rest`. */
SegmentListings take_datasource(SegmentListings *rest);

/* The whole record if `full`, and otherwise the id. */
json_t *segment_json(const SegmentListing *segment, bool full);
json_t *segments_json(SegmentListings segments, bool full);
