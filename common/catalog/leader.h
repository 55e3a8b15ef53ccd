/* leader.h: what only the leading coordinator may do to the catalog.
 *
 * Each call is tried once and is safe to repeat. One that finds its work done, or overtaken by a shutdown,
 * succeeds without effect. */
#pragma once

#include "common/catalog/archive/manifest.h"
#include "common/catalog/model/commit.h"

typedef struct {
    Catalog *catalog;
    Lease lease;
} Leader;

typedef struct {
    const char *cluster_id; /* empty in a new Redis */
    uint64_t seq, last_ticket;
    bool ever_checked, halted, recovering;
    const char *run; /* names this run of Redis */
} CatalogIdentity;

MUST_USE Status catalog_identity(Catalog *catalog, Arena *arena, CatalogIdentity *out, Error *error);

/* STATUS_CONFLICT if another coordinator has taken over. */
MUST_USE Status leader_check_lease(Leader leader, Error *error);

/* Gives a new Redis its cluster id. */
MUST_USE Status leader_found_cluster(Leader leader, const char *cluster_id, Error *error);

MUST_USE Status leader_set_null_mode(Leader leader, bool default_for_null, Error *error);

/* Lets this run of Redis be used or, with an `objection`, halts it: every use then fails with that text. */
MUST_USE Status leader_judge(Leader leader, const char *run, const char *objection, Error *error);

MUST_USE Status leader_turn_live(Leader leader, uint64_t ticket, const Effects *effects, Error *error);

/* Fails the task if that is still its attempt and its commit is not live. */
MUST_USE Status leader_reject(Leader leader, uint64_t ticket, uint32_t attempt, const char *failure,
                              Error *error);

/* Sets the `obstacle` of an open task. A failure is only logged. */
void leader_note_obstacle(Leader leader, uint64_t ticket, const char *obstacle);

/* Whether that is the current attempt of a task that has not ended. */
MUST_USE Status leader_attempt_is_open(Leader leader, uint64_t ticket, uint32_t attempt, bool *out,
                                       Error *error);

/* The edits that have not published, and that no lower ticket holds up. */
MUST_USE Status leader_list_due_edits(Leader leader, Arena *arena, TaskRecords *out, Error *error);

/* Makes the edit's commit pending or, if `body` is empty, ends it as SUCCESS. `killed_paths` has a space
 * before each key in deep storage. An edit is failed by leader_reject, with attempt 0. */
MUST_USE Status leader_publish_edit(Leader leader, const char *id, Bytes body, Bytes names,
                                    const char *killed_paths, const char *report, Error *error);

/* The earliest live commit whose task has not succeeded yet, without a cluster id; its ticket is 0 if none.
 */
MUST_USE Status leader_next_unsettled(Leader leader, Arena *arena, Manifest *out, Error *error);

/* Once its manifest is durable: ends the task as SUCCESS. */
MUST_USE Status leader_settle(Leader leader, uint64_t ticket, Error *error);

/* Gives up undoing the commits that turned live by `seq`. Does nothing while an edit is open. */
MUST_USE Status leader_expire(Leader leader, uint64_t seq, Error *error);

typedef struct {
    ShardKey key;
    uint64_t ticket;
    size_t index;    /* in that commit */
    bool keeps_file; /* an edit has adopted it */
} Collected;

/* Gives shards that expired commits hid up for good, and dooms their files. */
MUST_USE Status leader_collect(Leader leader, const Collected *shards, size_t count, Error *error);

/* Some of the doomed files' keys in deep storage, ended by NULL. Those of a kill wait for `pinned_seq`. */
MUST_USE Status leader_list_doomed(Leader leader, uint64_t pinned_seq, Arena *arena, const char ***out,
                                   Error *error);
MUST_USE Status leader_deleted(Leader leader, const char **paths, Error *error);

typedef struct {
    uint64_t ticket;
    uint32_t attempt;
    uint32_t first,
        end; /* unless `end` is 0, only the files with these numbers are dead: those of a lost subtask */
} DeadAttempt;

/* Some of the attempts that came to nothing and whose files are due to be swept. */
MUST_USE Status leader_list_dead_attempts(Leader leader, Arena *arena, DeadAttempt **out, size_t *count,
                                          Error *error);

/* After the first sweep it is due once more, `again_ms` later. */
MUST_USE Status leader_swept(Leader leader, DeadAttempt attempt, int64_t again_ms, Error *error);

/* Deletes the records of commits that timeline_take_spent has named. */
MUST_USE Status leader_prune(Leader leader, const uint64_t *tickets, size_t count, Error *error);

/* Deletes the records and documents of some of the tasks that ended before then. Their ids are free again. */
MUST_USE Status leader_forget_tasks(Leader leader, int64_t before_ms, bool *any, Error *error);
