/* servers.c: the nodes, the segments that are on their way to or from a historical, and a segment's columns.
 */
#include "common/base/json.h"
#include "coordinator/overview/overview.h"
#include "coordinator/overview/survey.h"

enum { TRANSFERS_LISTED_AT_MOST = 100 };

static json_t *nodes_json(Coordinator *coordinator) {
    g_auto(Arena) arena = {0};
    json_t *list = json_array();
    Peers peers = member_peers(coordinator->member, NULL, &arena);
    for (size_t i = 0; i < peers.count; i++) {
        const Presence *node = &peers.items[i];
        if (g_str_equal(node->role, HISTORICAL))
            continue;
        const char *leader;
        Error none;
        bool leads =
            !g_str_equal(node->role, BROKER) &&
            catalog_leader_url(coordinator->catalog, node->role, &arena, &leader, &none) == STATUS_OK &&
            g_str_equal(leader, node->url);
        json_array_append_new(
            list, json_pack("{s:s, s:s, s:b}", "role", node->role, "url", node->url, "leads", leads));
    }
    return list;
}

typedef struct {
    uint64_t loading_count, leaving_count;
} Queue;

typedef struct {
    const Survey *survey;
    Queue *queues; /* by the server's index */
    uint64_t count;
    json_t *list;
    GHashTable *listed; /* ShardKey → its entry in `list` */
} Transfers;

static void note_transfer(gpointer key, gpointer first, gpointer context) {
    Transfers *transfers = context;
    const Copy *busy = NULL;
    for (const Copy *copy = first; copy; copy = copy->next) {
        if (copy->state == COPY_SERVED)
            continue;
        Queue *queue = &transfers->queues[copy->server->index];
        ++*(copy->state == COPY_LEAVING ? &queue->leaving_count : &queue->loading_count);
        busy = copy;
    }
    if (!busy || transfers->count++ >= TRANSFERS_LISTED_AT_MOST)
        return;
    json_t *entry =
        json_pack("{s:s, s:I, s:o}", "file", shard_key_format(busy->key).text, "bytes",
                  (json_int_t)busy->size_bytes, "copies", survey_copies_json(transfers->survey, busy->key));
    json_array_append_new(transfers->list, entry);
    g_hash_table_insert(transfers->listed, key, entry);
}

/* A shard that is hidden or not yet published keeps only its file's name. */
static void name_transfers(Survey *survey, GHashTable *listed) {
    for (const char **name = survey_datasources(survey); *name; name++) {
        SurveyedShards shards = survey_shards(survey, *name, ETERNITY, false);
        for (size_t i = 0; i < shards.count; i++) {
            const Shard *shard = shards.items[i].shard;
            json_t *entry = g_hash_table_lookup(listed, &shard->key);
            if (entry)
                json_object_update_new(entry, json_pack("{s:s, s:s, s:I}", "datasource", *name, "chunk",
                                                        interval_format(shard->chunk).text, "partition",
                                                        (json_int_t)shard->partition));
        }
    }
}

static Status get_servers(void *coordinator, HttpRequest *request, Error *error) {
    g_autoptr(json_t) nodes = nodes_json(coordinator);
    g_auto(Survey) survey = {0};
    TRY(survey_begin(coordinator, &survey, error));
    const GPtrArray *servers = survey.fleet->servers;
    g_autoptr(GHashTable) listed = g_hash_table_new(shard_key_hash, shard_key_equal);
    Transfers transfers = {&survey, arena_zeroed(&survey.arena, Queue, servers->len), 0, json_array(),
                           listed};
    g_hash_table_foreach(survey.fleet->copies, note_transfer, &transfers);
    if (transfers.count)
        name_transfers(&survey, listed);

    json_t *historicals = json_array();
    for (guint i = 0; i < servers->len; i++) {
        const Server *server = servers->pdata[i];
        json_array_append_new(
            historicals,
            json_pack("{s:s, s:s, s:I, s:I, s:I, s:I, s:I, s:b}", "server", server->host, "tier",
                      server->presence.tier, "usedBytes", (json_int_t)server->used_bytes, "capacityBytes",
                      (json_int_t)server->presence.capacity_bytes, "segments", (json_int_t)server->copy_count,
                      "loading", (json_int_t)transfers.queues[i].loading_count, "leaving",
                      (json_int_t)transfers.queues[i].leaving_count, "draining", server->presence.draining));
    }
    return http_reply_json(request, 200,
                           json_pack("{s:O, s:o, s:I, s:o}", "nodes", nodes, "historicals", historicals,
                                     "transferCount", (json_int_t)transfers.count, "transfers",
                                     transfers.list));
}

/* NULL if none serves it. */
static char *find_holder(Fleet *fleet, ShardKey key) {
    g_auto(Locked) locked = lock_to_read(&fleet->lock);
    for (const Copy *copy = fleet_copies(fleet, key); copy; copy = copy->next) {
        if (copy->state == COPY_SERVED)
            return g_strdup(copy->server->presence.url);
    }
    return NULL;
}

/* A historical has the file mapped already, so it answers without reading a page. */
static Status get_file(void *context, HttpRequest *request, Error *error) {
    const Coordinator *coordinator = context;
    ShardKey key;
    TRY(shard_key_parse(http_parameter(request, "key"), &key, error));
    g_autofree char *url = find_holder(coordinator->fleet, key);
    if (!url)
        return error_set(error, STATUS_NOT_FOUND, "no historical serves %s", shard_path(key).text);
    return http_forward(request, url, NULL, error);
}

void overview_servers_add_routes(Coordinator *coordinator) {
    static const HttpRoute routes[] = {
        {"GET", OVERVIEW "/servers", PERMIT_ADMIN, get_servers},
        {"GET", OVERVIEW "/files/{key}", PERMIT_ADMIN, get_file},
    };
    node_add_routes(coordinator->node, routes, G_N_ELEMENTS(routes), coordinator);
}
