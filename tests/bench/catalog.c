/* catalog.c: times the control plane with 100,000 segments in a real Redis and 100 simulated historicals.
 *
 *     bench_catalog [COMMITS]     over how many commits the segments are spread; 1,000 by default
 *
 * A simulated historical is an entry in the fleet that carries out its orders at once. Planning a query and
 * recovering are timed by the clock, with their round trips to Redis; all else is this thread's processor
 * time. */
#include <stdio.h>
#include <stdlib.h>

#include "broker/cluster/state.h"
#include "common/base/json.h"
#include "common/catalog/archive/archive.h"
#include "coordinator/compaction/policy.h"
#include "coordinator/edit/request.h"
#include "coordinator/placement/round.h"
#include "coordinator/repair/recover.h"
#include "coordinator/storage/checkpoint.h"
#include "tests/unit/support/catalogs.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

enum {
    SEGMENTS = 100000,
    SEGMENTS_PER_DAY = 24,
    SERVERS = 100,
    NEW_SERVERS = 10,
    REPLICAS = 2,
    QUERIES = 2001
};

static double now_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double cpu_ms(void) { return now_ms(CLOCK_THREAD_CPUTIME_ID); }

static Attempt publish_hours(TestCatalog *test, size_t first, size_t count, uint64_t *seed) {
    Attempt attempt = start_task(test, "events");
    g_autofree Shard *shards = g_new(Shard, count);
    for (size_t i = 0; i < count; i++) {
        shards[i] = made_up_shard(attempt, i, (Interval){(first + i) * HOUR_MS, (first + i + 1) * HOUR_MS});
        shards[i].size_bytes = (300 + random_below(seed, 400)) << 20;
    }
    Error error;
    assert_ok(task_publish(test->catalog, attempt, &(Publication){shards, count, true}, &error));
    return attempt;
}

static void add_servers(Fleet *fleet, size_t count) {
    while (count--) {
        g_autofree char *url = g_strdup_printf("http://historical-%u", fleet->servers->len);
        fleet_add_server(fleet, &(Presence){HISTORICAL, url, epoch_new(), "", "", UINT64_C(2) << 40});
    }
}

static void finish_orders(Fleet *fleet) {
    g_autoptr(GPtrArray) busy = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, fleet->copies);
    for (Copy *copy; g_hash_table_iter_next(&iterator, NULL, (gpointer *)&copy);) {
        for (; copy; copy = copy->next) {
            if (copy->state != COPY_SERVED)
                g_ptr_array_add(busy, copy);
        }
    }
    for (guint i = 0; i < busy->len; i++) {
        const Copy *copy = busy->pdata[i];
        CopyReport report = {copy->key, copy->state == COPY_LOADING ? COPY_SERVED : COPY_GONE,
                             copy->size_bytes};
        fleet_apply(fleet, copy->server, &report, 1);
    }
}

static void time_round(const char *what, Cluster *cluster, bool everything) {
    g_auto(Arena) arena = {0};
    g_autoptr(Arrivals) arrivals = arrivals_new(MINUTE_MS);
    double start_ms = cpu_ms();
    RoundOutcome outcome = round_run(cluster->follower, cluster->fleet, arrivals,
                                     (RoundOptions){REPLICAS, LATEST, everything, true, true}, &arena);
    printf("%-44s %9.3f ms   %zu loads, %zu drops\n", what, cpu_ms() - start_ms, outcome.load_count,
           outcome.drop_count);
    finish_orders(cluster->fleet);
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_planning(Cluster *cluster, uint64_t *seed) {
    double times_ms[QUERIES];
    for (size_t i = 0; i < QUERIES; i++) {
        Interval day = days(random_below(seed, SEGMENTS / SEGMENTS_PER_DAY), 1);
        double start_ms = now_ms(CLOCK_MONOTONIC);
        Execution execution = {.thread_count = 1};
        View *view;
        const Selection *selection;
        Schema schema;
        bool exists;
        Error error;
        assert_ok(view_open(cluster, &user_anyone, (ReadOptions){0}, &execution, &view, &error));
        assert_ok(view_schema(view, "events", &schema, &exists, &error));
        assert_ok(view_select(view, "events", (Intervals){&day, 1}, &selection, &error));
        assert_int_equal(selection->segment_count, SEGMENTS_PER_DAY);
        view_destroy(view);
        times_ms[i] = now_ms(CLOCK_MONOTONIC) - start_ms;
    }
    qsort(times_ms, QUERIES, sizeof *times_ms, compare_doubles);
    printf("%-44s %9.3f ms   99th percentile %.3f ms\n", "planning a one-day query, median",
           times_ms[QUERIES / 2], times_ms[QUERIES * 99 / 100]);
}

static void time_edit(const char *what, const Follower *follower, const char *request) {
    g_auto(Arena) arena = {0};
    g_autoptr(json_t) task = json_loads(request, 0, NULL);
    g_autoptr(json_t) report = json_object();
    EditRequest parsed;
    Edit edit;
    Error error;
    double start_ms = cpu_ms();
    assert_ok(edit_request_parse(task, &arena, &parsed, &error));
    assert_ok(edit_request_plan(&parsed, follower, LATEST, &arena, &edit, report, &error));
    printf("%-44s %9.3f ms   %zu segments\n", what, cpu_ms() - start_ms, edit.dropped_count);
}

static void time_upkeep(TestCatalog *test, Follower *follower) {
    time_edit("planning an undo", follower, "{\"type\": \"undo\", \"dataSource\": \"events\"}");
    time_edit("planning to mark all as unused", follower,
              "{\"type\": \"mark_unused\", \"dataSource\": \"events\"}");
    g_autoptr(json_t) json = json_pack("{s:s}", "dataSource", "events");
    CompactionConfig config;
    Error error;
    assert_ok(compaction_config_parse(json, &test->arena, &config, &error));
    double start_ms = cpu_ms();
    compaction_plan(follower->timeline, &config, (Intervals){0}, 0);
    printf("%-44s %9.3f ms\n", "looking for chunks to compact", cpu_ms() - start_ms);

    g_autoptr(Store) store = NULL;
    assert_ok(store_open(arena_printf(&test->arena, "%s/deep", test->folder), &store, &error));
    assert_ok(store_create(store, &error));
    assert_ok(cluster_file_write(store, (ClusterFile){follower->cluster_id}, &error));
    start_ms = cpu_ms();
    assert_ok(checkpoint_write(follower, store, &error));
    printf("%-44s %9.3f ms\n", "writing a checkpoint", cpu_ms() - start_ms);
    CatalogIdentity redis;
    assert_ok(catalog_identity(test->catalog, &test->arena, &redis, &error));
    assert_ok(leader_judge(test->leader, redis.run, "halted for the benchmark", &error));
    g_autoptr(json_t) report = json_object();
    start_ms = now_ms(CLOCK_MONOTONIC);
    assert_ok(recover(test->leader, store, (RecoverOptions){0}, report, &error));
    printf("%-44s %9.3f ms   by the clock\n", "recovering Redis from it", now_ms(CLOCK_MONOTONIC) - start_ms);
}

int main(int argc, char **argv) {
    size_t per_commit = SEGMENTS / CLAMP(argc > 1 ? strtoul(argv[1], NULL, 10) : 1000, 1, SEGMENTS);
    g_autoptr(TestCatalog) test = test_catalog_new();
    uint64_t seed = 1;
    for (size_t first = 0; first < SEGMENTS; first += per_commit)
        finish_commit(test, publish_hours(test, first, MIN(per_commit, SEGMENTS - first), &seed));

    Error error;
    g_autoptr(Dialer) dialer = NULL;
    assert_ok(dialer_new(NULL, &dialer, &error));
    g_autoptr(GHashTable) schemas = schema_cache_new();
    Cluster cluster = {&(Node){0}, test->catalog, .schemas = schemas};
    g_autoptr(Follower) follower = cluster.follower = follower_new(test->catalog);
    g_autoptr(Fleet) fleet = cluster.fleet = fleet_new(dialer, true, &cluster.changes);
    double start_ms = cpu_ms();
    assert_ok(follower_catch_up(follower, &error));
    printf("%-44s %9.3f ms   %zu segments a commit\n", "reading the catalog at start-up", cpu_ms() - start_ms,
           per_commit);

    add_servers(fleet, SERVERS);
    time_round("round that places everything", &cluster, true);
    time_round("round with nothing to do", &cluster, true);
    time_planning(&cluster, &seed);
    add_servers(fleet, NEW_SERVERS);
    time_round("round after 10 more historicals join", &cluster, true);
    time_round("round that finishes those moves", &cluster, true);
    time_round("round with nothing to do", &cluster, true);

    publish_hours(test, SEGMENTS, 1, &seed);
    start_ms = cpu_ms();
    assert_ok(follower_catch_up(follower, &error));
    printf("%-44s %9.3f ms\n", "following one new commit", cpu_ms() - start_ms);
    time_round("placing that commit", &cluster, false);
    time_upkeep(test, follower);
    return 0;
}
