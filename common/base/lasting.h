/* lasting.h: counts what a process holds whether or not a query runs: its copy of the catalog, and lookups.
 */
#pragma once

#include "common/base/memory.h"

/* Its parent is the node's budget, from start-up on. */
extern Budget lasting_budget;
