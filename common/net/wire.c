#include "common/net/wire.h"

enum { MOST_SOCKETS = 16384, UNACKNOWLEDGED_MS = 10000, PROBE_AFTER_S = 30, PROBE_PERIOD_S = 2 };

void wire_compose(WireHeader header, Bytes payload, zmq_msg_t *message) {
    if (zmq_msg_init_size(message, sizeof header + payload.size) != 0)
        g_error("out of memory for a message of %zu bytes", payload.size);
    header.version = WIRE_VERSION;
    uint8_t *data = zmq_msg_data(message);
    memcpy(data, &header, sizeof header);
    if (payload.size)
        memcpy(data + sizeof header, payload.data, payload.size);
}

bool wire_parse(zmq_msg_t *message, WireHeader *header, Bytes *payload) {
    const uint8_t *data = zmq_msg_data(message);
    size_t size = zmq_msg_size(message);
    if (size < sizeof *header || data[0] != WIRE_VERSION)
        return false;
    memcpy(header, data, sizeof *header);
    *payload = (Bytes){data + sizeof *header, size - sizeof *header};
    return true;
}

void *wire_context_new(void) {
    void *context = zmq_ctx_new();
    g_assert(context);
    zmq_ctx_set(context, ZMQ_MAX_SOCKETS, MOST_SOCKETS);
    return context;
}

void wire_set(void *socket, int option, int value) {
    int result = zmq_setsockopt(socket, option, &value, sizeof value);
    g_assert(result == 0);
}

void *wire_socket_new(void *context, int type, Error *error) {
    void *socket = zmq_socket(context, type);
    if (!socket) {
        error_format_errno(error, "cannot open a socket");
        return NULL;
    }
    /* Credits bound the queues, in bytes. */
    wire_set(socket, ZMQ_SNDHWM, 0);
    wire_set(socket, ZMQ_RCVHWM, 0);
    wire_set(socket, ZMQ_LINGER, 0);
    /* Otherwise the kernel keeps a connection to a machine that has vanished for a quarter of an hour. */
    wire_set(socket, ZMQ_TCP_MAXRT, UNACKNOWLEDGED_MS);
    /* And an idle one for two hours, long after a router on the way has forgotten it. */
    wire_set(socket, ZMQ_TCP_KEEPALIVE, 1);
    wire_set(socket, ZMQ_TCP_KEEPALIVE_IDLE, PROBE_AFTER_S);
    wire_set(socket, ZMQ_TCP_KEEPALIVE_INTVL, PROBE_PERIOD_S);
    return socket;
}

static int get(void *socket, int option) {
    int value = 0;
    size_t size = sizeof value;
    zmq_getsockopt(socket, option, &value, &size);
    return value;
}

int wire_descriptor(void *socket) { return get(socket, ZMQ_FD); }
int wire_events(void *socket) { return get(socket, ZMQ_EVENTS); }
