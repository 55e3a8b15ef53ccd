/* body.c: keeps the bodies of all requests, and the JSON documents made of them, within a node's memory.
 *
 * A large body takes room twice: before it is read, and before it is parsed. The two have shares of their
 * own, so that no two requests wait for each other. A small one never waits. */
#include "common/base/text/json_size.h"
#include "common/base/time/timestamp.h"
#include "common/node/http/http_server.h"

enum {
    SMALL_BODY_BYTES = 32 << 10,
    SMALL_DOCUMENT_BYTES = 256 << 10,
    LOOK_UP_US = 10000,
};

static size_t most_for_one(const HttpRequest *request) {
    return request->server->budget->limit_bytes / 4 * 3;
}

static Status check_fits(HttpRequest *request, uint64_t size_bytes, Error *error) {
    if (size_bytes <= most_for_one(request))
        return STATUS_OK;
    http_fail_as(request, MHD_HTTP_CONTENT_TOO_LARGE, NULL);
    error_format(error, STATUS_LIMIT,
                 "the request's body needs more than the limit of %zu MiB that this node's memory setting "
                 "leaves for one",
                 most_for_one(request) >> 20);
    return error_hint(error, "Send less, or raise --memory.");
}

static size_t route_limit_bytes(const HttpRequest *request) {
    return request->route->body_limit_bytes ? request->route->body_limit_bytes
                                            : HTTP_DEFAULT_BODY_LIMIT_BYTES;
}

Status body_check_size(HttpRequest *request, uint64_t size_bytes, Error *error) {
    if (request->route->take_part)
        return STATUS_OK;
    if (size_bytes <= route_limit_bytes(request))
        return check_fits(request, size_bytes, error);
    http_fail_as(request, MHD_HTTP_CONTENT_TOO_LARGE, NULL);
    return error_set(error, STATUS_LIMIT, "the request's body is longer than the limit of %zu bytes",
                     route_limit_bytes(request));
}

/* Having a share does not mean that queries have left it free. */
static bool await_free_memory(const Budget *budget, size_t size_bytes, int64_t end_ms) {
    for (; budget->used_bytes + size_bytes > budget->limit_bytes; g_usleep(LOOK_UP_US))
        if (monotonic_ms() >= end_ms)
            return false;
    return true;
}

static Status take_room(HttpRequest *request, Turns *share, size_t size_bytes, size_t *held_bytes,
                        Error *error) {
    const HttpServer *server = request->server;
    int64_t wait_ms = server->settings->queue_wait_ms, end_ms = monotonic_ms() + wait_ms;
    http_enter(request, PHASE_WORKING);
    if (turn_take(share, size_bytes, (Patience){wait_ms}, error) == STATUS_OK)
        *held_bytes = size_bytes;
    bool has_room =
        *held_bytes && await_free_memory(server->budget, MIN(size_bytes, most_for_one(request)), end_ms);
    http_enter(request, PHASE_RECEIVING_MUCH);
    if (has_room)
        return STATUS_OK;
    error_format(error, STATUS_BUSY,
                 "this node's memory setting left no room for the request's body within the queue-wait");
    return error_hint(error, "Try again later, or raise --memory.");
}

Status body_append(HttpRequest *request, Bytes piece, Error *error) {
    Buffer *body = &request->body;
    if (!request->body_room_bytes && body->size + piece.size > SMALL_BODY_BYTES) {
        size_t size_bytes =
            MIN(request->declared_bytes ? request->declared_bytes : SIZE_MAX, route_limit_bytes(request));
        TRY(take_room(request, &request->server->bodies, size_bytes, &request->body_room_bytes, error));
        if (request->declared_bytes || request->route->take_part)
            buffer_reserve(body, size_bytes - MIN(size_bytes, body->size));
    }
    buffer_append(body, piece.data, piece.size);
    return STATUS_OK;
}

Status body_prepare_parsing(HttpRequest *request, Error *error) {
    if (request->route->take_part)
        return STATUS_OK;
    /* A node that only passes it on has no need of the document. */
    size_t size_bytes = request->route->is_forwarded ? 0 : json_parsed_size_bytes(http_body(request));
    size_bytes += request->route->copy_count * request->body.size;
    TRY(check_fits(request, request->body.size + size_bytes, error));
    if (size_bytes > SMALL_DOCUMENT_BYTES)
        TRY(take_room(request, &request->server->documents, size_bytes, &request->document_room_bytes,
                      error));
    charge_in_advance(&request->document, size_bytes);
    return STATUS_OK;
}

static void free_body(HttpRequest *request) {
    buffer_clear(&request->body);
    if (request->body_room_bytes)
        turn_end(&request->server->bodies, request->body_room_bytes);
    request->body_room_bytes = 0;
}

void body_release(HttpRequest *request) {
    free_body(request);
    charge_clear(&request->document);
    if (request->document_room_bytes)
        turn_end(&request->server->documents, request->document_room_bytes);
    request->document_room_bytes = 0;
}

size_t http_take_over_document(HttpRequest *request) {
    size_t size_bytes = request->document.size_bytes;
    charge_clear(&request->document);
    free_body(request);
    return size_bytes;
}
