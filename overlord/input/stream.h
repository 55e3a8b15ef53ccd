/* stream.h: an input's content from start to end, decompressed if its first bytes say so, within the limits
 * on its size and on memory. */
#pragma once

#include "overlord/input/input.h"
#include "overlord/input/room.h"

typedef struct Stream Stream;

/* The stream lives in `arena`. Its window for decompression may take `memory_bytes`, and waits for other
 * streams of `pool`, so a thread reads one of those at a time. `pool` is NULL for a stream on its own. */
MUST_USE Status stream_open(InputFile *file, RoomPool *pool, size_t memory_bytes, Arena *arena, Stream **out,
                            Error *error);

/* Reads fewer than `size_bytes` only at the end. A cut-off or damaged file is STATUS_INVALID. */
MUST_USE Status stream_read(Stream *stream, void *out, size_t size_bytes, size_t *read_bytes, Error *error);

/* How much of the file, as it is stored, has been taken so far. */
uint64_t stream_position(const Stream *stream);
