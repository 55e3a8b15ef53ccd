/* files.h: the files of one datasource as a list of commits leaves them. Pure functions.
 *
 * The timeline applies an edit as it was recorded: these keys dropped, those adopted. To learn what would be
 * there had some commit never been made, the edits after it must count for what they meant: an undo removes
 * commits, and a mark changes the state of a file without bringing it back. That is possible only after the
 * `cut`, as earlier commits, and what they hid, may be forgotten. */
#pragma once

#include "common/catalog/model/timeline.h"

typedef struct {
    const Commit *commit; /* that holds it */
    const Shard *shard;
    Holding holding;
    bool killed;
} File;

typedef struct {
    File *items;
    size_t count;
} Files;

/* What undo commits have done to a list of commits in order of ticket. */
typedef struct {
    CommitRecords records;
    uint64_t *undone_by; /* for each: the undo that stands and took it back, or 0 */
    uint64_t cut;        /* tickets up to it can no longer be undone, or redone */
} Past;

/* `also`, unless NULL, is an undo that is yet to be made. */
Past past_of(CommitRecords records, uint64_t expired_seq, const Commit *also, Arena *arena);

/* The index of a ticket's record, or SIZE_MAX. */
size_t past_find(const Past *past, uint64_t ticket);

/* Those that are visible or unused, in no order. The records must all be of one datasource. */
Files files_replay(const Past *past, Arena *arena);

/* The same for the commits as they were recorded, without the killed files. */
Files files_now(CommitRecords records, Arena *arena);

/* The keys of the files that a kill has deleted. It belongs to the arena. */
GHashTable *files_killed(CommitRecords records, Arena *arena);

static inline bool commit_is(const Commit *commit, const char *type) {
    return g_str_equal(commit->type, type);
}

/* The version that the commit wrote, which may be a deletion, or NULL. */
const Document *commit_document(const Commit *commit, const char *kind, const char *name);

/* The times whose rows the commit added or hid. */
Intervals commit_span(const Commit *commit, Arena *arena);

/* An edit as it is being planned. It points into the commits that it was planned from. */
typedef struct {
    Dropped *dropped;
    size_t dropped_count;
    File *adopted;
    size_t adopted_count;
    Documents documents;
    Readings readings;
    uint64_t *undone;
    size_t undone_count;
} Edit;

void edit_drop(Edit *edit, const Shard *shard, Arena *arena);

/* Sets the commit's fields that describe the edit. */
void edit_fill(Edit *edit, Commit *commit, Arena *arena);
