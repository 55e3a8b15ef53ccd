#include "coordinator/placement/arrivals.h"

#include "common/base/log.h"
#include "common/node/metrics.h"
#include "coordinator/placement/rules.h"

static Metric live_metric = {"henge_coordinator_commits_total", METRIC_COUNTER,
                             "Pending commits that this coordinator has decided.", "outcome=\"live\""};
static Metric withdrawn_metric = {"henge_coordinator_commits_total", METRIC_COUNTER,
                                  "Pending commits that this coordinator has decided.",
                                  "outcome=\"withdrawn\""};

typedef struct {
    uint64_t ticket;
    size_t fewest_missing;
    int64_t since_ms;
    bool still_pending;
    bool obstacle_noted; /* since it last made progress */
} Progress;

static void announced_destroy(gpointer pointer) {
    Announced *announced = pointer;
    g_array_unref(announced->shards);
    g_free(announced->datasource);
    g_free(announced);
}

Arrivals *arrivals_new(int64_t load_timeout_ms) {
    metrics_register(&live_metric);
    metrics_register(&withdrawn_metric);
    Arrivals *arrivals = g_new(Arrivals, 1);
    *arrivals = (Arrivals){g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, announced_destroy),
                           g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free), load_timeout_ms};
    return arrivals;
}

void arrivals_destroy(Arrivals *arrivals) {
    g_hash_table_unref(arrivals->announced);
    g_hash_table_unref(arrivals->progress);
    g_free(arrivals);
}

void arrivals_forget_all(Arrivals *arrivals) {
    g_hash_table_remove_all(arrivals->announced);
    g_hash_table_remove_all(arrivals->progress);
}

static bool comes_before(const Shard *a, const Shard *b) {
    return a->chunk.start != b->chunk.start ? a->chunk.start < b->chunk.start : a->key.number < b->key.number;
}

/* An announcement may be repeated. */
static void insert_once(GArray *shards, Shard shard) {
    guint at = shards->len;
    while (at > 0 && comes_before(&shard, &g_array_index(shards, Shard, at - 1)))
        at--;
    shard.schema = (Schema){0};
    shard.spec = NULL;
    if (at == 0 || comes_before(&g_array_index(shards, Shard, at - 1), &shard))
        g_array_insert_val(shards, at, shard);
}

Status arrivals_hear(Arrivals *arrivals, Bytes announcement, Error *error) {
    g_autoptr(SchemaPool) schemas = schema_pool_new();
    g_autoptr(Commit) commit = NULL;
    TRY(commit_decode(announcement, NULL, schemas, &commit, error));
    Announced *announced = g_hash_table_lookup(arrivals->announced, &commit->ticket);
    if (!announced || announced->attempt != commit->attempt) {
        announced = g_new(Announced, 1);
        *announced = (Announced){commit->ticket, commit->attempt, g_strdup(commit->datasource),
                                 g_array_new(false, false, sizeof(Shard))};
        g_hash_table_replace(arrivals->announced, &announced->ticket, announced);
    }
    for (size_t i = 0; i < commit->shard_count; i++)
        insert_once(announced->shards, commit->shards[i]);
    return STATUS_OK;
}

Status arrivals_forget_ended(Arrivals *arrivals, Leader leader, Error *error) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, arrivals->announced);
    for (Announced *announced; g_hash_table_iter_next(&iterator, NULL, (gpointer *)&announced);) {
        bool open;
        TRY(leader_attempt_is_open(leader, announced->ticket, announced->attempt, &open, error));
        if (!open)
            g_hash_table_iter_remove(&iterator);
    }
    return STATUS_OK;
}

/* What is to become of one pending commit. */
typedef struct {
    uint64_t ticket; /* 0 if all must wait */
    uint32_t attempt;
    const char *task_id;
    const char *failure; /* NULL to turn it live */
    Effects effects;
    const char *obstacle; /* if set, the commit stays pending, and its task is told why */
} Verdict;

static const char *why_missing(const Fleet *fleet, const Shard *shard, Arena *arena) {
    const char *failure = fleet_load_failure(fleet, shard->key, arena);
    return failure                           ? failure
           : fleet_copies(fleet, shard->key) ? "it is still loading"
           : fleet->servers->len             ? "no historical has room"
                                             : "no historical is running";
}

/* Whether the load timeout has passed since fewer shards were last missing. */
static bool has_stalled(Arrivals *arrivals, uint64_t ticket, size_t missing_count) {
    Progress *progress = g_hash_table_lookup(arrivals->progress, &ticket);
    if (!progress) {
        progress = g_new(Progress, 1);
        *progress = (Progress){ticket, SIZE_MAX};
        g_hash_table_insert(arrivals->progress, &progress->ticket, progress);
    }
    if (missing_count < progress->fewest_missing)
        *progress = (Progress){ticket, missing_count, monotonic_ms()};
    progress->still_pending = true;
    return monotonic_ms() - progress->since_ms >= arrivals->load_timeout_ms;
}

static Verdict keep_waiting(Arrivals *arrivals, const Fleet *fleet, const Commit *commit,
                            const Shard *missing, Arena *arena) {
    Progress *progress = g_hash_table_lookup(arrivals->progress, &commit->ticket);
    const char *failure = progress->obstacle_noted ? NULL : fleet_load_failure(fleet, missing->key, arena);
    if (!failure)
        return (Verdict){0};
    progress->obstacle_noted = true;
    return (Verdict){commit->ticket,
                     .obstacle = arena_printf(arena, "for historicals to load its segments: %s", failure)};
}

/* NULL if the catalog has room for it. A compaction may pass the limit, as it is the way to fewer segments.
 */
static const char *why_too_large(const Arrivals *arrivals, const Timeline *timeline, const Commit *commit,
                                 Arena *arena) {
    enum { COMPACTION_SHARE = 4 };
    CatalogLimit limit = arrivals->catalog_limit;
    if (g_str_equal(commit->type, TASK_TYPE_COMPACT))
        limit.size_bytes += limit.size_bytes / COMPACTION_SHARE;
    Error error;
    if (commit->holdings || !commit->shard_count ||
        catalog_limit_check(&limit, timeline_footprint_bytes(timeline) + commit_footprint_bytes(commit),
                            &error) == STATUS_OK)
        return NULL;
    g_autofree char *cause = error_describe(&error);
    return arena_printf(arena, "nothing was changed, because with its %zu segments %s", commit->shard_count,
                        cause);
}

/* The rows of such a load would vanish just after its success. Edits and compactions bring no new ones. */
static const char *why_ruled_out(const Timeline *timeline, const Commit *commit, Arena *arena) {
    if (commit->holdings || g_str_equal(commit->type, TASK_TYPE_COMPACT))
        return NULL;
    Rules rules = rules_of(timeline, commit->datasource, wall_clock_ms(), 1, arena);
    Interval span = {0};
    uint64_t row_count = 0;
    for (const Shard *shard = commit->shards; shard < commit->shards + commit->shard_count; shard++) {
        if (rule_for(rules, shard->chunk)->drops) {
            span = interval_hull(span, shard->chunk);
            row_count += shard->row_count;
        }
    }
    return row_count ? arena_printf(arena,
                                    "a drop rule of \"%s\" covers %" G_GUINT64_FORMAT
                                    " of the load's rows, within %s, "
                                    "so nothing was changed. Change the rules, or leave those rows out.",
                                    commit->datasource, row_count, interval_format(span).text)
                     : NULL;
}

static Verdict judge(Arrivals *arrivals, const Timeline *timeline, const Fleet *fleet, const Commit *commit,
                     Arena *arena) {
    Verdict verdict = {commit->ticket, commit->attempt, arena_string(arena, text_of(commit->task_id)),
                       why_ruled_out(timeline, commit, arena)};
    if (!verdict.failure)
        verdict.failure = why_too_large(arrivals, timeline, commit, arena);
    if (verdict.failure)
        return verdict;
    const Shard *example = NULL;
    size_t missing_count = 0;
    for (const Shard *shard = commit->shards; shard < commit->shards + commit->shard_count; shard++) {
        if (!fleet_served_count(fleet, shard->key) &&
            timeline_preview(timeline, commit, shard, arena).count) {
            example = example ? example : shard;
            missing_count++;
        }
    }
    if (example && !has_stalled(arrivals, commit->ticket, missing_count))
        return keep_waiting(arrivals, fleet, commit, example, arena);
    if (example)
        verdict.failure = arena_printf(
            arena,
            "%zu of its %zu segments did not load within load-timeout, so nothing was changed. One is %s: %s",
            missing_count, commit->shard_count, shard_id(arena, commit->datasource, example),
            why_missing(fleet, example, arena));
    else
        verdict.effects = timeline_preview_effects(timeline, commit, arena);
    return verdict;
}

static gboolean has_left(gpointer ticket G_GNUC_UNUSED, gpointer pointer, gpointer unused G_GNUC_UNUSED) {
    Progress *progress = pointer;
    bool left = !progress->still_pending;
    progress->still_pending = false;
    return left;
}

static Verdict next_verdict(Arrivals *arrivals, Follower *follower, Fleet *fleet, Arena *arena) {
    g_auto(Locked) catalog_locked = lock_to_read(&follower->lock), fleet_locked = lock_to_read(&fleet->lock);
    for (guint i = 0; i < follower->pending->len; i++) {
        const Commit *commit = follower->pending->pdata[i];
        g_hash_table_remove(arrivals->announced, &commit->ticket);
        Verdict verdict = judge(arrivals, follower->timeline, fleet, commit, arena);
        if (verdict.ticket)
            return verdict;
    }
    g_hash_table_foreach_remove(arrivals->progress, has_left, NULL);
    return (Verdict){0};
}

Status arrivals_advance(Arrivals *arrivals, Leader leader, Follower *follower, Fleet *fleet, bool *changed,
                        Error *error) {
    g_auto(Arena) arena = {0};
    Verdict verdict = next_verdict(arrivals, follower, fleet, &arena);
    *changed = verdict.ticket != 0;
    if (!*changed)
        return STATUS_OK;
    if (verdict.obstacle) {
        leader_note_obstacle(leader, verdict.ticket, verdict.obstacle);
        return STATUS_OK;
    }
    if (verdict.failure) {
        TRY(leader_reject(leader, verdict.ticket, verdict.attempt, verdict.failure, error));
        log_warning("withdrew a commit", log_text("task", verdict.task_id),
                    log_text("cause", verdict.failure));
    } else {
        TRY(leader_turn_live(leader, verdict.ticket, &verdict.effects, error));
        log_info("turned a commit live", log_text("task", verdict.task_id),
                 log_number("ticket", verdict.ticket));
    }
    metric_add(verdict.failure ? &withdrawn_metric : &live_metric, 1);
    return STATUS_OK;
}
