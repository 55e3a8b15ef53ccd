/* shortage.h: decides who fails when a node's memory runs out, and with which error. */
#pragma once

#include "common/base/memory.h"
#include "common/base/status.h"

/* Fails if `extra_bytes` more for `what` would exceed `budget`, which may be NULL: with STATUS_BUSY if other
 * queries hold a good part of it, and else with STATUS_LIMIT. */
MUST_USE Status budget_require_room(Budget *budget, size_t extra_bytes, const char *what, Error *error);
