#include "coordinator/storage/keeping.h"

#include "common/catalog/archive/archive.h"
#include "common/node/metrics.h"
#include "coordinator/storage/checkpoint.h"

enum { BATCH_SIZE = 1000 };

static Metric deleted_metric = {"henge_coordinator_deleted_files_total", METRIC_COUNTER,
                                "Files deleted from deep storage."};

void keeping_register_metrics(void) { metrics_register(&deleted_metric); }

Status settle_commits(Leader leader, Store *store, const char *cluster_id, Error *error) {
    for (;;) {
        g_auto(Arena) arena = {0};
        Manifest manifest;
        TRY(leader_next_unsettled(leader, &arena, &manifest, error));
        if (!manifest.ticket)
            return STATUS_OK;
        manifest.cluster_id = text_of(cluster_id);
        if (archive_add(store, &manifest, error) != STATUS_OK) {
            leader_note_obstacle(
                leader, manifest.ticket,
                arena_printf(&arena, "for deep storage to take its manifest: %s", error->message));
            return error->status;
        }
        TRY(leader_settle(leader, manifest.ticket, error));
    }
}

static Status delete_file(Store *store, const char *key, Error *error) {
    TRY(store_delete(store, key, error));
    metric_add(&deleted_metric, 1);
    return STATUS_OK;
}

typedef struct {
    Store *store;
    DeadAttempt dead;
} Sweep;

static Status delete_if_dead(void *context, const StoreEntry *entry, Error *error) {
    const Sweep *sweep = context;
    uint64_t number = g_ascii_strtoull(strrchr(entry->key, '/') + 1, NULL, 10);
    bool is_dead = !sweep->dead.end || (number >= sweep->dead.first && number < sweep->dead.end);
    return is_dead ? delete_file(sweep->store, entry->key, error) : STATUS_OK;
}

static Status sweep_dead_attempts(Collector *collector, Leader leader, Arena *arena, bool *more,
                                  Error *error) {
    DeadAttempt *attempts;
    size_t count;
    TRY(leader_list_dead_attempts(leader, arena, &attempts, &count, error));
    for (size_t i = 0; i < count; i++) {
        ShardPath folder = attempt_path(attempts[i].ticket, attempts[i].attempt);
        TRY(store_list(collector->store, folder.text, NULL, delete_if_dead,
                       &(Sweep){collector->store, attempts[i]}, error));
        TRY(leader_swept(leader, attempts[i], MAX(collector->settings->segment_retention_ms, MINUTE_MS),
                         error));
    }
    *more |= count > 0;
    return STATUS_OK;
}

typedef struct {
    uint64_t seq;
    Collected shards[BATCH_SIZE];
    size_t count;
} Expired;

static bool take_expired(void *context, const Hidden *hidden) {
    Expired *expired = context;
    if (hidden->seq > expired->seq)
        return false;
    expired->shards[expired->count++] = (Collected){hidden->shard->key, hidden->commit->ticket,
                                                    hidden->shard - hidden->commit->shards, hidden->adopted};
    return expired->count < BATCH_SIZE;
}

static Status expire_commits(Collector *collector, Leader leader, uint64_t pinned_seq, Error *error) {
    Follower *follower = collector->follower;
    TRY(follower_refresh(follower, false, error));
    uint64_t seq;
    {
        g_auto(Locked) locked = lock_to_read(&follower->lock);
        seq = timeline_may_expire(follower->timeline, pinned_seq,
                                  wall_clock_ms() - collector->settings->segment_retention_ms);
        if (seq <= follower->expired_seq)
            return STATUS_OK;
    }
    TRY(leader_expire(leader, seq, error));
    return follower_catch_up(follower, error);
}

/* Redis is told first. So whatever it still offers is there, and a stale leader is stopped before it deletes.
 */
static Status give_up_expired(Collector *collector, Leader leader, Arena *arena, bool *more, Error *error) {
    Follower *follower = collector->follower;
    Expired *expired = arena_new(arena, Expired);
    {
        g_auto(Locked) locked = lock_to_write(&follower->lock);
        expired->seq = follower->expired_seq;
        timeline_age(follower->timeline, expired->seq);
        timeline_visit_hidden(follower->timeline, false, take_expired, expired);
        timeline_take_spent(follower->timeline, collector->spent);
    }
    *more |= expired->count > 0;
    return expired->count ? leader_collect(leader, expired->shards, expired->count, error) : STATUS_OK;
}

static Status delete_doomed(Collector *collector, Leader leader, uint64_t pinned_seq, Arena *arena,
                            bool *more, Error *error) {
    const char **paths;
    TRY(leader_list_doomed(leader, pinned_seq, arena, &paths, error));
    if (!*paths)
        return STATUS_OK;
    for (const char **path = paths; *path; path++)
        TRY(delete_file(collector->store, *path, error));
    *more = true;
    return leader_deleted(leader, paths, error);
}

static Status prune_spent(Collector *collector, Leader leader, Error *error) {
    if (monotonic_ms() < collector->prune_at_ms)
        return STATUS_OK;
    GArray *due = collector->waiting;
    while (due->len) { /* in order: a commit goes before the one that supersedes it */
        size_t count = MIN(due->len, BATCH_SIZE);
        TRY(leader_prune(leader, (const uint64_t *)due->data, count, error));
        g_array_remove_range(due, 0, count);
    }
    collector->waiting = collector->spent;
    collector->spent = due;
    collector->prune_at_ms =
        monotonic_ms() + CLAMP(collector->settings->segment_retention_ms, SECOND_MS / 2, MINUTE_MS);
    return STATUS_OK;
}

typedef struct {
    Store *store;
    int64_t before_ms;
} OldLogs;

static Status delete_if_old(void *context, const StoreEntry *entry, Error *error) {
    const OldLogs *old = context;
    return entry->modified_ms < old->before_ms ? delete_file(old->store, entry->key, error) : STATUS_OK;
}

/* Logs go by their own age, which also finds those of tasks that a recovery has forgotten. */
static Status forget_old_tasks(Collector *collector, Leader leader, bool *more, Error *error) {
    int64_t retention_ms = collector->settings->task_retention_ms, before_ms = wall_clock_ms() - retention_ms;
    bool any;
    TRY(leader_forget_tasks(leader, before_ms, &any, error));
    *more |= any;
    if (monotonic_ms() < collector->sweep_logs_at_ms)
        return STATUS_OK;
    collector->sweep_logs_at_ms = monotonic_ms() + MIN(retention_ms / 4, DAY_MS);
    return store_list(collector->store, TASK_LOG_FOLDER "/", NULL, delete_if_old,
                      &(OldLogs){collector->store, before_ms}, error);
}

/* A commit takes at least two sequence numbers, so counting is needed only now and then. */
static Status keep_checkpoints(Collector *collector, Error *error) {
    uint64_t seq = collector->follower->seq, every = collector->settings->checkpoint_every;
    if (collector->counted_seq && seq < collector->counted_seq + MAX(every / 2, 1))
        return STATUS_OK;
    size_t count;
    TRY(archive_count_manifests(collector->store, &count, error));
    if (count >= every)
        TRY(checkpoint_write(collector->follower, collector->store, error));
    collector->counted_seq = MAX(seq, 1);
    return STATUS_OK;
}

Status collect_garbage(Collector *collector, Leader leader, uint64_t pinned_seq, bool *more, Error *error) {
    g_auto(Arena) arena = {0};
    *more = false;
    TRY(expire_commits(collector, leader, pinned_seq, error));
    TRY(give_up_expired(collector, leader, &arena, more, error));
    TRY(delete_doomed(collector, leader, pinned_seq, &arena, more, error));
    TRY(prune_spent(collector, leader, error));
    TRY(sweep_dead_attempts(collector, leader, &arena, more, error));
    TRY(forget_old_tasks(collector, leader, more, error));
    return keep_checkpoints(collector, error);
}
