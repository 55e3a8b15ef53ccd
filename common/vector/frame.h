/* frame.h: batches as msgpack, for other nodes and for spill files. Whoever reads one knows its schema.
 *
 *     batch   [row count, column...]
 *     column  [offsets, nulls, values, bytes]
 *
 * All four are raw little-endian arrays. `offsets` is empty unless the column is a list, and then the others
 * describe its elements; `nulls` is empty if there are none. For texts, `values` has a 32-bit size for each,
 * and `bytes` their contents back to back. */
#pragma once

#include "common/base/pack.h"
#include "common/vector/vector.h"

/* The batch must have been flattened. */
void batch_pack(Buffer *out, const Batch *batch);

/* Texts point into the message. A failure marks the record's unpacker as damaged and yields no rows. */
Batch batch_unpack(Record fields, Schema schema, Arena *arena);
