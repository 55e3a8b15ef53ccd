#include "common/net/call.h"

#include <netdb.h>
#include <poll.h>

#include "common/base/charge.h"
#include "common/base/pack.h"
#include "common/base/time/timestamp.h"
#include "common/net/curve.h"
#include "common/net/listener.h"
#include "common/net/wire.h"

enum { MOST_IDLE_SOCKETS = 64, SLOWEST_BYTES_PER_MS = 1000 };

struct Dialer {
    void *context;
    CurveKeys keys;
    _Atomic uint64_t last_call;
};

struct Remote {
    Dialer *dialer;
    char *endpoint, *name;
    uint64_t epoch;
    atomic_uint hang_ups;
    GMutex mutex;
    GQueue idle; /* of sockets that were connected when last seen, the last used first */
};

struct RemoteCall {
    Remote *remote;
    unsigned hang_ups; /* the remote's, at the start */
    uint64_t id;
    void *socket; /* NULL once it has failed */
    int descriptor;
    zmq_msg_t message; /* the request until it is sent, and then the last message received */
    bool sent, ended;
    bool drained; /* nothing can arrive without `descriptor` becoming readable */
    uint32_t frame_count;
    size_t window_bytes, uncredited_bytes;
    Charge unread;
    int64_t heard_ms;
};

Status dialer_new(const char *cluster_key, Dialer **out, Error *error) {
    g_autofree Dialer *dialer = g_new0(Dialer, 1);
    TRY(curve_derive(cluster_key, &dialer->keys, error));
    dialer->context = wire_context_new();
    *out = g_steal_pointer(&dialer);
    return STATUS_OK;
}

void dialer_destroy(Dialer *dialer) {
    zmq_ctx_term(dialer->context);
    g_free(dialer);
}

Remote *remote_new(Dialer *dialer, const char *endpoint, uint64_t epoch, const char *name) {
    Remote *remote = g_atomic_rc_box_new0(Remote);
    remote->dialer = dialer;
    remote->endpoint = g_strdup(endpoint);
    remote->name = g_strdup(name);
    remote->epoch = epoch;
    return remote;
}

void remote_hang_up(Remote *remote) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&remote->mutex);
    remote->hang_ups++;
    while (remote->idle.length)
        zmq_close(g_queue_pop_head(&remote->idle));
}

static void remote_clear(gpointer box) {
    Remote *remote = box;
    remote_hang_up(remote);
    g_free(remote->endpoint);
    g_free(remote->name);
}

Remote *remote_ref(Remote *remote) { return g_atomic_rc_box_acquire(remote); }
void remote_unref(Remote *remote) { g_atomic_rc_box_release_full(remote, remote_clear); }
const char *remote_name(const Remote *remote) { return remote->name; }

static void *take_idle(Remote *remote) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&remote->mutex);
    return g_queue_pop_head(&remote->idle);
}

static Status lose(RemoteCall *call, const char *cause, Error *error) {
    g_clear_pointer(&call->socket, zmq_close);
    return error_set(error, STATUS_REPLICA_LOST, "%s %s", call->remote->name, cause);
}

/* ZeroMQ would look a name up on its one I/O thread, which stalls every call, and only for one version of IP.
 * Returns NULL if there is no address. IPv4 goes first, since a node that listens on :: takes that too. */
static char *resolve(const char *endpoint) {
    if (strchr(endpoint, '['))
        return g_strdup(endpoint);
    g_autofree char *name = NULL;
    int port;
    struct addrinfo *found;
    if (!g_uri_split_network(endpoint, G_URI_FLAGS_NONE, NULL, &name, &port, NULL) ||
        getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return NULL;
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *other = found->ai_next; other; other = other->ai_next) {
        if (chosen->ai_family != AF_INET && other->ai_family == AF_INET)
            chosen = other;
    }
    char host[NI_MAXHOST] = "";
    getnameinfo(chosen->ai_addr, chosen->ai_addrlen, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    freeaddrinfo(found);
    return endpoint_format(host, port);
}

/* The socket never reconnects, and takes messages only while it is connected. So it stands for exactly one
 * connection, and "not writable" tells at once that the other process has ended. */
static Status dial(RemoteCall *call, Error *error) {
    const Remote *remote = call->remote;
    g_autofree char *endpoint = resolve(remote->endpoint);
    if (!endpoint)
        return lose(call, "has a name that does not resolve", error);
    call->socket = wire_socket_new(remote->dialer->context, ZMQ_DEALER, error);
    if (!call->socket)
        return STATUS_IO;
    wire_set(call->socket, ZMQ_IMMEDIATE, 1);
    wire_set(call->socket, ZMQ_RECONNECT_IVL, -1);
    wire_set(call->socket, ZMQ_IPV6, strchr(endpoint, '[') != NULL);
    curve_secure_client(&remote->dialer->keys, call->socket);
    if (zmq_connect(call->socket, endpoint) != 0)
        return lose(call, "has an address that is not valid", error);
    return STATUS_OK;
}

static WireHeader header_of(const RemoteCall *call, WireKind kind, uint32_t number) {
    return (WireHeader){.kind = kind, .number = number, .call = call->id, .epoch = call->remote->epoch};
}

static bool send_message(RemoteCall *call, zmq_msg_t *message) {
    call->drained = false;
    return zmq_msg_send(message, call->socket, ZMQ_DONTWAIT) >= 0;
}

static Status send_control(RemoteCall *call, WireKind kind, uint32_t number, Bytes payload, Error *error) {
    g_auto(zmq_msg_t) message;
    wire_compose(header_of(call, kind, number), payload, &message);
    return send_message(call, &message) ? STATUS_OK : lose(call, "closed the connection", error);
}

Status call_start(Remote *remote, Bytes request, RemoteCall **out, Error *error) {
    if (request.size > WIRE_LARGEST_REQUEST_BYTES)
        return error_set(error, STATUS_LIMIT,
                         "a request to another node has at most %d bytes, and this one has %zu",
                         WIRE_LARGEST_REQUEST_BYTES, request.size);
    g_autoptr(RemoteCall) call = g_new0(RemoteCall, 1);
    call->remote = remote_ref(remote);
    call->hang_ups = remote->hang_ups;
    call->id = ++remote->dialer->last_call;
    call->window_bytes = WIRE_FIRST_WINDOW_BYTES;
    wire_compose(header_of(call, WIRE_REQUEST, 0), request, &call->message);
    while (!call->sent && (call->socket = take_idle(remote))) {
        call->sent = send_message(call, &call->message);
        if (!call->sent)
            zmq_close(call->socket);
    }
    if (!call->sent)
        TRY(dial(call, error));
    /* ZeroMQ hands over only whole messages, so the server cannot show life until all of the request is
     * there. */
    call->heard_ms = monotonic_ms() + (int64_t)request.size / SLOWEST_BYTES_PER_MS;
    call->descriptor = wire_descriptor(call->socket);
    *out = g_steal_pointer(&call);
    return STATUS_OK;
}

void call_count_against(RemoteCall *call, Budget *budget) { call->unread.budget = budget; }

void call_destroy(RemoteCall *call) {
    Remote *remote = call->remote;
    Error ignored;
    /* Frames of a cancelled call may still arrive. The socket's next call skips them. */
    if (call->socket && call->sent &&
        (call->ended || send_control(call, WIRE_CANCEL, 0, (Bytes){0}, &ignored) == STATUS_OK)) {
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&remote->mutex);
        if (call->hang_ups == remote->hang_ups && remote->idle.length < MOST_IDLE_SOCKETS)
            g_queue_push_head(&remote->idle, g_steal_pointer(&call->socket));
    }
    g_clear_pointer(&call->socket, zmq_close);
    zmq_msg_close(&call->message);
    charge_clear(&call->unread);
    remote_unref(remote);
    g_free(call);
}

static Status decode_failure(RemoteCall *call, Bytes payload, Error *error) {
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, payload);
    Status status = record_index(&record, STATUS_FORBIDDEN + 1);
    Text message = record_text(&record), hint = record_text(&record);
    if (unpacker.damaged || status == STATUS_OK)
        return lose(call, "sent a damaged message", error);
    error_format(error, status, "%.*s", (int)message.size, message.data);
    return hint.size ? error_hint(error, "%.*s", (int)hint.size, hint.data) : status;
}

/* Returns by how much. */
static size_t widen_window(RemoteCall *call) {
    const Budget *budget = call->unread.budget;
    while (budget && budget->parent)
        budget = budget->parent;
    if (call->window_bytes >= WIRE_WINDOW_BYTES ||
        (budget && budget_is_short(budget, budget->limit_bytes / 3)))
        return 0;
    call->window_bytes *= 2;
    return call->window_bytes / 2;
}

static Status take_message(RemoteCall *call, Bytes *frame, Error *error) {
    WireHeader header;
    Bytes payload;
    if (!wire_parse(&call->message, &header, &payload))
        return lose(call, "speaks another version of the protocol", error);
    call->heard_ms = MAX(monotonic_ms(), header.call == call->id ? 0 : call->heard_ms);
    if (header.call != call->id)
        return STATUS_OK;
    if (header.epoch != call->remote->epoch)
        return lose(call, "has restarted", error);
    if (header.number != call->frame_count)
        return lose(call, "sent a frame that never arrived", error);
    if (header.kind == WIRE_ALIVE)
        return STATUS_OK;
    call->ended = header.kind != WIRE_FRAME;
    if (header.kind != WIRE_FRAME && header.kind != WIRE_LAST_FRAME)
        return decode_failure(call, payload, error);

    *frame = payload;
    call->frame_count++;
    call->uncredited_bytes += payload.size;
    charge_set(&call->unread, call->ended ? payload.size : call->window_bytes + payload.size);
    if (call->ended || call->uncredited_bytes < call->window_bytes / 4)
        return STATUS_OK;
    call->uncredited_bytes += widen_window(call);
    uint32_t credit = MIN(call->uncredited_bytes, UINT32_MAX);
    call->uncredited_bytes -= credit;
    return send_control(call, WIRE_CREDIT, credit, (Bytes){0}, error);
}

Status call_poll(RemoteCall *call, Bytes *frame, Error *error) {
    *frame = (Bytes){0};
    if (!call->socket)
        return lose(call, "was lost", error);
    while (!call->drained && !call->ended && !frame->size) {
        int events = wire_events(call->socket);
        if (call->sent && events & ZMQ_POLLIN) {
            if (zmq_msg_recv(&call->message, call->socket, ZMQ_DONTWAIT) >= 0)
                TRY(take_message(call, frame, error));
        } else if (call->sent && !(events & ZMQ_POLLOUT)) {
            return lose(call, "closed the connection", error);
        } else if (!call->sent && events & ZMQ_POLLOUT) {
            call->sent = send_message(call, &call->message);
        } else {
            call->drained = true;
        }
    }
    if (call->ended || frame->size)
        return STATUS_OK;
    if (call->hang_ups != call->remote->hang_ups)
        return lose(call, "is down", error);
    if (monotonic_ms() - call->heard_ms <= WIRE_SILENCE_MS)
        return STATUS_OK;
    /* The caller may have been away for long, while signs of life queued up. */
    if (call->sent && wire_events(call->socket) & ZMQ_POLLIN) {
        call->drained = false;
        return STATUS_OK;
    }
    return lose(
        call, call->sent ? "does not answer" : "takes no connection: it is down, or has another cluster-key",
        error);
}

bool call_ended(const RemoteCall *call) { return call->ended; }

Status call_send_note(RemoteCall *call, Bytes note, Error *error) {
    return call->socket ? send_control(call, WIRE_NOTE, 0, note, error) : lose(call, "was lost", error);
}

void calls_wait(RemoteCall *const *calls, size_t count, int descriptor, int timeout_ms) {
    g_autofree struct pollfd *waits = g_new(struct pollfd, count + 1);
    waits[count] = (struct pollfd){descriptor, POLLIN};
    for (size_t i = 0; i < count; i++) {
        waits[i] = (struct pollfd){calls[i]->ended ? -1 : calls[i]->descriptor, POLLIN};
        if (!calls[i]->ended && !calls[i]->drained)
            timeout_ms = 0;
    }
    poll(waits, count + 1, timeout_ms);
    for (size_t i = 0; i < count; i++)
        calls[i]->drained &= !waits[i].revents;
}
