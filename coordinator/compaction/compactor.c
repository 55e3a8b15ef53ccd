#include "coordinator/compaction/compactor.h"

#include "common/base/log.h"
#include "coordinator/compaction/policy.h"

/* So that a task which always fails does not fill the catalog, whatever compaction-rest is. */
enum { LEAST_HOLD_MS = 5000 };

/* Of one datasource. */
typedef struct {
    char *task_id; /* the last that was submitted, until its end has been seen */
    Interval interval;
    uint64_t version; /* of the config that it had */
    int64_t started_ms;
    GArray *held; /* of Interval: where tasks have failed */
    int64_t held_until_ms;
    json_t *failure;
} Track;

struct Compactor {
    GMutex mutex;       /* to change `tracks` or a failure, and for other threads to read them */
    GHashTable *tracks; /* by datasource */
};

static void track_destroy(gpointer pointer) {
    Track *track = pointer;
    g_free(track->task_id);
    g_array_unref(track->held);
    json_decref(track->failure);
    g_free(track);
}

Compactor *compactor_new(void) {
    Compactor *compactor = g_new0(Compactor, 1);
    compactor->tracks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, track_destroy);
    return compactor;
}

void compactor_destroy(Compactor *compactor) {
    g_hash_table_unref(compactor->tracks);
    g_free(compactor);
}

json_t *compactor_last_failure(Compactor *compactor, const char *datasource) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&compactor->mutex);
    const Track *track = g_hash_table_lookup(compactor->tracks, datasource);
    return track && track->failure ? json_deep_copy(track->failure) : json_null();
}

static Track *track_of(Compactor *compactor, const char *datasource) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&compactor->mutex);
    Track *track = g_hash_table_lookup(compactor->tracks, datasource);
    if (!track) {
        track = g_memdup2(&(Track){.held = g_array_new(false, false, sizeof(Interval))}, sizeof *track);
        g_hash_table_insert(compactor->tracks, g_strdup(datasource), track);
    }
    return track;
}

static Status learn_outcome(Compactor *compactor, Coordinator *coordinator, Track *track, Error *error) {
    g_auto(Arena) arena = {0};
    TaskRecord task = {.state = TASK_SUCCESS};
    Status status = task_get(coordinator->catalog, track->task_id, &arena, &task, error);
    if (status != STATUS_NOT_FOUND)
        TRY(status);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&compactor->mutex);
    json_decref(g_steal_pointer(&track->failure));
    if (task.state == TASK_FAILED) {
        log_warning("a compaction failed", log_text("task", task.id), log_text("cause", task.failure));
        track->failure = json_pack("{s:s, s:s}", "task", task.id, "errorMsg", task.failure);
        g_array_append_val(track->held, track->interval);
        track->held_until_ms =
            monotonic_ms() + MAX(coordinator->node->settings.compaction_rest_ms, LEAST_HOLD_MS);
    }
    g_clear_pointer(&track->task_id, g_free);
    return STATUS_OK;
}

static Status submit(Catalog *catalog, const CompactionConfig *config, Interval interval, Track *track,
                     Error *error) {
    g_auto(Arena) arena = {0};
    const char *id = arena_printf(&arena, "%s%s", task_new_id(TASK_TYPE_COMPACT, config->datasource, &arena),
                                  config->fingerprint);
    json_object_update_new(config->task, json_pack("{s:s, s:{s:s, s:{s:s, s:s}}}", "id", id, "ioConfig",
                                                   "type", "compact", "inputSpec", "type", "interval",
                                                   "interval", interval_format(interval).text));
    g_autofree char *text = json_dumps(config->task, JSON_COMPACT);
    Bytes spec = bytes_of_text(text_of(text));
    track->task_id = g_strdup(id);
    track->interval = interval;
    track->started_ms = monotonic_ms();
    log_info("starting a compaction", log_text("task", id),
             log_text("interval", interval_format(interval).text));
    uint64_t ticket;
    return task_submit(catalog, &(Submission){id, TASK_TYPE_COMPACT, config->datasource, spec, spec}, &ticket,
                       error);
}

/* Sets *started if there was work. */
static Status tend(Compactor *compactor, Coordinator *coordinator, const Document *document, bool may_start,
                   bool *started, Error *error) {
    Track *track = track_of(compactor, document->name);
    if (track->task_id)
        TRY(learn_outcome(compactor, coordinator, track, error));
    if (track->version != document->version || monotonic_ms() >= track->held_until_ms)
        g_array_set_size(track->held, 0);
    track->version = document->version;
    if (!may_start)
        return STATUS_OK;
    g_auto(Arena) arena = {0};
    g_autoptr(json_t) json = json_loads((const char *)document->value.data, 0, NULL);
    CompactionConfig config;
    TRY(compaction_config_parse(json, &arena, &config, error));
    Intervals held = intervals_condense((Interval *)track->held->data, track->held->len);
    g_array_set_size(track->held, held.count);
    Interval next;
    {
        g_auto(Locked) locked = lock_to_read(&coordinator->follower->lock);
        next = compaction_plan(coordinator->follower->timeline, &config, held,
                               wall_clock_ms() - coordinator->node->settings.compaction_rest_ms)
                   .next;
    }
    *started = !interval_empty(next);
    return *started ? submit(coordinator->catalog, &config, next, track, error) : STATUS_OK;
}

static size_t read_settings(Coordinator *coordinator, Arena *arena, Documents *configs) {
    uint64_t task_slots = 0;
    Peers overlords = member_peers(coordinator->member, OVERLORD, arena);
    for (size_t i = 0; i < overlords.count; i++)
        task_slots = MAX(task_slots, overlords.items[i].task_slots);
    g_auto(Locked) locked = lock_to_read(&coordinator->follower->lock);
    const Timeline *timeline = coordinator->follower->timeline;
    *configs = timeline_documents(timeline, KIND_COMPACTION, LATEST, arena);
    for (size_t i = 0; i < configs->count; i++)
        configs->items[i] = document_copy(arena, &configs->items[i]);
    const Document *slots = timeline_document(timeline, KIND_COMPACTION_SLOTS, "", LATEST);
    g_autoptr(json_t) stored = slots ? json_loads((const char *)slots->value.data, 0, NULL) : NULL;
    return compaction_slot_count(stored, task_slots);
}

/* The datasource that has waited longest comes first, so that none starves. */
static int compare_turns(gconstpointer a, gconstpointer b, gpointer compactor) {
    int64_t left = track_of(compactor, ((const Document *)a)->name)->started_ms,
            right = track_of(compactor, ((const Document *)b)->name)->started_ms;
    return (left > right) - (left < right);
}

Status compactor_run(Compactor *compactor, Coordinator *coordinator, TaskRecords open, Error *error) {
    g_auto(Arena) arena = {0};
    Documents configs;
    size_t slot_count = read_settings(coordinator, &arena, &configs), open_count = 0;
    /* An open edit is about to change what there is to compact. */
    g_autoptr(GHashTable) busy = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < open.count; i++) {
        bool compacts = g_str_equal(open.items[i].type, TASK_TYPE_COMPACT);
        open_count += compacts;
        if (compacts || task_type_is_edit(open.items[i].type))
            g_hash_table_add(busy, (char *)open.items[i].datasource);
    }
    g_qsort_with_data(configs.items, configs.count, sizeof *configs.items, compare_turns, compactor);
    for (size_t i = 0; i < configs.count; i++) {
        bool started = false;
        if (!g_hash_table_contains(busy, configs.items[i].name))
            TRY(tend(compactor, coordinator, &configs.items[i], open_count < slot_count, &started, error));
        open_count += started;
    }
    return STATUS_OK;
}
