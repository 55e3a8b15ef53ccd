/* segment_metadata.h: the native query that describes segments: the catalog's facts and the historicals'. */
#pragma once

#include "broker/query/query.h"

MUST_USE Status segment_metadata_plan(Query *query, QueryOutput *out, Error *error);
