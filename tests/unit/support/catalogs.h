/* catalogs.h: a real Redis of a test's own, with a founded catalog and both leases. */
#pragma once

#include "common/catalog/leader.h"

typedef struct {
    Catalog *catalog;
    Leader leader;
    Lease overlord;
    Arena arena;
    char *folder;
    GPid server;
} TestCatalog;

TestCatalog *test_catalog_new(void);
void test_catalog_destroy(TestCatalog *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestCatalog, test_catalog_destroy)

/* Takes the role's lease from whoever has it. */
Lease take_lease(TestCatalog *test, const char *role);

/* Submits a task under a new id, and starts its first attempt. */
Attempt start_task(TestCatalog *test, const char *datasource);

static inline Interval days(int64_t first, int64_t count) {
    return (Interval){first * DAY_MS, (first + count) * DAY_MS};
}

/* With rows all over its chunk. */
Shard made_up_shard(Attempt attempt, uint32_t number, Interval chunk);

/* Turns a pending commit live, and ends its task. */
void finish_commit(TestCatalog *test, Attempt attempt);
