/* listener.h: the answering side of calls.
 *
 * Idle threads all wait on the socket. The one that the kernel wakes reads the request, runs the handler and
 * sends the answer itself, so a call passes through no queue and no second thread of ours. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/status.h"

/* One call, from its request until its handler returns. */
typedef struct Exchange Exchange;

/* It may block. Its failure is the caller's. */
typedef Status (*CallHandler)(void *context, Exchange *exchange, Bytes request, Error *error);

typedef struct {
    const char *address; /* an IP address */
    int port;            /* 0 for any free one */
    uint64_t epoch;
    const char *cluster_key; /* NULL for plain connections */
    CallHandler handle;
    void *context;
} ListenerOptions;

typedef struct Listener Listener;

MUST_USE Status listener_start(const ListenerOptions *options, Listener **out, Error *error);

/* Cancels the calls that run, and waits for their handlers. */
void listener_destroy(Listener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listener, listener_destroy)

int listener_port(const Listener *listener);

/* tcp://HOST:PORT. Free it with g_free. */
char *endpoint_format(const char *host, int port);

/* Sends a copy of `frame`, which is not empty, and blocks while the caller is behind in reading. A small
 * frame waits for the next, for exchange_wait or for half a second, so that the last can carry the end mark.
 * STATUS_CANCELLED once the caller has cancelled or gone. One thread at a time. */
MUST_USE Status exchange_send(Exchange *exchange, Bytes frame, Error *error);

/* Thread-safe, and fit for Execution.abandoned. */
bool exchange_cancelled(void *exchange);

/* Blocks until exchange_wake, or until the caller sends a note, which then replaces what `note` holds. */
MUST_USE Status exchange_wait(Exchange *exchange, Buffer *note, Error *error);

/* Ends the present or the next exchange_wait. Thread-safe. */
void exchange_wake(Exchange *exchange);
