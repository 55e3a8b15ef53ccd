/* codec.h: the compressions of Parquet's pages, by their numbers in the footer. */
#pragma once

#include "common/base/bytes.h"
#include "common/base/status.h"

enum { CODEC_NONE = 0 };

/* Refuses one that Henge lacks, by name. The functions below take only those that pass. */
MUST_USE Status codec_check(int64_t codec, Error *error);

/* Fails unless `stored` expands to exactly `size_bytes`. */
MUST_USE Status codec_expand(int64_t codec, Bytes stored, uint8_t *out, size_t size_bytes, Error *error);
