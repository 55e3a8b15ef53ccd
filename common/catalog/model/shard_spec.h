/* shard_spec.h: which values of its partition dimensions a segment can hold, in Druid's JSON:
 *
 *     {"type":"hashed","bucketId":1,"numBuckets":4,"partitionDimensions":["a"],"partitionFunction":...}
 *     {"type":"range","dimensions":["a","b"],"start":["x","1"],"end":null}
 *     {"type":"single","dimension":"a","start":null,"end":"x"}
 *
 * A range includes its start and not its end, and null stands for no bound. */
#pragma once

#include "common/base/buffer.h"
#include "common/vector/type.h"

/* The bucket of a row whose partition dimensions have these values, each as the string that it is written as.
 * It is murmur3_32_abs of [["a"],[]], without escapes. Stored shards depend on it: it never changes. */
uint32_t shard_bucket(const Value *values, size_t count, uint32_t bucket_count, Buffer *scratch);
