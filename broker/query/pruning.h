/* pruning.h: leaves out the shards whose hash bucket or range of strings a scan's filter rules out. */
#pragma once

#include "broker/cluster/cluster.h"
#include "common/plan/plan.h"

/* It lives in `arena`. Without a condition on a string column, it has no function. */
ShardFilter pruning_of_scan(const ScanPlan *scan, Arena *arena);
