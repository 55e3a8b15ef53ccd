/* lasting.h: counts what a process holds whether or not a query runs: the catalog, open segments, lookups. */
#pragma once

#include "common/base/memory.h"

/* Its parent is the node's budget, from start-up on. */
extern Budget lasting_budget;

/* The node's budget divided by `share`; without a node, no limit. */
size_t lasting_share_bytes(size_t share);
