/* shuffle.h: takes rows from many threads, each with a key, and gives back those of each key in a fixed
 * order.
 *
 * A writer collects a *run* of rows and stores one slice for each key in it: in memory while there is room,
 * and after that in a scratch file. Each slice points to its key's previous one, so however the rows are
 * scattered, memory holds only the latest for each key. Slices carry their place in the input, which is why
 * nothing that is read back depends on which thread came first. */
#pragma once

#include "common/base/time/interval.h"
#include "common/vector/vector.h"

/* What the shuffles of one task share. */
typedef struct {
    const char *folder;
    Budget *budget;
    size_t run_bytes;            /* at which a writer stores its run */
    size_t resident_limit_bytes; /* of slices kept in memory */
    size_t key_limit;            /* a shuffle with more fails with STATUS_LIMIT */
    atomic_size_t resident_bytes;
    _Atomic uint64_t spilled_bytes;
} ShuffleSpace;

typedef struct Shuffle Shuffle;

Shuffle *shuffle_new(ShuffleSpace *space);
void shuffle_destroy(Shuffle *shuffle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shuffle, shuffle_destroy)

/* One thread's. Rows come back in the order of `major`, then of `minor`, and then as they were added. */
typedef struct ShuffleWriter ShuffleWriter;

ShuffleWriter *shuffle_writer_new(Shuffle *shuffle, size_t major, size_t minor);
void shuffle_writer_destroy(ShuffleWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShuffleWriter, shuffle_writer_destroy)

/* A batch may lack columns at the end, which are null. Its dictionaries must last until the next call of
 * shuffle_writer_forget_dictionaries. */
MUST_USE Status shuffle_writer_add(ShuffleWriter *writer, const Batch *batch, const int64_t *keys,
                                   Error *error);
void shuffle_writer_forget_dictionaries(ShuffleWriter *writer);
MUST_USE Status shuffle_writer_flush(ShuffleWriter *writer, Error *error);

/* All that a shuffle knows of a slice. It has no padding. */
typedef struct {
    int64_t key;
    uint64_t cost_bytes;
    uint32_t place[3];
    uint32_t size_bytes, row_count, unused;
} SliceLabel;

/* Adds a slice of another shuffle. Thread-safe. */
MUST_USE Status shuffle_add_slice(Shuffle *shuffle, SliceLabel label, Bytes slice, Error *error);

/* Counts memory that a borrowed slice keeps in use, until the shuffle ends. False if there is no room. */
bool shuffle_claim_room(Shuffle *shuffle, size_t size_bytes);

/* The rest is for keys to which nothing is being added, and is thread-safe. */

typedef struct {
    int64_t key;
    uint64_t row_count;
    uint64_t cost_bytes; /* to make one segment of them all */
} ShuffleGroup;

int shuffle_group_compare(const void *a, const void *b);

#define ALL_KEYS ((Interval){INT64_MIN, INT64_MAX})

/* By ascending key. */
size_t shuffle_groups_within(Shuffle *shuffle, Interval keys, Arena *arena, const ShuffleGroup **out);
static inline size_t shuffle_groups(Shuffle *shuffle, Arena *arena, const ShuffleGroup **out) {
    return shuffle_groups_within(shuffle, ALL_KEYS, arena, out);
}

/* Some rows of one slice. */
typedef struct {
    const Shuffle *shuffle;
    uint64_t address;
    uint32_t place[3];
    uint32_t size_bytes;
    uint32_t start, row_count;
    uint64_t cost_bytes;
} Piece;

typedef struct {
    Piece *items;
    size_t count;
} Pieces;

MUST_USE Status shuffle_pieces(Shuffle *shuffle, int64_t key, Arena *arena, Pieces *out, Error *error);

/* Frees what shuffle_pieces gave for a key, which must not be read again. */
void shuffle_release(Shuffle *shuffle, Pieces pieces);

/* Of a piece that is a whole slice. */
SliceLabel piece_label(const Piece *piece, int64_t key);

/* The piece's whole slice, for slice_read. It is read into `arena` if it was spilled. */
MUST_USE Status piece_load(const Piece *piece, Arena *arena, const uint8_t **slice, Error *error);

/* The piece's first `column_count` columns. Unlike others, the batch may have more than BATCH_ROWS. */
MUST_USE Status piece_read(const Piece *piece, size_t column_count, Arena *arena, Batch *out, Error *error);

uint64_t pieces_cost(Pieces pieces);

/* Cuts `pieces` into consecutive parts, and returns how many. A part passes `max_cost_bytes` only if a single
 * piece does. */
size_t pieces_cut(Pieces pieces, uint64_t max_rows, uint64_t max_cost_bytes, Arena *arena, Pieces **out);
