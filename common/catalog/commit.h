/* commit.h: one task's change to one datasource, and the form in which it is stored.
 *
 * Its body is the same msgpack in Redis and in its manifest:
 *
 *   [format, ticket, attempt, task id, datasource,
 *    [start, end, ...],                               what it replaces; empty for an append
 *    [[[name, type, multi-value], ...], ...],         each different schema once
 *    [[number, chunk start, chunk end, data start, data end, rows, bytes, schema, shardSpec], ...]]
 *
 * The shards are in order of chunk. Redis never looks inside: it adds the labels, which are the text
 * "VERSION FIRST_PARTITION " for each chunk. */
#pragma once

#include "common/catalog/task.h"

typedef struct {
    uint64_t ticket;
    uint32_t attempt;
    char *task_id;
    char *datasource;
    Intervals replaced; /* with the chunks that it wrote; empty for an append */
    Shard *shards;
    size_t shard_count;

    uint64_t published_seq;
    uint64_t live_seq; /* 0 while it is pending */
    int64_t live_ms;
} Commit;

/* Frees it and what it points to, apart from the schemas. */
void commit_destroy(Commit *commit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Commit, commit_destroy)

/* Keeps one copy of each schema, so shards with equal schemas have the same `columns` pointer. */
typedef struct SchemaPool SchemaPool;

SchemaPool *schema_pool_new(void);
void schema_pool_destroy(SchemaPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SchemaPool, schema_pool_destroy)

/* Writes the body, and to `chunks` the text "START/END COUNT " for each chunk. */
void commit_encode(Attempt attempt, const char *datasource, const Publication *publication, Buffer *body,
                   GString *chunks);

/* The commit's schemas belong to `pool`. Without `labels`, which may be NULL, its shards have none. */
MUST_USE Status commit_decode(Bytes body, const char *labels, SchemaPool *pool, Commit **out, Error *error);

void effects_encode(const Effects *effects, Buffer *out);
MUST_USE Status effects_decode(Bytes bytes, Arena *arena, Effects *out, Error *error);
