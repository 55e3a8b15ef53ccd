#include "common/storage/transfer.h"

#include <curl/curl.h>

#include "common/base/time/timestamp.h"
#include "common/storage/fence.h"

enum {
    CONNECT_LIMIT_SECONDS = 5,
    DEFAULT_STALL_LIMIT_SECONDS = 60,
    IDLE_CONNECTION_LIMIT = 16,
    KEPT_BODY_LIMIT_BYTES = 1 << 30,
};

/* A handle keeps its connection when it is reset. */
struct Connections {
    GAsyncQueue *idle_handles;
};

Connections *connections_new(void) {
    Connections *connections = g_new(Connections, 1);
    connections->idle_handles = g_async_queue_new_full(curl_easy_cleanup);
    return connections;
}

void connections_destroy(Connections *connections) {
    g_async_queue_unref(connections->idle_handles);
    g_free(connections);
}

static const char *node_ca_bundle, *node_key_pin;

void transfer_trust_nodes(const char *ca_bundle, const char *key_digest) {
    g_autofree char *pin = key_digest ? g_strconcat("sha256//", key_digest, NULL) : NULL;
    node_ca_bundle = g_intern_string(ca_bundle);
    node_key_pin = g_intern_string(pin);
}

static CURL *take_handle(Connections *connections) {
    CURL *handle = connections ? g_async_queue_try_pop(connections->idle_handles) : NULL;
    return handle ? handle : curl_easy_init();
}

static void give_handle(Connections *connections, CURL *handle) {
    if (connections && g_async_queue_length(connections->idle_handles) < IDLE_CONNECTION_LIMIT) {
        curl_easy_reset(handle);
        g_async_queue_push_front(connections->idle_handles, handle);
    } else {
        curl_easy_cleanup(handle);
    }
}

void transfer_reply_clear(TransferReply *reply) {
    buffer_clear(&reply->body);
    g_clear_pointer(&reply->headers, g_hash_table_unref);
    *reply = (TransferReply){0};
}

const char *transfer_reply_header(const TransferReply *reply, const char *name) {
    return g_hash_table_lookup(reply->headers, name);
}

typedef struct {
    const Transfer *transfer;
    CURL *handle;
    TransferReply *reply;
    Status status; /* of the callbacks */
    Error *error;
    curl_off_t moved_bytes;
    int64_t moved_at_ms;
} Running;

static size_t on_body(char *data, size_t one G_GNUC_UNUSED, size_t size, void *context) {
    Running *running = context;
    const Transfer *transfer = running->transfer;
    TransferReply *reply = running->reply;
    size_t limit_bytes = transfer->body_limit_bytes ? transfer->body_limit_bytes : KEPT_BODY_LIMIT_BYTES;
    curl_easy_getinfo(running->handle, CURLINFO_RESPONSE_CODE, &reply->code);
    if (transfer->receive && reply->code / 100 == 2)
        running->status =
            transfer->receive(transfer->context, (Bytes){(uint8_t *)data, size}, running->error);
    else if (reply->body.size + size > limit_bytes)
        running->status =
            error_set(running->error, STATUS_LIMIT, "the reply is longer than %zu MiB", limit_bytes >> 20);
    else
        buffer_append(&reply->body, data, size);
    return running->status == STATUS_OK ? size : CURL_WRITEFUNC_ERROR;
}

/* libcurl's own limit is at least a byte a second, but S3 keeps a long call alive with an occasional space.
 */
static Status check_moving(Running *running, curl_off_t moved_bytes) {
    int limit_seconds = running->transfer->stall_limit_seconds;
    limit_seconds = limit_seconds ? limit_seconds : DEFAULT_STALL_LIMIT_SECONDS;
    if (moved_bytes != running->moved_bytes)
        running->moved_at_ms = monotonic_ms();
    running->moved_bytes = moved_bytes;
    if (monotonic_ms() - running->moved_at_ms < limit_seconds * SECOND_MS)
        return STATUS_OK;
    return error_set(running->error, STATUS_UNAVAILABLE, "the server was silent for %d seconds",
                     limit_seconds);
}

static int on_progress(void *context, curl_off_t to_get G_GNUC_UNUSED, curl_off_t got,
                       curl_off_t to_send G_GNUC_UNUSED, curl_off_t sent) {
    Running *running = context;
    if (running->status == STATUS_OK)
        running->status = check_moving(running, got + sent);
    if (running->status == STATUS_OK && running->transfer->cancelled &&
        running->transfer->cancelled(running->transfer->context))
        running->status = error_set(running->error, STATUS_CANCELLED, "the request was cancelled");
    return running->status != STATUS_OK;
}

static curl_socket_t open_socket(void *context, curlsocktype purpose G_GNUC_UNUSED,
                                 struct curl_sockaddr *to) {
    Running *running = context;
    const char *fence = running->transfer->fence;
    if (fence && running->status == STATUS_OK)
        running->status = fence_check_address(fence, &to->addr, running->error);
    return running->status == STATUS_OK ? socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol)
                                        : CURL_SOCKET_BAD;
}

static void configure_trust(CURL *handle, const Transfer *transfer) {
    const char *ca_bundle = transfer->ca_bundle || !transfer->direct ? transfer->ca_bundle : node_ca_bundle;
    bool pinned = transfer->direct && node_key_pin;
    if (ca_bundle || pinned) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, ca_bundle);
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
    /* libcurl checks a pin whatever the other two options say. */
    if (pinned && curl_easy_setopt(handle, CURLOPT_PINNEDPUBLICKEY, node_key_pin) == CURLE_OK) {
        curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

static void configure(Running *running, struct curl_slist *headers, char *cause) {
    const Transfer *transfer = running->transfer;
    CURL *handle = running->handle;
    curl_easy_setopt(handle, CURLOPT_URL, transfer->url);
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L); /* "a/../b" is a valid key */
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "henge");
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_DNS_CACHE_TIMEOUT, 0L); /* a restarted container may have moved */
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, cause);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, 256L << 10);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_LIMIT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETDATA, running);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, running);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(handle, CURLOPT_XFERINFODATA, running);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    configure_trust(handle, transfer);
    if (transfer->direct)
        curl_easy_setopt(handle, CURLOPT_PROXY, "");
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, transfer->method);
    curl_easy_setopt(handle, CURLOPT_NOBODY, (long)g_str_equal(transfer->method, "HEAD"));
    /* From memory, libcurl can rewind a body by itself when a kept connection turns out to be dead. */
    if (transfer->body.size || g_str_equal(transfer->method, "POST") ||
        g_str_equal(transfer->method, "PUT")) {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)transfer->body.size);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, transfer->body.size ? (char *)transfer->body.data : "");
    }
}

static void collect(CURL *handle, TransferReply *reply) {
    long request_bytes = 0;
    curl_easy_getinfo(handle, CURLINFO_REQUEST_SIZE, &request_bytes);
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply->code);
    reply->sent = request_bytes > 0;
    reply->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (struct curl_header *header = NULL;
         (header = curl_easy_nextheader(handle, CURLH_HEADER, -1, header));)
        g_hash_table_insert(reply->headers, g_ascii_strdown(header->name, -1), g_strdup(header->value));
}

Status transfer_run(const Transfer *transfer, TransferReply *reply, Error *error) {
    transfer_reply_clear(reply);
    /* Empty values switch off two headers that libcurl would add to a body. */
    struct curl_slist *headers = curl_slist_append(curl_slist_append(NULL, "Expect:"), "Content-Type:");
    /* Nothing is decoded here, and without this header a server may choose any encoding. */
    headers = curl_slist_append(headers, "Accept-Encoding: identity");
    for (const char *const *header = transfer->headers; header && *header; header++)
        headers = curl_slist_append(headers, *header);

    char cause[CURL_ERROR_SIZE] = "";
    Running running = {transfer, take_handle(transfer->connections), reply, STATUS_OK,
                       error,    .moved_at_ms = monotonic_ms()};
    configure(&running, headers, cause);
    CURLcode result = curl_easy_perform(running.handle);
    collect(running.handle, reply);
    give_handle(transfer->connections, running.handle);
    curl_slist_free_all(headers);

    if (running.status != STATUS_OK || result == CURLE_OK)
        return running.status;
    bool lasting = result == CURLE_URL_MALFORMAT || result == CURLE_UNSUPPORTED_PROTOCOL ||
                   result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE ||
                   result == CURLE_SSL_PINNEDPUBKEYNOTMATCH;
    error_format(error, lasting ? STATUS_INVALID : STATUS_UNAVAILABLE, "%s",
                 cause[0] ? cause : curl_easy_strerror(result));
    return error->status;
}
