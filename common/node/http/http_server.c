/* http_server.c: takes connections, reads each request, and finds its route. */
#include "common/node/http/http_server.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "common/base/time/timestamp.h"
#include "common/node/metrics.h"

enum {
    THREAD_STACK_BYTES = 8 << 20,
    BODIES_SHARE = 3, /* of the budget; their documents have as much again */
    /* Well within a connection's buffer. What overflows that, the library refuses in its own words. */
    HEADERS_LIMIT_BYTES = CONNECTION_BUFFER_BYTES / 2,
    STOP_GRACE_MS = 3000,
    /* Most clients read no reply until they have sent their body, so a refused one is read up to this. */
    DISCARD_LIMIT_BYTES = 64 << 20,
};

typedef struct {
    const HttpRoute *route;
    void *context;
    char **parts; /* of its path */
} Mount;

static Metric running = {"henge_http_requests_running", METRIC_GAUGE, "HTTP requests being served."};
static Metric durations = {"henge_http_request_seconds", METRIC_DURATIONS, "Time to serve an HTTP request."};
#define REPLIES(codes)                                                                                       \
    { "henge_http_replies_total", METRIC_COUNTER, "HTTP replies.", "code=\"" codes "\"" }
static Metric replies[] = {REPLIES("2xx"), REPLIES("3xx"), REPLIES("4xx"), REPLIES("5xx")};

/* Splits before it decodes, so that %2F stays inside its part. */
static Status split_path(HttpRequest *request, const char *path, Error *error) {
    char *rest = arena_string(request->arena, text_of(path));
    for (char *part; (part = strtok_r(rest, "/", &rest));) {
        size_t size = MHD_http_unescape(part);
        if (!g_utf8_validate_len(part, size, NULL))
            return error_set(error, STATUS_INVALID, "the path is not UTF-8 text");
        arena_append(request->arena, request->parts, request->part_count, part);
    }
    return STATUS_OK;
}

static bool path_matches(char *const *pattern, const HttpRequest *request) {
    size_t i = 0;
    for (; pattern[i]; i++) {
        if (g_str_equal(pattern[i], "..."))
            return true;
        if (i == request->part_count || (pattern[i][0] != '{' && !g_str_equal(pattern[i], request->parts[i])))
            return false;
    }
    return i == request->part_count;
}

static Status find_route(HttpRequest *request, const char *path, Error *error) {
    TRY(split_path(request, path, error));
    const char *method = g_str_equal(request->method, "HEAD") ? "GET" : request->method;
    const char *allowed = NULL;
    GArray *mounts = request->server->mounts;
    for (size_t i = 0; i < mounts->len; i++) {
        const Mount *mount = &g_array_index(mounts, Mount, i);
        if (!path_matches(mount->parts, request))
            continue;
        const char *wanted = mount->route->method;
        if (!wanted || g_str_equal(wanted, method)) {
            request->route = mount->route;
            request->route_context = mount->context;
            return STATUS_OK;
        }
        if (!allowed || !strstr(allowed, wanted))
            allowed = allowed ? arena_printf(request->arena, "%s, %s", allowed, wanted) : wanted;
    }
    if (!allowed)
        return error_set(error, STATUS_NOT_FOUND, "this node serves nothing at %s", path);
    http_add_header(request, "Allow", allowed);
    http_fail_as(request, MHD_HTTP_METHOD_NOT_ALLOWED, NULL);
    return error_set(error, STATUS_UNSUPPORTED, "%s takes %s, not %s", path, allowed, request->method);
}

/* The gate's refusal comes before any other. */
static Status admit(HttpRequest *request, const char *path, Error *error) {
    Error unrouted;
    Status status = find_route(request, path, &unrouted);
    unsigned code = request->failure_code;
    request->failure_code = 0;
    http_enter(request, PHASE_WORKING);
    Status verdict = request->server->gate.admit(request->server->gate.context, request, error);
    http_enter(request, PHASE_RECEIVING);
    TRY(verdict);
    request->failure_code = code;
    if (status != STATUS_OK)
        *error = unrouted;
    return status;
}

static Status check_connection(HttpRequest *request, Error *error) {
    if (!caller_is_excess(request->caller))
        return STATUS_OK;
    http_add_header(request, "Connection", "close");
    error_format(error, STATUS_BUSY, "this node has reached its limit of %zu connections",
                 callers_limit(request->server->callers));
    return error_hint(error, "Try again later.");
}

static Status check_headers_size(HttpRequest *request, Error *error) {
    if (MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size <=
        HEADERS_LIMIT_BYTES)
        return STATUS_OK;
    http_fail_as(request, MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE, NULL);
    return error_set(error, STATUS_LIMIT, "the request's URL and headers are longer than the limit of %d KiB",
                     HEADERS_LIMIT_BYTES >> 10);
}

static Status check_body_encoding(HttpRequest *request, Error *error) {
    const char *encoding = http_header(request, "Content-Encoding");
    if (!encoding || g_ascii_strcasecmp(encoding, "identity") == 0)
        return STATUS_OK;
    http_fail_as(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, NULL);
    return error_set(error, STATUS_UNSUPPORTED, "a request with Content-Encoding %s is not supported",
                     encoding);
}

static Status place_part(HttpRequest *request, Error *error) {
    if (!request->route->take_part)
        return STATUS_OK;
    const char *header = http_header(request, HTTP_PART_HEADER);
    g_autofree char *id = header ? g_strndup(header, strcspn(header, " ")) : g_uuid_string_random();
    const char *offset = header ? header + strlen(id) : " 0";
    request->part.id = arena_string(request->arena, text_of(id));
    if (g_uuid_string_is_valid(id) && *offset &&
        g_ascii_string_to_unsigned(offset + 1, 10, 0, INT64_MAX / 2, &request->part.offset, NULL))
        return STATUS_OK;
    return error_set(error, STATUS_INVALID, HTTP_PART_HEADER " must be a UUID, a space and an offset");
}

static void refuse(HttpRequest *request, const Error *error) {
    request->refusal = arena_copy(request->arena, error, sizeof *error);
    request->route = NULL;
    body_release(request);
}

static void take_headers(HttpRequest *request, const char *path) {
    const char *length = http_header(request, "Content-Length");
    uint64_t size_bytes = length ? g_ascii_strtoull(length, NULL, 10) : 0;
    request->declared_bytes = size_bytes;
    Error error;
    if (check_connection(request, &error) == STATUS_OK && check_headers_size(request, &error) == STATUS_OK &&
        admit(request, path, &error) == STATUS_OK && check_body_encoding(request, &error) == STATUS_OK &&
        body_check_size(request, size_bytes, &error) == STATUS_OK && place_part(request, &error) == STATUS_OK)
        return;
    refuse(request, &error);
    if (size_bytes > DISCARD_LIMIT_BYTES || http_header(request, "Expect"))
        http_reply_error(request, &error);
}

/* Hands over each part that `piece` fills and goes beyond, and leaves the rest of it. */
static Status take_parts(HttpRequest *request, Bytes *piece, Error *error) {
    const HttpRoute *route = request->route;
    for (size_t room;
         route->take_part && piece->size > (room = route->body_limit_bytes - request->body.size);) {
        TRY(body_append(request, (Bytes){piece->data, room}, error));
        *piece = (Bytes){piece->data + room, piece->size - room};
        request->more_follows = true;
        http_enter(request, PHASE_WORKING);
        Status status = route->take_part(request->route_context, request, error);
        http_enter(request, PHASE_RECEIVING);
        request->more_follows = false;
        request->part.offset += request->body.size;
        request->received_bytes = 0;
        body_release(request); /* so that long uploads take turns */
        TRY(status);
    }
    return STATUS_OK;
}

/* Returns whether the connection is still worth reading. */
static bool take_body(HttpRequest *request, Bytes piece) {
    Error error;
    caller_note_progress(request->caller, piece.size);
    if (request->route && take_parts(request, &piece, &error) != STATUS_OK)
        refuse(request, &error);
    request->received_bytes += piece.size;
    if (request->route && (body_check_size(request, request->received_bytes, &error) != STATUS_OK ||
                           body_append(request, piece, &error) != STATUS_OK))
        refuse(request, &error);
    return request->route || request->received_bytes <= DISCARD_LIMIT_BYTES;
}

static void answer(HttpRequest *request) {
    if (request->server->stopping)
        http_add_header(request, "Connection", "close");
    Error error;
    if (request->route && body_prepare_parsing(request, &error) != STATUS_OK)
        refuse(request, &error);
    if (!request->route) {
        http_enter(request, PHASE_SENDING);
        http_reply_error(request, request->refusal);
        return;
    }
    http_enter(request, PHASE_WORKING);
    Status status = request->route->handle(request->route_context, request, &error);
    body_release(request);
    http_enter(request, PHASE_SENDING);
    g_assert((status == STATUS_OK) == (request->reply_code != 0));
    if (status != STATUS_OK)
        http_reply_error(request, &error);
}

static int socket_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode event) {
    HttpServer *server = context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED)
        caller_close(server->callers, *client);
    else
        *client = caller_open(server->callers, socket_of(connection));
}

static void *on_request_line(void *context, const char *target, struct MHD_Connection *connection) {
    HttpServer *server = context;
    Arena *arena = g_new0(Arena, 1);
    HttpRequest *request = arena_new(arena, HttpRequest);
    request->server = server;
    request->connection = connection;
    request->caller = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    request->socket = socket_of(connection);
    request->arena = arena;
    request->start_us = g_get_monotonic_time();
    request->target = arena_string(arena, text_of(target ? target : ""));
    request->body.budget = request->reply.budget = request->document.budget = server->budget;
    caller_enter(request->caller, PHASE_RECEIVING);
    metric_add(&running, 1);
    return request;
}

/* Called once for the headers, once for each piece of the body, and once at the end. */
static enum MHD_Result on_progress(void *context G_GNUC_UNUSED,
                                   struct MHD_Connection *connection G_GNUC_UNUSED, const char *path,
                                   const char *method, const char *version, const char *piece,
                                   size_t *piece_bytes, void **state) {
    HttpRequest *request = *state;
    if (!request->method) {
        request->method = method;
        request->chunks_understood = !g_str_equal(version, MHD_HTTP_VERSION_1_0);
        take_headers(request, path);
    } else if (*piece_bytes) {
        if (!take_body(request, (Bytes){(const uint8_t *)piece, *piece_bytes}))
            return MHD_NO;
        *piece_bytes = 0;
    } else if (request->reply_code) {
        return MHD_NO; /* the reply could not be queued */
    } else {
        answer(request);
    }
    return MHD_YES;
}

static void on_end(void *context G_GNUC_UNUSED, struct MHD_Connection *connection G_GNUC_UNUSED, void **state,
                   enum MHD_RequestTerminationCode reason G_GNUC_UNUSED) {
    HttpRequest *request = g_steal_pointer(state);
    if (!request)
        return;
    if (request->stream.destroy)
        request->stream.destroy(request->stream.state);
    if (request->reply_code) {
        metric_add(&replies[CLAMP(request->reply_code / 100, 2, 5) - 2], 1);
        metric_observe(&durations, g_get_monotonic_time() - request->start_us);
    }
    caller_enter(request->caller, PHASE_IDLE);
    body_release(request);
    buffer_clear(&request->reply);
    g_autofree Arena *arena = request->arena;
    arena_clear(arena);
    metric_add(&running, -1);
}

static size_t keep_escapes(void *context G_GNUC_UNUSED, struct MHD_Connection *connection G_GNUC_UNUSED,
                           char *text) {
    return strlen(text);
}

void http_enter(HttpRequest *request, Phase phase) {
    caller_enter(request->caller, phase);
    MHD_set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              phase == PHASE_WORKING ? 0u : SILENCE_LIMIT_SECONDS);
}

/* Connections inherit them. */
static bool set_socket_options(int socket) {
    static const struct {
        int level, name, value;
    } options[] = {
        {SOL_SOCKET, SO_REUSEADDR, 1},
        /* A client whose machine has vanished is noticed within half a minute, and its query cancelled. */
        {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, 10},
        {IPPROTO_TCP, TCP_KEEPINTVL, 5},
        {IPPROTO_TCP, TCP_KEEPCNT, 4},
        /* Otherwise the kernel holds megabytes for a slow reader, and hides its progress. */
        {IPPROTO_TCP, TCP_NOTSENT_LOWAT, 256 << 10},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (setsockopt(socket, options[i].level, options[i].name, &options[i].value, sizeof(int)) != 0)
            return false;
    return true;
}

static void clear_mount(void *mount) { g_strfreev(((Mount *)mount)->parts); }

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_server_destroy)

Status http_server_open(const Settings *settings, int *port, Budget *budget, HttpServer **out, Error *error) {
    const char *address = settings->listen;
    g_autofree char *service = g_strdup_printf("%d", *port);
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found;
    if (getaddrinfo(address, service, &hints, &found) != 0)
        return error_set(error, STATUS_INVALID, "cannot listen on \"%s\", which is not an IP address",
                         address);
    union {
        struct sockaddr any;
        struct sockaddr_in6 ip; /* the port lies at the same offset in both versions */
    } local = {0};
    socklen_t length = found->ai_addrlen;
    memcpy(&local, found->ai_addr, length);
    freeaddrinfo(found);

    g_autoptr(HttpServer) server = g_new0(HttpServer, 1);
    server->settings = settings;
    server->budget = budget;
    server->bodies.capacity = server->documents.capacity = budget->limit_bytes / BODIES_SHARE;
    server->callers = callers_new(budget, settings->client_timeout_ms, &server->bodies);
    server->mounts = g_array_new(false, false, sizeof(Mount));
    g_array_set_clear_func(server->mounts, clear_mount);
    server->socket = socket(local.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (server->socket < 0 || !set_socket_options(server->socket) ||
        bind(server->socket, &local.any, length) != 0 || listen(server->socket, SOMAXCONN) != 0 ||
        getsockname(server->socket, &local.any, &length) != 0) {
        error_format_errno(error, "cannot listen on %s, port %d", address, *port);
        return error_hint(error, "Choose another with --listen or --port.");
    }
    *port = ntohs(local.ip.sin6_port);
    *out = g_steal_pointer(&server);
    return STATUS_OK;
}

static const struct {
    const char *name;
    const char *parameter; /* that the route's path must have */
} permits[] = {
    [PERMIT_ANYONE] = {"anyone", ""},           [PERMIT_USER] = {"user", ""},
    [PERMIT_READ] = {"read", "{datasource}"},   [PERMIT_WRITE] = {"write", "{datasource}"},
    [PERMIT_READ_TASK] = {"read task", "{id}"}, [PERMIT_WRITE_TASK] = {"write task", "{id}"},
    [PERMIT_LOADER] = {"loader", ""},           [PERMIT_ADMIN] = {"admin", ""},
};

void http_server_add_routes(HttpServer *server, const HttpRoute *routes, size_t count, void *context) {
    g_assert(!server->daemon);
    for (size_t i = 0; i < count; i++) {
        Permit permit = routes[i].permit;
        if (!permit || permit >= G_N_ELEMENTS(permits) || !strstr(routes[i].path, permits[permit].parameter))
            g_error("the route %s has no permit that fits it", routes[i].path);
        Mount mount = {&routes[i], context, g_strsplit(routes[i].path + 1, "/", -1)};
        g_array_append_val(server->mounts, mount);
    }
}

json_t *http_server_list_routes(const HttpServer *server) {
    json_t *list = json_array();
    for (size_t i = 0; i < server->mounts->len; i++) {
        const HttpRoute *route = g_array_index(server->mounts, Mount, i).route;
        json_array_append_new(list, json_pack("{s:s?, s:s, s:s}", "method", route->method, "path",
                                              route->path, "permit", permits[route->permit].name));
    }
    return list;
}

Status http_server_start(HttpServer *server, HttpGate gate, const TlsFiles *tls, Error *error) {
    server->gate = gate;
    metrics_register(&running);
    metrics_register(&durations);
    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++)
        metrics_register(&replies[i]);
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, server->socket},
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)callers_limit(server->callers) + EXCESS_CONNECTIONS},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES},
        {MHD_OPTION_CONNECTION_TIMEOUT, SILENCE_LIMIT_SECONDS},
        {MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK_BYTES},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_request_line, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_end},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)keep_escapes},
        {tls->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, tls->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, tls->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    server->daemon = MHD_start_daemon(flags | (tls->key ? MHD_USE_TLS : 0), 0, NULL, NULL, on_progress, NULL,
                                      MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    return server->daemon ? STATUS_OK : error_errno(error, "cannot start the HTTP server");
}

void http_server_stop(HttpServer *server) {
    server->stopping = true;
    MHD_quiesce_daemon(server->daemon);
    shutdown(server->socket, SHUT_RDWR); /* refuse new clients, who would otherwise wait in the backlog */
    for (int64_t end_ms = monotonic_ms() + STOP_GRACE_MS; running.value > 0 && monotonic_ms() < end_ms;)
        g_usleep(2000);
    MHD_stop_daemon(g_steal_pointer(&server->daemon));
}

void http_server_destroy(HttpServer *server) {
    g_assert(!server->daemon);
    if (server->socket >= 0)
        close(server->socket);
    callers_destroy(server->callers);
    g_array_unref(server->mounts);
    g_free(server);
}
