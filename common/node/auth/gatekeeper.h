/* gatekeeper.h: decides, from its headers alone, whether a request reaches its route. For common/node alone.
 */
#pragma once

#include "common/node/http/http.h"
#include "common/node/settings/settings.h"

/* Thread-safe. */
typedef struct Gatekeeper Gatekeeper;

/* `settings` must outlive it. */
MUST_USE Status gatekeeper_new(const Settings *settings, bool loopback_only, Gatekeeper **out, Error *error);
void gatekeeper_destroy(Gatekeeper *gatekeeper);

void gatekeeper_set_recall(Gatekeeper *gatekeeper, UserRecall recall, void *context);

/* Those that manage users. */
void gatekeeper_add_routes(Gatekeeper *gatekeeper, HttpServer *server);

/* A gatekeeper as an HttpGate. A request without a route is treated as for PERMIT_USER, so that a stranger
 * does not learn what a node serves. */
MUST_USE Status gatekeeper_admit(void *context, HttpRequest *request, Error *error);
