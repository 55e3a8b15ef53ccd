/* kinds.h: reads a task of whichever kind its type names: a load by a spec, a compaction, or SQL. */
#pragma once

#include "overlord/spec/spec.h"

/* The spec lives in `arena` and points into `document`. */
MUST_USE Status spec_parse(json_t *document, Access access, Arena *arena, TaskSpec *out, Error *error);

/* The datasources that a task reads, by its payload. The names point into `document`. */
Names spec_datasources_read(json_t *document, Arena *arena);
