#include "historical/cache.h"

#include <unistd.h>

#include "common/base/lasting.h"
#include "common/base/log.h"
#include "common/node/metrics.h"

enum {
    FETCHER_COUNT = 4,
    LINGER_MS = 500, /* for brokers that chose this copy just before they heard of its drop */
    FIRST_RETRY_MS = 50,
    LONGEST_RETRY_MS = 3000,
    BUSY_TICK_MS = 50,
    IDLE_TICK_MS = 1000,
    RECHECK_REST_FACTOR = 100, /* so checking takes a hundredth of one core, and of the disk */
    MEMORY_SHARE = 2,
    MOST_SEGMENTS = 60000, /* Linux allows a process 65,530 mappings by default */
};

static Metric segments_metric = {"henge_historical_segments", METRIC_GAUGE, "Segments that are open."};
static Metric bytes_metric = {"henge_historical_segment_bytes", METRIC_GAUGE,
                              "The size of the open segments."};
static Metric fetches_metric = {"henge_historical_fetch_seconds", METRIC_DURATIONS,
                                "Fetching and verifying one segment from deep storage."};
static Metric failures_metric = {"henge_historical_load_failures_total", METRIC_COUNTER,
                                 "Tries to load a segment that failed."};
static Metric damaged_metric = {"henge_historical_damaged_files_total", METRIC_COUNTER,
                                "Cached files that were found damaged."};

typedef struct {
    ShardKey key;
    CopyState state;
    uint64_t size_bytes, row_count; /* row_count is 0 if only the file's name is known */
    Guarded *segment;
    char *failure;
    bool fetching;
    int64_t retry_ms, due_ms; /* due: for its next try, or to go */
    GQueue *queue;
    GList link;
} Item;

struct Observer {
    Cache *cache;
    void (*wake)(void *context);
    void *context;
    GHashTable *changed; /* of ShardKey */
};

struct Cache {
    CacheFolder *folder;
    Store *store;
    Guard *guard;
    GThread *fetchers[FETCHER_COUNT], *keeper, *checker;
    int64_t recheck_ms;

    GMutex mutex;
    GCond work, chores, stop;
    GHashTable *items;
    GQueue urgent, later, waiting; /* `waiting` has those that are failing or leaving */
    size_t later_fetches;
    GPtrArray *observers;
    char *cluster_id;
    Lease lease;
    bool stopping;
};

static void set_segment(Item *item, Guarded *segment) {
    int sign = (segment != NULL) - (item->segment != NULL);
    metric_add(&segments_metric, sign);
    metric_add(&bytes_metric, sign * (int64_t)item->size_bytes);
    g_clear_pointer(&item->segment, guarded_unref);
    item->segment = segment;
}

static void enqueue(Cache *cache, Item *item, GQueue *queue) {
    if (item->queue)
        g_queue_unlink(item->queue, &item->link);
    item->queue = queue;
    if (!queue)
        return;
    g_queue_push_tail_link(queue, &item->link);
    if (queue != &cache->waiting)
        g_cond_signal(&cache->work);
    else if (queue->length == 1)
        g_cond_signal(&cache->chores);
}

static void item_destroy(gpointer pointer) {
    Item *item = pointer;
    set_segment(item, NULL);
    g_free(item->failure);
    g_free(item);
}

static void mark(Observer *observer, ShardKey key) {
    bool first = g_hash_table_size(observer->changed) == 0;
    g_hash_table_add(observer->changed, g_memdup2(&key, sizeof key));
    if (first)
        observer->wake(observer->context);
}

static void report(Cache *cache, ShardKey key) {
    for (guint i = 0; i < cache->observers->len; i++)
        mark(cache->observers->pdata[i], key);
}

static void set_state(Cache *cache, Item *item, CopyState state, GQueue *queue) {
    item->state = state;
    enqueue(cache, item, queue);
    report(cache, item->key);
}

static void add_item(Cache *cache, ShardKey key, uint64_t size_bytes, uint64_t row_count, GQueue *queue) {
    Item *item = g_new(Item, 1);
    *item = (Item){key, .size_bytes = size_bytes, .row_count = row_count, .link = {item}};
    g_hash_table_insert(cache->items, &item->key, item);
    set_state(cache, item, COPY_LOADING, queue);
}

static Status open_file(Cache *cache, const Item *wanted, const char *path, Guarded **out, Error *error) {
    g_autoptr(Guarded) guarded = NULL;
    TRY(guarded_open(cache->guard, path, &guarded, error));
    const Segment *segment = guarded_segment(guarded);
    if (wanted->row_count && (segment_row_count(segment) != wanted->row_count ||
                              segment_size_bytes(segment) != wanted->size_bytes))
        return error_set(error, STATUS_CORRUPT, "the file is not the segment that was published");
    *out = g_steal_pointer(&guarded);
    return STATUS_OK;
}

static Status check_room(const Cache *cache, Error *error) {
    if (segments_metric.value >= MOST_SEGMENTS)
        return error_set(error, STATUS_LIMIT, "a historical holds at most %d segments", MOST_SEGMENTS);
    size_t limit_bytes = lasting_share_bytes(MEMORY_SHARE);
    if (guard_memory_bytes(cache->guard) >= limit_bytes)
        return error_set(
            error, STATUS_LIMIT,
            "its open segments have reached the limit of %zu MiB that its memory setting leaves for them",
            limit_bytes >> 20);
    return STATUS_OK;
}

static Status fetch(Cache *cache, const Item *wanted, Guarded **out, Error *error) {
    TRY(check_room(cache, error));
    g_autofree char *path = cache_folder_file(cache->folder, wanted->key);
    if (access(path, F_OK) == 0) {
        if (open_file(cache, wanted, path, out, error) == STATUS_OK)
            return STATUS_OK;
        log_warning("fetching a damaged file again", log_text("file", path), log_cause(error));
        metric_add(&damaged_metric, 1);
        unlink(path);
    }
    int64_t start_us = g_get_monotonic_time();
    ShardPath source = shard_path(wanted->key);
    TRY(store_get_file(cache->store, source.text, path, error));
    if (open_file(cache, wanted, path, out, error) != STATUS_OK) {
        unlink(path);
        return error_prefix(error, "%s in deep storage", source.text);
    }
    metric_observe(&fetches_metric, g_get_monotonic_time() - start_us);
    return STATUS_OK;
}

static void note_failure(Cache *cache, Item *item, const Error *error) {
    metric_add(&failures_metric, 1);
    if (!item->retry_ms)
        log_warning("cannot load a segment", log_text("file", shard_path(item->key).text), log_cause(error));
    g_free(item->failure);
    item->failure = g_strdup(error->message);
    item->retry_ms = CLAMP(2 * item->retry_ms, FIRST_RETRY_MS, LONGEST_RETRY_MS);
    item->due_ms = monotonic_ms() + item->retry_ms;
    set_state(cache, item, COPY_FAILING, &cache->waiting);
}

/* Lets go of the mutex meanwhile. An item stays while it is `fetching`. */
static void load(Cache *cache, Item *item) {
    bool later = item->queue == &cache->later;
    enqueue(cache, item, NULL);
    item->fetching = true;
    cache->later_fetches += later;
    Item wanted = *item;
    g_mutex_unlock(&cache->mutex);
    g_autoptr(Guarded) segment = NULL;
    Error error;
    Status status = fetch(cache, &wanted, &segment, &error);
    g_mutex_lock(&cache->mutex);
    item->fetching = false;
    cache->later_fetches -= later;
    if (item->state == COPY_LEAVING)
        return;
    if (status != STATUS_OK) {
        note_failure(cache, item, &error);
        return;
    }
    item->size_bytes = segment_size_bytes(guarded_segment(segment));
    item->retry_ms = 0;
    set_segment(item, g_steal_pointer(&segment));
    set_state(cache, item, COPY_SERVED, NULL);
}

static gpointer run_fetcher(gpointer argument) {
    Cache *cache = argument;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cache->mutex);
    while (!cache->stopping) {
        Item *item = g_queue_peek_head(&cache->urgent);
        /* One fetcher stays free, so a small commit never waits behind a rebalancing. */
        if (!item && cache->later_fetches < FETCHER_COUNT - 1)
            item = g_queue_peek_head(&cache->later);
        if (item)
            load(cache, item);
        else
            g_cond_wait(&cache->work, &cache->mutex);
    }
    return NULL;
}

static void discard_if_damaged(gpointer key G_GNUC_UNUSED, gpointer pointer, gpointer context) {
    Cache *cache = context;
    Item *item = pointer;
    if (!item->segment || guarded_is_intact(item->segment))
        return;
    g_autofree char *path = cache_folder_file(cache->folder, item->key);
    log_warning("a cached file was changed while in use", log_text("file", path));
    metric_add(&damaged_metric, 1);
    unlink(path);
    set_segment(item, NULL);
    if (item->state == COPY_SERVED)
        set_state(cache, item, COPY_LOADING, &cache->urgent);
}

/* Lets go of the mutex meanwhile, as freeing a large file takes long. Orders leave a leaving item alone. */
static void remove_items(Cache *cache, GPtrArray *items) {
    g_autoptr(GPtrArray) segments = g_ptr_array_new_with_free_func((GDestroyNotify)guarded_unref);
    for (guint i = 0; i < items->len; i++) {
        Item *item = items->pdata[i];
        if (item->segment)
            g_ptr_array_add(segments, guarded_ref(item->segment));
        set_segment(item, NULL);
    }
    g_mutex_unlock(&cache->mutex);
    g_ptr_array_set_size(segments, 0);
    for (guint i = 0; i < items->len; i++) {
        g_autofree char *path = cache_folder_file(cache->folder, ((Item *)items->pdata[i])->key);
        unlink(path);
    }
    g_mutex_lock(&cache->mutex);
    for (guint i = 0; i < items->len; i++) {
        ShardKey key = ((Item *)items->pdata[i])->key;
        g_hash_table_remove(cache->items, &key);
        report(cache, key);
    }
}

static void do_chores(Cache *cache) {
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    int64_t now_ms = monotonic_ms();
    for (GList *link = cache->waiting.head, *next; link; link = next) {
        next = link->next;
        Item *item = link->data;
        if (item->due_ms > now_ms || item->fetching)
            continue;
        enqueue(cache, item, item->state == COPY_FAILING ? &cache->later : NULL);
        if (item->state == COPY_LEAVING)
            g_ptr_array_add(gone, item);
    }
    if (gone->len)
        remove_items(cache, gone);
}

static gpointer run_keeper(gpointer argument) {
    Cache *cache = argument;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cache->mutex);
    for (uint64_t seen_touches = 0; !cache->stopping;) {
        int64_t tick_ms = cache->waiting.length ? BUSY_TICK_MS : IDLE_TICK_MS;
        g_cond_wait_until(&cache->chores, &cache->mutex, g_get_monotonic_time() + tick_ms * 1000);
        uint64_t touches = guard_poll(cache->guard);
        if (touches != seen_touches)
            g_hash_table_foreach(cache->items, discard_if_damaged, cache);
        seen_touches = touches;
        do_chores(cache);
    }
    return NULL;
}

/* Lets go of the mutex meanwhile. False if the cache is stopping. */
static bool rest(Cache *cache, int64_t duration_us) {
    int64_t end_us = g_get_monotonic_time() + duration_us;
    while (!cache->stopping && g_cond_wait_until(&cache->stop, &cache->mutex, end_us))
        ;
    return !cache->stopping;
}

/* Lets go of the mutex meanwhile. The keeper replaces a file that has changed. */
static bool recheck(Cache *cache, const ShardKey *key) {
    const Item *item = g_hash_table_lookup(cache->items, key);
    if (!item || !item->segment)
        return true;
    Guarded *segment = guarded_ref(item->segment);
    g_mutex_unlock(&cache->mutex);
    int64_t start_us = g_get_monotonic_time();
    guarded_recheck(segment);
    int64_t took_us = g_get_monotonic_time() - start_us;
    guarded_unref(segment);
    g_mutex_lock(&cache->mutex);
    return rest(cache, took_us * RECHECK_REST_FACTOR);
}

static void collect_key(gpointer key, gpointer item G_GNUC_UNUSED, gpointer keys) {
    g_array_append_vals(keys, key, 1);
}

static gpointer run_checker(gpointer argument) {
    Cache *cache = argument;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cache->mutex);
    while (rest(cache, cache->recheck_ms * 1000)) {
        g_autoptr(GArray) keys = g_array_new(false, false, sizeof(ShardKey));
        g_hash_table_foreach(cache->items, collect_key, keys);
        for (guint i = 0; i < keys->len && recheck(cache, &g_array_index(keys, ShardKey, i));)
            i++;
    }
    return NULL;
}

Status cache_start(CacheFolder *folder, Store *store, int64_t recheck_ms, Cache **out, Error *error) {
    Guard *guard;
    TRY(guard_new(folder->segments_path, &guard, error));
    Metric *metrics[] = {&segments_metric, &bytes_metric, &fetches_metric, &failures_metric, &damaged_metric};
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        metrics_register(metrics[i]);
    Cache *cache = g_new(Cache, 1);
    *cache = (Cache){folder, store, guard, .recheck_ms = recheck_ms, .observers = g_ptr_array_new()};
    cache->items = g_hash_table_new_full(shard_key_hash, shard_key_equal, NULL, item_destroy);
    for (size_t i = 0; i < FETCHER_COUNT; i++)
        cache->fetchers[i] = g_thread_new("fetcher", run_fetcher, cache);
    cache->keeper = g_thread_new("cache", run_keeper, cache);
    cache->checker = g_thread_new("checker", run_checker, cache);
    *out = cache;
    return STATUS_OK;
}

void cache_destroy(Cache *cache) {
    store_cancel(cache->store);
    g_mutex_lock(&cache->mutex);
    cache->stopping = true;
    g_cond_broadcast(&cache->work);
    g_cond_signal(&cache->chores);
    g_cond_signal(&cache->stop);
    g_mutex_unlock(&cache->mutex);
    for (size_t i = 0; i < FETCHER_COUNT; i++)
        g_thread_join(cache->fetchers[i]);
    g_thread_join(cache->keeper);
    g_thread_join(cache->checker);
    g_hash_table_unref(cache->items);
    g_ptr_array_unref(cache->observers);
    guard_destroy(cache->guard);
    g_free(cache->cluster_id);
    g_free(cache);
}

Status cache_join(Cache *cache, const char *cluster_id, Error *error) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cache->mutex);
    if (cache->cluster_id && !g_str_equal(cache->cluster_id, cluster_id))
        return error_set(error, STATUS_CONFLICT,
                         "the historical serves another cluster until it is restarted");
    if (cache->cluster_id)
        return STATUS_OK;
    TRY(cache_folder_adopt(cache->folder, cluster_id, error));
    cache->cluster_id = g_strdup(cluster_id);
    for (guint i = 0; i < cache->folder->found->len; i++) {
        const CachedFile *file = &g_array_index(cache->folder->found, CachedFile, i);
        add_item(cache, file->key, file->size_bytes, 0, &cache->later);
    }
    return STATUS_OK;
}

static void obey(Cache *cache, const Order *order) {
    Item *item = g_hash_table_lookup(cache->items, &order->key);
    if (order->kind == ORDER_DROP && item && item->state != COPY_LEAVING) {
        item->due_ms = monotonic_ms() + (item->segment ? LINGER_MS : 0);
        set_state(cache, item, COPY_LEAVING, &cache->waiting);
    } else if (order->kind != ORDER_DROP && !item) {
        add_item(cache, order->key, order->size_bytes, order->row_count,
                 order->kind == ORDER_LOAD ? &cache->urgent : &cache->later);
    } else {
        report(cache, order->key); /* The coordinator was mistaken, and learns how things are. */
    }
}

Status cache_obey(Cache *cache, Lease lease, const Order *orders, size_t count, Error *error) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cache->mutex);
    if (lease.token < cache->lease.token)
        return error_set(error, STATUS_CONFLICT, "another coordinator has taken over");
    cache->lease = lease;
    for (size_t i = 0; i < count; i++) {
        if (orders[i].kind != ORDER_RELEASE)
            obey(cache, &orders[i]);
    }
    return STATUS_OK;
}

Status cache_borrow(Cache *cache, const ShardKey *keys, size_t count, Arena *arena, Guarded **segments,
                    Error *error) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cache->mutex);
    for (size_t i = 0; i < count; i++) {
        const Item *item = g_hash_table_lookup(cache->items, &keys[i]);
        if (!item || !item->segment)
            return error_set(error, STATUS_REPLICA_LOST, "a historical no longer has %s",
                             shard_path(keys[i]).text);
        segments[i] = guarded_ref(item->segment);
        arena_defer(arena, (GDestroyNotify)guarded_unref, segments[i]);
    }
    return STATUS_OK;
}

Status cache_vouch(Cache *cache, Guarded *const *segments, size_t count, Error *error) {
    if (guard_poll(cache->guard) == 0)
        return STATUS_OK;
    for (size_t i = 0; i < count; i++) {
        if (guarded_is_intact(segments[i]))
            continue;
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cache->mutex);
        g_hash_table_foreach(cache->items, discard_if_damaged, cache);
        return error_set(error, STATUS_REPLICA_LOST, "a historical's copy of a segment was damaged");
    }
    return STATUS_OK;
}

char *cache_file(const Cache *cache, ShardKey key) { return cache_folder_file(cache->folder, key); }

static void mark_item(gpointer key, gpointer item G_GNUC_UNUSED, gpointer observer) {
    mark(observer, *(ShardKey *)key);
}

Observer *cache_observe(Cache *cache, void (*wake)(void *context), void *context) {
    Observer *observer = g_new(Observer, 1);
    *observer = (Observer){cache, wake, context,
                           g_hash_table_new_full(shard_key_hash, shard_key_equal, g_free, NULL)};
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cache->mutex);
    g_ptr_array_add(cache->observers, observer);
    g_hash_table_foreach(cache->items, mark_item, observer);
    return observer;
}

void observer_destroy(Observer *observer) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&observer->cache->mutex);
    g_ptr_array_remove_fast(observer->cache->observers, observer);
    g_hash_table_unref(observer->changed);
    g_free(observer);
}

CopyReport *observer_take(Observer *observer, Arena *arena, size_t *count) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&observer->cache->mutex);
    CopyReport *reports = arena_array(arena, CopyReport, g_hash_table_size(observer->changed));
    *count = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, observer->changed);
    for (gpointer key; g_hash_table_iter_next(&iterator, &key, NULL);) {
        const Item *item = g_hash_table_lookup(observer->cache->items, key);
        CopyReport *next = &reports[(*count)++];
        *next = (CopyReport){*(ShardKey *)key, item ? item->state : COPY_GONE, item ? item->size_bytes : 0};
        if (item && item->state == COPY_FAILING)
            next->failure = arena_string(arena, text_of(item->failure));
    }
    g_hash_table_remove_all(observer->changed);
    return reports;
}

void cache_wake_observers(Cache *cache) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cache->mutex);
    for (guint i = 0; i < cache->observers->len; i++) {
        const Observer *observer = cache->observers->pdata[i];
        observer->wake(observer->context);
    }
}
