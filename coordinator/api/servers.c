/* servers.c: Druid's read APIs for the leader, the historicals, and how far loading has come. */
#include "coordinator/api/api.h"
#include "coordinator/api/census.h"
#include "coordinator/api/request.h"

#define DEFAULT_STATUS_SPAN_MS (14 * DAY_MS)

static Status get_leader(void *context, HttpRequest *request, Error *error) {
    g_auto(Arena) arena = {0};
    const char *url;
    TRY(catalog_leader_url(((Coordinator *)context)->catalog, COORDINATOR, &arena, &url, error));
    g_auto(Buffer) body = {0};
    buffer_append_string(&body, url);
    return http_reply(request, 200, HTTP_TEXT, &body);
}

static Status get_is_leader(void *context, HttpRequest *request, Error *error G_GNUC_UNUSED) {
    bool leads = member_lease(((Coordinator *)context)->member).token;
    return http_reply_json(request, leads ? 200 : 404, json_pack("{s:b}", "leader", leads));
}

static bool serves(const ServerListing *server, const SegmentListing *segment) {
    for (size_t i = 0; i < segment->server_count; i++) {
        if (g_str_equal(segment->servers[i], server->host))
            return true;
    }
    return false;
}

/* An object by id. */
static json_t *server_segments(const Census *census, const ServerListing *server) {
    json_t *segments = json_object();
    for (size_t i = 0; i < census->segments.count; i++) {
        const SegmentListing *segment = &census->segments.items[i];
        if (serves(server, segment))
            json_object_set_new(segments, segment->id, segment_json(segment, true));
    }
    return segments;
}

static json_t *server_json(const Census *census, const ServerListing *server, bool full) {
    return json_pack("{s:s, s:s, s:s, s:i, s:I, s:I, s:s, s:b, s:o*}", "host", server->host, "tier",
                     server->tier, "type", "historical", "priority", 0, "currSize",
                     (json_int_t)server->used_bytes, "maxSize", (json_int_t)server->capacity_bytes,
                     "identity", server->identity, "decommissioning", server->draining, "segments",
                     full ? server_segments(census, server) : NULL);
}

static Status get_servers(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Census) census = {0};
    bool full = wants(request, "full");
    TRY(census_take(coordinator, NULL, full ? ETERNITY : (Interval){0}, &census, error));
    json_t *list = json_array();
    for (size_t i = 0; i < census.servers.count; i++) {
        const ServerListing *server = &census.servers.items[i];
        json_array_append_new(list, full || wants(request, "simple") ? server_json(&census, server, full)
                                                                     : json_string(server->host));
    }
    return http_reply_json(request, 200, list);
}

static Status find_server(Coordinator *coordinator, HttpRequest *request, Census *census,
                          const ServerListing **out, Error *error) {
    TRY(census_for(coordinator, request, census, error));
    const char *host = http_parameter(request, "host");
    for (*out = census->servers.items; *out < census->servers.items + census->servers.count; ++*out) {
        if (g_str_equal((*out)->host, host))
            return STATUS_OK;
    }
    return error_set(error, STATUS_NOT_FOUND, "no historical is up at \"%s\"", host);
}

static Status get_server(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Census) census = {0};
    const ServerListing *server;
    TRY(find_server(coordinator, request, &census, &server, error));
    return http_reply_json(request, 200, server_json(&census, server, !wants(request, "simple")));
}

static Status get_server_segments(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Census) census = {0};
    const ServerListing *server;
    TRY(find_server(coordinator, request, &census, &server, error));
    json_t *list = json_array();
    for (size_t i = 0; i < census.segments.count; i++) {
        if (serves(server, &census.segments.items[i]))
            json_array_append_new(list, segment_json(&census.segments.items[i], wants(request, "full")));
    }
    return http_reply_json(request, 200, list);
}

/* The segments that pending commits would make visible. */
static void take_pending(Coordinator *coordinator, const char *datasource, Interval span, Census *census) {
    const Follower *follower = coordinator->follower;
    g_auto(Locked) catalog_locked = lock_to_read(&coordinator->follower->lock),
                   fleet_locked = lock_to_read(&coordinator->fleet->lock);
    Sightings found = {0};
    for (guint i = 0; i < follower->pending->len; i++) {
        const Commit *commit = follower->pending->pdata[i];
        for (const Shard *shard = commit->shards; shard < commit->shards + commit->shard_count; shard++) {
            Intervals visible = timeline_preview(follower->timeline, commit, shard, &census->arena);
            if (visible.count && interval_overlaps(shard->chunk, span) &&
                (!datasource || g_str_equal(datasource, commit->datasource)))
                arena_append(&census->arena, found.items, found.count, (Sighting){commit, shard, visible});
        }
    }
    census_fill(coordinator, found, census);
}

static void tally_loads(json_t *tallies, const Census *census) {
    for (size_t i = 0; i < census->segments.count; i++) {
        json_t *tally = json_member(tallies, census->segments.items[i].datasource);
        json_add(tally, "all", 1);
        json_add(tally, "unserved", census->segments.items[i].server_count == 0);
        const Supply *supply = &census->supplies[i];
        size_t unplaced = supply->lacking_count;
        for (size_t tier = 0; tier < census->tiers.count; tier++) {
            if (supply->wanted[tier])
                json_add(json_member(tally, "lacking"), census->tiers.items[tier].name,
                         supply->lacking[tier]);
            unplaced -= supply->lacking[tier];
        }
        if (unplaced)
            json_add(json_member(tally, "lacking"), DEFAULT_TIER, unplaced);
    }
}

static Status reply_load_status(Coordinator *coordinator, HttpRequest *request, const char *datasource,
                                Interval span, Error *error) {
    /* Pending first: a commit that turns live in between is then counted twice, and not missed. */
    g_auto(Census) pending = {0}, live = {0};
    TRY(follower_catch_up(coordinator->follower, error));
    take_pending(coordinator, datasource, span, &pending);
    TRY(census_take(coordinator, datasource, span, &live, error));
    g_autoptr(json_t) tallies = json_object();
    tally_loads(tallies, &pending);
    tally_loads(tallies, &live);
    if (datasource && !json_object_size(tallies))
        return http_reply(request, 204, HTTP_JSON, &(Buffer){0});

    json_t *reply = json_object(), *tally;
    const char *name;
    json_object_foreach(tallies, name, tally) {
        double unserved = json_number_value(json_object_get(tally, "unserved")) /
                          json_number_value(json_object_get(tally, "all"));
        if (wants(request, "simple")) {
            json_object_set(reply, name, json_object_get(tally, "unserved"));
        } else if (wants(request, "full")) {
            const char *tier;
            json_t *lacking;
            json_object_foreach(json_member(tally, "lacking"), tier, lacking) {
                json_object_set(json_member(reply, tier), name, lacking);
            }
        } else {
            json_object_set_new(reply, name, json_real(100 * (1 - unserved)));
        }
    }
    return http_reply_json(request, 200, reply);
}

static Status get_load_status(void *coordinator, HttpRequest *request, Error *error) {
    return reply_load_status(coordinator, request, NULL, ETERNITY, error);
}

static Status get_datasource_load_status(void *coordinator, HttpRequest *request, Error *error) {
    Interval span = {wall_clock_ms() - DEFAULT_STATUS_SPAN_MS, wall_clock_ms()};
    TRY(parse_url_interval(http_argument(request, "interval"), &span, error));
    return reply_load_status(coordinator, request, http_parameter(request, "datasource"), span, error);
}

typedef struct {
    json_t *queues;    /* by host */
    GHashTable *known; /* ShardKey → SegmentListing */
    bool simple, full;
} Queues;

/* A shard that has not been published, or is hidden, goes by its key in deep storage. */
static void add_to_queue(gpointer key, gpointer first, gpointer context) {
    const Queues *queues = context;
    const SegmentListing *segment = g_hash_table_lookup(queues->known, key);
    for (const Copy *copy = first; copy; copy = copy->next) {
        if (copy->state == COPY_SERVED)
            continue;
        json_t *queue = json_object_get(queues->queues, copy->server->host);
        const char *list = copy->state == COPY_LEAVING ? "segmentsToDrop" : "segmentsToLoad";
        if (queues->simple) {
            json_add(queue, list, 1);
            json_add(queue, copy->state == COPY_LEAVING ? "segmentsToDropSize" : "segmentsToLoadSize",
                     copy->size_bytes);
            continue;
        }
        json_t *entry =
            segment ? segment_json(segment, queues->full) : json_string(shard_path(copy->key).text);
        if (queues->full && !segment)
            entry = json_pack("{s:o, s:I}", "identifier", entry, "size", (json_int_t)copy->size_bytes);
        if (queues->full && copy->failure)
            json_object_set_new(entry, "failure", json_string(copy->failure));
        json_array_append_new(json_object_get(queue, list), entry);
    }
}

static void index_segments(GHashTable *known, SegmentListings segments) {
    for (size_t i = 0; i < segments.count; i++)
        g_hash_table_insert(known, &segments.items[i].shard.key, &segments.items[i]);
}

static Status get_load_queue(void *context, HttpRequest *request, Error *error) {
    Coordinator *coordinator = context;
    g_auto(Census) pending = {0}, live = {0};
    TRY(census_take(coordinator, NULL, ETERNITY, &live, error));
    take_pending(coordinator, NULL, ETERNITY, &pending);
    g_autoptr(GHashTable) known = g_hash_table_new(shard_key_hash, shard_key_equal);
    index_segments(known, live.segments);
    index_segments(known, pending.segments);

    Queues queues = {json_object(), known, wants(request, "simple"), wants(request, "full")};
    g_auto(Locked) locked = lock_to_read(&coordinator->fleet->lock);
    for (guint i = 0; i < coordinator->fleet->servers->len; i++)
        json_object_set_new(queues.queues, ((Server *)coordinator->fleet->servers->pdata[i])->host,
                            queues.simple
                                ? json_pack("{s:i, s:i, s:i, s:i}", "segmentsToLoad", 0, "segmentsToDrop", 0,
                                            "segmentsToLoadSize", 0, "segmentsToDropSize", 0)
                                : json_pack("{s:[], s:[]}", "segmentsToLoad", "segmentsToDrop"));
    g_hash_table_foreach(coordinator->fleet->copies, add_to_queue, &queues);
    return http_reply_json(request, 200, queues.queues);
}

static const HttpRoute routes[] = {
    {"GET", API "/leader", PERMIT_USER, get_leader},
    {"GET", API "/isLeader", PERMIT_ANYONE, get_is_leader},
    {"GET", API "/servers", PERMIT_ADMIN, get_servers},
    {"GET", API "/servers/{host}", PERMIT_ADMIN, get_server},
    {"GET", API "/servers/{host}/segments", PERMIT_ADMIN, get_server_segments},
    {"GET", API "/loadstatus", PERMIT_ADMIN, get_load_status},
    {"GET", API "/loadqueue", PERMIT_ADMIN, get_load_queue},
    {"GET", API "/datasources/{datasource}/loadstatus", PERMIT_READ, get_datasource_load_status},
};

void servers_add_routes(Coordinator *coordinator) {
    node_add_routes(coordinator->node, routes, G_N_ELEMENTS(routes), coordinator);
}
