#include "common/net/listener.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "common/base/file.h"
#include "common/base/pack.h"
#include "common/net/curve.h"
#include "common/net/wire.h"

enum {
    MOST_EXCHANGES = 1024,
    HELD_FRAME_BYTES = 64 << 10,
    LINGER_MS = 200,
    SPARE_THREADS = 4,
    RETIRE_MS = 5000
};
/* With room for the header and for encryption. ZeroMQ hangs up on a client that sends more. */
static const int64_t largest_message_bytes = WIRE_LARGEST_REQUEST_BYTES + 1024;

struct Listener {
    ListenerOptions options;
    int port;
    void *context;
    GThread *gatekeeper;
    Descriptor epoll, more, timer, stop;

    GMutex mutex; /* guards the socket, all below, and the exchanges */
    void *socket;
    GQueue exchanges;
    GPtrArray *threads;
    GThread *retired; /* the last to leave `threads`; the next one joins it */
    size_t idle_count;
    bool stopping;
};

struct Exchange {
    GList link;
    Listener *listener;
    zmq_msg_t route, request;
    uint64_t call;
    atomic_bool cancelled;
    GCond changed;
    bool woken;
    GQueue notes; /* of GBytes */
    uint32_t frame_count;
    int64_t credit_bytes;
    bool holds_frame;
    zmq_msg_t held;
};

static void cancel(Exchange *exchange) {
    exchange->cancelled = true;
    g_cond_signal(&exchange->changed);
}

/* Using the socket can swallow the signal of its descriptor, so whoever lets go of it passes that on. */
static void pass_on_signal(Listener *listener) {
    if (wire_events(listener->socket) & ZMQ_POLLIN)
        eventfd_write(listener->more, 1);
}

/* Takes `message`, and numbers it. */
static void transmit(Exchange *exchange, WireKind kind, zmq_msg_t *message) {
    const Listener *listener = exchange->listener;
    WireHeader header = {WIRE_VERSION,          kind,           0,
                         exchange->frame_count, exchange->call, listener->options.epoch};
    memcpy(zmq_msg_data(message), &header, sizeof header);
    exchange->frame_count += kind == WIRE_FRAME;
    if (zmq_send(listener->socket, zmq_msg_data(&exchange->route), zmq_msg_size(&exchange->route),
                 ZMQ_SNDMORE | ZMQ_DONTWAIT) < 0 ||
        zmq_msg_send(message, listener->socket, ZMQ_DONTWAIT) < 0)
        cancel(exchange);
    zmq_msg_close(message);
}

static void transmit_bytes(Exchange *exchange, WireKind kind, Bytes payload) {
    zmq_msg_t message;
    wire_compose((WireHeader){0}, payload, &message);
    transmit(exchange, kind, &message);
}

/* Returns whether a frame was held. */
static bool flush(Exchange *exchange, WireKind kind) {
    bool held = exchange->holds_frame;
    if (held)
        transmit(exchange, kind, &exchange->held);
    exchange->holds_frame = false;
    return held;
}

/* Sends the end mark and frees the exchange. */
static void finish(Exchange *exchange, Status status, const Error *error) {
    if (status == STATUS_OK) {
        if (!flush(exchange, WIRE_LAST_FRAME))
            transmit_bytes(exchange, WIRE_LAST_FRAME, (Bytes){0});
    } else {
        /* A call that this side cancelled may well succeed elsewhere. */
        bool stopped = status == STATUS_CANCELLED && exchange->listener->stopping;
        g_auto(Buffer) failure = {0};
        pack_array(&failure, 3);
        pack_uint(&failure, stopped ? STATUS_REPLICA_LOST : status);
        pack_string(&failure, stopped ? "a historical has stopped" : error->message);
        pack_string(&failure, error->hint);
        transmit_bytes(exchange, WIRE_FAILURE, buffer_bytes(&failure));
        if (exchange->holds_frame)
            zmq_msg_close(&exchange->held);
    }
    g_queue_unlink(&exchange->listener->exchanges, &exchange->link);
    g_queue_clear_full(&exchange->notes, (GDestroyNotify)g_bytes_unref);
    zmq_msg_close(&exchange->route);
    zmq_msg_close(&exchange->request);
    g_cond_clear(&exchange->changed);
    g_free(exchange);
}

/* Returns NULL if it refuses the request. */
static Exchange *admit(Listener *listener, WireHeader header, zmq_msg_t *route, zmq_msg_t *request) {
    Exchange *exchange = g_new(Exchange, 1);
    *exchange =
        (Exchange){{exchange}, listener, .call = header.call, .credit_bytes = WIRE_FIRST_WINDOW_BYTES};
    zmq_msg_init(&exchange->route);
    zmq_msg_init(&exchange->request);
    zmq_msg_move(&exchange->route, route);
    zmq_msg_move(&exchange->request, request);
    g_queue_push_head_link(&listener->exchanges, &exchange->link);

    Error error;
    if (header.epoch != listener->options.epoch)
        error_format(&error, STATUS_REPLICA_LOST, "the node has restarted");
    else if (listener->exchanges.length > MOST_EXCHANGES)
        error_format(&error, STATUS_BUSY, "a historical is answering %d calls already", MOST_EXCHANGES);
    else
        return exchange;
    finish(exchange, error.status, &error);
    return NULL;
}

static void steer(Listener *listener, WireHeader header, zmq_msg_t *route, Bytes payload) {
    for (GList *link = listener->exchanges.head; link; link = link->next) {
        Exchange *exchange = link->data;
        if (exchange->call != header.call ||
            !text_equal((Text){zmq_msg_data(route), zmq_msg_size(route)},
                        (Text){zmq_msg_data(&exchange->route), zmq_msg_size(&exchange->route)}))
            continue;
        if (header.kind == WIRE_CREDIT)
            exchange->credit_bytes += header.number;
        else if (header.kind == WIRE_NOTE)
            g_queue_push_tail(&exchange->notes, g_bytes_new(payload.data, payload.size));
        else if (header.kind == WIRE_CANCEL)
            exchange->cancelled = true;
        g_cond_signal(&exchange->changed);
        return;
    }
}

/* Reads messages until one starts an exchange, or none is left. */
static Exchange *receive(Listener *listener) {
    g_auto(zmq_msg_t) route, message;
    zmq_msg_init(&route);
    zmq_msg_init(&message);
    Exchange *started = NULL;
    while (!started && zmq_msg_recv(&route, listener->socket, ZMQ_DONTWAIT) >= 0) {
        while (zmq_msg_recv(&message, listener->socket, ZMQ_DONTWAIT) >= 0 && zmq_msg_more(&message))
            continue;
        WireHeader header;
        Bytes payload;
        if (!wire_parse(&message, &header, &payload))
            continue;
        if (header.kind == WIRE_REQUEST)
            started = admit(listener, header, &route, &message);
        else
            steer(listener, header, &route, payload);
    }
    return started;
}

/* Also finds the callers that have gone, because sending to them fails. */
static void show_life(Listener *listener) {
    for (GList *link = listener->exchanges.head; link; link = link->next) {
        if (!flush(link->data, WIRE_FRAME))
            transmit_bytes(link->data, WIRE_ALIVE, (Bytes){0});
    }
}

static gpointer serve(gpointer argument);

static void add_thread(Listener *listener) {
    listener->idle_count++;
    g_ptr_array_add(listener->threads, g_thread_new("exchange", serve, listener));
}

/* Lets go of the mutex while the handler runs. */
static void answer(Listener *listener, Exchange *exchange) {
    if (--listener->idle_count == 0)
        add_thread(listener);
    pass_on_signal(listener);
    g_mutex_unlock(&listener->mutex);
    WireHeader header;
    Bytes request = {0};
    wire_parse(&exchange->request, &header, &request);
    Error error;
    Status status = listener->options.handle(listener->options.context, exchange, request, &error);
    g_mutex_lock(&listener->mutex);
    finish(exchange, status, &error);
    listener->idle_count++;
}

static void retire(Listener *listener) {
    g_clear_pointer(&listener->retired, g_thread_join);
    listener->retired = g_thread_self();
    g_ptr_array_remove_fast(listener->threads, listener->retired);
    listener->idle_count--;
}

static gpointer serve(gpointer argument) {
    Listener *listener = argument;
    for (;;) {
        struct epoll_event event = {.data.fd = -1};
        bool was_unneeded = epoll_wait(listener->epoll, &event, 1, RETIRE_MS) == 0;
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&listener->mutex);
        if (listener->stopping)
            return NULL;
        if (was_unneeded && listener->idle_count > SPARE_THREADS) {
            retire(listener);
            return NULL;
        }
        eventfd_t ticks;
        if (event.data.fd == listener->timer && eventfd_read(listener->timer, &ticks) == 0)
            show_life(listener);
        for (Exchange *exchange; !listener->stopping && (exchange = receive(listener));)
            answer(listener, exchange);
    }
}

char *endpoint_format(const char *host, int port) {
    return g_strdup_printf(strchr(host, ':') ? "tcp://[%s]:%d" : "tcp://%s:%d", host, port);
}

static Status bind_socket(Listener *listener, Error *error) {
    const ListenerOptions *options = &listener->options;
    CurveKeys keys;
    TRY(curve_derive(options->cluster_key, &keys, error));
    listener->socket = wire_socket_new(listener->context, ZMQ_ROUTER, error);
    if (!listener->socket)
        return STATUS_IO;
    wire_set(listener->socket, ZMQ_ROUTER_MANDATORY, 1);
    wire_set(listener->socket, ZMQ_LINGER, LINGER_MS);
    wire_set(listener->socket, ZMQ_BACKLOG, MOST_EXCHANGES);
    wire_set(listener->socket, ZMQ_IPV6, strchr(options->address, ':') != NULL);
    zmq_setsockopt(listener->socket, ZMQ_MAXMSGSIZE, &largest_message_bytes, sizeof largest_message_bytes);
    TRY(curve_secure_server(&keys, listener->context, listener->socket, &listener->gatekeeper, error));

    g_autofree char *endpoint = endpoint_format(options->address, options->port);
    char bound[128];
    size_t size = sizeof bound;
    if (zmq_bind(listener->socket, endpoint) != 0 ||
        zmq_getsockopt(listener->socket, ZMQ_LAST_ENDPOINT, bound, &size) != 0)
        return error_errno(error, "cannot listen on %s", endpoint);
    listener->port = (int)g_ascii_strtoll(strrchr(bound, ':') + 1, NULL, 10);
    return STATUS_OK;
}

static bool watch(const Listener *listener, int descriptor, uint32_t events) {
    struct epoll_event event = {events, {.fd = descriptor}};
    return epoll_ctl(listener->epoll, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

Status listener_start(const ListenerOptions *options, Listener **out, Error *error) {
    g_autoptr(Listener) listener = g_new0(Listener, 1);
    listener->options = *options;
    listener->context = wire_context_new();
    listener->threads = g_ptr_array_new();
    listener->epoll = epoll_create1(EPOLL_CLOEXEC);
    listener->more = eventfd(0, EFD_CLOEXEC);
    listener->stop = eventfd(0, EFD_CLOEXEC);
    listener->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    TRY(bind_socket(listener, error));

    /* An edge wakes one thread, and the level of `stop` wakes them all. */
    struct timespec period = {.tv_nsec = WIRE_ALIVE_MS * 1000000L};
    if (!watch(listener, wire_descriptor(listener->socket), EPOLLIN | EPOLLET) ||
        !watch(listener, listener->more, EPOLLIN | EPOLLET) ||
        !watch(listener, listener->timer, EPOLLIN | EPOLLET) || !watch(listener, listener->stop, EPOLLIN) ||
        timerfd_settime(listener->timer, 0, &(struct itimerspec){period, period}, NULL) != 0)
        return error_errno(error, "cannot wait for calls");
    g_mutex_lock(&listener->mutex);
    add_thread(listener);
    pass_on_signal(listener);
    g_mutex_unlock(&listener->mutex);
    *out = g_steal_pointer(&listener);
    return STATUS_OK;
}

void listener_destroy(Listener *listener) {
    g_mutex_lock(&listener->mutex);
    listener->stopping = true;
    for (GList *link = listener->exchanges.head; link; link = link->next)
        cancel(link->data);
    g_mutex_unlock(&listener->mutex);
    eventfd_write(listener->stop, 1);
    for (guint i = 0; i < listener->threads->len; i++)
        g_thread_join(listener->threads->pdata[i]);
    g_ptr_array_unref(listener->threads);
    g_clear_pointer(&listener->retired, g_thread_join);

    g_clear_pointer(&listener->socket, zmq_close);
    zmq_ctx_term(listener->context);
    g_clear_pointer(&listener->gatekeeper, g_thread_join);
    descriptor_close(listener->epoll);
    descriptor_close(listener->more);
    descriptor_close(listener->timer);
    descriptor_close(listener->stop);
    g_free(listener);
}

int listener_port(const Listener *listener) { return listener->port; }
bool exchange_cancelled(void *exchange) { return ((Exchange *)exchange)->cancelled; }

static Status check_cancelled(const Exchange *exchange, Error *error) {
    return exchange->cancelled ? error_set(error, STATUS_CANCELLED, "the caller has gone") : STATUS_OK;
}

static void flush_and_pass_on(Exchange *exchange) {
    if (flush(exchange, WIRE_FRAME))
        pass_on_signal(exchange->listener);
}

Status exchange_send(Exchange *exchange, Bytes frame, Error *error) {
    g_assert(frame.size > 0);
    g_auto(zmq_msg_t) message;
    wire_compose((WireHeader){0}, frame, &message);
    GMutex *mutex = &exchange->listener->mutex;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(mutex);
    flush_and_pass_on(exchange);
    while (exchange->credit_bytes <= 0 && !exchange->cancelled)
        g_cond_wait(&exchange->changed, mutex);
    TRY(check_cancelled(exchange, error));
    exchange->credit_bytes -= frame.size;
    zmq_msg_init(&exchange->held);
    zmq_msg_move(&exchange->held, &message);
    exchange->holds_frame = true;
    if (frame.size > HELD_FRAME_BYTES)
        flush_and_pass_on(exchange);
    return STATUS_OK;
}

Status exchange_wait(Exchange *exchange, Buffer *note, Error *error) {
    GMutex *mutex = &exchange->listener->mutex;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(mutex);
    flush_and_pass_on(exchange);
    while (!exchange->woken && !exchange->notes.length && !exchange->cancelled)
        g_cond_wait(&exchange->changed, mutex);
    exchange->woken = false;
    note->size = 0;
    g_autoptr(GBytes) next = g_queue_pop_head(&exchange->notes);
    if (next)
        buffer_append(note, g_bytes_get_data(next, NULL), g_bytes_get_size(next));
    return check_cancelled(exchange, error);
}

void exchange_wake(Exchange *exchange) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&exchange->listener->mutex);
    exchange->woken = true;
    g_cond_signal(&exchange->changed);
}
