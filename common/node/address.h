/* address.h: what a listening address means for who can reach a node, and by which URL. */
#pragma once

#include "common/node/settings/settings.h"

/* Tells whether `settings->listen` is a loopback address. Fails if it is no address, or lies beyond loopback
 * with neither authentication nor the operator's consent. */
MUST_USE Status address_check(const Settings *settings, bool *loopback_only, Error *error);

/* The address by which other nodes can reach one that listens on `listen`. Free it with g_free. */
char *address_to_advertise(const char *listen);

/* By which other nodes reach this one. Free it with g_free. */
char *address_url(const Settings *settings, int port);
