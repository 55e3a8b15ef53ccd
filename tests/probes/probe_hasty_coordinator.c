/* probe_hasty_coordinator.c: a coordinator that turns a commit live without waiting for its shards. */
#include "common/catalog/cluster/fleet.h"

typeof(fleet_served_count) __real_fleet_served_count, __wrap_fleet_served_count;

size_t __wrap_fleet_served_count(const Fleet *fleet, ShardKey key) {
    return MAX(__real_fleet_served_count(fleet, key), 1);
}
