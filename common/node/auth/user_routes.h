/* user_routes.h: the API that manages users, which every node serves. For common/node alone. */
#pragma once

#include "common/node/http/http.h"

/* `catalog` is NULL on a node without authentication, which then refuses them. */
void user_routes_add(HttpServer *server, Catalog *catalog);
