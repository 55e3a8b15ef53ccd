#include "tests/fuzz/stand_in.h"

#include "broker/query/query.h"
#include "common/base/json.h"
#include "common/catalog/redis.h"
#include "common/exec/fragment.h"
#include "tests/probes/swap.h"

enum { MEMORY_BYTES = 64 << 20, PATIENCE_MS = 500 };

struct View {
    Arena arena;
    Execution *execution;
};

struct Routes {
    SegmentSlice *slices;
    size_t count;
};

struct Scatter {
    Buffer frames;
    bool is_read;
};

static Scene scene;
static GHashTable *tables; /* an array of segments for each name */
static Budget budget = {.limit_bytes = MEMORY_BYTES};

static void load_tables(void) {
    if (tables)
        return;
    tables = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(Arena) arena = {0};
    g_autoptr(json_t) tasks = json_load_file(work_path(&arena, "tables.json"), 0, NULL);
    g_assert(tasks);
    const char *name;
    json_t *task;
    json_object_foreach(tasks, name, task) {
        GPtrArray *segments = g_ptr_array_new();
        Error error;
        if (load_inline(task, segments, &error) != STATUS_OK)
            g_error("%s", error.message);
        g_hash_table_insert(tables, g_strdup(name), segments);
    }
}

static Selection *select_segments(const char *datasource, Intervals intervals, Arena *arena) {
    const GPtrArray *table = g_hash_table_lookup(tables, datasource);
    Selection *selection = arena_new(arena, Selection);
    struct Routes *routes = selection->routes = arena_new(arena, struct Routes);
    for (uint32_t i = 0; i < (scene.only_segment ? 1 : table ? table->len : 0); i++) {
        const Segment *segment = scene.only_segment ? scene.only_segment : table->pdata[i];
        Interval data = segment_data_interval(segment);
        Intervals visible = intervals_intersect(arena, intervals, (Intervals){&data, 1});
        if (!visible.count)
            continue;
        arena_append(arena, routes->slices, routes->count, (SegmentSlice){segment, visible, "", i});
        schema_merge(arena, &selection->schema, segment_schema(segment));
        selection->data = interval_hull(
            selection->data, (Interval){visible.items[0].start, visible.items[visible.count - 1].end});
        selection->row_count += segment_row_count(segment);
    }
    selection->segment_count = routes->count;
    selection->server_count = MIN(routes->count, 1 + scene.body.size / 3 % 2);
    return selection;
}

static Status keep_frame(void *frames, Bytes frame, Error *error) {
    buffer_append(frames, frame.data, frame.size);
    return STATUS_OK;
}

static Status run_fragment(Bytes request, const SegmentSlice *slices, size_t count, Buffer *frames,
                           Error *error) {
    Execution execution = {
        .budget.parent = &budget, .thread_count = 1, .deadline_ms = monotonic_ms() + PATIENCE_MS};
    return fragment_run(request, slices, count, &execution, (FrameSink){keep_frame, frames}, error);
}

void stand_in_run_fragment(Bytes request) {
    load_tables();
    g_auto(Arena) arena = {0};
    g_auto(Buffer) frames = {0};
    const struct Routes *routes = select_segments("sales", ALL_TIME, &arena)->routes;
    Error error;
    check_outcome(run_fragment(request, routes->slices, routes->count, &frames, &error), &error);
    g_assert(budget.used_bytes == 0);
}

void stand_in_serve(HttpHandler post, Scene new_scene) {
    load_tables();
    scene = new_scene;
    g_autoptr(QueryService) service =
        query_service_new(NULL, (QueryOptions){.budget = &budget, .thread_count = 1, .slot_count = 1});
    Error error;
    check_outcome(post(service, (HttpRequest *)&scene, &error), &error);
    g_assert(budget.used_bytes == 0);
    scene = (Scene){0};
}

/* The HTTP server. */

SWAP(Bytes, http_body, const HttpRequest *request) { return scene.body; }
SWAP(size_t, http_take_over_document, HttpRequest *request) { return 0; }
SWAP(const User *, http_user, const HttpRequest *request) { return &user_anyone; }
SWAP(bool, http_client_left, void *request) { return false; }
SWAP(void, http_add_header, HttpRequest *request, const char *name, const char *value) {}
SWAP(void, http_fail_as, HttpRequest *request, unsigned code, const char *name) {}

SWAP(const char *, http_header, const HttpRequest *request, const char *name) {
    return g_str_equal(name, "Content-Type") ? scene.content_type : NULL;
}

SWAP(Status, http_reply, HttpRequest *request, unsigned code, const char *content_type, Buffer *body) {
    buffer_clear(body);
    return STATUS_OK;
}

SWAP(Status, http_reply_stream, HttpRequest *request, const char *type, Buffer *first, HttpStream stream) {
    stream.destroy(stream.state);
    return STATUS_OK;
}

/* The cluster. The size of the request chooses its null mode and how many historicals it has. */

SWAP(Status, view_open, Cluster *cluster, const User *user, ReadOptions options, Execution *execution,
     View **out, Error *error) {
    execution->deadline_ms = monotonic_ms() + PATIENCE_MS;
    *out = g_memdup2(&(View){.execution = execution}, sizeof(View));
    return STATUS_OK;
}

SWAP(void, view_destroy, View *view) {
    arena_clear(&view->arena);
    g_free(view);
}

SWAP(const User *, view_user, const View *view) { return &user_anyone; }
SWAP(bool, view_default_for_null, const View *view) { return scene.body.size % 5 == 0; }

SWAP(Status, view_schema, View *view, const char *datasource, Schema *out, bool *exists, Error *error) {
    *out = select_segments(datasource, ALL_TIME, &view->arena)->schema;
    *exists = out->count > 0;
    return STATUS_OK;
}

SWAP(Status, view_datasources, View *view, const char ***out, Error *error) {
    static const char *names[] = {"ids", "sales", NULL};
    *out = names;
    return STATUS_OK;
}

SWAP(Status, view_document, View *view, const char *kind, const char *name, uint64_t known_version,
     Document *out, Error *error) {
    *out = (Document){0};
    return STATUS_OK;
}

SWAP(Status, view_document_names, View *view, const char *kind, const char ***out, Error *error) {
    *out = arena_new(&view->arena, const char *);
    return STATUS_OK;
}

SWAP(Status, view_has_unused, View *view, const char *datasource, bool *out, Error *error) {
    *out = false;
    return STATUS_OK;
}

SWAP(Status, view_segments, View *view, const char *datasource, Intervals intervals, SegmentListings *out,
     Error *error) {
    *out = (SegmentListings){0};
    return STATUS_OK;
}

SWAP(Status, view_select_where, View *view, const char *datasource, Intervals intervals, ShardFilter filter,
     const Selection **out, Error *error) {
    *out = select_segments(datasource, intervals, &view->arena);
    return STATUS_OK;
}

SWAP(Status, view_select, View *view, const char *datasource, Intervals intervals, const Selection **out,
     Error *error) {
    return view_select_where(view, datasource, intervals, (ShardFilter){0}, out, error);
}

SWAP(ServerListings, view_servers, View *view) { return (ServerListings){0}; }
SWAP(Peers, cluster_nodes, Cluster *cluster, Arena *arena) { return (Peers){0}; }
SWAP(Catalog *, cluster_catalog, const Cluster *cluster) { return NULL; }

static Status no_redis(Error *error) { return error_set(error, STATUS_IO, "there is no Redis"); }
SWAP(Status, redis_run, Catalog *catalog, redisReply **reply, Error *error, const char *format, ...) {
    return no_redis(error);
}
SWAP(Status, redis_try, Catalog *catalog, redisReply **reply, Error *error, const char *format, ...) {
    return no_redis(error);
}
SWAP(Status, redis_command, Catalog *catalog, redisReply **reply, Error *error, const char *format, ...) {
    return no_redis(error);
}

SWAP(void, scatter_destroy, Scatter *scatter) {
    buffer_clear(&scatter->frames);
    g_free(scatter);
}

static void keep_seeds(Bytes plan, Bytes frames) {
    g_auto(Buffer) seed = {0};
    buffer_append(&seed, scene.body.data, scene.body.size);
    buffer_append_byte(&seed, '\0');
    buffer_append(&seed, frames.data, frames.size);
    keep_seed("frame", buffer_bytes(&seed));
    keep_seed("fragment", plan);
}

SWAP(Status, scatter_start, View *view, const Selection *selection, Bytes plan, Scatter **out, Error *error) {
    g_autoptr(Scatter) scatter = g_new0(Scatter, 1);
    size_t count = selection->segment_count, servers = scene.forged_frame.data ? 0 : selection->server_count;
    for (size_t i = 0; i < servers; i++)
        TRY(run_fragment(plan, selection->routes->slices + count * i / servers,
                         count * (i + 1) / servers - count * i / servers, &scatter->frames, error));
    if (is_seeding())
        keep_seeds(plan, buffer_bytes(&scatter->frames));
    *out = g_steal_pointer(&scatter);
    return STATUS_OK;
}

SWAP(Status, scatter_next, Scatter *scatter, Bytes *frame, Error *error) {
    *frame = scatter->is_read          ? (Bytes){0}
             : scene.forged_frame.data ? scene.forged_frame
                                       : buffer_bytes(&scatter->frames);
    scatter->is_read = true;
    return STATUS_OK;
}
