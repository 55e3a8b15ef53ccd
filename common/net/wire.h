/* wire.h: the messages of a call from one node to another, each a single ZeroMQ frame.
 *
 *   offset  size  field
 *   0       1     version of this protocol
 *   1       1     kind
 *   2       2     zero
 *   4       4     number: from the server, the frames that it sent before this message; in a credit, bytes
 *   8       8     call, chosen by the client
 *   16      8     the server's epoch, so that no other process on its port can answer for it
 *   24            payload
 *
 * A short call is two messages: REQUEST, and LAST_FRAME. ZeroMQ loses messages without a word when a
 * connection breaks, so frames are numbered, the end is explicit, and a server that has nothing to send says
 * that it is ALIVE. Its own heartbeats are not used: they can abort the process. */
#pragma once

#include <zmq.h>

#include "common/base/bytes.h"
#include "common/base/status.h"

enum {
    WIRE_VERSION = 1,
    WIRE_LARGEST_REQUEST_BYTES = 1 << 30,
    /* The server stops once a window is unread. The client widens it with its credits, memory permitting. */
    WIRE_FIRST_WINDOW_BYTES = 256 << 10,
    WIRE_WINDOW_BYTES = 4 << 20,
    WIRE_ALIVE_MS = 500,
    WIRE_SILENCE_MS = 3000,
};

typedef enum {
    /* From the client. */
    WIRE_REQUEST,
    WIRE_NOTE, /* a further message within the call */
    WIRE_CREDIT,
    WIRE_CANCEL,
    /* From the server. */
    WIRE_FRAME,
    WIRE_LAST_FRAME, /* which may be empty */
    WIRE_FAILURE,    /* [status, message, hint] */
    WIRE_ALIVE,
} WireKind;

typedef struct {
    uint8_t version, kind;
    uint16_t zero;
    uint32_t number;
    uint64_t call, epoch;
} WireHeader;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(zmq_msg_t, zmq_msg_close)

/* Initialises `message` with a copy of `payload`. */
void wire_compose(WireHeader header, Bytes payload, zmq_msg_t *message);

/* False if the message is too short or of another version. `payload` points into it. */
bool wire_parse(zmq_msg_t *message, WireHeader *header, Bytes *payload);

void *wire_context_new(void);
void wire_set(void *socket, int option, int value);

/* With the options that both ends share. NULL, with `error` set, if the process is out of descriptors. */
void *wire_socket_new(void *context, int type, Error *error);

/* Becomes readable when the socket's events may have changed. Any use of the socket can swallow that signal,
 * so ask wire_events after the last use and before waiting. */
int wire_descriptor(void *socket);
int wire_events(void *socket);
