/* http.c: a handler's view of its request, and its reply. */
#include <poll.h>

#include "common/base/log.h"
#include "common/node/http/http_server.h"

enum { STREAM_BLOCK_BYTES = 64 << 10 };

const char *http_parameter(const HttpRequest *request, const char *name) {
    const char *path = request->route->path;
    const char *place = strstr(path, arena_printf(request->arena, "{%s}", name));
    if (!place)
        return NULL;
    size_t slash_count = 0;
    for (; path < place; path++)
        slash_count += *path == '/';
    return request->parts[slash_count - 1];
}

const char *http_argument(const HttpRequest *request, const char *name) {
    const char *escaped = NULL;
    if (!MHD_lookup_connection_value_n(request->connection, MHD_GET_ARGUMENT_KIND, name, strlen(name),
                                       &escaped, NULL))
        return NULL;
    char *value = arena_string(request->arena, text_of(escaped ? escaped : ""));
    g_autofree char *valid = g_utf8_make_valid(value, MHD_http_unescape(value));
    return arena_string(request->arena, text_of(valid));
}

typedef struct {
    const char *name, *value;
    bool found;
} WantedArgument;

static enum MHD_Result match_argument(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED, const char *name,
                                      const char *escaped) {
    WantedArgument *wanted = context;
    g_autofree char *value = g_strdup(escaped ? escaped : "");
    MHD_http_unescape(value);
    wanted->found |= g_str_equal(name, wanted->name) && g_str_equal(value, wanted->value);
    return MHD_YES;
}

bool http_has_argument(const HttpRequest *request, const char *name, const char *value) {
    WantedArgument wanted = {name, value};
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, match_argument, &wanted);
    return wanted.found;
}

const char *http_header(const HttpRequest *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

Bytes http_body(const HttpRequest *request) {
    return request->body.size ? buffer_bytes(&request->body) : bytes_of_text(text_of(""));
}

const User *http_user(const HttpRequest *request) { return request->user; }

HttpPart http_part(const HttpRequest *request) { return request->part; }

bool http_client_left(void *request) {
    struct pollfd socket = {.fd = ((HttpRequest *)request)->socket, .events = POLLRDHUP};
    return poll(&socket, 1, 0) > 0;
}

void http_add_header(HttpRequest *request, const char *name, const char *value) {
    char *safe = arena_string(request->arena, text_of(value));
    for (char *at = safe; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    const char *own_name = arena_string(request->arena, text_of(name));
    arena_append(request->arena, request->headers, request->header_count, own_name);
    arena_append(request->arena, request->headers, request->header_count, (const char *)safe);
}

void http_fail_as(HttpRequest *request, unsigned code, const char *name) {
    request->failure_code = code;
    request->failure_name = name;
}

static void take_reply(HttpRequest *request, Buffer *body) {
    request->reply = buffer_hand_over(body, request->server->budget);
}

static Status queue(HttpRequest *request, unsigned code, const char *content_type,
                    struct MHD_Response *response) {
    g_assert(!request->reply_code);
    request->reply_code = code;
    if (content_type)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    for (size_t i = 0; i < request->header_count; i += 2)
        MHD_add_response_header(response, request->headers[i], request->headers[i + 1]);
    MHD_queue_response(request->connection, code, response);
    MHD_destroy_response(response);
    return STATUS_OK;
}

Status http_reply(HttpRequest *request, unsigned code, const char *content_type, Buffer *body) {
    take_reply(request, body);
    return queue(
        request, code, content_type,
        MHD_create_response_from_buffer(request->reply.size, request->reply.data, MHD_RESPMEM_PERSISTENT));
}

static int append_json(const char *text, size_t size, void *buffer) {
    buffer_append(buffer, text, size);
    return 0;
}

Status http_reply_json(HttpRequest *request, unsigned code, json_t *json) {
    g_auto(Buffer) body = {0};
    bool written = json_dump_callback(json, append_json, &body, JSON_COMPACT | JSON_ENCODE_ANY) == 0;
    json_decref(json);
    if (written)
        return http_reply(request, code, HTTP_JSON, &body);
    Error error;
    error_format(&error, STATUS_IO, "the reply cannot be written as JSON");
    http_reply_error(request, &error);
    return STATUS_OK;
}

/* Clients match on these strings. Grafana, for one, repeats a query unless it knows the name as final. */
static const struct {
    unsigned code;
    const char *name, *class_name;
} failures[] = {
    [STATUS_INVALID] = {400, "Plan validation failed", "BadQueryException"},
    [STATUS_UNSUPPORTED] = {400, "Unsupported operation", "QueryUnsupportedException"},
    [STATUS_NOT_FOUND] = {404, "Not found", "QueryException"},
    [STATUS_CONFLICT] = {409, "Conflict", "QueryException"},
    [STATUS_LIMIT] = {400, "Resource limit exceeded", "ResourceLimitExceededException"},
    [STATUS_BUSY] = {429, "Query capacity exceeded", "QueryCapacityExceededException"},
    [STATUS_UNAVAILABLE] = {503, "Service unavailable", "QueryException"},
    [STATUS_REPLICA_LOST] = {503, "Service unavailable", "QueryException"},
    [STATUS_TIMEOUT] = {504, "Query timeout", "QueryTimeoutException"},
    [STATUS_CANCELLED] = {500, "Query cancelled", "QueryInterruptedException"},
    [STATUS_CORRUPT] = {500, "Unknown exception", "QueryException"},
    [STATUS_IO] = {500, "Unknown exception", "QueryException"},
    [STATUS_FORBIDDEN] = {403, "Forbidden", "QueryException"},
};

void http_reply_error(HttpRequest *request, const Error *error) {
    Status status = error->status && error->status < G_N_ELEMENTS(failures) ? error->status : STATUS_IO;
    unsigned code = request->failure_code ? request->failure_code : failures[status].code;
    LOG_AT(status == STATUS_IO || status == STATUS_CORRUPT ? LEVEL_ERROR : LEVEL_DEBUG, "a request failed",
           log_text("route", request->route ? request->route->path : ""), log_number("code", code),
           log_cause(error), {0});
    if (code == MHD_HTTP_TOO_MANY_REQUESTS)
        http_add_header(request, "Retry-After", "1");
    g_autofree char *message = error_describe(error);
    const char *name = request->failure_name ? request->failure_name : failures[status].name;
    http_reply_json(request, code,
                    json_pack("{ss ss ss+ sn}", "error", name, "errorMessage", message, "errorClass",
                              "org.apache.druid.query.", failures[status].class_name, "host"));
}

static Status pull_piece(HttpRequest *request, Error *error) {
    request->reply.size = request->reply_offset = 0;
    http_enter(request, PHASE_WORKING);
    Status status =
        request->stream.next(request->stream.state, &request->reply, &request->stream_done, error);
    http_enter(request, PHASE_SENDING);
    return status;
}

static ssize_t abort_stream(HttpRequest *request, const Error *error) {
    log_warning("broke off a reply", log_text("route", request->route->path), log_cause(error));
    /* Without chunks a clean close marks the end, so only a reset can tell of failure. */
    if (!request->chunks_understood)
        caller_reset(request->caller);
    return MHD_CONTENT_READER_END_WITH_ERROR;
}

static ssize_t read_stream(void *context, uint64_t position G_GNUC_UNUSED, char *out, size_t capacity) {
    HttpRequest *request = context;
    while (request->reply_offset == request->reply.size) {
        if (request->stream_done)
            return MHD_CONTENT_READER_END_OF_STREAM;
        Error error;
        if (pull_piece(request, &error) != STATUS_OK)
            return abort_stream(request, &error);
    }
    size_t size = MIN(capacity, request->reply.size - request->reply_offset);
    memcpy(out, request->reply.data + request->reply_offset, size);
    request->reply_offset += size;
    return size;
}

Status http_reply_stream(HttpRequest *request, const char *content_type, Buffer *first, HttpStream stream) {
    if (first)
        take_reply(request, first);
    request->stream = stream;
    return queue(
        request, MHD_HTTP_OK, content_type,
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, read_stream, request, NULL));
}
