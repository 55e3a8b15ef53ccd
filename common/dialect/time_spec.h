/* time_spec.h: Druid's JSON for instants, intervals and granularities. */
#pragma once

#include "common/base/time/period.h"
#include "common/dialect/field.h"

/* An ISO 8601 string, local to `zone` if it has no offset, or a number of milliseconds. */
MUST_USE Status instant_from_json(const Field *field, TimeZone *zone, int64_t *out, Error *error);

/* One interval, a list of them, or {"type": "intervals", "intervals": [...]}. */
MUST_USE Status intervals_from_json(const Field *field, Arena *arena, Intervals *out, Error *error);

/* The "timeZone" of `object`, by default UTC. */
MUST_USE Status zone_from_json(const Field *object, TimeZone **out, Error *error);

/* Such as "day", or NULL if it has none. */
const char *granularity_name(Granularity granularity);

/* A name such as "day", or an object of type "period" or "duration". */
MUST_USE Status granularity_from_json(const Field *field, Granularity *out, Error *error);
