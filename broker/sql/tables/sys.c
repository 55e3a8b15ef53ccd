/* sys.c: the tables that describe segments, servers and tasks. */
#include "broker/sql/tables/tables.h"
#include "common/catalog/task.h"

enum { ENDED_TASK_LIMIT = 100000, NO_PORT = -1 };

#define NOTHING cell_string(NULL)

static Value cell_time(Arena *arena, int64_t instant) {
    return cell_string(arena_string(arena, text_of(timestamp_format(instant, NULL).text)));
}

typedef struct {
    Value server, host, port, tls_port;
} Address;

/* Of http[s]://HOST:PORT. */
static Address address_of(const char *url) {
    const char *scheme_end = strstr(url, "://"), *port = strrchr(url, ':');
    if (!scheme_end || port == scheme_end)
        return (Address){NOTHING, NOTHING, value_long(NO_PORT), value_long(NO_PORT)};
    const char *host = scheme_end + strlen("://");
    Value number = value_long(g_ascii_strtoll(port + 1, NULL, 10)), none = value_long(NO_PORT);
    bool tls = g_str_has_prefix(url, "https:");
    return (Address){cell_string(host), value_string((Text){host, (size_t)(port - host)}),
                     tls ? none : number, tls ? number : none};
}

/* JSON that many segments have in common, and that is dear to write. */
typedef struct {
    GHashTable *columns;     /* a schema's columns → Value */
    GHashTable *plain_specs; /* a partition's number → Value */
} SharedCells;

static Status each_segment(Query *query, SqlRows *rows,
                           void (*add)(SqlRows *rows, const SegmentListing *segment, SharedCells *cells),
                           Error *error) {
    g_autoptr(GHashTable) columns = g_hash_table_new(NULL, NULL), plain_specs = g_hash_table_new(NULL, NULL);
    const char **names;
    TRY(view_datasources(query->view, &names, error));
    for (; *names; names++) {
        SegmentListings segments;
        TRY(view_segments(query->view, *names, ALL_TIME, &segments, error));
        for (size_t i = 0; i < segments.count; i++) {
            add(rows, &segments.items[i], &(SharedCells){columns, plain_specs});
            TRY(execution_check(query->execution, error));
        }
    }
    return STATUS_OK;
}

static const SqlColumn segments_columns[] = {
    {"segment_id", SQL_VARCHAR},
    {"datasource", SQL_VARCHAR},
    {"start", SQL_VARCHAR},
    {"end", SQL_VARCHAR},
    {"size", SQL_BIGINT},
    {"version", SQL_VARCHAR},
    {"partition_num", SQL_BIGINT},
    {"num_replicas", SQL_BIGINT},
    {"num_rows", SQL_BIGINT},
    {"is_active", SQL_BIGINT},
    {"is_published", SQL_BIGINT},
    {"is_available", SQL_BIGINT},
    {"is_realtime", SQL_BIGINT},
    {"is_overshadowed", SQL_BIGINT},
    {"shard_spec", SQL_VARCHAR},
    {"dimensions", SQL_VARCHAR},
    {"metrics", SQL_VARCHAR},
    {"last_compaction_state", SQL_VARCHAR},
    {"replication_factor", SQL_BIGINT},
};

static json_t *column_names(const Shard *shard) {
    Schema schema = shard->schema;
    json_t *names = json_array();
    for (size_t i = 0; i < schema.count; i++)
        if (!g_str_equal(schema.columns[i].name, TIME_COLUMN) && column_is_listed(schema.columns[i].name))
            json_array_append_new(names, json_string(schema.columns[i].name));
    return names;
}

static Value shared_cell(Arena *arena, GHashTable *known, void *key, json_t *(*describe)(const Shard *shard),
                         const Shard *shard) {
    Value *cell = g_hash_table_lookup(known, key);
    if (!cell) {
        cell = arena_new(arena, Value);
        *cell = cell_json(arena, describe(shard));
        g_hash_table_insert(known, key, cell);
    }
    return *cell;
}

static void add_segment(SqlRows *rows, const SegmentListing *segment, SharedCells *cells) {
    Arena *arena = rows->builder->arena;
    const Shard *shard = &segment->shard;
    Value yes = value_long(1), no = value_long(0);
    Value spec = shard->spec ? cell_json(arena, shard_spec_json(shard))
                             : shared_cell(arena, cells->plain_specs, GUINT_TO_POINTER(shard->partition),
                                           shard_spec_json, shard);
    rows_add(rows, cell_string(segment->id), cell_string(segment->datasource),
             cell_time(arena, shard->chunk.start), cell_time(arena, shard->chunk.end),
             value_long((int64_t)shard->size_bytes), cell_time(arena, shard->version_ms),
             value_long(shard->partition), value_long((int64_t)segment->server_count),
             value_long((int64_t)shard->row_count), yes, yes, segment->server_count ? yes : no, no, no, spec,
             shared_cell(arena, cells->columns, shard->schema.columns, column_names, shard));
}

static Status fill_segments(Query *query, SqlRows *rows, Error *error) {
    return each_segment(query, rows, add_segment, error);
}

static const SqlColumn server_segments_columns[] = {{"server", SQL_VARCHAR}, {"segment_id", SQL_VARCHAR}};

static void add_replicas(SqlRows *rows, const SegmentListing *segment, SharedCells *cells G_GNUC_UNUSED) {
    for (size_t i = 0; i < segment->server_count; i++)
        rows_add(rows, cell_string(segment->servers[i]), cell_string(segment->id));
}

static Status fill_server_segments(Query *query, SqlRows *rows, Error *error) {
    return each_segment(query, rows, add_replicas, error);
}

static const SqlColumn servers_columns[] = {
    {"server", SQL_VARCHAR},        {"host", SQL_VARCHAR},
    {"plaintext_port", SQL_BIGINT}, {"tls_port", SQL_BIGINT},
    {"server_type", SQL_VARCHAR},   {"tier", SQL_VARCHAR},
    {"current_size", SQL_BIGINT},   {"max_size", SQL_BIGINT},
    {"is_leader", SQL_BIGINT},      {"start_time", SQL_VARCHAR},
    {"version", SQL_VARCHAR},       {"build_revision", SQL_VARCHAR},
    {"labels", SQL_VARCHAR},        {"available_processors", SQL_BIGINT},
    {"total_memory", SQL_BIGINT},
};

static Value leads(Query *query, const Presence *node) {
    if (!g_str_equal(node->role, COORDINATOR) && !g_str_equal(node->role, OVERLORD))
        return NOTHING;
    const char *url;
    Error no_leader;
    Status status = catalog_leader_url(cluster_catalog(query->cluster), node->role, query->builder.arena,
                                       &url, &no_leader);
    return value_long(status == STATUS_OK && g_str_equal(url, node->url));
}

static int compare_nodes(const void *a, const void *b) {
    return strcmp(((const Presence *)a)->url, ((const Presence *)b)->url);
}

static Status fill_servers(Query *query, SqlRows *rows, Error *error) {
    TRY(user_require_admin(view_user(query->view), "read sys.servers", error));
    Peers nodes = cluster_nodes(query->cluster, query->builder.arena);
    ServerListings historicals = view_servers(query->view);
    if (nodes.count)
        qsort(nodes.items, nodes.count, sizeof *nodes.items, compare_nodes);
    for (const Presence *node = nodes.items; node < nodes.items + nodes.count; node++) {
        Address address = address_of(node->url);
        uint64_t used_bytes = 0;
        for (size_t i = 0; i < historicals.count; i++)
            if (text_equal(text_of(historicals.items[i].host), address.server.as_text))
                used_bytes = historicals.items[i].used_bytes;
        rows_add(rows, address.server, address.host, address.port, address.tls_port, cell_string(node->role),
                 cell_string(g_str_equal(node->role, HISTORICAL) ? node->tier : NULL),
                 value_long((int64_t)used_bytes), value_long((int64_t)node->capacity_bytes),
                 leads(query, node));
    }
    return STATUS_OK;
}

static const SqlColumn tasks_columns[] = {
    {"task_id", SQL_VARCHAR},    {"group_id", SQL_VARCHAR},      {"type", SQL_VARCHAR},
    {"datasource", SQL_VARCHAR}, {"created_time", SQL_VARCHAR},  {"queue_insertion_time", SQL_VARCHAR},
    {"status", SQL_VARCHAR},     {"runner_status", SQL_VARCHAR}, {"duration", SQL_BIGINT},
    {"location", SQL_VARCHAR},   {"host", SQL_VARCHAR},          {"plaintext_port", SQL_BIGINT},
    {"tls_port", SQL_BIGINT},    {"error_msg", SQL_VARCHAR},
};

static void add_task(const Query *query, SqlRows *rows, const TaskRecord *task) {
    if (!user_may(view_user(query->view), RIGHT_READ, task->datasource))
        return;
    bool ended = task_state_ended(task->state);
    const char *runner_status = ended ? "NONE" : task->state == TASK_QUEUED ? "PENDING" : "RUNNING";
    Value created = cell_time(rows->builder->arena, task->created_ms);
    Address address = address_of(task->runner);
    rows_add(rows, cell_string(task->id), cell_string(task->id), cell_string(task->type),
             cell_string(task->datasource), created, created, cell_string(task_status_code(task)),
             cell_string(runner_status), ended ? value_long(task_duration_ms(task)) : NOTHING, address.server,
             address.host, address.port, address.tls_port,
             cell_string(*task->failure ? task->failure : NULL));
}

static Status fill_tasks(Query *query, SqlRows *rows, Error *error) {
    Catalog *catalog = cluster_catalog(query->cluster);
    TaskRecords open, ended;
    /* In this order a task that ends meanwhile is in both lists, and never in neither. */
    TRY(task_list_open(catalog, 0, query->builder.arena, &open, error));
    TRY(task_list_ended(catalog, query->start_ms - DAY_MS, ENDED_TASK_LIMIT, query->builder.arena, &ended,
                        error));
    g_autoptr(GHashTable) has_ended = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < ended.count; i++)
        g_hash_table_add(has_ended, (void *)ended.items[i].id);
    for (size_t i = open.count; i-- > 0;)
        if (!g_hash_table_contains(has_ended, open.items[i].id))
            add_task(query, rows, &open.items[i]);
    for (size_t i = 0; i < ended.count; i++)
        add_task(query, rows, &ended.items[i]);
    return STATUS_OK;
}

const SystemTable sys_tables[] = {
    SYSTEM_TABLE("segments", segments_columns, fill_segments),
    SYSTEM_TABLE("server_segments", server_segments_columns, fill_server_segments),
    SYSTEM_TABLE("servers", servers_columns, fill_servers),
    SYSTEM_TABLE("tasks", tasks_columns, fill_tasks),
    {0},
};
