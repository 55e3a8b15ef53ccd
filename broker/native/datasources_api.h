/* datasources_api.h: GET /druid/v2/datasources and GET /druid/v2/datasources/{name}. Their context is the
 * Cluster. */
#pragma once

#include "common/node/http/http.h"

Status datasources_list(void *cluster, HttpRequest *request, Error *error);
Status datasources_describe(void *cluster, HttpRequest *request, Error *error);
