/* rules.h: Druid's load and drop rules, which say how many copies of a chunk each tier holds. Pure functions.
 *
 * The first rule that applies to a chunk decides: the datasource's own, then the default ones, and last a
 * rule that loads everything. A load rule applies if it overlaps the chunk, and a drop rule only if it covers
 * it. */
#pragma once

#include "common/base/time/period.h"
#include "common/catalog/cluster/listing.h"
#include "common/dialect/field.h"

/* The name of the document with the default rules. */
#define DEFAULT_RULES "_default"

typedef struct {
    const char *tier;
    size_t count;
} Replicas;

typedef struct {
    bool drops;
    Interval span; /* at the time when it was read */
    const Replicas *replicas;
    size_t tier_count;
} Rule;

typedef struct {
    Rule *items;
    size_t count;
} Rules;

/* Appends the rules of a JSON array, as they apply at `now_ms`. A load rule that names no tier keeps
 * `default_replicas` in the default one. `normal`, unless NULL, gets each rule with its defaults filled in.
 */
MUST_USE Status rules_parse(const Field *list, int64_t now_ms, size_t default_replicas, Arena *arena,
                            Rules *rules, json_t *normal, Error *error);

/* All that govern a datasource. The last applies to every chunk. */
Rules rules_of(const Timeline *timeline, const char *datasource, int64_t now_ms, size_t default_replicas,
               Arena *arena);

const Rule *rule_for(Rules rules, Interval chunk);

typedef struct {
    const char *name;
    size_t server_count; /* of those that are not draining */
} Tier;

typedef struct {
    Tier *items;
    size_t count;
} Tiers;

/* In order of name. */
Tiers tiers_of(ServerListings servers, Arena *arena);

#define NO_TIER SIZE_MAX
size_t tier_index(Tiers tiers, const char *name);

/* Sets how many copies each tier should hold, which is never more than it has servers. A visible shard must
 * be served, so if the rule's tiers have no server, another stands in: `holder` if it can, which is a tier
 * that has the shard already, or NO_TIER. */
void rule_spread(const Rule *rule, Tiers tiers, size_t holder, size_t *wanted);
