/* http_server.h: the HTTP server's life, and the state that its files share. For common/node alone. */
#pragma once

#include <microhttpd.h>

#include "common/base/arena.h"
#include "common/base/charge.h"
#include "common/base/file.h"
#include "common/node/http/callers.h"
#include "common/node/http/http.h"
#include "common/node/http/tls.h"

/* Binds *port, and stores the port that it got. Connections, bodies and replies count against `budget`. */
MUST_USE Status http_server_open(const Settings *settings, int *port, Budget *budget, HttpServer **out,
                                 Error *error);
void http_server_add_routes(HttpServer *server, const HttpRoute *routes, size_t count, void *context);

/* Each as {"method", "path", "permit"}, in the order in which they are tried. */
json_t *http_server_list_routes(const HttpServer *server);

/* Decides from its headers whether a request reaches its route, and sets its user. */
typedef struct {
    Status (*admit)(void *context, HttpRequest *request, Error *error);
    void *context;
} HttpGate;

/* The gate's context and `tls` must last until it has stopped. */
MUST_USE Status http_server_start(HttpServer *server, HttpGate gate, const TlsFiles *tls, Error *error);

/* Accepts no more connections, gives running requests a few seconds, closes the connections, and waits for
 * their threads. */
void http_server_stop(HttpServer *server);
void http_server_destroy(HttpServer *server);

struct HttpServer {
    Descriptor socket;
    const Settings *settings;
    Budget *budget;
    Turns bodies, documents; /* in bytes; see body.c */
    Callers *callers;
    GArray *mounts;
    HttpGate gate;
    struct MHD_Daemon *daemon;
    atomic_bool stopping;
};

struct HttpRequest {
    HttpServer *server;
    struct MHD_Connection *connection;
    Caller *caller;
    int socket;
    Arena *arena; /* holds the request too; a pointer, because getters allocate from a const request */
    int64_t start_us;
    const char *method;
    const char *target; /* the path and the query string, as they were sent */
    bool chunks_understood;

    char **parts; /* of the path, decoded */
    size_t part_count;
    const HttpRoute *route; /* NULL until the headers are in, and if the request is refused */
    void *route_context;
    const User *user;
    Error *refusal;

    Buffer body;
    uint64_t declared_bytes; /* 0 if the length is not known */
    size_t body_room_bytes, document_room_bytes;
    Charge document;
    size_t received_bytes; /* since the last part; those thrown away included */
    HttpPart part;
    bool more_follows; /* while take_part runs */

    const char **headers; /* of the reply: name, value, name, value, ... */
    size_t header_count;
    unsigned failure_code;
    const char *failure_name;
    unsigned reply_code; /* 0 until the reply is queued */
    Buffer reply;        /* the body, or the stream's current piece */
    size_t reply_offset; /* how much of that piece has gone out */
    HttpStream stream;
    bool stream_done;
};

/* Sends `error` in Druid's shape. */
void http_reply_error(HttpRequest *request, const Error *error);

/* Says who is waiting for whom. The time in which we work is not held against the client. */
void http_enter(HttpRequest *request, Phase phase);

/* body.c */
MUST_USE Status body_check_size(HttpRequest *request, uint64_t size_bytes, Error *error);
MUST_USE Status body_append(HttpRequest *request, Bytes piece, Error *error);
MUST_USE Status body_prepare_parsing(HttpRequest *request, Error *error);
void body_release(HttpRequest *request);
