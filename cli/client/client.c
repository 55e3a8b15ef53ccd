#include "cli/client/client.h"

#include "cli/client/interrupt.h"
#include "common/base/time/timestamp.h"
#include "common/node/http/user.h"
#include "common/storage/transfer.h"

/* A query may be silent for as long as it runs, and the broker has its own limit on that. */
enum { STALL_LIMIT_SECONDS = 24 * 60 * 60, INSISTING_MS = 60000, START_UP_MS = 2000, RETRY_PAUSE_MS = 100 };

struct Client {
    char *url;
    char *authorization; /* the header, or NULL */
    bool is_local;       /* so that no proxy could reach it */
    Connections *connections;
    atomic_bool was_reached;
};

static const char *variable(const char *name) {
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static char *authorization_for(GUri *uri) {
    const char *user = g_uri_get_user(uri) ? g_uri_get_user(uri) : variable("HENGE_USER");
    const char *password = g_uri_get_password(uri) ? g_uri_get_password(uri) : variable("HENGE_PASSWORD");
    if (!user && variable("HENGE_ADMIN_PASSWORD")) {
        user = ADMIN_NAME;
        password = variable("HENGE_ADMIN_PASSWORD");
    }
    if (!user)
        return NULL;
    g_autofree char *pair = g_strconcat(user, ":", password, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    return g_strconcat("Authorization: Basic ", encoded, NULL);
}

Status client_open(const char *url, Client **out, Error *error) {
    url = url ? url : variable("HENGE_URL") ? variable("HENGE_URL") : DEFAULT_URL;
    g_autofree char *whole = g_strconcat(strstr(url, "://") ? "" : "http://", url, NULL);
    g_autoptr(GUri) uri = g_uri_parse(whole, G_URI_FLAGS_HAS_PASSWORD, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || !*host || g_uri_get_query(uri) || g_uri_get_fragment(uri) ||
        !g_strv_contains((const char *[]){"http", "https", NULL}, g_uri_get_scheme(uri))) {
        error_format(error, STATUS_INVALID, "the cluster's URL is not of the form http://HOST:PORT");
        return error_hint(
            error, "Check --url and HENGE_URL. Characters such as @ and / in a password need %%-escapes.");
    }
    Client *client = *out = g_new(Client, 1);
    *client =
        (Client){g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO), authorization_for(uri),
                 g_str_equal(host, "localhost") || g_str_equal(host, "::1") || g_str_has_prefix(host, "127."),
                 connections_new()};
    while (g_str_has_suffix(client->url, "/"))
        client->url[strlen(client->url) - 1] = '\0';
    return STATUS_OK;
}

void client_destroy(Client *client) {
    connections_destroy(client->connections);
    g_free(client->authorization);
    g_free(client->url);
    g_free(client);
}

const char *client_url(const Client *client) { return client->url; }

const char *url_part(Arena *arena, const char *text) {
    g_autofree char *escaped = g_uri_escape_string(text, NULL, false);
    return arena_string(arena, text_of(escaped));
}

static json_t *parse_answer(const Buffer *body) {
    return body->size
               ? json_loadb((const char *)body->data, body->size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL)
               : json_null();
}

static Status status_of_code(long code) {
    switch (code) {
    case 400:
    case 413: return STATUS_INVALID;
    case 401:
    case 403: return STATUS_FORBIDDEN;
    case 404: return STATUS_NOT_FOUND;
    case 409: return STATUS_CONFLICT;
    case 429: return STATUS_BUSY;
    case 501: return STATUS_UNSUPPORTED;
    case 502:
    case 503: return STATUS_UNAVAILABLE;
    case 504: return STATUS_TIMEOUT;
    default: return STATUS_IO;
    }
}

static Status read_refusal(const Client *client, const TransferReply *reply, Error *error) {
    g_autoptr(json_t) answer = parse_answer(&reply->body);
    const char *message = member_text(answer, "errorMessage");
    if (*message)
        error_format(error, status_of_code(reply->code), "%s", message);
    else
        error_format(error, status_of_code(reply->code), "%s answered with HTTP %ld", client->url,
                     reply->code);
    if (reply->code == 401)
        error_hint(error, client->authorization ? "Check the user and the password."
                                                : "Set HENGE_USER and HENGE_PASSWORD.");
    return error->status;
}

static Status explain_silence(const Client *client, const TransferReply *reply, Error *error) {
    if (reply->code / 100 == 2) {
        error->status = STATUS_IO;
        error_prefix(error, "the answer broke off, so it is not complete");
        return error_hint(error, "The broker's log has the cause.");
    }
    error_prefix(error, "no answer from %s", client->url);
    if (!reply->sent)
        error_hint(error, "Start a cluster with `henge up`, or name yours with --url or HENGE_URL.");
    else if (g_str_has_prefix(client->url, "http://"))
        error_hint(error, "If the cluster has TLS, its URL starts with https://.");
    return error->status;
}

static bool is_interrupted(void *context G_GNUC_UNUSED) { return interrupt_signal() != 0; }

Status client_send(Client *client, const Request *request, json_t **out, Error *error) {
    TRY(interrupt_check(error));
    g_autofree char *url = g_strconcat(client->url, request->path, NULL);
    g_autofree char *type = g_strconcat(
        "Content-Type: ", request->content_type ? request->content_type : "application/json", NULL);
    const char *headers[4] = {type, client->authorization};
    headers[client->authorization ? 2 : 1] = request->header;
    Transfer transfer = {.method = request->method,
                         .url = url,
                         .headers = headers,
                         .body = request->body,
                         .connections = client->connections,
                         .direct = client->is_local,
                         .ca_bundle = variable("HENGE_TLS_CA"),
                         .stall_limit_seconds = STALL_LIMIT_SECONDS,
                         .context = request->context,
                         .receive = request->receive,
                         .cancelled = is_interrupted};
    g_auto(TransferReply) reply = {0};
    Status status = transfer_run(&transfer, &reply, error);
    client->was_reached |= reply.sent;
    if (status != STATUS_OK)
        TRY(interrupt_check(error));
    if (status == STATUS_UNAVAILABLE)
        return explain_silence(client, &reply, error);
    TRY(status);
    if (reply.code / 100 != 2)
        return read_refusal(client, &reply, error);
    if (!out || (*out = parse_answer(&reply.body)))
        return STATUS_OK;
    error_format(error, STATUS_IO, "the answer of %s is not JSON", client->url);
    return error_hint(error, "Is that a Henge broker?");
}

Status client_insist(Client *client, const Request *request, json_t **out, Error *error) {
    for (int64_t start_ms = monotonic_ms();; g_usleep(RETRY_PAUSE_MS * 1000)) {
        Status status = client_send(client, request, out, error);
        if (status != STATUS_UNAVAILABLE ||
            monotonic_ms() - start_ms >= (client->was_reached ? INSISTING_MS : START_UP_MS))
            return status;
    }
}

Status client_call(Client *client, const char *method, const char *path, const json_t *body, json_t **out,
                   Error *error) {
    g_autofree char *text = body ? json_dumps(body, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    return client_send(client, &(Request){method, path, .body = bytes_of_text(text_of(text ? text : ""))},
                       out, error);
}
