/* key_range.h: in a table with a primary key, each shardSpec has the range of the first key column. */
#pragma once

#include <jansson.h>

#include "common/vector/type.h"

#define KEY_RANGE "keyRange"

/* Both bounds are included. */
void key_range_set(json_t *spec, Value min, Value max);

/* False if the ranges or the hash buckets of two shardSpecs tell their keys apart. Either may be NULL. */
bool may_share_keys(const json_t *a, const json_t *b);
