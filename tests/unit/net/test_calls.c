/* test_calls.c: calls between a dialer and a listener, over loopback. */
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "common/net/call.h"
#include "common/net/curve.h"
#include "common/net/listener.h"
#include "common/net/wire.h"
#include "tests/unit/support/unit.h"

enum { EPOCH = 7, FRAME_BYTES = 256 << 10, FRAME_COUNT = 100 };
#define KEY "a key that is long enough"

typedef struct {
    Listener *listener;
    Dialer *dialer;
    Remote *remote;
    char *endpoint;
    atomic_size_t sent_count, handled_count;
    GAsyncQueue *ended; /* each handler's status, plus one */
} Pair;

static Status respond(Pair *pair, Exchange *exchange, Bytes request, Error *error) {
    if (text_equal(text_of_bytes(request), text_of("fail"))) {
        error_format(error, STATUS_LIMIT, "too much");
        return error_hint(error, "Ask for less.");
    }
    g_auto(Buffer) buffer = {0};
    if (text_equal(text_of_bytes(request), text_of("stream"))) {
        for (buffer_extend(&buffer, FRAME_BYTES); pair->sent_count < FRAME_COUNT; pair->sent_count++) {
            memset(buffer.data, (int)pair->sent_count, buffer.size);
            TRY(exchange_send(exchange, buffer_bytes(&buffer), error));
        }
        return STATUS_OK;
    }
    TRY(exchange_send(exchange, request, error));
    if (!text_equal(text_of_bytes(request), text_of("wait")))
        return STATUS_OK;
    TRY(exchange_wait(exchange, &buffer, error));
    return exchange_send(exchange, buffer_bytes(&buffer), error);
}

static Status handle(void *context, Exchange *exchange, Bytes request, Error *error) {
    Pair *pair = context;
    pair->handled_count++;
    Status status = respond(pair, exchange, request, error);
    g_async_queue_push(pair->ended, GINT_TO_POINTER(status + 1));
    return status;
}

static Pair *pair_new(const char *key) {
    Pair *pair = g_new0(Pair, 1);
    pair->ended = g_async_queue_new();
    Error error;
    assert_ok(listener_start(&(ListenerOptions){"127.0.0.1", 0, EPOCH, key, handle, pair}, &pair->listener,
                             &error));
    assert_ok(dialer_new(key, &pair->dialer, &error));
    pair->endpoint = endpoint_format("127.0.0.1", listener_port(pair->listener));
    pair->remote = remote_new(pair->dialer, pair->endpoint, EPOCH, "the server");
    return pair;
}

static void pair_destroy(Pair *pair) {
    remote_unref(pair->remote);
    dialer_destroy(pair->dialer);
    g_clear_pointer(&pair->listener, listener_destroy);
    g_async_queue_unref(pair->ended);
    g_free(pair->endpoint);
    g_free(pair);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pair, pair_destroy)

static RemoteCall *start(Remote *remote, const char *request) {
    RemoteCall *call = NULL;
    Error error;
    assert_ok(call_start(remote, bytes_of_text(text_of(request)), &call, &error));
    return call;
}

static Status next(RemoteCall *call, Bytes *frame, Error *error) {
    for (;;) {
        TRY(call_poll(call, frame, error));
        if (frame->size || call_ended(call))
            return STATUS_OK;
        calls_wait(&call, 1, -1, 100);
    }
}

static void expect(RemoteCall *call, const char *text) {
    Bytes frame;
    Error error;
    assert_ok(next(call, &frame, &error));
    assert_true(text_equal(text_of_bytes(frame), text_of(text)));
}

static gpointer call_many_times(gpointer remote) {
    for (int i = 0; i < 300; i++) {
        g_autofree char *text = g_strdup_printf("%p %d", (void *)&i, i);
        g_autoptr(RemoteCall) call = start(remote, text);
        expect(call, text);
        expect(call, "");
    }
    return NULL;
}

TEST(concurrent_calls_each_get_their_own_answer) {
    const char *keys[] = {NULL, KEY};
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++) {
        g_autoptr(Pair) pair = pair_new(keys[k]);
        GThread *threads[6];
        for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
            threads[i] = g_thread_new("caller", call_many_times, pair->remote);
        for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
            g_thread_join(threads[i]);
    }
}

TEST(a_stream_stays_within_its_window) {
    g_autoptr(Pair) pair = pair_new(NULL);
    g_autoptr(RemoteCall) call = start(pair->remote, "stream");
    Error error;
    for (size_t i = 0; i < FRAME_COUNT; i++) {
        assert_true(pair->sent_count <= i + WIRE_WINDOW_BYTES / FRAME_BYTES);
        Bytes frame;
        assert_ok(next(call, &frame, &error));
        assert_int_equal(frame.size, FRAME_BYTES);
        assert_int_equal(frame.data[FRAME_BYTES - 1], i);
    }
    expect(call, "");
}

TEST(cancelling_stops_the_handler_and_the_connection_serves_the_next_call) {
    g_autoptr(Pair) pair = pair_new(NULL);
    RemoteCall *stream = start(pair->remote, "stream");
    Bytes frame;
    Error error;
    assert_ok(next(stream, &frame, &error));
    call_destroy(stream);
    assert_int_equal(GPOINTER_TO_INT(g_async_queue_pop(pair->ended)) - 1, STATUS_CANCELLED);
    g_autoptr(RemoteCall) call = start(pair->remote, "hello");
    expect(call, "hello");
}

TEST(notes_and_failures_arrive) {
    g_autoptr(Pair) pair = pair_new(NULL);
    g_autoptr(RemoteCall) waiting = start(pair->remote, "wait"), failing = start(pair->remote, "fail");
    expect(waiting, "wait");
    Bytes frame;
    Error error;
    assert_fails(next(failing, &frame, &error), STATUS_LIMIT, "too much");
    assert_string_equal(error.hint, "Ask for less.");
    assert_ok(call_send_note(waiting, bytes_of_text(text_of("note")), &error));
    expect(waiting, "note");
}

TEST(a_server_that_stops_or_is_another_run_is_a_lost_replica) {
    g_autoptr(Pair) pair = pair_new(NULL);
    g_autoptr(Remote) earlier = remote_new(pair->dialer, pair->endpoint, EPOCH - 1, "the earlier run");
    g_autoptr(RemoteCall) stale = start(earlier, "hello"), waiting = start(pair->remote, "wait");
    Bytes frame;
    Error error;
    assert_fails(next(stale, &frame, &error), STATUS_REPLICA_LOST, "restarted");
    expect(waiting, "wait");
    assert_int_equal(pair->handled_count, 1);
    g_clear_pointer(&pair->listener, listener_destroy);
    assert_fails(next(waiting, &frame, &error), STATUS_REPLICA_LOST, "");
}

TEST(a_server_is_reached_by_name_and_both_ends_probe_an_idle_connection) {
    g_autoptr(Pair) pair = pair_new(NULL);
    g_autofree char *endpoint = endpoint_format("localhost", listener_port(pair->listener));
    g_autoptr(Remote) named = remote_new(pair->dialer, endpoint, EPOCH, "the server");
    g_autoptr(RemoteCall) call = start(named, "hello");
    expect(call, "hello");
    int probing_count = 0;
    for (int descriptor = 0; descriptor < 256; descriptor++) {
        int idle_s;
        probing_count +=
            getsockopt(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, &idle_s, &(socklen_t){sizeof idle_s}) == 0 &&
            idle_s == 30;
    }
    assert_int_equal(probing_count, 2);
}

TEST(a_request_that_the_server_would_hang_up_on_is_refused) {
    g_autoptr(Pair) pair = pair_new(NULL);
    g_autofree uint8_t *untouched = g_malloc(WIRE_LARGEST_REQUEST_BYTES + 1);
    RemoteCall *call;
    Error error;
    assert_fails(call_start(pair->remote, (Bytes){untouched, WIRE_LARGEST_REQUEST_BYTES + 1}, &call, &error),
                 STATUS_LIMIT, "at most");
}

TEST(a_large_request_gets_the_time_to_travel) {
    Error error;
    void *context = wire_context_new(), *silent = wire_socket_new(context, ZMQ_ROUTER, &error);
    char endpoint[64];
    assert_int_equal(zmq_bind(silent, "tcp://127.0.0.1:*"), 0);
    zmq_getsockopt(silent, ZMQ_LAST_ENDPOINT, endpoint, &(size_t){sizeof endpoint});
    g_autoptr(Pair) pair = pair_new(NULL);
    g_autoptr(Remote) remote = remote_new(pair->dialer, endpoint, EPOCH, "the server");
    g_autofree char *text = g_strnfill(32 << 20, 'x');
    g_autoptr(RemoteCall) large = start(remote, text), small = start(remote, "hello");
    Bytes frame;
    assert_fails(next(small, &frame, &error), STATUS_REPLICA_LOST, "does not answer");
    assert_ok(call_poll(large, &frame, &error));
    zmq_close(silent);
    zmq_ctx_term(context);
}

/* Returns ZeroMQ's event for how the handshake with the test's own listener ended. */
static int shake_hands(const Pair *pair, const CurveKeys *keys) {
    Error error;
    void *context = wire_context_new(), *socket = wire_socket_new(context, ZMQ_DEALER, &error);
    void *monitor = zmq_socket(context, ZMQ_PAIR);
    zmq_socket_monitor(socket, "inproc://events",
                       ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                           ZMQ_EVENT_DISCONNECTED);
    zmq_connect(monitor, "inproc://events");
    curve_secure_client(keys, socket);
    zmq_connect(socket, pair->endpoint);
    uint16_t event = 0;
    zmq_recv(monitor, &event, sizeof event, 0);
    zmq_socket_monitor(socket, NULL, 0);
    zmq_close(socket);
    zmq_close(monitor);
    zmq_ctx_term(context);
    return event;
}

TEST(only_a_client_with_the_cluster_key_gets_in) {
    g_autoptr(Pair) pair = pair_new(KEY);
    CurveKeys right, other;
    Error error;
    assert_fails(curve_derive("short", &other, &error), STATUS_INVALID, "shorter");
    assert_ok(curve_derive(KEY, &right, &error));
    assert_ok(curve_derive("another key that is long enough", &other, &error));
    assert_int_equal(shake_hands(pair, &right), ZMQ_EVENT_HANDSHAKE_SUCCEEDED);
    assert_int_equal(shake_hands(pair, &(CurveKeys){0}), ZMQ_EVENT_DISCONNECTED);
    assert_int_equal(shake_hands(pair, &other), ZMQ_EVENT_DISCONNECTED);
    /* Knowing the server's public key is enough for CURVE, but not for the gatekeeper. */
    memcpy(other.server_public, right.server_public, sizeof other.server_public);
    assert_int_equal(shake_hands(pair, &other), ZMQ_EVENT_HANDSHAKE_FAILED_AUTH);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(concurrent_calls_each_get_their_own_answer),
        cmocka_unit_test(a_stream_stays_within_its_window),
        cmocka_unit_test(cancelling_stops_the_handler_and_the_connection_serves_the_next_call),
        cmocka_unit_test(notes_and_failures_arrive),
        cmocka_unit_test(a_server_that_stops_or_is_another_run_is_a_lost_replica),
        cmocka_unit_test(a_server_is_reached_by_name_and_both_ends_probe_an_idle_connection),
        cmocka_unit_test(a_request_that_the_server_would_hang_up_on_is_refused),
        cmocka_unit_test(a_large_request_gets_the_time_to_travel),
        cmocka_unit_test(only_a_client_with_the_cluster_key_gets_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
