/* http.h: what a route's handler sees of the HTTP server.
 *
 * Each connection has a thread of its own, so a handler may block. It either replies once and returns
 * STATUS_OK, or returns a failure, which goes out in Druid's error shape:
 *
 *     {"error":"Plan validation failed","errorMessage":"MESSAGE. HINT","errorClass":"...","host":null}
 *
 * INVALID, UNSUPPORTED and LIMIT are 400, FORBIDDEN 403, NOT_FOUND 404, CONFLICT 409, BUSY 429, UNAVAILABLE
 * and REPLICA_LOST 503, TIMEOUT 504, and the rest 500. */
#pragma once

#include <jansson.h>

#include "common/base/buffer.h"
#include "common/base/status.h"
#include "common/node/http/user.h"

typedef struct HttpServer HttpServer;

/* It and every string that it hands out last until the reply has been sent and its stream destroyed. */
typedef struct HttpRequest HttpRequest;

typedef Status (*HttpHandler)(void *context, HttpRequest *request, Error *error);

enum { HTTP_DEFAULT_BODY_LIMIT_BYTES = 16 << 20 };

/* Who may call a route, on a node with authentication. An admin may call any. There is no default: a node
 * does not start with a route that lacks one. tests/cluster/security/test_permits.py lists them all again. */
typedef enum {
    PERMIT_ANYONE = 1, /* even without a password; for health checks */
    /* Any user. If the answer involves datasources, the handler checks or filters them by http_user, or else
     * the node that it forwards to does. */
    PERMIT_USER,
    PERMIT_READ, /* of the path's {datasource} */
    PERMIT_WRITE,
    PERMIT_READ_TASK, /* of the datasource of the task that the path's {id} names */
    PERMIT_WRITE_TASK,
    PERMIT_LOADER, /* whoever may write some datasource; the handler checks those that the body names */
    PERMIT_ADMIN,
} Permit;

typedef struct {
    const char *method; /* NULL for any. GET also serves HEAD */
    /* Such as "/druid/indexer/v1/task/{id}/status". A last part of "..." matches any rest, or none.
     * Doubled and trailing slashes in a request are ignored. */
    const char *path;
    Permit permit;
    HttpHandler handle;
    size_t body_limit_bytes; /* 0 for the default; a longer body gets 413 */
    /* If set, a body of any length is taken in parts of body_limit_bytes. This gets each but the last as the
     * request's body, and does not reply; `handle` gets the last. Taking a part twice must do no harm. */
    HttpHandler take_part;
    int patience_seconds;      /* how long http_forward waits for an answer; 0 for half a minute */
    size_t answer_limit_bytes; /* how much of one http_forward holds; 0 for 1 GiB */
    bool is_forwarded;         /* the body is not parsed here, so no memory is set aside for that */
    size_t copy_count;         /* of the body, that the handler holds at once on its way to Redis */
} HttpRoute;

/* The decoded part of the path that matched {name}: valid UTF-8 without NUL, and otherwise the user's.
 * NULL if the route has no such part. */
const char *http_parameter(const HttpRequest *request, const char *name);

/* From the query string: NULL if absent, and "" for a key without a value, as in `?full`. */
const char *http_argument(const HttpRequest *request, const char *name);
bool http_has_argument(const HttpRequest *request, const char *name, const char *value); /* if it repeats */
const char *http_header(const HttpRequest *request, const char *name);                   /* NULL if absent */
Bytes http_body(const HttpRequest *request); /* only until the handler returns */

/* Frees the body, once it has been parsed. Returns what its document takes, which the caller must count from
 * then on. */
size_t http_take_over_document(HttpRequest *request);

/* Never NULL. On a node without authentication it is user_anyone, who may do everything. */
const User *http_user(const HttpRequest *request);

/* Where the body of a route with take_part belongs. A client or a node that sends a whole in several requests
 * says so with "X-Henge-Part: UUID OFFSET". Without that header, the request begins a new whole. */
typedef struct {
    const char *id; /* a UUID */
    uint64_t offset;
} HttpPart;

#define HTTP_PART_HEADER "X-Henge-Part"
enum { HTTP_PART_BYTES = 8 << 20 };

HttpPart http_part(const HttpRequest *request);

/* Whether the client has closed its connection. Thread-safe, and fit for Execution.abandoned. */
bool http_client_left(void *request);

/* Adds a header to the reply, or to the error, that follows. Control characters become spaces. */
void http_add_header(HttpRequest *request, const char *name, const char *value);

/* Replaces the HTTP status, unless `code` is 0, and the constant `error` string, unless `name` is NULL, that
 * a failure of the handler would get. */
void http_fail_as(HttpRequest *request, unsigned code, const char *name);

#define HTTP_JSON "application/json"
#define HTTP_TEXT "text/plain; charset=utf-8"

/* The replies return STATUS_OK, for `return http_reply...`. */

/* Takes the bytes of `body` without copying them, and leaves it empty. They stop counting against its budget,
 * which need not outlive the call. */
Status http_reply(HttpRequest *request, unsigned code, const char *content_type, Buffer *body);

/* Takes the reference to `json`. */
Status http_reply_json(HttpRequest *request, unsigned code, json_t *json);

/* A body that is pulled, on the connection's thread, as fast as the client reads it. */
typedef struct {
    void *state;
    /* Appends the next piece to the empty `out`, and sets *done with or after the last. A failure closes the
     * connection without HTTP's last chunk, so that no client takes the part for the whole. */
    Status (*next)(void *state, Buffer *out, bool *done, Error *error);
    void (*destroy)(void *state); /* always called, also if the client leaves; may be NULL */
} HttpStream;

/* Replies 200 with `first`, which is taken as by http_reply and may be NULL, and then with the stream. */
Status http_reply_stream(HttpRequest *request, const char *content_type, Buffer *first, HttpStream stream);

/* Sends the request to the node at `url` (http://HOST:PORT) and replies with its answer. Fails with
 * STATUS_UNAVAILABLE, having replied nothing, if that node gives none; *sent, unless NULL, then tells whether
 * it may have acted on the request, which it never does on a GET. */
MUST_USE Status http_forward(HttpRequest *request, const char *url, bool *sent, Error *error);

/* The same, for a leader, which may freeze: while it is silent, replaced(context) is asked about once a
 * second whether to give up. */
MUST_USE Status http_forward_to_leader(HttpRequest *request, const char *url, bool (*replaced)(void *context),
                                       void *context, bool *sent, Error *error);

#define HTTP_GUARDED_HEADER "X-Henge-Guarded"
enum { HTTP_CREDENTIAL_HEADER_COUNT = 2 };

/* For calling another node on the user's behalf: writes up to so many headers, and returns how many. */
size_t http_credential_headers(const HttpRequest *request, const char **out);

/* Whether another node forwarded the request. A node that would pass it on again may refuse instead. */
bool http_was_forwarded(const HttpRequest *request);
