/* cluster.h: the cluster as a query sees it: one snapshot, whole blocks, and a replica for each segment. */
#pragma once

#include "common/catalog/cluster/listing.h"
#include "common/exec/execution.h"
#include "common/node/node.h"

/* One for each broker. Thread-safe. */
typedef struct Cluster Cluster;

/* Connects in the background. `catalog` must outlive it. */
MUST_USE Status cluster_start(Node *node, Catalog *catalog, Cluster **out, Error *error);
void cluster_destroy(Cluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cluster, cluster_destroy)

/* For NodeHooks.ready: fails until the broker has read the catalog and tried each historical. */
MUST_USE Status cluster_ready(void *cluster, Error *error);

/* For NodeHooks.recall_user, so that users can send queries with allowStale. */
bool cluster_recall_user(void *cluster, const char *name, Arena *arena, Document *out);

Catalog *cluster_catalog(const Cluster *cluster);

/* The nodes of every role that are present. */
Peers cluster_nodes(Cluster *cluster, Arena *arena);

typedef struct {
    bool allow_stale;         /* without Redis, use the last snapshot */
    bool skip_loading_blocks; /* leave out, and do not wait for, chunks whose first version is pending */
} ReadOptions;

/* One query's pinned snapshot. Used by one thread at a time. */
typedef struct View View;

/* Reads the catalog's sequence number, so the view has every commit that was live before the call.
 * It shows only what `user` may read: lists leave the rest out, and asking for it by name is
 * STATUS_FORBIDDEN. `user` and `execution` must outlive the view. */
MUST_USE Status view_open(Cluster *cluster, const User *user, ReadOptions options, Execution *execution,
                          View **out, Error *error);
void view_destroy(View *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_destroy)

const User *view_user(const View *view);

/* The cluster's null mode when the view was opened. */
bool view_default_for_null(const View *view);

/* The next seven wait for nothing, and their results belong to the view. They can fail only as view_select
 * does when the view must start again. */

/* Merged over all visible segments, at a cost that does not grow with their number. The newest come first.
 * A datasource whose first commit is still loading exists, with that commit's schema. */
MUST_USE Status view_schema(View *view, const char *datasource, Schema *out, bool *exists, Error *error);

/* Whether some of its segments are marked as unused now. */
MUST_USE Status view_has_unused(View *view, const char *datasource, bool *out, Error *error);

/* Those with a visible segment or a declaration, sorted and ended by NULL. */
MUST_USE Status view_datasources(View *view, const char ***out, Error *error);

/* A missing one has version 0. `known_version`, unless 0, is one whose value the caller has, which is then
 * left out. */
MUST_USE Status view_document(View *view, const char *kind, const char *name, uint64_t known_version,
                              Document *out, Error *error);

/* Those of one kind, in order, and ended by NULL. */
MUST_USE Status view_document_names(View *view, const char *kind, const char ***out, Error *error);

/* The segments with visible rows within `intervals`, served or not, in order of chunk. */
MUST_USE Status view_segments(View *view, const char *datasource, Intervals intervals, SegmentListings *out,
                              Error *error);

/* The historicals that are up. */
ServerListings view_servers(View *view);

/* The visible segments of one datasource within some intervals. It belongs to its view. */
typedef struct {
    Schema schema;      /* merged over those segments; empty if there are none, and from view_select_where */
    Interval data;      /* from their earliest row to just after their latest, clipped to what is visible
                           of each; empty if there are none */
    uint64_t row_count; /* of those segments, whole */
    size_t segment_count;
    size_t server_count; /* how many historicals a scatter will ask */
    struct Routes *routes;
} Selection;

/* Waits, for a bounded time, for loading blocks and for segments without a replica; then fails with
 * STATUS_UNAVAILABLE and their ids. An unknown datasource has no segments. If waiting makes the view move
 * to a later snapshot after an earlier selection, it returns STATUS_REPLICA_LOST: start again. */
MUST_USE Status view_select(View *view, const char *datasource, Intervals intervals, const Selection **out,
                            Error *error);

typedef struct {
    bool (*may_match)(const void *context, const Shard *shard); /* NULL for every shard */
    const void *context;
} ShardFilter;

/* The same without the shards that `filter` rules out, which need no replica. */
MUST_USE Status view_select_where(View *view, const char *datasource, Intervals intervals, ShardFilter filter,
                                  const Selection **out, Error *error);

/* One fragment running on each historical of a selection. Used by one thread at a time. */
typedef struct Scatter Scatter;

MUST_USE Status scatter_start(View *view, const Selection *selection, Bytes plan, Scatter **out,
                              Error *error);

/* The next frame from any historical, valid until the next call; an empty one after all their last frames.
 * After STATUS_REPLICA_LOST, here or from scatter_start, everything received is void: call view_recover. */
MUST_USE Status scatter_next(Scatter *scatter, Bytes *frame, Error *error);

/* Cancels the fragments that still run. */
void scatter_destroy(Scatter *scatter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scatter, scatter_destroy)

/* Prepares the view, whose scatters must be destroyed, for a new start that avoids the replicas that failed
 * it. Earlier selections are void. Fails, with the last cause, once the query has tried for long enough. */
MUST_USE Status view_recover(View *view, Error *error);

/* For a query that has learnt that its snapshot is stale. Returns STATUS_REPLICA_LOST, and it starts again.
 */
MUST_USE Status view_start_afresh(View *view, const char *reason, Error *error);
