/* task.h: the life of a task in the catalog.
 *
 *   submit        start_attempt         publish             the coordinator: live, then manifest
 *   ────► QUEUED ──────────────► RUNNING ──────► PUBLISHED ─────────────────────────────► SUCCESS
 *                                 ▲   │
 *                                 └───┘ a new attempt fences the one before
 *
 * Until its commit is live, a task can end as FAILED instead: by task_fail, by task_shut_down, or by the
 * coordinator when its shards do not fit or do not load. Every change of state reaches each Member as an
 * event. The coordinator deletes the files of attempts that came to nothing. */
#pragma once

#include "common/catalog/catalog.h"
#include "common/catalog/model/shard.h"

typedef enum { TASK_QUEUED, TASK_RUNNING, TASK_PUBLISHED, TASK_SUCCESS, TASK_FAILED } TaskState;

static inline bool task_state_ended(TaskState state) { return state >= TASK_SUCCESS; }

/* The types that have a meaning to the catalog. All but the first are edits, which the coordinator runs. */
#define TASK_TYPE_COMPACT "compact"
#define TASK_TYPE_UNDO "undo"
#define TASK_TYPE_MARK_UNUSED "mark_unused"
#define TASK_TYPE_MARK_USED "mark_used"
#define TASK_TYPE_RULE_DROP "drop_by_rule"
#define TASK_TYPE_KILL "kill"

bool task_type_is_edit(const char *type); /* which may be NULL */

/* Like Druid's: TYPE_DATASOURCE_RANDOM_TIME. Clients put an id into a URL as it is. */
const char *task_new_id(const char *type, const char *datasource, Arena *arena);

/* Texts are never NULL: one that is not set is empty. */
typedef struct {
    const char *id;
    const char *type;
    const char *datasource;
    uint64_t ticket;
    TaskState state;
    uint32_t attempt;   /* how many have started */
    const char *runner; /* the URL of the overlord that started the latest, which has its log */
    int64_t created_ms; /* different for each task; also the Druid version of what it replaces */
    int64_t started_ms; /* of the latest attempt, or 0 */
    int64_t ended_ms;   /* or 0 */
    const char *failure;
    uint32_t helped_attempt; /* the latest that called for help, or 0 */
    const char *obstacle;    /* what last kept its published commit from ending; may be empty */
} TaskRecord;

/* RUNNING, SUCCESS or FAILED: clients take any other word for an error. */
static inline const char *task_status_code(const TaskRecord *task) {
    return task->state == TASK_SUCCESS ? "SUCCESS" : task->state == TASK_FAILED ? "FAILED" : "RUNNING";
}

/* Of a task that has ended. */
static inline int64_t task_duration_ms(const TaskRecord *task) {
    return task->started_ms ? task->ended_ms - task->started_ms : 0;
}

typedef struct {
    const char *id;
    const char *type;
    const char *datasource;
    Bytes spec;    /* what an attempt needs, secrets included; deleted when the task ends */
    Bytes payload; /* what users are shown, without secrets */
} Submission;

/* Gives the task its ticket. STATUS_CONFLICT if a task on record has the id, STATUS_LIMIT if Redis is
 * full, and STATUS_BUSY if too many are open. Any overlord may call it. */
MUST_USE Status task_submit(Catalog *catalog, const Submission *submission, uint64_t *ticket, Error *error);

/* STATUS_NOT_FOUND for an unknown id, here and below. */
MUST_USE Status task_get(Catalog *catalog, const char *id, Arena *arena, TaskRecord *out, Error *error);

/* Reads the record once the task has ended, or once `longest_ms` have passed. */
MUST_USE Status task_get_ended(Catalog *catalog, const char *id, int64_t longest_ms, Arena *arena,
                               TaskRecord *out, Error *error);

typedef struct {
    TaskRecord *items;
    size_t count;
} TaskRecords;

/* The tasks that have not ended and whose tickets are above `after_ticket`, the lowest ticket first. */
MUST_USE Status task_list_open(Catalog *catalog, uint64_t after_ticket, Arena *arena, TaskRecords *out,
                               Error *error);

/* The `count` of them with the lowest tickets, and how many more there are. */
MUST_USE Status task_list_first_open(Catalog *catalog, uint64_t count, Arena *arena, TaskRecords *out,
                                     uint64_t *rest_count, Error *error);

/* At most `limit` of the tasks that ended at `since_ms` or later, the latest first. */
MUST_USE Status task_list_ended(Catalog *catalog, int64_t since_ms, size_t limit, Arena *arena,
                                TaskRecords *out, Error *error);

/* In deep storage. */
#define TASK_LOG_FOLDER "task-logs"

typedef enum { DOCUMENT_SPEC, DOCUMENT_PAYLOAD, DOCUMENT_REPORT } TaskDocument;

/* STATUS_NOT_FOUND also if the task has no such document. A NUL follows the bytes. */
MUST_USE Status task_read(Catalog *catalog, const char *id, TaskDocument document, Arena *arena, Bytes *out,
                          Error *error);

/* All that a worker needs to write to the catalog. It outlives the lease under which it was started: a new
 * leader may let it finish. A call with any but the current attempt of a running task is STATUS_CONFLICT. */
typedef struct {
    const char *task_id;
    uint64_t ticket;
    uint32_t number; /* from 1 */
} Attempt;

static inline ShardKey attempt_shard_key(Attempt attempt, uint32_t number) {
    return (ShardKey){attempt.ticket, attempt.number, number};
}

/* `attempt.number` is one more than the task's record shows, and `runner` is this overlord's URL.
 * STATUS_CONFLICT if the lease is stale or the task has moved on: read it again. */
MUST_USE Status task_start_attempt(Catalog *catalog, Lease lease, Attempt attempt, const char *runner,
                                   Error *error);

/* Tells of shards that are in deep storage, so that historicals fetch them while the task writes others, and
 * so that a load which cannot fit is failed early. Only a hint, which costs Redis no disk write: the last
 * shards of a load need none. STATUS_CONFLICT tells the worker to stop. */
MUST_USE Status task_announce(Catalog *catalog, Attempt attempt, const Shard *shards, size_t count,
                              Error *error);

/* Asks the standby overlords to take subtasks. They answer through mail.h. */
MUST_USE Status task_call_for_help(Catalog *catalog, Attempt attempt, Error *error);

/* Has the coordinator delete the attempt's files whose numbers lie in [first, end), now and once more later.
 */
MUST_USE Status task_discard_files(Catalog *catalog, Attempt attempt, uint32_t first, uint32_t end,
                                   Error *error);

/* Stores the report so far. It costs Redis a disk write: once a second is plenty. */
MUST_USE Status task_save_report(Catalog *catalog, Attempt attempt, Bytes report, Error *error);

/* Rows that a task has read. While its commit stands, those that made them cannot be undone. */
typedef struct {
    const char *datasource;
    Intervals intervals;
    bool only_keys; /* it only made sure that it repeats no primary key */
} Reading;

typedef struct Readings {
    const Reading *items;
    size_t count;
} Readings;

typedef struct {
    const Shard *shards; /* all of the attempt's. Within a chunk, their order gives the partition numbers */
    size_t shard_count;  /* may be 0, to clear `replaced` */
    bool replaces;       /* false appends */
    Intervals replaced;  /* if it replaces: what it clears besides its shards' chunks (dropExisting) */
    Bytes report;
    Readings readings;
} Publication;

/* Makes the attempt's one commit pending. Afterwards the worker has nothing left to do, and may exit.
 * A repeat succeeds, whatever has become of the commit. */
MUST_USE Status task_publish(Catalog *catalog, Attempt attempt, const Publication *publication, Error *error);

/* Ends the task as FAILED. An empty `report` keeps the one stored. STATUS_CONFLICT, changing nothing, if the
 * attempt has published: so the overlord can call it for any worker that has exited. */
MUST_USE Status task_fail(Catalog *catalog, Attempt attempt, const char *failure, Bytes report, Error *error);

/* Ends the task as FAILED and withdraws its pending commit. Succeeds without effect if the task has ended or
 * its commit is live. Any overlord may call it. */
MUST_USE Status task_shut_down(Catalog *catalog, const char *id, const char *failure, Error *error);

/* The segments of one chunk that a commit met when it turned live. */
typedef struct {
    Interval chunk;
    uint64_t segment_count, row_count; /* of the segments that were hidden whole */
    uint64_t partial_count;            /* segments hidden in part, whose rows were not counted */
    uint64_t ticket;                   /* in `hidden`: the earliest of the later tickets that hide them */
} ChunkEffect;

/* In order of time. */
typedef struct {
    ChunkEffect *replaced; /* what was visible, and the commit hid */
    size_t replaced_count;
    ChunkEffect *hidden; /* the commit's own segments, which a later ticket had already replaced */
    size_t hidden_count;
} Effects;

/* Empty until the task's commit is live. Kept as long as its report. */
MUST_USE Status task_effects(Catalog *catalog, const char *id, Arena *arena, Effects *out, Error *error);
