/* replacing.h: what a client needs to know to replace the times of an input, and no others. */
#pragma once

#include "overlord/suggest/survey.h"

/* Adds "replaceBy" to an answer that has its "spec", and if that is wished "intervals" and "otherIntervals".
 * `table` may be NULL. */
MUST_USE Status replacing_describe(const Survey *survey, const Wishes *wishes, const Declaration *table,
                                   json_t *answer, Error *error);
