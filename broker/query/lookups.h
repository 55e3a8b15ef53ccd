/* lookups.h: the lookups of a query's snapshot, and Druid's API for looking into them. */
#pragma once

#include "broker/cluster/cluster.h"
#include "common/expr/lookup.h"

/* Fit for Builder.find_lookup. */
MUST_USE Status view_lookup(void *view, const char *name, Arena *arena, const Lookup **out, Error *error);

/* Sorted, and ended by NULL. */
MUST_USE Status view_lookup_names(View *view, Arena *arena, const char ***out, Error *error);

void lookups_add_routes(Node *node, Cluster *cluster);
