/* keys.h: checks on the JSON that users send to the coordinator. */
#pragma once

#include "common/base/time/period.h"
#include "common/dialect/field.h"

/* Fails unless `object` is an object whose keys are all among `names`, which ends with NULL. */
MUST_USE Status require_known_keys(const Field *object, const char *const *names, Error *error);

/* A period that is not negative. */
MUST_USE Status period_from_json(const Field *field, Period *out, Error *error);
