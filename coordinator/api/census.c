#include "coordinator/api/census.h"

#include "coordinator/api/request.h"

void census_clear(Census *census) { arena_clear(&census->arena); }

void census_fill(Coordinator *coordinator, Sightings sightings, Census *census) {
    Arena *arena = &census->arena;
    census->segments = list_segments(sightings, coordinator->fleet, arena);
    census->servers = list_servers(coordinator->fleet, arena);
    Demand demand = demand_new(coordinator->fleet, arena);
    census->tiers = demand.tiers;
    census->supplies = arena_array(arena, Supply, sightings.count);
    for (size_t i = 0; i < sightings.count; i++) {
        const char *datasource = sightings.items[i].commit->datasource;
        if (i == 0 || !g_str_equal(datasource, sightings.items[i - 1].commit->datasource))
            demand_turn_to(&demand, coordinator->follower->timeline, datasource,
                           coordinator->node->settings.replicas, arena);
        census->supplies[i] = demand_supply(&demand, sightings.items[i].shard, arena);
    }
}

Status census_take(Coordinator *coordinator, const char *datasource, Interval span, Census *census,
                   Error *error) {
    Follower *follower = coordinator->follower;
    TRY(follower_catch_up(follower, error));
    g_auto(Arena) scratch = {0};
    g_auto(Locked) catalog_locked = lock_to_read(&follower->lock),
                   fleet_locked = lock_to_read(&coordinator->fleet->lock);
    const char *only[] = {datasource, NULL};
    Sightings found = {0};
    for (const char **name = datasource ? only : timeline_datasources(follower->timeline, LATEST, &scratch);
         *name; name++) {
        if (census->user && !user_may(census->user, RIGHT_READ, *name))
            continue;
        Sightings all = timeline_select(follower->timeline, *name, ALL_TIME, LATEST, &scratch);
        for (size_t i = 0; i < all.count; i++) {
            if (interval_overlaps(all.items[i].shard->chunk, span))
                arena_append(&scratch, found.items, found.count, all.items[i]);
        }
    }
    census_fill(coordinator, found, census);
    return STATUS_OK;
}

Status census_for(Coordinator *coordinator, HttpRequest *request, Census *census, Error *error) {
    const char *datasource = http_parameter(request, "datasource"),
               *interval = http_parameter(request, "interval");
    Interval span = ETERNITY;
    TRY(parse_url_interval(interval, &span, error));
    census->user = http_user(request);
    TRY(census_take(coordinator, datasource, span, census, error));
    if (!datasource || census->segments.count)
        return STATUS_OK;
    g_auto(Locked) locked = lock_to_read(&coordinator->follower->lock);
    if (!timeline_has_chunk(coordinator->follower->timeline, datasource, ETERNITY, LATEST))
        return error_set(error, STATUS_NOT_FOUND, "there is no datasource \"%s\"", datasource);
    return STATUS_OK;
}

SegmentListings take_datasource(SegmentListings *rest) {
    SegmentListings first = {rest->items, 0};
    while (first.count < rest->count &&
           g_str_equal(first.items[first.count].datasource, first.items->datasource))
        first.count++;
    *rest = (SegmentListings){rest->items + first.count, rest->count - first.count};
    return first;
}

json_t *segment_json(const SegmentListing *segment, bool full) {
    if (!full)
        return json_string(segment->id);
    const Shard *shard = &segment->shard;
    /* The catalog does not tell dimensions from metrics. */
    g_autoptr(GString) columns = g_string_new("");
    for (size_t i = 0; i < shard->schema.count; i++) {
        if (!g_str_equal(shard->schema.columns[i].name, TIME_COLUMN))
            g_string_append_printf(columns, "%s%s", columns->len ? "," : "", shard->schema.columns[i].name);
    }
    return json_pack("{s:s, s:s, s:s, s:{s:s, s:s}, s:s, s:s, s:o, s:I, s:I, s:s}", "dataSource",
                     segment->datasource, "interval", interval_format(shard->chunk).text, "version",
                     timestamp_format(shard->version_ms, NULL).text, "loadSpec", "type", "henge", "key",
                     shard_path(shard->key).text, "dimensions", columns->str, "metrics", "", "shardSpec",
                     shard_spec_json(shard), "size", (json_int_t)shard->size_bytes, "totalRows",
                     (json_int_t)shard->row_count, "identifier", segment->id);
}

json_t *segments_json(SegmentListings segments, bool full) {
    json_t *list = json_array();
    for (size_t i = 0; i < segments.count; i++)
        json_array_append_new(list, segment_json(&segments.items[i], full));
    return list;
}
