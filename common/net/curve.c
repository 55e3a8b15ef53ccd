#include "common/net/curve.h"

#include <sodium.h>

#include "common/base/log.h"
#include "common/net/wire.h"

enum { SHORTEST_KEY_BYTES = 16, KEY_BYTES = 32 };

static void derive_pair(const char *cluster_key, const char *purpose, uint8_t *public_key,
                        uint8_t *secret_key) {
    uint8_t seed[crypto_box_SEEDBYTES];
    crypto_generichash(seed, sizeof seed, (const uint8_t *)cluster_key, strlen(cluster_key),
                       (const uint8_t *)purpose, strlen(purpose));
    crypto_box_seed_keypair(public_key, secret_key, seed);
}

Status curve_derive(const char *cluster_key, CurveKeys *out, Error *error) {
    *out = (CurveKeys){.enabled = cluster_key};
    if (!cluster_key)
        return STATUS_OK;
    if (strlen(cluster_key) < SHORTEST_KEY_BYTES) {
        error_format(error, STATUS_INVALID, "cluster-key is shorter than %d characters", SHORTEST_KEY_BYTES);
        return error_hint(error, "Make a random one with `head -c 32 /dev/urandom | base64`.");
    }
    if (sodium_init() < 0)
        return error_set(error, STATUS_IO, "cannot initialise libsodium");
    derive_pair(cluster_key, "henge curve server", out->server_public, out->server_secret);
    derive_pair(cluster_key, "henge curve client", out->client_public, out->client_secret);
    return STATUS_OK;
}

static void set_bytes(void *socket, int option, const void *value, size_t size) {
    int result = zmq_setsockopt(socket, option, value, size);
    g_assert(result == 0);
}

void curve_secure_client(const CurveKeys *keys, void *socket) {
    if (!keys->enabled)
        return;
    set_bytes(socket, ZMQ_CURVE_SERVERKEY, keys->server_public, KEY_BYTES);
    set_bytes(socket, ZMQ_CURVE_PUBLICKEY, keys->client_public, KEY_BYTES);
    set_bytes(socket, ZMQ_CURVE_SECRETKEY, keys->client_secret, KEY_BYTES);
}

typedef struct {
    void *socket;
    uint8_t client_public[KEY_BYTES];
} Gate;

/* The frames of a request, by ZeroMQ's RFC 27. */
enum { ZAP_VERSION, ZAP_REQUEST, ZAP_DOMAIN, ZAP_ADDRESS, ZAP_IDENTITY, ZAP_MECHANISM, ZAP_KEY, ZAP_FRAMES };

/* False once the context is terminated. */
static bool judge_client(const Gate *gate) {
    char frames[ZAP_FRAMES][256] = {0};
    int sizes[ZAP_FRAMES];
    for (size_t i = 0; i < ZAP_FRAMES; i++) {
        do
            sizes[i] = zmq_recv(gate->socket, frames[i], sizeof frames[i] - 1, 0);
        while (sizes[i] < 0 && errno == EINTR);
        if (sizes[i] < 0)
            return false;
    }
    bool known =
        sizes[ZAP_KEY] == KEY_BYTES && sodium_memcmp(frames[ZAP_KEY], gate->client_public, KEY_BYTES) == 0;
    if (!known)
        log_warning("refused a node with another cluster key", log_text("address", frames[ZAP_ADDRESS]));
    const char *reply[] = {"1.0", frames[ZAP_REQUEST], known ? "200" : "400", "", "", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(reply); i++)
        zmq_send(gate->socket, reply[i], strlen(reply[i]), i + 1 < G_N_ELEMENTS(reply) ? ZMQ_SNDMORE : 0);
    return true;
}

static gpointer keep_gate(gpointer argument) {
    g_autofree Gate *gate = argument;
    while (judge_client(gate))
        continue;
    zmq_close(gate->socket);
    return NULL;
}

Status curve_secure_server(const CurveKeys *keys, void *context, void *socket, GThread **gatekeeper,
                           Error *error) {
    *gatekeeper = NULL;
    if (!keys->enabled)
        return STATUS_OK;
    g_autofree Gate *gate = g_new(Gate, 1);
    memcpy(gate->client_public, keys->client_public, KEY_BYTES);
    gate->socket = zmq_socket(context, ZMQ_REP);
    if (!gate->socket)
        return error_errno(error, "cannot open a socket");
    int result = zmq_bind(gate->socket, "inproc://zeromq.zap.01");
    g_assert(result == 0);
    set_bytes(socket, ZMQ_ZAP_DOMAIN, "henge", strlen("henge"));
    wire_set(socket, ZMQ_CURVE_SERVER, 1);
    set_bytes(socket, ZMQ_CURVE_SECRETKEY, keys->server_secret, KEY_BYTES);
    *gatekeeper = g_thread_new("gatekeeper", keep_gate, g_steal_pointer(&gate));
    return STATUS_OK;
}
