/* keeping.h: the leader's work in deep storage: writing manifests, and deleting what nothing needs. */
#pragma once

#include "common/catalog/follower.h"
#include "common/catalog/leader.h"
#include "common/node/settings/settings.h"
#include "common/storage/store.h"

void keeping_register_metrics(void);

/* Writes the manifest of each live commit that has none, in order, and ends its task as SUCCESS. */
MUST_USE Status settle_commits(Leader leader, Store *store, const char *cluster_id, Error *error);

typedef struct {
    Follower *follower;
    Store *store;
    const Settings *settings;
    /* Tickets whose records are to be pruned. They first wait a while, so that followers, also those that are
     * just starting, read their last changes and need not start afresh. */
    GArray *spent, *waiting;
    int64_t prune_at_ms, sweep_logs_at_ms;
    uint64_t counted_seq; /* when the manifests were last counted */
} Collector;

/* Does a bounded part of what is due, and sets *more if that was not all:
 * - deletes the files of attempts and subtasks that came to nothing;
 * - deletes shards that have been hidden for the retention period, unless a snapshot from `pinned_seq` on or
 * an open task may read them;
 * - prunes the records of commits that no longer matter;
 * - forgets old tasks, and deletes their logs;
 * - writes a checkpoint once enough manifests have gathered. */
MUST_USE Status collect_garbage(Collector *collector, Leader leader, uint64_t pinned_seq, bool *more,
                                Error *error);
