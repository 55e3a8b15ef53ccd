/* sql.h: Druid's SQL API. A query's text is parsed and bound as a plan (common/sql) to the tables of this
 * broker (tables/), run by broker/query like any other, and written out (results.h). */
#pragma once

#include "broker/query/query.h"

/* POST /druid/v2/sql and DELETE /druid/v2/sql/{id}. Their context is the QueryService. */
Status sql_post(void *service, HttpRequest *request, Error *error);
Status sql_delete(void *service, HttpRequest *request, Error *error);

/* POST /druid/v2/sql/{api}: Druid's statements and avatica. */
Status sql_refuse(void *service, HttpRequest *request, Error *error);
