/* inventory.h: which segment files deep storage holds, learnt by listing and not by a request for each. */
#pragma once

#include "common/catalog/model/shard.h"
#include "common/storage/store.h"

typedef struct {
    ShardKey key;
    uint64_t size_bytes;
} StoredFile;

typedef struct {
    Store *store;
    GHashTable *files;   /* a set of the StoredFiles that it has come across */
    GHashTable *folders; /* the paths that have been listed */
} Inventory;

Inventory *inventory_new(Store *store);
void inventory_destroy(Inventory *inventory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inventory, inventory_destroy)

/* Lists the folder of the file's attempt, once. *out is NULL if the file is missing. */
MUST_USE Status inventory_find(Inventory *inventory, ShardKey key, const StoredFile **out, Error *error);

MUST_USE Status inventory_list_all(Inventory *inventory, Error *error);
