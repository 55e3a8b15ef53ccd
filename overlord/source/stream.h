/* stream.h: an input's content from start to end, decompressed if its first bytes say so. */
#pragma once

#include "overlord/source/input.h"

typedef struct Stream Stream;

/* Knows gzip, bzip2, xz, zstd, LZ4, and zip with one file in it. The stream lives in `arena`. */
MUST_USE Status stream_open(InputFile *file, Arena *arena, Stream **out, Error *error);

/* Reads fewer than `size_bytes` only at the end. A cut-off or damaged file is STATUS_INVALID. */
MUST_USE Status stream_read(Stream *stream, void *out, size_t size_bytes, size_t *read_bytes, Error *error);

/* How much of the file, as it is stored, has been taken so far. */
uint64_t stream_position(const Stream *stream);
