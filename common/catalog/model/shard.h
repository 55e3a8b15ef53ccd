/* shard.h: what the catalog knows of one segment file, and the names that it goes by. */
#pragma once

#include "common/base/pack.h"
#include "common/base/time/interval.h"
#include "common/vector/type.h"

/* Names a file for good: no other content ever has the same key. Sent as these 16 bytes. */
typedef struct {
    uint64_t ticket;
    uint32_t attempt;
    uint32_t number; /* the attempt's own choice, different for each of its files */
} ShardKey;

/* 32 bits for the shards of live commits. Multiples of the golden ratio lie so evenly that two labels can
 * only be equal if the distance of the tickets times that of the numbers is over 10^8. */
static inline uint32_t shard_key_label(ShardKey key) {
    return (uint32_t)key.ticket * 0x9e3779b9u + key.number;
}

/* For a GHashTable whose keys point to ShardKeys. */
guint shard_key_hash(gconstpointer key);
gboolean shard_key_equal(gconstpointer a, gconstpointer b);

typedef struct {
    char text[80];
} ShardPath;

/* The key in deep storage: segments/TICKET/ATTEMPT/NUMBER.segment. */
ShardPath shard_path(ShardKey key);

/* What the paths of all the files of one attempt start with. */
ShardPath attempt_path(uint64_t ticket, uint32_t attempt);

/* Reads TICKET-ATTEMPT-NUMBER, the form that a key has in a URL. */
MUST_USE Status shard_key_parse(const char *text, ShardKey *out, Error *error);
ShardPath shard_key_format(ShardKey key);

typedef struct {
    ShardKey key;
    Interval chunk;
    Interval data; /* from its earliest row to just after its latest; within `chunk` */
    uint64_t row_count;
    uint64_t size_bytes;
    Schema schema;    /* equal schemas are stored once */
    const char *spec; /* Druid's shardSpec as JSON, without partitionNum; NULL for "numbered" */

    /* Druid's labels, which publishing assigns. */
    int64_t version_ms;
    uint32_t partition;

    bool collected; /* it is hidden, and has been given up */
} Shard;

/* Druid's id: DATASOURCE_START_END_VERSION, and _PARTITION unless that is 0. */
char *shard_id(Arena *arena, const char *datasource, const Shard *shard);

void pack_shard_key(Buffer *out, ShardKey key);
ShardKey record_shard_key(Record *record);

/* Two fields. The interval must not be empty. */
void pack_interval(Buffer *out, Interval interval);
Interval record_interval(Record *record);
