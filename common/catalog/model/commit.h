/* commit.h: one change to one datasource, and the form in which it is stored.
 *
 * A load brings shards of its own, and may replace intervals. An edit (an undo, markUnused and the like)
 * writes no file: it drops files of lower tickets by their keys, and adopts some of them again, whole or in
 * part, as visible or as unused. Any commit may change documents.
 *
 * Its body is the same msgpack in Redis and in its manifest:
 *
 *   [format, ticket, attempt, task id, datasource,    the ticket is 0 in an amendment, which has none yet
 *    [start, end, ...],                               what it replaces; empty for an append
 *    [[[name, type, multi-value, blank], ...], ...],  each different schema once
 *    [[number, chunk start, chunk end, data start, data end, rows, bytes, schema, shardSpec,
 *      ticket, attempt, version, partition, [start, end, ...], unused], ...],      the second line if adopted
 *    type, note,
 *    [[datasource, [start, end, ...], only keys], ...],    what its task read
 *    [[kind, name, value, deleted], ...],
 *    [[key, chunk start, chunk end], ...],                 the files that it drops
 *    [ticket, ...]]                                        the commits that it undoes
 *
 * The shards are in order of chunk. Redis never looks inside: it adds the labels of a load, which are the
 * text "VERSION FIRST_PARTITION " for each chunk. */
#pragma once

#include "common/catalog/document.h"
#include "common/catalog/task.h"

/* How an edit holds a file that it adopts. */
typedef struct {
    Intervals parts; /* of its data */
    bool unused;     /* kept, and not shown */
} Holding;

typedef struct {
    ShardKey key;
    Interval chunk;
} Dropped;

typedef struct {
    uint64_t ticket;
    uint32_t attempt;
    char *task_id;
    char *datasource;   /* empty if it only changes documents that belong to none */
    Intervals replaced; /* with the chunks that it wrote; empty for an append */
    Shard *shards;
    size_t shard_count;

    uint64_t published_seq;
    uint64_t live_seq; /* 0 while it is pending */
    int64_t live_ms;

    const char *type; /* its task's */
    const char *note; /* may be NULL */
    Readings readings;
    Documents documents;

    const Holding *holdings; /* one for each shard of an edit, and NULL in a load */
    const Dropped *dropped;
    size_t dropped_count;
    const uint64_t *undone;
    size_t undone_count;

    GPtrArray *owned; /* what the fields from `type` on point to, or NULL */
} Commit;

/* What the commit holds of one of its shards. */
static inline Holding commit_holding(const Commit *commit, const Shard *shard) {
    return commit->holdings ? commit->holdings[shard - commit->shards] : (Holding){{&shard->data, 1}};
}

/* Frees it and what it points to, apart from the schemas. */
void commit_destroy(Commit *commit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Commit, commit_destroy)

/* About what it costs a node that follows the catalog, with its shards' places in the timeline, the fleet and
 * a round of placement. */
size_t commit_footprint_bytes(const Commit *commit);

/* Keeps one copy of each schema, so shards with equal schemas have the same `columns` pointer. */
typedef struct SchemaPool SchemaPool;

SchemaPool *schema_pool_new(void);
void schema_pool_destroy(SchemaPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SchemaPool, schema_pool_destroy)

/* Writes the body of a commit whose shards are in order. */
void commit_pack(const Commit *commit, Buffer *body);

/* What Redis must know of its documents: [["KIND:NAME", deleted, the version to expect or -1], ...]. Only the
 * first `checked_count` expect one. */
void commit_pack_names(const Commit *commit, size_t checked_count, Buffer *out);

/* Writes the body of a load, and to `chunks` the text "START/END COUNT " for each chunk. */
void commit_encode(Attempt attempt, const char *type, const char *datasource, const Publication *publication,
                   Buffer *body, GString *chunks);

/* The commit's schemas belong to `pool`. Without `labels`, which may be NULL, its shards have none. */
MUST_USE Status commit_decode(Bytes body, const char *labels, SchemaPool *pool, Commit **out, Error *error);

/* `indexes` is the text "INDEX " for each shard, or NULL. */
void commit_mark_collected(Commit *commit, const char *indexes);

void effects_encode(const Effects *effects, Buffer *out);
MUST_USE Status effects_decode(Bytes bytes, Arena *arena, Effects *out, Error *error);
