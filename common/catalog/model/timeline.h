/* timeline.h: which rows of which shards are visible, as a function of the live commits. No I/O and no locks.
 *
 * Within its intervals, a replace hides every shard with a lower ticket, whichever turned live first:
 *
 *     ticket 1 appends    |──────── March ────────|
 *     ticket 3 replaces         |─ 9 March ─|
 *     ticket 2 appends          |─ 9 March ─|          hidden from the start, if it turns live after 3
 *     visible             |  1  |     3     |  1  |
 *
 * Nothing that is hidden ever shows again: an undo is a later commit that adopts the old files (commit.h).
 * Each shard remembers the sequence numbers at which it appeared and at which parts of it were hidden. So a
 * snapshot is just a sequence number, and adding a commit costs only what it touches. */
#pragma once

#include "common/catalog/model/commit.h"

typedef struct Timeline Timeline;

Timeline *timeline_new(void);
void timeline_destroy(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_destroy)

/* That of its commits, which counts against the lasting budget. */
size_t timeline_footprint_bytes(const Timeline *timeline);

#define LATEST UINT64_MAX

/* Takes a live commit. Commits come in the order of their `live_seq`. */
void timeline_add(Timeline *timeline, Commit *commit);

/* Promises that no commit with a ticket below `lowest_open` is still to come. */
void timeline_close_tickets(Timeline *timeline, uint64_t lowest_open);

/* A shard as one snapshot shows it. Valid until the timeline next changes. */
typedef struct {
    const Commit *commit;
    const Shard *shard;
    Intervals visible; /* within its data interval */
} Sighting;

typedef struct {
    Sighting *items;
    size_t count;
} Sightings;

/* The shards that have visible rows within `intervals` at the snapshot `seq`, clipped to them, in order of
 * chunk. */
Sightings timeline_select(const Timeline *timeline, const char *datasource, Intervals intervals, uint64_t seq,
                          Arena *arena);

/* The same for the shards that are unused now, whose parts are not clipped. */
Sightings timeline_select_unused(const Timeline *timeline, const char *datasource, Intervals intervals,
                                 Arena *arena);

/* Whether some shard that is visible at `seq` is of a chunk that overlaps `span`. */
bool timeline_has_chunk(const Timeline *timeline, const char *datasource, Interval span, uint64_t seq);

/* The datasources that have a visible shard at `seq`, sorted and ended by NULL. */
const char **timeline_datasources(const Timeline *timeline, uint64_t seq, Arena *arena);

/* The same for those that have any shard, also an unused or a hidden one. */
const char **timeline_stored_datasources(const Timeline *timeline, Arena *arena);

/* The sequence number of the datasource's latest commit, or 0. */
uint64_t timeline_changed_seq(const Timeline *timeline, const char *datasource);

/* NULL if the snapshot has no such document. Valid, like the next, until the timeline next changes. */
const Document *timeline_document(const Timeline *timeline, const char *kind, const char *name, uint64_t seq);

/* All of one kind, in order of name. */
Documents timeline_documents(const Timeline *timeline, const char *kind, uint64_t seq, Arena *arena);

typedef struct {
    const Commit *commit;
    uint64_t hidden_count, hidden_row_count; /* of the visible shards that it was the last to hide */
} CommitRecord;

typedef struct {
    CommitRecord *items;
    size_t count;
} CommitRecords;

/* The commits that still matter, of one datasource or with NULL of all, in order of ticket. */
CommitRecords timeline_commits(const Timeline *timeline, const char *datasource, Arena *arena);

/* What would be visible of a shard of `commit` if that turned live now. */
Intervals timeline_preview(const Timeline *timeline, const Commit *commit, const Shard *shard, Arena *arena);
Effects timeline_preview_effects(const Timeline *timeline, const Commit *commit, Arena *arena);

/* A shard of which nothing is visible any more. */
typedef struct {
    const Commit *commit;
    const Shard *shard;
    uint64_t seq;    /* the first snapshot without it */
    int64_t time_ms; /* when that was made */
    uint64_t ticket; /* the highest of those that hide it */
    bool adopted;    /* a later commit holds the same file */
} Hidden;

/* Visits them in the order in which they were hidden, or the reverse, until `visit` returns false. */
void timeline_visit_hidden(const Timeline *timeline, bool latest_first,
                           bool (*visit)(void *context, const Hidden *hidden), void *context);

/* The latest seq up to which every commit turned live by `before_ms` and by `pinned_seq`, and has no open
 * ticket below it; 0 if no commit that is still young does. */
uint64_t timeline_may_expire(const Timeline *timeline, uint64_t pinned_seq, int64_t before_ms);

/* Lets go of the commits up to `seq`, and of the documents that they superseded, as far as an undo needed
 * them. Commits without a datasource cannot be undone, and age whatever `seq` is. */
void timeline_age(Timeline *timeline, uint64_t seq);

/* Forgets the shards and documents that only snapshots before `seq` show. */
void timeline_forget_before(Timeline *timeline, uint64_t seq);

/* Forgets one hidden shard. Does nothing if it is not known. */
void timeline_forget_shard(Timeline *timeline, uint64_t ticket, size_t index);

/* Moves to `tickets`, an array of uint64_t or NULL, those of the commits that have stopped mattering: their
 * shards are forgotten, so are all that they hide, they have aged, their documents are superseded, and no
 * lower ticket is open. Leaving them out of a history changes nothing that is visible. */
void timeline_take_spent(Timeline *timeline, GArray *tickets);
