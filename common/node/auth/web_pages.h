/* web_pages.h: keeps a web page from elsewhere from using its visitor's browser against a node. Clients other
 * than browsers send no Origin, and the Host that they were told to call, so they pass. */
#pragma once

#include "common/node/http/http.h"
#include "common/node/settings/settings.h"

/* Any page can make a browser POST plain text, such as DROP TABLE, along with a password that it remembers.
 * It can cause a GET too, but that changes nothing, and the page cannot read the answer. */
MUST_USE Status web_check_origin(const HttpRequest *request, Error *error);

/* A page's owner can point its name at 127.0.0.1, and the browser then takes the node for the page's own
 * server. So a name must be a known one. `host` is the header's value, or NULL. */
MUST_USE Status web_check_host(const Settings *settings, const char *host, Error *error);
