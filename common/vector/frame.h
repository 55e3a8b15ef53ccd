/* frame.h: batches as msgpack, for other nodes and for spill files. Whoever reads one knows its schema.
 *
 *     batch   [row count, column...]
 *     column  [offsets, nulls, values, bytes]
 *
 * All four are raw little-endian arrays. `offsets` is empty unless the column is a list, and then the others
 * describe its elements; `nulls` is empty if there are none. For texts, `values` has a size of 1 or 4 bytes
 * for each, and `bytes` their contents back to back. For numbers, `values` has the low 1, 2, 4 or 8 bytes of
 * each, and `bytes` the first in full, whose other bytes they share. */
#pragma once

#include "common/base/pack.h"
#include "common/vector/vector.h"

/* The batch must have been flattened. */
void batch_pack(Buffer *out, const Batch *batch);

/* Texts point into the message. A failure marks the record's unpacker as damaged and yields no rows. */
Batch batch_unpack(Record fields, Schema schema, Arena *arena);
