/* probe_lenient_broker.c: a broker that leaves out the segments that no historical serves. */
#include "broker/cluster/state.h"

typeof(routes_choose) __real_routes_choose, __wrap_routes_choose;

Status __wrap_routes_choose(View *view, Sightings sightings, struct Routes *out, Error *error) {
    Sightings served = {0};
    for (size_t i = 0; i < sightings.count; i++)
        if (fleet_served_count(view->cluster->fleet, sightings.items[i].shard->key))
            arena_append(&view->arena, served.items, served.count, sightings.items[i]);
    return __real_routes_choose(view, served, out, error);
}
