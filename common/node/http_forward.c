/* http_forward.c: hands a request on to the node whose API it belongs to. */
#include "common/node/http_server.h"
#include "common/storage/transfer.h"

#define FORWARDED_HEADER "X-Henge-Forwarded"

enum { STALL_LIMIT_SECONDS = 30 };

bool http_was_forwarded(const HttpRequest *request) { return http_header(request, FORWARDED_HEADER) != NULL; }

Status http_forward(HttpRequest *request, const char *url, bool *sent, Error *error) {
    static const char *const passed[] = {"Content-Type", "Accept", "Authorization"};
    const char *headers[G_N_ELEMENTS(passed) + 2] = {FORWARDED_HEADER ": 1"};
    size_t count = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++) {
        const char *value = http_header(request, passed[i]);
        if (value && !strpbrk(value, "\r\n"))
            headers[count++] = arena_printf(request->arena, "%s: %s", passed[i], value);
    }
    /* With one slash in front, no target can extend the host's name. */
    g_autofree char *target =
        g_uri_escape_string(request->target + strspn(request->target, "/"), "%/?&=+:@!$'()*,;", false);

    /* A connection of its own: libcurl would repeat a request if a kept one broke. */
    Transfer transfer = {.method = g_str_equal(request->method, "HEAD") ? "GET" : request->method,
                         .url = arena_printf(request->arena, "%s/%s", url, target),
                         .headers = headers,
                         .body = http_body(request),
                         .direct = true,
                         .stall_limit_seconds = STALL_LIMIT_SECONDS,
                         .context = request,
                         .cancelled = http_client_left};
    g_auto(TransferReply) reply = {0};
    Status status = transfer_run(&transfer, &reply, error);
    if (sent)
        *sent = reply.sent;
    if (status != STATUS_OK)
        return error_prefix(error, "no answer from %s", url);

    GHashTableIter fields;
    g_hash_table_iter_init(&fields, reply.headers);
    for (void *name, *value; g_hash_table_iter_next(&fields, &name, &value);)
        if (g_str_has_prefix(name, "x-") || g_str_equal(name, "allow"))
            http_add_header(request, name, value);
    return http_reply(request, reply.code, transfer_reply_header(&reply, "content-type"), &reply.body);
}
