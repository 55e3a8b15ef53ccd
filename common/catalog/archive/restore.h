/* restore.h: the leading coordinator's steps in rebuilding a halted Redis, in their order. */
#pragma once

#include "common/catalog/archive/archive.h"
#include "common/catalog/leader.h"

/* Deletes all but the leases. Redis then stays halted until restore_finish. STATUS_CONFLICT if it is not
 * halted. */
MUST_USE Status restore_begin(Leader leader, Error *error);

/* `commits` are those of the archive, decoded. Each that a task made gets that task back, as a success. */
MUST_USE Status restore_commits(Leader leader, const Archive *archive, Commit *const *commits, Error *error);

/* The files are deleted soon, and the attempts' folders at `sweep_ms`. */
MUST_USE Status restore_garbage(Leader leader, const ShardKey *files, size_t file_count,
                                const DeadAttempt *attempts, size_t attempt_count, int64_t sweep_ms,
                                Error *error);

/* The next comparison with deep storage then lets Redis be used. */
MUST_USE Status restore_finish(Leader leader, const Archive *archive, bool default_for_null, Error *error);
