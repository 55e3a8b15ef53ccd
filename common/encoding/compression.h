/* compression.h: the general-purpose compressors. All are thread-safe. */
#pragma once

#include "common/base/buffer.h"

/* The numbers are stored in segments: add at the end. */
typedef enum {
    COMPRESSION_AUTO, /* a choice left to the writer, and not a compressor */
    COMPRESSION_NONE,
    COMPRESSION_LZ4,
    COMPRESSION_SNAPPY,
    COMPRESSION_ZLIB,
    COMPRESSION_ZSTD,
    COMPRESSION_COUNT,
} Compression;

enum { COMPRESSION_MAX_BYTES = 1 << 30 };

const char *compression_name(Compression compression);

/* Appends to `out`, even if that is longer than `raw`. */
void compression_put(Compression compression, Bytes raw, Buffer *out);

/* False unless `stored` expands to exactly `size_bytes`. */
bool compression_expand(Compression compression, Bytes stored, uint8_t *out, size_t size_bytes);
