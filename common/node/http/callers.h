/* callers.h: a server's open connections, and the cutting of those whose clients keep others waiting.
 *
 * A client's lag is how far it has fallen behind a least pace. Being ahead earns nothing, so neither a
 * trickle nor a burst with a trickle after it holds a connection for long. */
#pragma once

#include "common/base/memory.h"
#include "common/node/turns.h"

enum {
    CONNECTION_BUFFER_BYTES = 64 << 10, /* bounds a request's headers, and a chunk of a streamed reply */
    SILENCE_LIMIT_SECONDS = 300,
    /* So many further connections are taken, to be told that there are too many. */
    EXCESS_CONNECTIONS = 256,
};

typedef enum {
    PHASE_IDLE, /* until a request's first line is whole */
    PHASE_RECEIVING,
    PHASE_RECEIVING_MUCH, /* a body that has room in `bodies` */
    PHASE_WORKING,
    PHASE_SENDING,
} Phase;

typedef struct Callers Callers;
typedef struct Caller Caller;

/* Connections count against `budget`, whose limit decides how many there may be. */
Callers *callers_new(Budget *budget, int64_t client_timeout_ms, Turns *bodies);
void callers_destroy(Callers *all);
size_t callers_limit(const Callers *all);

/* At the limit, it takes the place of the one that has lagged longest, or else it is in excess. */
Caller *caller_open(Callers *all, int socket);
void caller_close(Callers *all, Caller *caller); /* before its socket is closed */
bool caller_is_excess(const Caller *caller);

/* These are for the connection's own thread. The client starts a phase without lag. */
void caller_enter(Caller *caller, Phase phase);
void caller_note_progress(Caller *caller, size_t size_bytes);

/* Ends it in a way that no client takes for the end of a reply. */
void caller_reset(Caller *caller);
