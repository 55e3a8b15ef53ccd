/* load.h: the state that all stages of one load share.
 *
 *   read, on every core          roll up, if asked       partition and build, on every core
 *   splits ─► records ─► rows ─► shuffle by chunk ─► ... ─► pieces ─► sorted table ─► segment file
 *
 * Memory is shared out in advance, so nothing that is built depends on what other threads hold just then:
 * three eighths for shuffled rows, beyond which they spill, and a half for the readers and later the
 * builders.
 */
#pragma once

#include "overlord/ingest/account.h"
#include "overlord/ingest/roster.h"
#include "overlord/input/room.h"
#include "overlord/rows/shuffle.h"
#include "overlord/spec/spec.h"

enum { LEAST_LOAD_BYTES = 8 << 20 };

typedef struct {
    const char *scratch_folder;
    size_t memory_bytes;
    size_t thread_count;
    bool default_for_null; /* Druid's useDefaultValueForNull */
} LoadResources;

typedef struct Load {
    const TaskSpec *spec;
    LoadResources resources;
    Budget budget;
    ShuffleSpace space;
    uint64_t listed_bytes; /* of all inputs, as far as their sizes are known before they are open */
    size_t split_bytes;
    size_t reader_count;            /* the threads, on all machines, for which files are split */
    size_t work_bytes;              /* for all readers, or all builders, together */
    _Atomic uint32_t segment_count; /* begun so far */
    uint32_t first_segment;         /* its number */
    RoomPool pool;
    Account account;
    Roster roster;
} Load;

/* `spec` must outlive it. */
Load *load_new(const TaskSpec *spec, LoadResources resources);
void load_destroy(Load *load);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Load, load_destroy)

/* Before it reads: leaves that much of its memory to something else. It counts in whole MiB, so that the
 * wording of a spec does not change its segments. */
void load_give_up(Load *load, size_t size_bytes);

/* Goes on with another spec, which must outlive it too. The account runs on. */
void load_turn_to(Load *load, const TaskSpec *spec);

/* How many of `thread_count` threads may each hold `each_bytes` within `total_bytes`. At least 1. */
static inline size_t threads_that_fit(size_t thread_count, size_t total_bytes, size_t each_bytes) {
    return CLAMP(total_bytes / MAX(each_bytes, 1), 1, thread_count);
}
