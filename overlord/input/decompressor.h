/* decompressor.h: undoes one layer of gzip, bzip2, xz, zstd or LZ4, or a zip with one file in it. */
#pragma once

#include "overlord/input/input.h"

typedef struct Decompressor Decompressor;

/* It lives in `arena`. *out is NULL if the file's first bytes show no compression. */
MUST_USE Status decompressor_open(InputFile *file, Arena *arena, Decompressor **out, Error *error);

/* May read nothing before the end. A cut-off or damaged file is STATUS_INVALID. */
MUST_USE Status decompressor_read(Decompressor *decompressor, uint8_t *out, size_t size_bytes,
                                  size_t *read_bytes, Error *error);

bool decompressor_ended(const Decompressor *decompressor);

/* How much of the stored file it has taken. */
uint64_t decompressor_position(const Decompressor *decompressor);

/* The memory that the file has asked for, to hold its latest output. It is touched only as that grows. 0
 * where the format keeps it small. */
size_t decompressor_window_bytes(const Decompressor *decompressor);
