/* declared.h: lets the declaration of a table settle what would otherwise be worked out from the input. */
#pragma once

#include "common/catalog/model/declaration.h"
#include "overlord/suggest/survey.h"

/* Amends `wishes`, and fails for one that the table contradicts. */
MUST_USE Status declared_wishes(const Declaration *table, const Survey *survey, Wishes *wishes, Error *error);

/* A new segmentGranularity, or NULL if the table, which may be NULL too, leaves that to each load. */
json_t *declared_granularity(const Declaration *table);
