/* shed.h: drops the groups that are too light to matter to a top-N, before their keys are looked up.
 * common/plan/top.h tells how the answer stays exact. */
#pragma once

#include "common/exec/group/table.h"
#include "common/plan/plan.h"

/* Keeps in `records`, in their order, only the groups that may place, and returns how many. *heaviest is the
 * heaviest of the others, or NULL if shedding did not pay and all are kept. */
size_t shed_light_groups(const GroupTable *table, Shedding shedding, const uint64_t **records, Arena *arena,
                         const uint64_t **heaviest);
