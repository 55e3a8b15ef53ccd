/* http_forward.c: hands a request on to the node whose API it belongs to. */
#include <inttypes.h>

#include "common/base/time/timestamp.h"
#include "common/node/http/http_server.h"
#include "common/storage/transfer.h"

#define FORWARDED_HEADER "X-Henge-Forwarded"

enum { STALL_LIMIT_SECONDS = 30, LEADER_CHECK_MS = 500 };

bool http_was_forwarded(const HttpRequest *request) { return http_header(request, FORWARDED_HEADER) != NULL; }

size_t http_credential_headers(const HttpRequest *request, const char **out) {
    const char *authorization = http_header(request, "Authorization");
    size_t count = 0;
    if (authorization && !strpbrk(authorization, "\r\n"))
        out[count++] = arena_printf(request->arena, "Authorization: %s", authorization);
    if (request->user != &user_anyone)
        out[count++] = HTTP_GUARDED_HEADER ": 1";
    return count;
}

typedef struct {
    HttpRequest *request;
    bool (*replaced)(void *context);
    void *context;
    int64_t next_check_ms;
    bool was_replaced;
} Waiting;

static bool should_give_up(void *context) {
    Waiting *waiting = context;
    if (waiting->replaced && !waiting->was_replaced && monotonic_ms() >= waiting->next_check_ms) {
        waiting->was_replaced = waiting->replaced(waiting->context);
        waiting->next_check_ms = monotonic_ms() + LEADER_CHECK_MS;
    }
    return waiting->was_replaced || http_client_left(waiting->request);
}

static Status check_part_taken(HttpRequest *request, const TransferReply *reply, Error *error) {
    if (reply->code / 100 == 2)
        return STATUS_OK;
    json_t *answer = json_loadb((const char *)reply->body.data, reply->body.size, 0, NULL);
    const char *message = json_string_value(json_object_get(answer, "errorMessage"));
    error_format(error, STATUS_IO, "%s", message ? message : "a part of the body was refused");
    json_decref(answer);
    http_fail_as(request, (unsigned)reply->code, NULL);
    return STATUS_IO;
}

Status http_forward(HttpRequest *request, const char *url, bool *sent, Error *error) {
    return http_forward_to_leader(request, url, NULL, NULL, sent, error);
}

Status http_forward_to_leader(HttpRequest *request, const char *url, bool (*replaced)(void *context),
                              void *context, bool *sent, Error *error) {
    static const char *const passed[] = {"Content-Type", "Accept", "X-Druid-Author", "X-Druid-Comment"};
    const char *headers[G_N_ELEMENTS(passed) + HTTP_CREDENTIAL_HEADER_COUNT + 3] = {FORWARDED_HEADER ": 1"};
    size_t count = 1 + http_credential_headers(request, headers + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++) {
        const char *value = http_header(request, passed[i]);
        if (value && !strpbrk(value, "\r\n"))
            headers[count++] = arena_printf(request->arena, "%s: %s", passed[i], value);
    }
    const HttpRoute *route = request->route;
    if (route->take_part)
        headers[count++] = arena_printf(request->arena, HTTP_PART_HEADER ": %s %" PRIu64, request->part.id,
                                        request->part.offset);
    /* With one slash in front, no target can extend the host's name. */
    g_autofree char *target =
        g_uri_escape_string(request->target + strspn(request->target, "/"), "%/?&=+:@!$'()*,;", false);

    Waiting waiting = {request, replaced, context, monotonic_ms() + LEADER_CHECK_MS};
    /* A connection of its own: libcurl would repeat a request if a kept one broke. */
    Transfer transfer = {.method = g_str_equal(request->method, "HEAD") ? "GET" : request->method,
                         .url = arena_printf(request->arena, "%s/%s", url, target),
                         .headers = headers,
                         .body = http_body(request),
                         .direct = true,
                         .stall_limit_seconds = MAX(route->patience_seconds, STALL_LIMIT_SECONDS),
                         .body_limit_bytes = route->answer_limit_bytes,
                         .context = &waiting,
                         .cancelled = should_give_up};
    g_auto(TransferReply) reply = {0};
    Status status = transfer_run(&transfer, &reply, error);
    if (sent)
        *sent = reply.sent && !g_str_equal(transfer.method, "GET") && !route->take_part;
    if (status != STATUS_OK && waiting.was_replaced)
        status = error_set(error, STATUS_UNAVAILABLE, "another node has taken over from it");
    if (status != STATUS_OK)
        return error_prefix(error, "no answer from %s", url);
    if (request->more_follows)
        return check_part_taken(request, &reply, error);

    GHashTableIter fields;
    g_hash_table_iter_init(&fields, reply.headers);
    for (void *name, *value; g_hash_table_iter_next(&fields, &name, &value);)
        if (g_str_has_prefix(name, "x-") || g_str_equal(name, "allow") || g_str_equal(name, "retry-after") ||
            g_str_equal(name, "www-authenticate"))
            http_add_header(request, name, value);
    return http_reply(request, reply.code, transfer_reply_header(&reply, "content-type"), &reply.body);
}
