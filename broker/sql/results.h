/* results.h: the rows of a query as the body of a reply, in each of Druid's result formats. */
#pragma once

#include "broker/query/query.h"
#include "common/sql/relation.h"

/* Reads resultFormat and the header options from the request. Timestamps are shown in `zone`. */
MUST_USE Status results_prepare(Query *query, const SqlRelation *result, TimeZone *zone, QueryOutput *out,
                                Error *error);
