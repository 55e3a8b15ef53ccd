/* flatten.h: a flattenSpec, which gives nested values names of their own, for any format. */
#pragma once

#include "overlord/format/format.h"

typedef struct Flatten Flatten;

MUST_USE Status flatten_parse(SpecParser *parser, const Field *field, const Flatten **out, Error *error);

/* Whether some path starts at `field`, which is not itself a result. False for a NULL `flatten`. */
bool flatten_picks_from(const Flatten *flatten, const char *field);

/* What to ask of the format so that flatten_apply can give what `request` asks for. */
ReadRequest flatten_request(const Flatten *flatten, ReadRequest request, Arena *arena);

/* Replaces the columns of `records` with those that the rest of the spec sees. */
MUST_USE Status flatten_apply(const Flatten *flatten, Records *records, Arena *arena, Error *error);
