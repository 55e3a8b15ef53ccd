/* rollup.h: combines the rows of a chunk that have the same time and dimensions, always completely. */
#pragma once

#include "overlord/ingest/load.h"

/* Adds one row for each distinct key among the chunk's `pieces` to `out`, under the same `chunk`. */
MUST_USE Status roll_up(Load *load, int64_t chunk, Pieces pieces, Shuffle *out, Error *error);
