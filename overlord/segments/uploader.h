/* uploader.h: puts an attempt's segments in deep storage while others are still being built. Thread-safe. */
#pragma once

#include "common/catalog/task.h"
#include "common/storage/store.h"
#include "overlord/segments/generate.h"

typedef struct Uploader Uploader;

Uploader *uploader_new(Store *store, Attempt attempt);
void uploader_destroy(Uploader *uploader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Uploader, uploader_destroy)

/* It holds builders up while many files wait, and fails once an upload has. */
SegmentSink uploader_sink(Uploader *uploader);

/* Adds shards that another process has uploaded: all those of their chunks, in order. */
void uploader_adopt(Uploader *uploader, const Shard *shards, size_t count);

/* Copies to `arena` the shards that have been uploaded since the last call. */
size_t uploader_take_news(Uploader *uploader, Arena *arena, const Shard **out);

/* Waits for all uploads. The shards are in the order of their chunks and partitions, and are the uploader's.
 */
MUST_USE Status uploader_finish(Uploader *uploader, const Shard **shards, size_t *count, Error *error);
