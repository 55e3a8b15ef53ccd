/* guard.h: notices when something changes a cached file that is in use.
 *
 * A segment is verified once and then read through a mapping, so a later write to its file would show in
 * answers. Asking the kernel about every file of every fragment would cost more than a small query. Instead
 * one inotify queue tells which files anyone has opened, and only those are asked about: a file is opened
 * before it is written, and its time stamp changes before its bytes do.
 *
 * A disk that changes bytes by itself tells nobody. Only guarded_recheck finds that. */
#pragma once

#include "common/segment/segment.h"

/* Thread-safe. */
typedef struct Guard Guard;

MUST_USE Status guard_new(const char *folder, Guard **out, Error *error);

/* After all its segments. */
void guard_destroy(Guard *guard);

/* What its open segments hold, which counts against the lasting budget. */
size_t guard_memory_bytes(const Guard *guard);

/* An open segment, counted. */
typedef struct Guarded Guarded;

/* `path` is in the guard's folder. */
MUST_USE Status guarded_open(Guard *guard, const char *path, Guarded **out, Error *error);
Guarded *guarded_ref(Guarded *guarded);
void guarded_unref(Guarded *guarded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Guarded, guarded_unref)

const Segment *guarded_segment(const Guarded *guarded);

/* Takes in what has happened to the files until now, with one system call. Returns a number that grows
 * whenever a file has been touched. */
uint64_t guard_poll(Guard *guard);

/* After guard_poll: whether all that was read from the segment before it is what was verified. Once false, it
 * stays so. */
bool guarded_is_intact(Guarded *guarded);

/* Reads the whole file again. If it differs from what was verified, it is no longer intact, and counts as
 * touched. */
void guarded_recheck(Guarded *guarded);
