/* datasources.c: Druid's read APIs for datasources, intervals and segments. */
#include "coordinator/api/api.h"
#include "coordinator/api/census.h"
#include "coordinator/api/request.h"

static json_t *tiers_summary(SegmentListings segments) {
    json_t *tiers = json_object();
    for (const SegmentListing *segment = segments.items; segment < segments.items + segments.count;
         segment++) {
        for (size_t i = 0; i < segment->server_count; i++) {
            bool first = true;
            for (size_t j = 0; j < i; j++)
                first &= !g_str_equal(segment->tiers[j], segment->tiers[i]);
            json_t *tier = json_member(tiers, segment->tiers[i]);
            json_add(tier, "size", first ? segment->shard.size_bytes : 0);
            json_add(tier, "replicatedSize", segment->shard.size_bytes);
            json_add(tier, "segmentCount", first);
        }
    }
    return tiers;
}

static json_t *datasource_summary(SegmentListings segments) {
    json_int_t size = 0, replicated_size = 0;
    Interval span = {0};
    for (const SegmentListing *segment = segments.items; segment < segments.items + segments.count;
         segment++) {
        size += segment->shard.size_bytes;
        replicated_size += segment->shard.size_bytes * segment->server_count;
        span = interval_hull(span, segment->shard.chunk);
    }
    return json_pack("{s:o, s:{s:I, s:I, s:I, s:s, s:s}}", "tiers", tiers_summary(segments), "segments",
                     "count", (json_int_t)segments.count, "size", size, "replicatedSize", replicated_size,
                     "minTime", timestamp_format(span.start, NULL).text, "maxTime",
                     timestamp_format(span.end, NULL).text);
}

static json_t *datasource_in_full(SegmentListings segments) {
    return json_pack("{s:s, s:{}, s:o}", "name", segments.items->datasource, "properties", "segments",
                     segments_json(segments, true));
}

static Status get_datasources(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Census) census = {0};
    TRY(census_for(coordinator, request, &census, error));
    json_t *list = json_array();
    for (SegmentListings rest = census.segments; rest.count;) {
        SegmentListings own = take_datasource(&rest);
        const char *name = own.items->datasource;
        json_array_append_new(
            list, wants(request, "full") ? datasource_in_full(own)
                  : wants(request, "simple")
                      ? json_pack("{s:s, s:o}", "name", name, "properties", datasource_summary(own))
                      : json_string(name));
    }
    return http_reply_json(request, 200, list);
}

static Status get_stored_datasources(void *context, HttpRequest *request, Error *error) {
    if (wants(request, "full") || !(wants(request, "includeUnused") || wants(request, "includeDisabled")))
        return get_datasources(context, request, error);
    Follower *follower = ((Coordinator *)context)->follower;
    TRY(follower_catch_up(follower, error));
    g_auto(Arena) arena = {0};
    g_auto(Locked) locked = lock_to_read(&follower->lock);
    json_t *list = json_array();
    for (const char **name = user_filter(http_user(request), RIGHT_READ,
                                         timeline_stored_datasources(follower->timeline, &arena));
         *name; name++)
        json_array_append_new(list, json_string(*name));
    return http_reply_json(request, 200, list);
}

static Status get_datasource(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Census) census = {0};
    TRY(census_for(coordinator, request, &census, error));
    return http_reply_json(
        request, 200, (wants(request, "full") ? datasource_in_full : datasource_summary)(census.segments));
}

static Status get_stored_datasource(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Census) census = {0};
    TRY(census_for(coordinator, request, &census, error));
    return http_reply_json(request, 200, datasource_in_full(census.segments));
}

static Status get_tiers(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Census) census = {0};
    TRY(census_for(coordinator, request, &census, error));
    g_autoptr(json_t) tiers = tiers_summary(census.segments);
    return http_reply_json(request, 200, json_keys(tiers));
}

static Status get_segments(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Census) census = {0};
    TRY(census_for(coordinator, request, &census, error));
    return http_reply_json(request, 200, segments_json(census.segments, wants(request, "full")));
}

static Status read_intervals(Bytes body, Arena *arena, Intervals *out, Error *error) {
    g_autoptr(json_t) list = json_loadb((const char *)body.data, body.size, 0, NULL);
    Interval *items = arena_array(arena, Interval, json_array_size(list));
    size_t count = 0;
    for (; json_is_string(json_array_get(list, count)); count++)
        TRY(interval_parse(text_of(json_string_value(json_array_get(list, count))), &items[count], error));
    if (!json_is_array(list) || count < json_array_size(list))
        return error_set(error, STATUS_INVALID, "the body must be a JSON array of intervals");
    *out = intervals_condense(items, count);
    return STATUS_OK;
}

static Status post_segments(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Census) census = {0};
    Intervals intervals;
    TRY(read_intervals(http_body(request), &census.arena, &intervals, error));
    TRY(census_for(coordinator, request, &census, error));
    SegmentListings kept = {census.segments.items, 0};
    for (size_t i = 0; i < census.segments.count; i++) {
        if (intervals_touching(intervals, census.segments.items[i].shard.chunk).count)
            kept.items[kept.count++] = census.segments.items[i];
    }
    return http_reply_json(request, 200, segments_json(kept, wants(request, "full")));
}

static Status get_all_segments(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Census) census = {0};
    TRY(census_for(coordinator, request, &census, error));
    json_t *list = json_array();
    for (SegmentListings rest = census.segments; rest.count;) {
        SegmentListings own = take_datasource(&rest);
        if (wants(request, "datasources") &&
            !http_has_argument(request, "datasources", own.items->datasource))
            continue;
        for (size_t i = 0; i < own.count; i++) {
            json_t *segment = segment_json(&own.items[i], true);
            if (wants(request, "includeOvershadowedStatus"))
                segment = json_pack("{s:o, s:b, s:I, s:b}", "dataSegment", segment, "overshadowed", false,
                                    "numRows", (json_int_t)own.items[i].shard.row_count, "realtime", false);
            json_array_append_new(list, segment);
        }
    }
    return http_reply_json(request, 200, list);
}

static json_t *segment_with_servers(const SegmentListing *segment) {
    json_t *servers = json_array();
    for (size_t i = 0; i < segment->server_count; i++)
        json_array_append_new(servers, json_string(segment->servers[i]));
    return json_pack("{s:o, s:o}", "metadata", segment_json(segment, true), "servers", servers);
}

static Status reply_segment(Coordinator *coordinator, HttpRequest *request, bool with_servers, Error *error) {
    g_auto(Census) census = {0};
    TRY(census_for(coordinator, request, &census, error));
    const char *id = http_parameter(request, "id");
    for (size_t i = 0; i < census.segments.count; i++) {
        const SegmentListing *segment = &census.segments.items[i];
        if (g_str_equal(segment->id, id))
            return http_reply_json(
                request, 200, with_servers ? segment_with_servers(segment) : segment_json(segment, true));
    }
    return error_set(error, STATUS_NOT_FOUND, "no visible segment has the id \"%s\"", id);
}

static Status get_segment(void *coordinator, HttpRequest *request, Error *error) {
    return reply_segment(coordinator, request, true, error);
}

static Status get_stored_segment(void *coordinator, HttpRequest *request, Error *error) {
    return reply_segment(coordinator, request, false, error);
}

static void add_totals(json_t *totals, const SegmentListing *segment) {
    json_add(totals, "size", segment->shard.size_bytes);
    json_add(totals, "count", 1);
}

/* With ?simple or ?full, an interval in the path stands for the chunks that lie within it. */
static Status keep_contained(HttpRequest *request, Census *census, Error *error) {
    Interval span = ETERNITY;
    TRY(parse_url_interval(http_parameter(request, "interval"), &span, error));
    size_t count = 0;
    for (size_t i = 0; i < census->segments.count; i++) {
        if (interval_covers(span, census->segments.items[i].shard.chunk))
            census->segments.items[count++] = census->segments.items[i];
    }
    census->segments.count = count;
    return STATUS_OK;
}

/* The latest chunk first, as in Druid. */
static Status get_datasource_intervals(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Census) census = {0};
    TRY(census_for(coordinator, request, &census, error));
    TRY(keep_contained(request, &census, error));
    g_autoptr(json_t) chunks = json_object();
    g_autoptr(json_t) plain = json_array();
    for (size_t i = census.segments.count; i-- > 0;) {
        const SegmentListing *segment = &census.segments.items[i];
        IntervalText chunk = interval_format(segment->shard.chunk);
        if (http_parameter(request, "interval"))
            json_array_append_new(plain, json_string(segment->id));
        else if (!json_object_get(chunks, chunk.text))
            json_array_append_new(plain, json_string(chunk.text));
        if (wants(request, "full"))
            json_object_set_new(json_member(chunks, chunk.text), segment->id, segment_with_servers(segment));
        else
            add_totals(json_member(chunks, chunk.text), segment);
    }
    return http_reply_json(request, 200,
                           json_incref(wants(request, "full") || wants(request, "simple") ? chunks : plain));
}

static Status get_server_view(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Census) census = {0};
    TRY(census_for(coordinator, request, &census, error));
    json_t *list = json_array();
    for (size_t i = 0; i < census.segments.count; i++) {
        const SegmentListing *segment = &census.segments.items[i];
        json_t *servers = json_array();
        for (size_t j = 0; j < segment->server_count; j++)
            json_array_append_new(servers, json_pack("{s:s, s:s, s:s, s:s}", "name", segment->servers[j],
                                                     "host", segment->servers[j], "tier", segment->tiers[j],
                                                     "type", "historical"));
        json_array_append_new(
            list, json_pack("{s:o, s:o}", "segment", segment_json(segment, true), "servers", servers));
    }
    return http_reply_json(request, 200, list);
}

static Status get_intervals(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Census) census = {0};
    TRY(census_for(coordinator, request, &census, error));
    bool by_datasource = !http_parameter(request, "interval") || wants(request, "full");
    bool by_chunk = by_datasource || wants(request, "simple");
    if (by_chunk)
        TRY(keep_contained(request, &census, error));
    json_t *reply = by_chunk ? json_object() : json_pack("{s:i, s:i}", "size", 0, "count", 0);
    for (size_t i = census.segments.count; i-- > 0;) {
        const SegmentListing *segment = &census.segments.items[i];
        json_t *totals = by_chunk ? json_member(reply, interval_format(segment->shard.chunk).text) : reply;
        add_totals(by_datasource ? json_member(totals, segment->datasource) : totals, segment);
    }
    return http_reply_json(request, 200, reply);
}

static const HttpRoute routes[] = {
    {"GET", API "/datasources", PERMIT_USER, get_datasources},
    {"GET", API "/datasources/{datasource}", PERMIT_READ, get_datasource},
    {"GET", API "/datasources/{datasource}/tiers", PERMIT_READ, get_tiers},
    {"GET", API "/datasources/{datasource}/intervals", PERMIT_READ, get_datasource_intervals},
    {"GET", API "/datasources/{datasource}/intervals/{interval}", PERMIT_READ, get_datasource_intervals},
    {"GET", API "/datasources/{datasource}/intervals/{interval}/serverview", PERMIT_READ, get_server_view},
    {"GET", API "/datasources/{datasource}/segments", PERMIT_READ, get_segments},
    {"GET", API "/datasources/{datasource}/segments/{id}", PERMIT_READ, get_segment},
    {"GET", API "/intervals", PERMIT_USER, get_intervals},
    {"GET", API "/intervals/{interval}", PERMIT_USER, get_intervals},
    {"GET", API "/metadata/segments", PERMIT_USER, get_all_segments},
    {"GET", API "/metadata/datasources", PERMIT_USER, get_stored_datasources},
    {"GET", API "/metadata/datasources/{datasource}", PERMIT_READ, get_stored_datasource},
    {"GET", API "/metadata/datasources/{datasource}/segments", PERMIT_READ, get_segments},
    {"POST", API "/metadata/datasources/{datasource}/segments", PERMIT_READ, post_segments},
    {"GET", API "/metadata/datasources/{datasource}/segments/{id}", PERMIT_READ, get_stored_segment},
};

void datasources_add_routes(Coordinator *coordinator) {
    node_add_routes(coordinator->node, routes, G_N_ELEMENTS(routes), coordinator);
}
