/* stored.h: datasources as the tasks with lower tickets left them, read from deep storage. The coordinator
 * keeps those segments for as long as the reading task is open. */
#pragma once

#include "common/catalog/follower.h"
#include "common/segment/segment.h"
#include "overlord/source/source.h"

/* The commits below the listing's ticket. The follower lives in the listing's arena. */
MUST_USE Status stored_follow(const Listing *listing, Follower **out, Error *error);

/* The same with only the commits of `datasource`, which must outlive the follower. */
MUST_USE Status stored_follow_one(const Listing *listing, const char *datasource, Follower **out,
                                  Error *error);

/* Records in the task's commit that it depends on those rows, so that no undo takes them from under it. */
void stored_note_reading(const Listing *listing, Reading reading);

/* `id` is for errors. A file from a bucket takes room in `scratch_folder` until the segment is destroyed. */
MUST_USE Status stored_open(Store *store, ShardKey key, const char *id, const char *scratch_folder,
                            Segment **out, Error *error);

/* Opens the segments of `sightings` side by side. They live in `arena`, and hold no memory until they are
 * read. */
MUST_USE Status stored_open_all(Store *store, Sightings sightings, const char *scratch_folder,
                                size_t thread_count, Arena *arena, Segment ***out, Error *error);
