/* lookup.h: a lookup as a table. */
#pragma once

#include "common/plan/plan.h"

/* Its entries, as the columns k and v, in the builder's null mode. */
MUST_USE Status plan_lookup(Builder *builder, const char *name, const Plan **out, Error *error);
