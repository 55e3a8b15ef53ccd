/* curve.h: authenticates and encrypts calls between nodes, with keys derived from the one cluster key. */
#pragma once

#include <stdint.h>

#include "common/base/status.h"

typedef struct {
    bool enabled;
    uint8_t server_public[32], server_secret[32];
    uint8_t client_public[32], client_secret[32];
} CurveKeys;

/* Without a `cluster_key`, which may be NULL, the functions below do nothing. */
MUST_USE Status curve_derive(const char *cluster_key, CurveKeys *out, Error *error);

void curve_secure_client(const CurveKeys *keys, void *socket);

/* Call it before binding. CURVE alone would admit any client, so this starts a thread that checks each one's
 * key (ZAP). *gatekeeper is that thread or NULL; it ends when `context` is terminated. */
MUST_USE Status curve_secure_server(const CurveKeys *keys, void *context, void *socket, GThread **gatekeeper,
                                    Error *error);
